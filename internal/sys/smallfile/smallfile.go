// Package smallfile reads a whole file into memory, unless it is too large for that.
package smallfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrNotRegular is the error for a folder, a pipe or a device.
var ErrNotRegular = errors.New("not a regular file")

// Open opens a regular file of at most limit bytes, and returns the size that it had.
func Open(path string, limit int64) (*os.File, int64, error) {
	// Opening a pipe can block for ever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: %w", path, ErrNotRegular)
	}
	if info.Size() > limit {
		return nil, 0, TooLarge(path, limit)
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// Read is os.ReadFile for a file that Open takes.
func Read(path string, limit int64) ([]byte, error) {
	file, size, err := Open(path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The file may have grown since, and some in /proc claim to be empty.
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(data.Len()) > limit {
		return nil, TooLarge(path, limit)
	}
	return data.Bytes(), nil
}

// TooLarge is the error for a file of more than limit bytes.
func TooLarge(name string, limit int64) error {
	size := fmt.Sprint(limit, " bytes")
	if limit%(1<<20) == 0 {
		size = fmt.Sprint(limit>>20, " MiB")
	} else if limit%(1<<10) == 0 {
		size = fmt.Sprint(limit>>10, " KiB")
	}
	return fmt.Errorf("%s is over the limit of %s", name, size)
}
