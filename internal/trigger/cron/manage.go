package cron

import (
	"cmp"
	"errors"
	"fmt"
	"uuid"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// The reasons for which RunNow starts nothing.
var (
	ErrNotDue         = errors.New("not-due")
	ErrDisabled       = errors.New("disabled")
	ErrAlreadyRunning = errors.New("already-running")
)

// The conditions that RunNow takes.
const (
	IfDue     = "due"
	IfEnabled = "if-enabled"
)

// Add stores a job, given as the params of cron.add. If a job has its declaration key
// already, it takes that one's place. action is Added, Updated or Unchanged.
func (s *Service) Add(params []byte) (r *Record, action string, err error) {
	key := job.KeyOf(params)
	err = s.changeAll(func(tx *store.Tx, edits *edits) (err error) {
		var earlier []*Record
		if key != "" {
			if earlier, err = declared(tx, key); err != nil {
				return err
			}
		}
		var j *job.Job
		if len(earlier) > 0 {
			r, action = earlier[0], job.Updated
			j, err = r.Job.Redeclare(params, tx.Now())
		} else {
			r, action = &Record{ID: uuid.New().String()}, job.Added
			j, err = job.New(params, r.ID, tx.Now())
		}
		old := r.Job
		if err == nil {
			err = bindLeader(tx, j, old)
		}
		if err != nil {
			return err
		}
		if old != nil && len(job.Diff(old.Export(), j.Export())) == 0 {
			action = job.Unchanged
			return nil
		}
		r.define(j, tx.Now())
		if err := edits.save(tx, action, r); err != nil {
			return err
		}
		return s.check(tx, r, old)
	})
	return r, action, err
}

// Update applies the patch of cron.update to a job.
func (s *Service) Update(ref string, patch []byte) (*Record, error) {
	return s.change(job.Updated, func(tx *store.Tx) (*Record, error) {
		r, err := find(tx, ref)
		if err != nil {
			return nil, err
		}
		if r.ID != r.Job.ID {
			return nil, run.Fail(run.Invalid, "this job cannot be edited from here (%s): edit it in %s, or remove it", r.Invalid, s.Path())
		}
		old := r.Job
		j, err := old.Patch(patch, tx.Now())
		if err == nil {
			err = bindLeader(tx, j, old)
		}
		if err != nil {
			return nil, err
		}
		if j.ModelAuthored && choosesEveryURL(j, patch) {
			j.ModelAuthored = false
		}
		r.define(j, tx.Now())
		return r, s.check(tx, r, old)
	})
}

// choosesEveryURL reports whether an operator's patch leaves no webhook in a job
// that a model chose.
func choosesEveryURL(j *job.Job, patch []byte) bool {
	if gjson.GetBytes(patch, "modelAuthored").Exists() {
		return false
	}
	d, chosen := cmp.Or(j.Delivery, &job.Delivery{}), false
	for path, set := range map[string]bool{
		"delivery.to": d.Mode == job.Webhook, "ping": j.Ping != "", "delivery.completionDestination.to": d.CompletionDestination != nil,
		"delivery.failureDestination.to": d.FailureDestination != nil, "failureAlert.to": j.FailureAlert != nil && j.FailureAlert.To != "",
	} {
		if set && !gjson.GetBytes(patch, path).Exists() {
			return false
		}
		chosen = chosen || set
	}
	return chosen
}

// Remove deletes a job. Its history stays. It returns the names of the jobs that followed it.
func (s *Service) Remove(ref string) (orphans []string, err error) {
	_, err = s.change(job.Removed, func(tx *store.Tx) (*Record, error) {
		r, err := find(tx, ref)
		if err != nil {
			return nil, err
		}
		// A script that removes "job-1" twice must not take "job-10" the second time.
		if r.ID != ref && searchable(r.Job.Name) != searchable(ref) && r.Job.DeclarationKey != ref && !job.IsUUID(r.ID) {
			return nil, fmt.Errorf("%w: %s", ErrNotFound, ref)
		}
		r.removed = true
		followers, err := followersOf(tx, r)
		orphans = nil
		for _, follower := range followers {
			orphans = append(orphans, follower.Job.Name)
		}
		return r, err
	})
	return orphans, err
}

// change stores the record that edit returns.
func (s *Service) change(action string, edit func(*store.Tx) (*Record, error)) (changed *Record, err error) {
	err = s.changeAll(func(tx *store.Tx, edits *edits) (err error) {
		if changed, err = edit(tx); err != nil {
			return err
		}
		return edits.save(tx, action, changed)
	})
	return changed, err
}

// edits are the jobs that one change has stored, and what they were before.
type edits struct {
	service *Service
	before  []*Record
	events  []Event
}

func (c *edits) save(tx *store.Tx, action string, r *Record) error {
	before, err := load(tx, r.ID)
	if err == nil {
		err = c.keepFollowers(tx, before, r.Job)
	}
	if err != nil {
		return err
	}
	r.dirty = true
	err = c.service.save(tx, r)
	c.before, c.events = append(c.before, before), append(c.events, Event{Action: action, JobID: r.ID, Job: r, NextRunAtMs: r.State.NextRunAtMs})
	return err
}

// changeAll returns once jobs.json has the jobs that edit saves. If the file cannot
// be written, the change is taken back.
func (s *Service) changeAll(edit func(*store.Tx, *edits) error) error {
	if err := s.file.Refresh(); err != nil {
		return err
	}
	var made edits
	// The sync of jobs.json is the one that makes the change last.
	err := s.DB.WriteUnsynced(func(tx *store.Tx) error {
		made = edits{service: s}
		return edit(tx, &made)
	})
	if err != nil {
		return err
	}
	if err := s.file.Flush(); err != nil {
		return errors.Join(err, s.DB.Write(func(tx *store.Tx) (err error) {
			for i := 0; err == nil && i < len(made.events); i++ {
				err = s.revert(tx, made.before[i], made.events[i].Job)
			}
			return err
		}))
	}
	for _, event := range made.events {
		s.Publish(event)
	}
	return nil
}

func (s *Service) revert(tx *store.Tx, before, after *Record) error {
	if before == nil {
		after.removed = true
		return s.save(tx, after)
	}
	before.dirty = true
	return s.save(tx, before)
}

// RunNow starts a run of a job and returns its id. Unless that is IfDue, the job's
// pending slot stays as it is.
func (s *Service) RunNow(ref, condition string) (runID string, err error) {
	_ = s.file.Refresh()
	err = s.DB.Write(func(tx *store.Tx) error {
		r, err := find(tx, ref)
		if err != nil {
			return err
		}
		if r.Invalid != "" {
			return run.Fail(run.Invalid, "job %s cannot run as it is written: %s", r.ID, r.Invalid)
		}
		if condition == IfEnabled && !r.Job.Enabled {
			return ErrDisabled
		}
		open, err := queue.OpenOfJob(tx, r.ID)
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return ErrAlreadyRunning
		}
		if condition != IfDue {
			runID, err = s.submitManual(tx, r)
		} else if next, _ := r.times(); !next.IsZero() && !next.After(tx.Now()) {
			runID, err = s.fire(tx, r, next, true)
		}
		return err
	})
	if err == nil && runID == "" {
		err = ErrNotDue
	}
	return runID, err
}

func (s *Service) submitManual(tx *store.Tx, r *Record) (string, error) {
	request := s.Request(r)
	if request.Gate != nil {
		request.Gate.ByHand = true
	}
	for n := 1; ; n++ {
		request.ID = fmt.Sprintf("manual:%s:%d:%d", r.ID, tx.Now().UnixMilli(), n)
		if fresh, err := s.Queue.Submit(tx, request); fresh || err != nil {
			return request.ID, err
		}
	}
}
