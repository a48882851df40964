// Package filesync keeps jobs.json, the user's file, and the jobs table in agreement, job
// by job. The table's columns synced, dirty and removed are its account of each job: whoever
// changes a definition sets dirty, and then calls Flush.
package filesync

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

const (
	// syncedFact is the checksum of jobs.json when the database last agreed with it.
	syncedFact = "jobs-file-sum"
	// noSum is stored there to have the next sync read the file, whatever it holds.
	noSum = 1
	// syncTries is how often a sync starts over because the file was written meanwhile.
	syncTries = 5
	// Settle is how long jobs.json must rest before a change to it is read.
	Settle = 50 * time.Millisecond
)

// Options are what a Syncer is made of. The functions are all that it knows of jobs.
type Options struct {
	DB  *store.DB
	Log *slog.Logger
	// Path is that of jobs.json. The processes that sync it take turns by a lock on LockPath.
	Path, LockPath string
	// Adopt returns the change that stores jobs as the file has them.
	Adopt func([]Found) func(*store.Tx) error
	// Spare returns those of the jobs that have left the file which are to be written again.
	Spare func(q store.Querier, gone []string) ([]string, error)
	// Erase deletes a job for good.
	Erase func(tx *store.Tx, id string) error
	// Known is called whenever the jobs of the file are stored, before anything is written to it.
	Known func() error
}

// Syncer keeps one jobs.json and the database in agreement.
type Syncer struct {
	Options
	// mu and the file lock are held to sync.
	mu     sync.Mutex
	layout *jobsfile.Layout
	// seen is how the last sync went, and nil before the first.
	seen atomic.Pointer[reading]
}

// noStamp is that of no file, so the next Refresh after it syncs.
var noStamp = jobsfile.Stamp{Size: -1}

// reading is jobs.json as a sync found it.
type reading struct {
	stamp jobsfile.Stamp
	// broken is why the file could not be read. It is never overwritten then.
	broken error
	// problem is broken, or anything else that the user should know of the file.
	problem string
}

// Problem says what is wrong with jobs.json and how to put it right, or is empty.
func (s *Syncer) Problem() string {
	_ = s.Refresh()
	return s.seen.Load().problem
}

// Refresh syncs if jobs.json looks changed or has a problem, which may be mended
// without a write, as by chmod. It fails while the file cannot be read or written.
func (s *Syncer) Refresh() error {
	if seen := s.seen.Load(); seen != nil && seen.problem == "" && seen.stamp == jobsfile.StampOf(s.Path) {
		return nil
	}
	return s.Sync()
}

// Forget has the next Refresh sync, however the file looks.
func (s *Syncer) Forget() { s.seen.Store(&reading{stamp: noStamp}) }

// Flush syncs if a job has changed since the file was written. Those who wait
// here together find that the first has written for them all.
func (s *Syncer) Flush() error {
	if s.DB.Shared() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if some, err := s.anyDirty(); !some {
		return err
	}
	return s.syncHeld()
}

// CatchUp is Flush for the changes that nobody waits for. What is wrong with the file is
// not its error: that is logged, and is the Problem.
func (s *Syncer) CatchUp() error {
	if s.DB.Shared() {
		return s.markClean()
	}
	_ = s.Flush()
	return nil
}

func (s *Syncer) anyDirty() (bool, error) {
	return store.One(s.DB, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM jobs WHERE dirty)`)
}

// Sync brings the database and jobs.json into agreement, job by job. Of a job that
// has changed in both, the file's version wins.
func (s *Syncer) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.syncHeld()
}

func (s *Syncer) syncHeld() error {
	if s.DB.Shared() {
		s.noteStrayFile()
		return nil
	}
	lock := flock.New(s.LockPath)
	defer lock.Close()
	var seen reading
	err := lock.Lock()
	if err == nil {
		seen, err = s.mergeAtRest()
	}
	if err != nil {
		seen.problem = err.Error()
	}
	s.noteReading(&seen)
	return err
}

func (s *Syncer) noteReading(seen *reading) {
	if before := s.seen.Swap(seen); seen.problem != "" && (before == nil || before.problem != seen.problem) {
		s.Log.Error("jobs.json is out of step", "problem", seen.problem)
	}
}

// mergeAtRest is merge, tried again while someone else is writing the file. An
// editor that saves in place leaves it empty or cut short for a moment.
func (s *Syncer) mergeAtRest() (seen reading, err error) {
	for range syncTries {
		seen = reading{stamp: jobsfile.StampOf(s.Path)}
		switch err = s.merge(&seen); {
		case errors.Is(err, jobsfile.ErrChanged):
		case seen.broken != nil && jobsfile.StampOf(s.Path).Within(syncTries*Settle):
			time.Sleep(Settle)
		default:
			return seen, err
		}
	}
	return seen, err
}

func (s *Syncer) merge(seen *reading) error {
	synced, err := store.Fact[int64](s.DB, syncedFact)
	if err != nil {
		return err
	}
	file, err := jobsfile.Open(s.Path)
	if err == nil {
		defer file.Close()
	}
	if err == nil && !file.Missing() && file.Sum != synced {
		if err = s.locate(file); err == nil {
			if err := s.pull(file, synced); err != nil {
				return err
			}
		}
	}
	if err != nil {
		seen.broken = fmt.Errorf("cannot read %s: %w. The last good jobs keep running and cannot be changed. "+
			`Repair the file, or delete it to have them written again; to remove all jobs, write {"version": 1, "jobs": []}`, s.Path, err)
	}
	// The state of jobs can be imported only once the jobs are known.
	if seen.broken == nil || synced != 0 {
		if err := s.Known(); err != nil {
			return err
		}
	}
	if seen.broken != nil {
		return seen.broken
	}
	return s.push(file, seen)
}

func (s *Syncer) locate(file *jobsfile.File) error {
	err := file.Locate(s.layout)
	s.layout = file.Layout
	return err
}
