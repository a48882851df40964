package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/store"
)

const maxManifestBytes = 1 << 20

var errForeign = errors.New("it is not a backup of this program; one of OpenClaw's is unpacked with tar, and imported at the first start")

// Verify reads the whole of an archive, and checks its database.
func Verify(ctx context.Context, archive string) (Manifest, error) {
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return Manifest{}, err
	}
	defer os.RemoveAll(scratch)
	return unpack(ctx, archive, scratch, func(name string) bool { return filepath.FromSlash(name) == rootedAt(stateDir).Database() })
}

// unpack writes the wanted entries of an archive into an empty folder, which no name or
// link can lead out of. It fails unless the archive is whole and its database usable.
func unpack(ctx context.Context, archive, dir string, wanted func(name string) bool) (manifest Manifest, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the backup %s cannot be used: %w", archive, err)
		}
	}()
	file, err := os.Open(archive)
	if err != nil {
		return manifest, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return manifest, errForeign
	}
	entries := tar.NewReader(zipped)
	if manifest, err = readManifest(entries); err != nil {
		return manifest, err
	}
	if err := extract(ctx, entries, dir, wanted); err != nil {
		return manifest, err
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, zipped); err != nil {
		return manifest, err
	}
	database := rootedAt(filepath.Join(dir, stateDir)).Database()
	if _, err := os.Lstat(database); errors.Is(err, fs.ErrNotExist) {
		return manifest, nil
	}
	if err := store.Check(ctx, database); err != nil {
		return manifest, fmt.Errorf("its database: %w", errors.Unwrap(err))
	}
	return manifest, nil
}

func readManifest(entries *tar.Reader) (manifest Manifest, err error) {
	header, err := entries.Next()
	if err != nil || header.Name != manifestName || json.NewDecoder(io.LimitReader(entries, maxManifestBytes)).Decode(&manifest) != nil || manifest.Program != program {
		return manifest, errForeign
	}
	if manifest.Format > format {
		return manifest, fmt.Errorf("release %s made it; %w", manifest.Version, store.ErrNewer)
	}
	return manifest, nil
}

func extract(ctx context.Context, entries *tar.Reader, dir string, wanted func(string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for ctx.Err() == nil {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		if top, _, _ := strings.Cut(name, "/"); top != stateDir && top != elsewhereDir || header.Typeflag == tar.TypeSymlink && !mayLink(name) {
			return fmt.Errorf("%q does not belong in it", header.Name)
		}
		if wanted(name) {
			if err := extractEntry(root, name, header, entries); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// mayLink refuses the places that a restore goes on to open by their paths.
func mayLink(name string) bool {
	_, leadsToDatabase := within(filepath.FromSlash(name), rootedAt(stateDir).Database())
	return name != elsewhereDir && !leadsToDatabase
}

func extractEntry(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, 0o700)
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600|fs.FileMode(header.Mode)&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close(), root.Chtimes(name, header.ModTime, header.ModTime))
}
