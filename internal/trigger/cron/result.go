package cron

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/spending"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

// Started notes that a job's run is executing.
func (s *Service) Started(tx *store.Tx, started *run.Run) error {
	r, err := load(tx, started.JobID)
	if err != nil {
		return err
	}
	if (r == nil || r.withdraws()) && !started.Slot.IsZero() && started.Epoch == 1 {
		started.Outcome.Skip = &run.Skip{Reason: run.Withdrawn, Detail: "the job was disabled or removed while this run waited", Count: 1}
		return nil
	}
	if r == nil {
		return nil
	}
	if started.Epoch == 1 {
		if err := s.admit(tx, r, started); err != nil {
			return err
		}
	}
	started.Memory, started.Delivery.Known = r.State.TriggerState, r.known(firstRoute(started.Delivery), started)
	r.State.RunningAtMs = started.StartedAt.UnixMilli()
	s.publish(tx, Event{Action: "started", JobID: r.ID, Job: r, RunAtMs: r.State.RunningAtMs})
	return s.save(tx, r)
}

// admit lets a run begin, unless its budget is spent.
func (s *Service) admit(tx *store.Tx, r *Record, started *run.Run) (err error) {
	r.State.Retry, r.State.NextCheckMs = nil, 0
	if started.Outcome.Skip, err = s.overBudget(tx, r); started.Outcome.Skip != nil || err != nil {
		return err
	}
	if err := spending.Begin(tx, s.Config(), started.Payer); err != nil {
		return err
	}
	return s.ping(tx, r, started, run.PingStart)
}

// Ended brings a job's state up to date with a run, and sends and starts what follows from it.
func (s *Service) Ended(tx *store.Tx, ended *run.Run) error {
	r, err := load(tx, ended.JobID)
	if err != nil {
		return err
	}
	if quiet(ended) {
		return s.endQuietly(tx, r, ended)
	}
	for _, step := range []func(*store.Tx, *Record, *run.Run) error{s.account, s.postWebhook, s.postCopies, s.pingEnd, s.startFollowers} {
		if err := step(tx, r, ended); err != nil {
			return err
		}
	}
	if r != nil {
		r.noteResult(ended)
	}
	return s.update(tx, r, ended, run.Pending)
}

// account decides what a run means for its job, if that is still there.
func (s *Service) account(tx *store.Tx, r *Record, ended *run.Run) error {
	if r == nil {
		return nil
	}
	if err := s.planRetry(tx, r, ended); err != nil {
		return err
	}
	r.noteGate(ended)
	r.noteRun(ended, s.Config().Cron)
	err := s.conclude(tx, r, ended)
	ended.Outcome.NextRunAt, _ = r.times()
	r.State.NextRunAtMs, r.State.NextCheckMs = run.Millis(ended.Outcome.NextRunAt), 0
	return err
}

// Delivered follows the delivery of a run's result.
func (s *Service) Delivered(tx *store.Tx, delivered *run.Run, was run.SendStatus) error {
	r, err := load(tx, delivered.JobID)
	if err != nil {
		return err
	}
	return s.update(tx, r, delivered, was)
}

// update stores news of an ended run, whose job r may be gone. History shows a run
// from when the first try at its delivery is over, so was tells whether it is new there.
func (s *Service) update(tx *store.Tx, r *Record, ended *run.Run, was run.SendStatus) error {
	if r != nil && !withdrawn(ended) {
		r.noteDelivery(ended)
		if !ended.Sent.Status.Open() {
			if err := s.settle(tx, r, ended); err != nil {
				return err
			}
		}
	}
	if was == run.Pending && ended.Sent.Status != run.Pending {
		s.publish(tx, finishedEvent(r, ended))
	}
	if err := s.mirror.Log(tx, ended, was != run.Pending); err != nil || r == nil {
		return err
	}
	return s.save(tx, r)
}

// settle acts on a run whose result has arrived or was given up.
func (s *Service) settle(tx *store.Tx, r *Record, ended *run.Run) error {
	if err := s.report(tx, r, ended); err != nil {
		return err
	}
	if err := s.pingUndelivered(tx, r, ended); err != nil {
		return err
	}
	s.retire(tx, r, ended)
	return nil
}

// retire ends a job that fires once and has succeeded. It stays until all its deliveries are
// over, so that one that never arrives can still be reported and explained.
func (s *Service) retire(tx *store.Tx, r *Record, ended *run.Run) {
	exited := r.Job.Schedule.Kind == job.OnExit && !ended.Slot.IsZero() && r.State.Finished != ""
	if ended.State != run.OK || !r.isOnly(ended) && !exited || slices.ContainsFunc(ended.Deliveries(), func(sent run.Sent) bool { return sent.Status.Open() }) {
		return
	}
	s.putAway(tx, r)
}

// putAway removes or turns off a job that has had its one run.
func (s *Service) putAway(tx *store.Tx, r *Record) {
	if r.Job.Deletes() {
		r.removed, r.dirty = true, true
		s.publish(tx, Event{Action: "removed", JobID: r.ID})
	} else if r.Job.Enabled {
		r.finish("it has run", tx.Now())
	}
}

func withdrawn(r *run.Run) bool {
	return r.Outcome.Skip != nil && r.Outcome.Skip.Reason == run.Withdrawn
}

// isOnly reports whether a run is for the one slot of a one-shot, as that is now.
func (r *Record) isOnly(ended *run.Run) bool {
	at, ok := r.Job.AtTime()
	return ok && at.Equal(ended.Slot)
}

// noteRun counts a run, and decides on a backoff or a retry.
func (r *Record) noteRun(ended *run.Run, cfg config.Cron) {
	state, entry := &r.State, runlog.EntryOf(ended)
	if withdrawn(ended) {
		return
	}
	if state.RunningAtMs == entry.RunAtMs {
		state.RunningAtMs = 0
	}
	state.LastRunAtMs, state.LastDurationMs = entry.RunAtMs, entry.DurationMs
	state.LastRunStatus, state.LastStatus = entry.Status, entry.Status
	state.LastError, state.LastErrorReason = entry.Error, entry.ErrorReason
	if r.UpdatedAt = ended.EndedAt; r.retries(ended) {
		return
	}
	switch ended.State {
	case run.OK:
		state.ConsecutiveErrors, state.ConsecutiveSkipped, state.BackoffUntilMs = 0, 0, 0
		return
	case run.Skipped:
		state.ConsecutiveSkipped++
	case run.Aborted:
		// Someone stopped it, which says nothing about the next run.
	default:
		state.ConsecutiveErrors++
		if state.ConsecutiveSkipped = 0; !r.Job.OneShot() {
			state.BackoffUntilMs = ended.EndedAt.Add(backoff(state.ConsecutiveErrors)).UnixMilli()
		}
	}
	if r.isOnly(ended) && r.Job.Enabled {
		r.retry(ended, cfg)
	}
}

// backoff is how long a recurring job rests after some errors in a row.
func backoff(errors int) time.Duration {
	steps := []time.Duration{30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}
	return step(steps, errors-1)
}

// step is the nth of steps, or the nearest. Counts may come from a file that anyone can edit.
func step[T any](steps []T, n int) T { return steps[max(0, min(n, len(steps)-1))] }

// retry gives a one-shot that did not succeed its slot back, or gives it up.
func (r *Record) retry(ended *run.Run, cfg config.Cron) {
	state, policy := &r.State, cfg.Retry
	switch {
	case !r.mayMend(ended, cfg):
		r.disable("it failed in a way that a retry would not mend", ended.EndedAt)
	case state.Retries >= *cmp.Or(r.Job.Retry, policy.MaxAttempts) || len(policy.BackoffMs) == 0:
		r.disable(fmt.Sprintf("it did not succeed in %d tries", state.Retries+1), ended.EndedAt)
	default:
		state.BackoffUntilMs = ended.EndedAt.UnixMilli() + step(policy.BackoffMs, state.Retries)
		state.Retries++
		r.Slot = ended.Slot
	}
}

// noteDelivery keeps how a run's delivery stands, if that is the job's last run.
func (r *Record) noteDelivery(ended *run.Run) {
	r.forgetUnsent(ended)
	if entry := runlog.EntryOf(ended); r.State.LastRunAtMs == entry.RunAtMs {
		r.State.LastDelivered, r.State.LastDeliveryStatus, r.State.LastDeliveryError = entry.Delivered, entry.DeliveryStatus, entry.DeliveryError
	}
}
