package cron

import (
	"iter"
	"time"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

// InheritedFact holds the checksum of each job as Inherit last saw it.
const InheritedFact = "inherited-jobs"

// Heirloom is a job as another program's database has it.
type Heirloom struct {
	ID          string
	Job         *job.Job
	State       []byte
	UpdatedAtMs int64
	Scratch     Scratch
}

// Inherit takes over all the jobs of another program, in one transaction. Called
// again, it takes only what has happened there since: a job that was changed or
// removed here stays so, and the later run decides a job's state.
func (s *Service) Inherit(jobs iter.Seq2[Heirloom, error]) error {
	if err := s.file.Refresh(); err != nil {
		return err
	}
	if err := s.DB.Write(func(tx *store.Tx) error { return s.inheritAll(tx, jobs) }); err != nil {
		return err
	}
	return s.file.Flush()
}

func (s *Service) inheritAll(tx *store.Tx, jobs iter.Seq2[Heirloom, error]) error {
	before, err := store.Fact[map[string]int64](tx, InheritedFact)
	if err != nil {
		return err
	}
	sums := map[string]int64{}
	for theirs, err := range jobs {
		if err != nil {
			return err
		}
		sum := jobsfile.Checksum(theirs.Job.Doc())
		last, seen := before[theirs.ID]
		if err := s.inherit(tx, theirs, !seen, seen && sum != last); err != nil {
			return err
		}
		sums[theirs.ID] = sum
		delete(before, theirs.ID)
	}
	// Such a job may be a one-shot that has run there. It is not deleted, since that
	// database may as well have been reset.
	for id := range before {
		r, err := load(tx, id)
		if err == nil && r != nil && r.Invalid == "" && r.Job.Enabled {
			r.finish("it was removed in OpenClaw", tx.Now())
			err = s.save(tx, r)
		}
		if err != nil {
			return err
		}
	}
	return store.SetFact(tx, InheritedFact, sums)
}

func (s *Service) inherit(tx *store.Tx, theirs Heirloom, first, edited bool) error {
	r, err := load(tx, theirs.ID)
	if err != nil || r == nil && !first {
		return err
	}
	if r == nil {
		r, edited = &Record{ID: theirs.ID}, true
	}
	if edited {
		r.define(theirs.Job, tx.Now())
		r.dirty = true
	}
	if notes := theirs.Scratch; notes.Revision > 0 {
		err := tx.Do(`INSERT INTO job_scratch (job_id, content, revision, updated_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (job_id) DO UPDATE SET content = $2, revision = job_scratch.revision + 1, updated_at = $4
			WHERE job_scratch.updated_at < $4`, r.ID, notes.Content, notes.Revision, notes.UpdatedAtMs)
		if err != nil {
			return err
		}
	}
	stored := storedState{UpdatedAtMs: theirs.UpdatedAtMs, State: theirs.State}
	if string(r.doc) != string(theirs.Job.Doc()) {
		// Their next slot holds only if the schedule is still the same here.
		stored.Identity = theirs.Job.Identity()
	}
	return s.importState(tx, r, stored)
}

// InheritRuns records finished runs of another program. One that is on record is left out.
func (s *Service) InheritRuns(entries []job.Entry) error {
	return s.DB.WriteUnsynced(func(tx *store.Tx) error {
		for _, entry := range entries {
			if _, err := queue.Record(tx, runlog.RunOf(entry)); err != nil {
				return err
			}
		}
		return nil
	})
}

// passSlots moves jobs past the slots that their history shows to have run. OpenClaw
// writes a job's log, state and definition in turn, and may have been killed in between.
func (s *Service) passSlots(ran map[string]int64) error {
	return s.DB.WriteUnsynced(func(tx *store.Tx) error {
		for id, ms := range ran {
			r, err := load(tx, id)
			if r != nil && r.Invalid == "" {
				err = s.passSlot(tx, r, time.UnixMilli(ms))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) passSlot(tx *store.Tx, r *Record, began time.Time) error {
	switch at, oneShot := r.Job.AtTime(); {
	case oneShot && r.Job.Enabled && !at.After(began):
		s.putAway(tx, r)
	case r.Slot.IsZero() || r.Slot.After(began):
		return nil
	}
	r.Slot, _ = r.Job.Next(began)
	return s.save(tx, r)
}
