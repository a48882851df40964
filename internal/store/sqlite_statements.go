package store

import (
	"context"
	"database/sql"
	"sync"
)

// statements keeps each query prepared, which halves the cost of a short one.
type statements struct {
	prepare func(context.Context, string) (*sql.Stmt, error)
	cache   sync.Map
}

func (s *statements) get(query string) (*sql.Stmt, error) {
	if stmt, ok := s.cache.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(context.Background(), query)
	if err != nil {
		return nil, err
	}
	if first, lost := s.cache.LoadOrStore(query, stmt); lost {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statements) query(query string, args []any) (rows, error) {
	stmt, err := s.get(query)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...) //nolint:rowserrcheck // Each and One check it.
}

func (s *statements) close() {
	for _, stmt := range s.cache.Range {
		_ = stmt.(*sql.Stmt).Close()
	}
}
