package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
)

// ErrNewer marks a database in a format that this release does not know.
var ErrNewer = errors.New("it was left as it is: install a newer openclaw")

func checkFormat(version int) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if version < 0 || version > len(files) {
		return fmt.Errorf("it has format %d, and this release knows up to %d; %w", version, len(files), ErrNewer)
	}
	return err
}

// withFile reads an SQLite file without migrating or changing it, beside any writer.
// This process must not have it open otherwise.
func withFile(path string, read func(*sql.DB) error) error {
	db, err := openPool(path, "ro")
	if err == nil {
		err = errors.Join(read(db), db.Close())
	}
	if err != nil {
		return fmt.Errorf("the database %s: %w", path, err)
	}
	return nil
}

// Check reads the whole of a database, and says if it is damaged or from a newer release.
func Check(ctx context.Context, path string) error { return check(ctx, path, "integrity_check") }

// QuickCheck is Check without comparing each index with its table, which takes most of the time.
func QuickCheck(ctx context.Context, path string) error { return check(ctx, path, "quick_check") }

func check(ctx context.Context, path, pragma string) error {
	return withFile(path, func(db *sql.DB) error {
		if err := knownFormat(ctx, db); err != nil {
			return err
		}
		var verdict string
		if err := db.QueryRowContext(ctx, "PRAGMA "+pragma+"(1)").Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return fmt.Errorf("it is damaged: %s", verdict)
	})
}

// CheckFormat says if a database is from a newer release.
func CheckFormat(ctx context.Context, path string) error {
	return withFile(path, func(db *sql.DB) error { return knownFormat(ctx, db) })
}

func knownFormat(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	return checkFormat(version)
}

// Snapshot copies any SQLite database, as of one moment, to a new file. Writers go on meanwhile.
func Snapshot(ctx context.Context, path, to string) error {
	if err := createPrivate(to); err != nil {
		return err
	}
	return withFile(path, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, "VACUUM INTO $1", to)
		return err
	})
}
