// Package atomicfile replaces a file so that a crash leaves the old content or
// the new, whole. What it creates is readable by its owner only.
//
// Temporary files have a few fixed names in each folder rather than random ones,
// so the next write takes over whatever a killed process left behind.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

const (
	fileMode = 0o600
	dirMode  = 0o700

	tempPrefix = ".openclaw-tmp-"
	maxLinks   = 40
)

// errTaken says that another writer is using a temporary name.
var errTaken = errors.New("temporary file is in use")

// Write replaces the file at path with data, and returns once that is on disk.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Abort()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// File is new content for a path. Readers see none of it before Commit.
type File struct {
	temp   *os.File
	target string
	synced bool
	done   bool
	// err is the first failure. It sticks, so that content with a hole in it is never committed.
	err error
}

// Create starts to replace the file at path, making its folders if need be.
// If path is a symbolic link, the link stays and its target is replaced.
func Create(path string) (*File, error) {
	target, err := followLinks(path)
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, err)
	}
	temp, err := createTemp(filepath.Dir(target))
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, err)
	}
	return &File{temp: temp, target: target}, nil
}

// Write appends to the new content.
func (f *File) Write(p []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	f.synced = false
	n, err := f.temp.Write(p)
	return n, f.fail(err)
}

// Sync puts the new content on disk, which leaves Commit little that can fail.
func (f *File) Sync() error {
	if f.err != nil || f.synced {
		return f.err
	}
	f.synced = true
	return f.fail(f.temp.Sync())
}

// Commit puts the new content in place.
func (f *File) Commit() error {
	if f.done {
		return f.fail(fs.ErrClosed)
	}
	if err := f.Sync(); err != nil {
		f.Abort()
		return err
	}
	f.done = true
	return f.fail(publish(f.temp, f.target))
}

// Draft is the path of the new content until Commit.
func (f *File) Draft() string { return f.temp.Name() }

// Abort drops the new content. After Commit it does nothing.
func (f *File) Abort() {
	if !f.done {
		f.done = true
		discard(f.temp)
	}
}

func (f *File) fail(err error) error {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("write %s: %w", f.target, err)
	}
	return f.err
}

func createTemp(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, err
	}
	for n := 0; ; n++ {
		temp, err := claim(filepath.Join(dir, tempPrefix+strconv.Itoa(n)))
		if !errors.Is(err, errTaken) {
			return temp, err
		}
	}
}

// followLinks differs from filepath.EvalSymlinks in that the target need not exist.
func followLinks(path string) (string, error) {
	for range maxLinks {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // a missing file is made; other faults surface in making it
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", errors.New("too many levels of symbolic links")
}
