package store

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxBatch is how many writes share one transaction.
const maxBatch = 128

var (
	// ErrClosed is the error of a write after Close.
	ErrClosed = errors.New("the database is closed")
	// ErrUnwritable marks a write that the database itself failed, as on a full disk,
	// and any use of a server that is away. The same call may succeed later.
	ErrUnwritable = errors.New("the database cannot be written to")
)

// Write runs change in a transaction and returns once that is synced to disk.
// If change fails, none of it is kept. Changes run one at a time, so change must
// not wait for anything, least of all another Write.
func (db *DB) Write(change func(*Tx) error) error { return db.write(change, true) }

// WriteUnsynced is Write without the wait for the disk. What it commits survives
// the death of the process. A power cut may lose it, unless a Write has followed.
func (db *DB) WriteUnsynced(change func(*Tx) error) error { return db.write(change, false) }

func (db *DB) write(change func(*Tx) error, synced bool) error {
	err := db.away()
	if err == nil {
		err = db.writer.submit(db.engine.reach(), &request{db: db, change: change, synced: synced, done: make(chan struct{})})
	}
	if trouble := db.engine.unwritable(err); trouble != nil {
		db.failing.Store(true)
		return trouble
	}
	return err
}

// Reach ends, with an ErrUnwritable as its cause, once the database's server is known to be away.
// Whoever waits for other writers must heed it, as those may be waiting for the server's return.
func (db *DB) Reach() context.Context { return db.engine.reach() }

// away is why the database's server is known not to answer, or nil.
func (db *DB) away() error { return context.Cause(db.engine.reach()) }

// Writable reports whether writes succeed. It tries one only after another has failed.
func (db *DB) Writable() error {
	if !db.failing.Swap(false) {
		return db.away()
	}
	return db.Write(func(tx *Tx) error { return SetFact(tx, "writable-at", tx.Now()) })
}

// Tx is one change within a transaction. It reads as a Querier.
type Tx struct {
	db        *DB
	committed []func()
	undone    []func()
}

// Now is the time on the database's clock.
func (tx *Tx) Now() time.Time { return tx.db.Now() }

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	return tx.db.engine.exec(query, args)
}

// Do is Exec for a caller that needs no count.
func (tx *Tx) Do(query string, args ...any) error {
	_, err := tx.Exec(query, args...)
	return err
}

// AfterCommit has f called once the change is committed, before Write returns.
// Like a change, f must not wait.
func (tx *Tx) AfterCommit(f func()) { tx.committed = append(tx.committed, f) }

// OnRollback has f called if the change is not committed.
func (tx *Tx) OnRollback(f func()) { tx.undone = append(tx.undone, f) }

func (tx *Tx) query(query string, args []any) (rows, error) { return tx.db.engine.queryTx(query, args) }

func (tx *Tx) undo() {
	for _, f := range slices.Backward(tx.undone) {
		f()
	}
	tx.committed, tx.undone = nil, nil
}

type request struct {
	Tx
	change func(*Tx) error
	synced bool
	err    error
	done   chan struct{}
	// taken is set by the writer as it takes the request up, or else by a caller who withdraws it.
	taken atomic.Bool
}

// writer is the one goroutine that writes.
type writer struct {
	engine engine

	mu       sync.RWMutex // held to send on requests, and exclusively to close it
	closed   bool
	requests chan *request
	stopped  chan struct{}
}

func startWriter(e engine) *writer {
	w := &writer{engine: e, requests: make(chan *request, maxBatch), stopped: make(chan struct{})}
	go w.run()
	return w
}

// submit withdraws a request that is still in line when reach ends: the writer may
// be waiting for the server to come back and tell how a commit went.
func (w *writer) submit(reach context.Context, r *request) error {
	w.mu.RLock()
	if w.closed {
		w.mu.RUnlock()
		return ErrClosed
	}
	select {
	case w.requests <- r:
	case <-reach.Done():
	}
	w.mu.RUnlock()
	select {
	case <-r.done:
	case <-reach.Done():
		if !r.taken.Swap(true) {
			return context.Cause(reach)
		}
		<-r.done
	}
	return r.err
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	close(w.requests)
	w.mu.Unlock()
	<-w.stopped
}

func (w *writer) run() {
	defer close(w.stopped)
	for first := range w.requests {
		// Those that are about to write get to join. On an idle machine this costs nothing.
		runtime.Gosched()
		batch := []*request{first}
		for len(batch) < maxBatch && len(w.requests) > 0 {
			batch = append(batch, <-w.requests)
		}
		if batch = slices.DeleteFunc(batch, func(r *request) bool { return r.taken.Swap(true) }); len(batch) == 0 {
			continue
		}
		if err := w.commit(batch); err != nil {
			w.engine.rollback()
			for _, r := range slices.Backward(batch) {
				r.undo()
				if r.err == nil {
					r.err = err
				}
			}
		}
		for _, r := range batch {
			for _, f := range r.committed {
				f()
			}
			close(r.done)
		}
	}
}

func (w *writer) commit(batch []*request) error {
	if err := w.engine.begin(slices.ContainsFunc(batch, func(r *request) bool { return r.synced })); err != nil {
		return err
	}
	for _, r := range batch {
		apply := w.applyApart
		if len(batch) == 1 {
			apply = func(r *request) error { return r.change(&r.Tx) }
		}
		if err := apply(r); err != nil {
			return err
		}
	}
	return w.engine.commit()
}

// applyApart runs a change so that its failure spares the rest of the batch.
func (w *writer) applyApart(r *request) error {
	if err := w.exec("SAVEPOINT change"); err != nil {
		return err
	}
	if r.err = r.change(&r.Tx); r.err != nil {
		r.undo()
		if err := w.exec("ROLLBACK TO change"); errors.Is(err, ErrUnwritable) {
			// The others must not take this change's fault for their own.
			return err
		} else if err != nil {
			// A full disk ends the whole transaction, savepoints and all.
			return r.err
		}
	}
	return w.exec("RELEASE change")
}

func (w *writer) exec(query string) error {
	_, err := w.engine.exec(query, nil)
	return err
}
