package cron

import (
	"context"
	"fmt"
	"time"

	"github.com/openclawgo/openclaw-go/internal/cluster"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
)

const (
	// fireBatch is how many due jobs share a transaction.
	fireBatch = 64
	// At a start, overdue agent jobs go spreadGap apart, and all within spreadLimit.
	spreadGap   = 250 * time.Millisecond
	spreadLimit = 2 * time.Minute
)

// RunTimer is the part of Run that fires jobs. It touches no file.
func (s *Service) RunTimer(ctx context.Context) {
	var since time.Time
	var failing bool
	for ctx.Err() == nil {
		pause, err := bell.ClockCheck, error(nil)
		switch {
		case !s.Config().Cron.On():
			since = time.Time{}
		case since.IsZero():
			now := s.DB.Now()
			if pause, err = 0, s.spread(now); err == nil {
				since, err = s.schedulingSince(now)
			}
		default:
			// A clock that is set back must not leave the start in the future.
			if now := s.DB.Now().Round(0); now.Before(since) {
				since = now
			}
			pause, err = s.tick(since.Round(0))
		}
		if err != nil {
			// Nothing has moved on, so the slots are still there for the next try.
			if pause = time.Second; !failing {
				s.Log.Error("due jobs cannot be started, and will be once the database can be written to", "err", err)
			}
		}
		if failing = err != nil; pause > 0 {
			s.timer.Wait(ctx, pause)
		}
	}
}

// schedulingSince is when the oldest live gateway started, so that one which joins
// does not take a slot for missed that the others are about to fire.
func (s *Service) schedulingSince(now time.Time) (time.Time, error) {
	if !s.DB.Shared() {
		return now, nil
	}
	nodes, err := cluster.List(s.DB)
	if err != nil {
		return time.Time{}, err
	}
	if len(nodes) > 1 {
		return time.UnixMilli(nodes[0].StartedAtMs), nil
	}
	return now, nil
}

// tick fires jobs that are due, or returns how long it is until one is.
func (s *Service) tick(since time.Time) (time.Duration, error) {
	wake, err := store.One(s.DB, store.Instant, `SELECT min(wake_at) FROM jobs WHERE wake_at IS NOT NULL`)
	if err != nil || wake.IsZero() {
		return bell.ClockCheck, err
	}
	if wait := wake.Sub(s.DB.Now()); wait > 0 {
		return min(wait, bell.ClockCheck), nil
	}
	return 0, s.DB.Write(func(tx *store.Tx) error {
		due, err := store.All(tx, scan, `SELECT `+columns+` FROM jobs WHERE wake_at <= $1 ORDER BY wake_at LIMIT $2`, tx.Now().UnixMilli(), fireBatch)
		for i := 0; err == nil && i < len(due); i++ {
			var waits bool
			if waits, err = s.waitForChannels(tx, due[i], since); err == nil && !waits {
				_, err = s.fire(tx, due[i], since, false)
			}
		}
		return err
	})
}

// spread keeps the agent jobs that are overdue at a start from all calling their
// models in the same instant. Their slots stay as they are.
func (s *Service) spread(now time.Time) error {
	var overdue []string
	for r, err := range store.Each(s.DB, scan, `SELECT `+columns+` FROM jobs WHERE wake_at <= $1 ORDER BY wake_at`, now.UnixMilli()) {
		if err != nil {
			return err
		}
		if kind := r.Job.Payload.Kind; kind == job.AgentTurn || kind == job.SystemEvent {
			overdue = append(overdue, r.ID)
		}
	}
	if len(overdue) < 2 {
		return nil
	}
	gap := min(spreadGap, spreadLimit/time.Duration(len(overdue)))
	return s.DB.WriteUnsynced(func(tx *store.Tx) (err error) {
		for i := 1; err == nil && i < len(overdue); i++ {
			err = tx.Do(`UPDATE jobs SET wake_at = $2 WHERE id = $1 AND wake_at <= $3`, overdue[i], now.Add(time.Duration(i)*gap).UnixMilli(), now.UnixMilli())
		}
		return err
	})
}

// fire puts a job's due slots on record, and returns the id of the last run that
// it started, if any.
func (s *Service) fire(tx *store.Tx, r *Record, since time.Time, byHand bool) (runID string, err error) {
	if r.Invalid != "" {
		return "", s.save(tx, r)
	}
	open, err := queue.OpenOfJob(tx, r.ID)
	if err != nil {
		return "", err
	}
	if r.expire(tx.Now()); !r.Job.Enabled {
		return "", s.save(tx, r)
	}
	p := planSlots(r, situation{now: tx.Now().Round(0), since: since, open: len(open), skipMissed: s.Config().Cron.SkipMissedJobs})
	if err := s.skipOverBudget(tx, r, &p); err != nil {
		return "", err
	}
	if len(p.runs) > 0 && s.inOtherSession(r, open) {
		// The end of that run saves the job, which has the timer look again at once.
		return "", tx.Do(`UPDATE jobs SET wake_at = $2 WHERE id = $1`, r.ID, tx.Now().Add(bell.ClockCheck).UnixMilli())
	}
	r.Slot = p.pending
	for _, skipped := range p.skips {
		if err := s.recordSkip(tx, r, skipped, len(p.runs) == 0); err != nil {
			return "", err
		}
	}
	requests, err := s.requestsFor(tx, r, p.runs, len(open))
	if err != nil {
		return "", err
	}
	// Submitting may start a run, which reads the job, so that is saved first.
	if err := s.save(tx, r); err != nil {
		return "", err
	}
	for _, request := range requests {
		if request.Gate != nil {
			request.Gate.ByHand = byHand
		}
		fresh, err := s.Queue.Submit(tx, request)
		if err != nil {
			return "", err
		}
		if fresh {
			runID = request.ID
		} else if r.Job.OneShot() && len(open) == 0 {
			// The job has come back, as from an editor that had the old file open.
			r.disable("it had already run for this time", tx.Now())
			return "", s.save(tx, r)
		}
	}
	return runID, nil
}

// requestsFor returns the runs for some slots, or else for a retry that is due.
func (s *Service) requestsFor(tx *store.Tx, r *Record, slots []time.Time, open int) ([]run.Request, error) {
	retry, err := s.takeRetry(tx, r, len(slots)+open > 0)
	if retry != nil {
		return []run.Request{*retry}, nil
	}
	requests := make([]run.Request, len(slots))
	for i, slot := range slots {
		request := s.Request(r)
		request.ID, request.Slot, request.Retry = fmt.Sprintf("cron:%s:%d", r.ID, slot.UnixMilli()), slot, r.State.Retries
		if request.Retry > 0 {
			request.ID += fmt.Sprint(":retry", request.Retry)
		}
		requests[i] = request
	}
	return requests, err
}

// inOtherSession reports whether an edit has moved a job away from the session of
// an open run. A new run would not wait in line behind that one.
func (s *Service) inOtherSession(r *Record, open []*run.Run) bool {
	return len(open) > 0 && open[len(open)-1].SessionKey != s.Request(r).SessionKey
}
