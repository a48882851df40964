package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// lockPatience is how long a connection waits for another process's lock.
const lockPatience = 10 * time.Second

// sqliteEngine is a file that the processes of one machine share.
type sqliteEngine struct {
	path    string
	readers *readers
	// conn is the one connection that writes, and mode its PRAGMA synchronous.
	conn    *sql.Conn
	pool    *sql.DB
	mode    string
	writing statements
}

// Open opens the SQLite database at path, creating and migrating it as needed.
// Several processes may have it open at once.
func Open(path string) (db *DB, err error) {
	e := &sqliteEngine{path: path}
	if err = e.connect(); err == nil {
		db, err = start(path, e)
	}
	if e.unwritable(err) != nil {
		return nil, fmt.Errorf("open the database %s: %w; check that its disk has room and can be written to", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database %s: %w", path, err)
	}
	return db, nil
}

func (e *sqliteEngine) connect() error {
	if err := createPrivate(e.path); err != nil {
		return err
	}
	// Where there is no fdatasync this fails, and SQLite keeps to fsync.
	_, _ = sqlite.Fdatasync(true)
	const inMemory = "temp_store(MEMORY)"
	// Any commit empties a reader's cache, so that only has to serve one query.
	reading, err := openPool(e.path, "ro", inMemory, "cache_size(-256)")
	if err != nil {
		return err
	}
	if e.pool, err = openPool(e.path, "rw", inMemory, "cache_size(-1024)", "journal_mode(WAL)", "journal_size_limit(8388608)", "fullfsync(1)"); err != nil {
		return errors.Join(err, reading.Close())
	}
	e.readers = newReaders(reading)
	// Each connection parses the schema, which is most of what opening one costs.
	var opening sync.WaitGroup
	opening.Go(func() { _ = reading.Ping() }) // The first query tries again, and reports a failure.
	e.conn, err = e.pool.Conn(context.Background())
	if opening.Wait(); err != nil {
		return errors.Join(err, reading.Close(), e.pool.Close())
	}
	e.writing.prepare = e.conn.PrepareContext
	return nil
}

// openPool returns connections to a file, none of which is open yet.
func openPool(path, mode string, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"mode": {mode}, "_pragma": append(pragmas, fmt.Sprintf("busy_timeout(%d)", lockPatience.Milliseconds()))}
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + options.Encode())
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(keepingFiles{connector}), nil
}

// keepingFiles has SQLite leave its side files in place when the database is
// closed. It needs their room to open it again, and the disk may be full by then.
type keepingFiles struct{ driver.Connector }

func (k keepingFiles) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	// When several processes put a new database into WAL mode at once, SQLite refuses
	// all but one without waiting, as waiting could deadlock.
	for began := time.Now(); resultCode(err) == sqlite3.SQLITE_BUSY && time.Since(began) < lockPatience; {
		time.Sleep(time.Millisecond + rand.N(5*time.Millisecond))
		conn, err = k.Connector.Connect(ctx)
	}
	if err != nil {
		return nil, err
	}
	if _, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// resultCode is SQLite's primary code for an error, and SQLITE_OK for any that is not its own.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		// The low byte of an extended code is the primary one.
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

// createPrivate makes the file readable by its owner only; SQLite gives its other
// files the same mode. It never opens an existing file, since closing one would
// drop this process's locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (e *sqliteEngine) query(query string, args []any) (rows, error) {
	return e.readers.query(query, args)
}

func (e *sqliteEngine) queryTx(query string, args []any) (rows, error) {
	return e.writing.query(query, args)
}

func (e *sqliteEngine) exec(query string, args []any) (int64, error) {
	stmt, err := e.writing.get(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (e *sqliteEngine) begin(synced bool) error {
	mode := "NORMAL"
	if synced {
		mode = "FULL"
	}
	if mode != e.mode {
		// This pragma acts when it is prepared, so it is not one to keep.
		if _, err := e.conn.ExecContext(context.Background(), "PRAGMA synchronous = "+mode); err != nil {
			return err
		}
		e.mode = mode
	}
	_, err := e.exec("BEGIN IMMEDIATE", nil)
	return err
}

func (e *sqliteEngine) commit() error {
	_, err := e.exec("COMMIT", nil)
	return err
}

// rollback fails, harmlessly, if an error has already ended the transaction.
func (e *sqliteEngine) rollback() { _, _ = e.exec("ROLLBACK", nil) }

func (*sqliteEngine) reach() context.Context { return context.Background() }

func (e *sqliteEngine) unwritable(err error) error {
	faults := []int{sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_RANGE, sqlite3.SQLITE_NOTADB}
	if code := resultCode(err); code == sqlite3.SQLITE_OK || slices.Contains(faults, code) {
		return nil
	}
	return fmt.Errorf("%w, so nothing was changed: %w; check that the disk of %s has room", ErrUnwritable, err, e.path)
}

func (e *sqliteEngine) format(q Querier) (int, error) {
	return One(q, Column[int], "PRAGMA user_version")
}

func (e *sqliteEngine) upgrade(tx *Tx, script string, format int) error {
	if err := tx.Do(strings.ReplaceAll(script, "BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY")); err != nil {
		return err
	}
	return tx.Do(fmt.Sprint("PRAGMA user_version = ", format))
}

func (e *sqliteEngine) close() error {
	e.writing.close()
	// The writer goes last: only it can move the write-ahead log into the database.
	return errors.Join(e.readers.close(), e.conn.Close(), e.pool.Close())
}
