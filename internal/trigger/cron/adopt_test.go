package cron

import (
	"errors"
	"fmt"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store"
)

func TestAWriteThatWasNotNotedIsNoEditByTheUser(t *testing.T) {
	s := fileService(t)
	do := func(query string) error { return s.DB.Write(func(tx *store.Tx) error { return tx.Do(query) }) }
	// This stands for a crash between the rename of jobs.json and the note of it.
	crash := do(`CREATE TRIGGER crash BEFORE INSERT ON facts WHEN new.name = 'jobs-file-sum' BEGIN SELECT RAISE(ABORT, 'crash'); END`)
	r, _, err := s.Add([]byte(`{"name":"j","schedule":` + everyTenMinutes + `,"sessionTarget":"isolated","payload":{"kind":"text","text":"x"},"delivery":{"mode":"none"}}`))
	if err := errors.Join(crash, err, do(`DROP TRIGGER crash`)); err != nil {
		t.Fatal(err)
	}
	r.disable("it failed", s.DB.Now())
	if err := errors.Join(s.DB.Write(func(tx *store.Tx) error { return s.save(tx, r) }), s.file.Sync()); err != nil {
		t.Fatal(err)
	}
	if r, err = load(s.DB, r.ID); err != nil || r.Job.Enabled || r.dirty {
		t.Errorf("the job that was given up is %+v, %v", r, err)
	}
}

func TestAnEditThatWasTakenInPartGivesWayToTheOldFile(t *testing.T) {
	s := fileService(t)
	ids := make([]string, 600)
	for i := range ids {
		ids[i] = fmt.Sprint("job-", i)
	}
	do := func(query string) error { return s.DB.Write(func(tx *store.Tx) error { return tx.Do(query) }) }
	count := func(text string) int {
		n, err := store.One(s.DB, store.Column[int], `SELECT count(*) FROM jobs WHERE job LIKE $1`, `%"`+text+`"%`)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	writeJobs(t, s, "old", ids...)
	if err := errors.Join(s.file.Sync(), do(`CREATE TRIGGER crash BEFORE UPDATE ON jobs WHEN new.id = 'job-599' BEGIN SELECT RAISE(ABORT, 'crash'); END`)); err != nil {
		t.Fatal(err)
	}
	writeJobs(t, s, "new", ids...)
	if err := s.file.Sync(); err == nil || count("new") == 0 || count("old") == 0 {
		t.Fatalf("the edit was not cut short: %v, with %d jobs taken", err, count("new"))
	}
	writeJobs(t, s, "old", ids...)
	if err := errors.Join(do(`DROP TRIGGER crash`), s.file.Sync()); err != nil || count("old") != len(ids) {
		t.Errorf("%d jobs are as the file has them, %v", count("old"), err)
	}
}
