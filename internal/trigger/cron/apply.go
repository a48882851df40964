package cron

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// errDryRun takes back an apply that was only to be shown.
var errDryRun = errors.New("dry run")

func all(q store.Querier) ([]*Record, error) {
	return store.All(q, scan, `SELECT `+columns+` FROM jobs WHERE NOT removed`)
}

// Export returns the definition of every job, by name and then id.
func (s *Service) Export() ([]json.RawMessage, error) {
	_ = s.file.Refresh()
	records, err := all(s.DB)
	slices.SortFunc(records, func(a, b *Record) int {
		return cmp.Or(cmp.Compare(searchable(a.Job.Name), searchable(b.Job.Name)), cmp.Compare(a.ID, b.ID))
	})
	known, docs := newRoster(records), make([]json.RawMessage, len(records))
	for i, r := range records {
		docs[i] = r.Job.Export()
		// People read this, so a leader goes by its name if that is enough.
		if led := known.byID[r.Job.Schedule.Job]; led != nil && len(known.byName[searchable(led.Job.Name)]) == 1 && known.byID[led.Job.Name] == nil {
			docs[i], _ = sjson.SetBytes(docs[i], "schedule.job", led.Job.Name) // a plain member
		}
	}
	return docs, err
}

// Apply makes the jobs as docs describe them, all or none. With prune it removes
// those that an earlier apply made or took over and that docs lack.
func (s *Service) Apply(docs []json.RawMessage, prune, dryRun bool) (steps []job.Step, err error) {
	err = s.changeAll(func(tx *store.Tx, edits *edits) error {
		records, err := all(tx)
		if err != nil {
			return err
		}
		entries, err := match(docs, newRoster(records))
		if err != nil {
			return err
		}
		if steps, err = s.applyEntries(tx, edits, entries); err != nil {
			return err
		}
		if prune {
			pruned, err := edits.prune(tx, records, entries)
			if steps = append(steps, pruned...); err != nil {
				return err
			}
		}
		// Jobs may follow one another in any order, so they are checked once all are there.
		for _, e := range entries {
			if e.check != nil {
				if err := s.check(tx, e.check, e.before); err != nil {
					return e.blame(err)
				}
			}
		}
		if dryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return steps, err
}

func (s *Service) applyEntries(tx *store.Tx, edits *edits, entries []*entry) ([]job.Step, error) {
	steps, leaders := make([]job.Step, len(entries)), byReference(entries)
	markExpired(entries, leaders, tx.Now())
	for i, e := range entries {
		var err error
		if steps[i], err = s.applyEntry(tx, edits, e, leaders); err != nil {
			return nil, e.blame(err)
		}
	}
	return steps, nil
}

func (s *Service) applyEntry(tx *store.Tx, edits *edits, e *entry, leaders references) (job.Step, error) {
	if e.expired {
		return job.Step{Action: job.Expired, Name: e.name}, nil
	}
	r := cmp.Or(e.record, &Record{ID: e.id})
	j, err := e.declare(tx, r.Job, leaders.leaderOf(e))
	if err != nil {
		return job.Step{}, err
	}
	step := job.Step{Action: job.Added, ID: r.ID, Name: j.Name}
	if e.record != nil {
		step.Action, step.Changes = job.Updated, job.Diff(r.Job.Export(), j.Export())
		// That the scheduler has stopped a job is no drift: a new definition starts it again.
		if len(step.Changes) == 0 || len(step.Changes) == 1 && step.Changes[0].Path == "enabled" && r.State.Stopped() {
			if step.Action, step.Changes = job.Unchanged, nil; r.State.Applied {
				return step, nil
			}
			r.State.Applied = true
			return step, s.save(tx, r)
		}
	}
	e.check, e.before = r, r.Job
	r.define(j, tx.Now())
	r.State.Applied = true
	return step, edits.save(tx, step.Action, r)
}

func (c *edits) prune(tx *store.Tx, records []*Record, entries []*entry) (steps []job.Step, err error) {
	kept := map[string]bool{}
	for _, e := range entries {
		kept[e.id] = true
	}
	for _, e := range entries {
		follower := cmp.Or(e.check, e.record)
		if follower == nil {
			continue
		}
		// A leader that is not there, or leads in a circle, is for check to refuse.
		if led, _ := leader(tx, follower); led != nil && led.State.Applied && !kept[led.ID] {
			return nil, e.blame(run.Fail(run.Invalid, "it follows the job %q, which --prune would remove: keep that in the file, or give this one another schedule", led.Job.Name))
		}
	}
	for _, r := range records {
		if r.State.Applied && !kept[r.ID] {
			r.removed = true
			if err := c.save(tx, job.Removed, r); err != nil {
				return nil, err
			}
			steps = append(steps, job.Step{Action: job.Removed, ID: r.ID, Name: r.Job.Name})
		}
	}
	return steps, nil
}
