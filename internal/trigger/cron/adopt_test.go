package cron

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

func TestAWriteThatWasNotNotedIsNoEditByTheUser(t *testing.T) {
	storetest.OneMachine(t)
	s := alertService(t, "")
	s.Publish, s.file.LockPath = func(Event) {}, filepath.Join(t.TempDir(), "lock")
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
