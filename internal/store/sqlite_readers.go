package store

import (
	"database/sql"
	"sync/atomic"
	"time"
)

const (
	// maxReaders bounds the connections that read, each of which has its own page cache.
	maxReaders = 4
	// turnLength is how long a query keeps the others waiting for its connection.
	turnLength = time.Millisecond
)

// readers are the connections that read. A new one costs as much as dozens of quick queries,
// and keeps its memory, so quick queries take turns on one. Only a slow query has
// another opened beside it.
type readers struct {
	pool       *sql.DB
	statements statements
	turn       chan struct{}
	takenAt    atomic.Pointer[time.Time]
}

func newReaders(pool *sql.DB) *readers {
	pool.SetMaxOpenConns(maxReaders)
	pool.SetMaxIdleConns(maxReaders)
	r := &readers{pool: pool, statements: statements{prepare: pool.PrepareContext}, turn: make(chan struct{}, 1)}
	r.takenAt.Store(new(time.Now()))
	return r
}

func (r *readers) query(query string, args []any) (rows, error) {
	if !r.takeTurn() {
		return r.statements.query(query, args)
	}
	result, err := r.statements.query(query, args)
	if err != nil {
		<-r.turn
		return nil, err
	}
	return &turnRows{result, r.turn}, nil
}

// takeTurn gives up once the query that has the turn has proved slow.
func (r *readers) takeTurn() bool {
	select {
	case r.turn <- struct{}{}:
	default:
		select {
		case r.turn <- struct{}{}:
		case <-time.After(turnLength - time.Since(*r.takenAt.Load())):
			return false
		}
	}
	r.takenAt.Store(new(time.Now()))
	return true
}

// turnRows pass the turn on when they are first closed.
type turnRows struct {
	rows
	turn chan struct{}
}

func (r *turnRows) Close() error {
	err := r.rows.Close()
	if r.turn != nil {
		<-r.turn
		r.turn = nil
	}
	return err
}

func (r *readers) close() error {
	r.statements.close()
	return r.pool.Close()
}
