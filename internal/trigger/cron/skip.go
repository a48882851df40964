package cron

import (
	"fmt"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// recordSkip stores slots that do not run. final means that no run makes up for them.
func (s *Service) recordSkip(tx *store.Tx, r *Record, skipped series, final bool) error {
	last, err := seriesBefore(tx, r.ID, skipped)
	if err != nil {
		return err
	}
	now := tx.Now()
	if last != nil {
		last.EndedAt, last.Outcome.Skip.Last = now, skipped.Last
		last.Outcome.Skip.Count += skipped.Count
		err = s.Queue.Amend(tx, last)
	} else {
		last = &run.Run{State: run.Skipped, CreatedAt: now, StartedAt: now, EndedAt: now, Outcome: run.Outcome{Skip: &skipped.Skip}}
		last.Request = run.Request{
			ID: fmt.Sprintf("skip:%s:%d", r.ID, skipped.first.UnixMilli()), Source: run.Cron, JobID: r.ID,
			AgentID: s.agentOf(r.Job), Label: r.Job.Name, Slot: skipped.first, Retry: r.State.Retries,
		}
		_, err = queue.Record(tx, last)
	}
	if err != nil {
		return err
	}
	if err := s.mirror.Log(tx, last, last.Seq != 0); err != nil {
		return err
	}
	if s.OnSkip != nil {
		tx.AfterCommit(func() { s.OnSkip(skipped.Reason, skipped.Count) })
	}
	if skipped.Reason != run.Missed && skipped.Reason != run.OverBudget || !final {
		return nil
	}
	r.State.ConsecutiveSkipped++
	if r.Job.OneShot() {
		r.disable("its time was "+skipped.Detail, now)
	}
	return s.report(tx, r, last)
}

// seriesBefore returns the record of skipped slots that these continue, or nil. A slot
// that has run in between parts the two, also while its run has not ended.
func seriesBefore(q store.Querier, jobID string, skipped series) (*run.Run, error) {
	last, err := queue.LastOfJob(q, jobID)
	if err != nil || last == nil {
		return nil, err
	}
	before := last.Outcome.Skip
	if before == nil || before.Detail != skipped.Detail || !before.Last.Before(skipped.first) {
		return nil, nil
	}
	open, err := queue.OpenOfJob(q, jobID)
	if err != nil || slices.ContainsFunc(open, func(r *run.Run) bool { return r.Slot.After(before.Last) }) {
		return nil, err
	}
	return last, nil
}
