package mirror

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// stateFact is the stamp of the state file as this program last wrote or read it.
const stateFact = "jobs-state-stamp"

// StatePath is x-state.json for x.json, and any other name with -state.json added.
func (m *Mirror) StatePath() string {
	return strings.TrimSuffix(m.jobsPath, ".json") + "-state.json"
}

func (m *Mirror) writeState() error {
	if !m.owned.Load() || m.stale.empty() {
		return nil
	}
	if err := m.replaceState(m.stale.take()); err != nil {
		m.stale.addAll()
		return fmt.Errorf("write %s: %w", m.StatePath(), err)
	}
	return nil
}

// replaceState copies what it can of a file that is still as this process wrote it.
// That takes a small part of the time and memory of reading every job.
func (m *Mirror) replaceState(ids map[string]bool, all bool) error {
	stamp := jobsfile.StampOf(m.StatePath())
	missing := stamp == jobsfile.Stamp{}
	if some, err := store.One(m.db, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM jobs)`); err != nil || !some && missing {
		return err
	}
	fill := m.allLines
	if !all && !missing && stamp == m.written {
		fill = func(out *stateWriter) error { return m.patchLines(out, ids) }
	}
	if err := writeStateFile(m.StatePath(), fill); err != nil {
		return err
	}
	m.written = jobsfile.StampOf(m.StatePath())
	return m.noteState()
}

func (m *Mirror) allLines(out *stateWriter) error {
	for row, err := range store.Each(m.db, new(stateRow).scanner(), stateRows+` ORDER BY seq`) {
		if err != nil {
			return err
		}
		out.row(row)
	}
	return nil
}

// patchLines writes the lines of the present file, but those of some jobs from the database.
func (m *Mirror) patchLines(out *stateWriter, ids map[string]bool) error {
	// A job that is gone has a nil row.
	rows := make(map[string]*stateRow, len(ids))
	for id := range ids {
		row, err := store.One(m.db, new(stateRow).scanner(), stateRows+` AND id = $1`, id)
		if err != nil {
			return err
		}
		rows[string(appendKey(nil, id))] = row
	}
	old, err := os.Open(m.StatePath())
	if err != nil {
		return err
	}
	defer old.Close()
	lines := bufio.NewScanner(old)
	lines.Buffer(make([]byte, stateChunk), jobsfile.MaxBytes)
	for lines.Scan() {
		key, _, ofJob := bytes.Cut(lines.Bytes(), []byte(afterKey))
		if row, changed := rows[string(key)]; changed {
			out.row(row)
			delete(rows, string(key))
		} else if ofJob {
			out.line(bytes.TrimSuffix(lines.Bytes(), []byte(",")))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		out.row(rows[key])
	}
	return lines.Err()
}

// noteState remembers the state file as it is, to tell when another program writes it.
func (m *Mirror) noteState() error {
	stamp := jobsfile.StampOf(m.StatePath())
	return m.db.WriteUnsynced(func(tx *store.Tx) error { return store.SetFact(tx, stateFact, stamp) })
}

// Foreign reports whether another program may have written the files since this one did.
// OpenClaw writes the state file with every run, so that stands for the logs too.
func (m *Mirror) Foreign(q store.Querier) (bool, error) {
	known, err := store.Fact[*jobsfile.Stamp](q, stateFact)
	return known == nil || *known != jobsfile.StampOf(m.StatePath()), err
}
