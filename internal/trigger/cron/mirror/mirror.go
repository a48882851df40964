// Package mirror writes the jobs' state and history from the database to OpenClaw's
// files, jobs-state.json and runs/*.jsonl, for scripts and for a return to OpenClaw.
// It keeps a job's history within cron.runLog. A database that several machines share
// has no such files.
package mirror

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

const (
	// delay lets changes that come together share one write.
	delay = 100 * time.Millisecond
	// While changes come less than a lull apart, the runs get the machine first, for up to patience.
	lull     = 20 * time.Millisecond
	patience = 500 * time.Millisecond
	// The state file holds every job, so after writing it the mirror rests for stateRest times
	// as long as that took. To spare the disk it also writes no more than a byte in each byteRest.
	stateRest = 50
	byteRest  = time.Microsecond
	// retry is the pause after a write that failed.
	retry = 5 * time.Second
)

// Mirror is the files beside one jobs.json.
type Mirror struct {
	db       *store.DB
	config   func() *config.Config
	log      *slog.Logger
	jobsPath string
	changed  bell.Bell
	// owned is set once the files hold nothing that the database lacks, and so may be written.
	owned atomic.Bool
	stale backlog
	// written is the state file as this process left it. Run and Flush do not overlap.
	written jobsfile.Stamp
}

// New returns a mirror that writes nothing before TakeOver.
func New(db *store.DB, cfg func() *config.Config, log *slog.Logger) *Mirror {
	return &Mirror{db: db, config: cfg, log: log, jobsPath: cfg().Cron.Store, changed: bell.New()}
}

// TakeOver lets the mirror write. If the files are Foreign, it first calls read to import them.
func (m *Mirror) TakeOver(read func() error) error {
	if m.owned.Load() {
		return nil
	}
	foreign, err := m.Foreign(m.db)
	if err == nil && foreign {
		if err = read(); err == nil {
			err = m.noteState()
		}
	}
	if err == nil {
		m.owned.Store(true)
		m.changed.Ring()
	}
	return err
}

// Release undoes TakeOver, after another program has had the files.
func (m *Mirror) Release() { m.owned.Store(false) }

// Touch has the mirror catch up with a job that has changed or is gone.
func (m *Mirror) Touch(jobID string) {
	m.stale.add(jobID)
	m.changed.Ring()
}

// TouchAll is Touch for changes that are not known.
func (m *Mirror) TouchAll() {
	m.stale.addAll()
	m.changed.Ring()
}

// Stale reports whether the state file has yet to follow a Touch.
func (m *Mirror) Stale() bool { return !m.stale.empty() }

// Run keeps the files in step until ctx ends. Between the logs and the state it calls
// writeJobs, so that one pause serves jobs.json too.
func (m *Mirror) Run(ctx context.Context, writeJobs func() error) {
	// After a crash, a run that is not marked as logged may be in its file all the same.
	err := m.db.WriteUnsynced(func(tx *store.Tx) error { return tx.Do(`UPDATE unlogged_runs SET rewrite = TRUE`) })
	m.stale.addAll()
	var restUntil time.Time
	for bell.Sleep(ctx, delay) && m.awaitLull(ctx) {
		failing := err != nil
		err = errors.Join(m.writeLogs(), writeJobs())
		if began := time.Now(); began.After(restUntil) && m.Stale() {
			err = errors.Join(err, m.writeState())
			restUntil = time.Now().Add(max(stateRest*time.Since(began), time.Duration(m.written.Size)*byteRest))
		}
		pause := time.Duration(math.MaxInt64)
		if err != nil {
			if pause = retry; !failing {
				m.log.Error("the job state and history files are behind the database", "err", err)
			}
		} else if m.Stale() && m.owned.Load() {
			pause = time.Until(restUntil)
		}
		m.changed.Wait(ctx, pause)
	}
}

// awaitLull reports whether ctx is still alive.
func (m *Mirror) awaitLull(ctx context.Context) bool {
	for began := time.Now(); time.Since(began) < patience; {
		if !m.changed.Wait(ctx, lull) {
			break
		}
	}
	return ctx.Err() == nil
}

// Flush writes the files that are behind the database, for a process that is leaving.
func (m *Mirror) Flush() error {
	// A run may have ended between Run's look at the logs and its write of the state.
	return errors.Join(m.writeLogs(), m.writeState())
}

// Export writes the state and history of all jobs to another folder.
func (m *Mirror) Export(dir string) error {
	if err := writeStateFile(filepath.Join(dir, "jobs-state.json"), m.allLines); err != nil {
		return err
	}
	ran, err := store.All(m.db, store.Column[string], `SELECT DISTINCT job_id FROM runs WHERE job_id IS NOT NULL AND ended_at IS NOT NULL`)
	for i := 0; err == nil && i < len(ran); i++ {
		if name := ran[i] + ".jsonl"; filepath.Base(name) == name {
			err = runlog.Rewrite(filepath.Join(dir, "runs", name), m.db, ran[i])
		}
	}
	return err
}
