package importer

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/filecopy"
)

// database is one of OpenClaw 2026.9's SQLite files, as of one moment.
type database struct {
	path string
	pool *sql.DB
	tx   *sql.Tx
	// copied is the folder of a copy that is read in its place, if any.
	copied string
}

func stateDatabase(paths config.Paths) string {
	return filepath.Join(paths.State, "state", "openclaw.sqlite")
}

func agentDatabase(agentDir string) string { return filepath.Join(agentDir, "openclaw-agent.sqlite") }

// HasDatabase reports whether OpenClaw 2026.9 has used the state directory.
func HasDatabase(paths config.Paths) bool { return sizeOf(stateDatabase(paths)) > 0 }

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// withDatabase reads a database, and leaves it and its side files exactly as they
// were. A file that is not there is passed over.
func withDatabase(path string, read func(*database) error) (err error) {
	if sizeOf(path) == 0 {
		return nil
	}
	d := &database{path: path}
	defer d.close()
	if err = d.open(); err == nil {
		err = read(d)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// open avoids SQLite's usual read-only mode, which creates and writes side files.
func (d *database) open() (err error) {
	path, options := d.path, "mode=ro&readonly_shm=1"
	switch {
	case sizeOf(path+"-wal") == 0:
		options = "immutable=1"
	case sizeOf(path+"-shm") == 0:
		// A log cannot be read without an index, which SQLite makes beside it.
		if d.copied, err = os.MkdirTemp("", "openclaw-import"); err != nil {
			return err
		}
		path, options = filepath.Join(d.copied, "copy"), "mode=ro"
		if err := errors.Join(filecopy.Copy(d.path, path), filecopy.Copy(d.path+"-wal", path+"-wal")); err != nil {
			return err
		}
	}
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(10000)&" + options)
	if err != nil {
		return err
	}
	d.pool = sql.OpenDB(connector)
	d.tx, err = d.pool.Begin()
	return err
}

func (d *database) close() {
	if d.tx != nil {
		_ = d.tx.Rollback()
	}
	if d.pool != nil {
		_ = d.pool.Close()
	}
	_ = os.RemoveAll(d.copied)
}

// rows yields what a query on a table finds, with NULL as "". OpenClaw makes some
// tables only when it first needs them, so one that is missing has no rows.
func (d *database) rows(table, query string, args ...any) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var exists bool
		err := d.tx.QueryRow(`SELECT count(*) FROM sqlite_schema WHERE name = ?`, table).Scan(&exists)
		if err == nil && exists {
			err = d.each(query, args, func(row []string) bool { return yield(row, nil) })
		}
		if err != nil {
			yield(nil, fmt.Errorf("table %s: %w", table, err))
		}
	}
}

func (d *database) each(query string, args []any, yield func([]string) bool) error {
	rows, err := d.tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = value.String
		}
		if !yield(row) {
			return nil
		}
	}
	return rows.Err()
}

// value is the first column of the first row, or "".
func (d *database) value(table, query string, args ...any) (string, error) {
	for row, err := range d.rows(table, query, args...) {
		if err != nil {
			return "", err
		}
		return row[0], nil
	}
	return "", nil
}
