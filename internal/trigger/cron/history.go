package cron

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

// settleLimit is how long history holds a run back for the first try at its
// delivery. Scripts read the delivery status from the entry as soon as it appears.
const settleLimit = 5 * time.Second

// History returns a page of runs, and how many match in all. filter.JobID may be
// anything that names a job, or the id of one that is gone. Unless text is empty, they mention that.
func (s *Service) History(filter queue.History, text string) (entries []job.Entry, total int, err error) {
	if filter.JobID, err = s.historyID(filter.JobID); err != nil {
		return nil, 0, err
	}
	filter.Settled = s.DB.Now().Add(-settleLimit)
	runs := filter.Runs(s.DB)
	if text != "" {
		if runs, total, err = filter.Search(s.DB, text); err != nil {
			return nil, 0, err
		}
	}
	entries = []job.Entry{}
	for r, err := range runs {
		if err != nil {
			return nil, 0, err
		}
		entry := runlog.EntryOf(r)
		if filter.RunID == "" {
			entry.Summary = clip.Chars(entry.Summary, runlog.MaxSummary)
		}
		entries = append(entries, entry)
	}
	if text != "" {
		return entries, total, nil
	}
	if filter.Offset == 0 && len(entries) < filter.Limit {
		return entries, len(entries), nil
	}
	total, err = filter.Count(s.DB)
	return entries, total, err
}

func (s *Service) historyID(ref string) (string, error) {
	_ = s.file.Refresh()
	if ref == "" {
		return "", nil
	}
	if last, err := queue.LastOfJob(s.DB, ref); last != nil || err != nil {
		return ref, err
	}
	r, err := s.Find(ref)
	if errors.Is(err, ErrNotFound) {
		return s.formerID(ref)
	} else if err != nil {
		return "", err
	}
	return r.ID, nil
}

// formerID looks among the latest runs for a job that is gone, as a one-shot is
// when its user asks how it went.
func (s *Service) formerID(ref string) (string, error) {
	for r, err := range (queue.History{Limit: 1000}).Runs(s.DB) {
		if err != nil {
			return "", err
		}
		if searchable(r.Label) == searchable(ref) || len(ref) >= minPrefix && strings.HasPrefix(r.JobID, ref) {
			return r.JobID, nil
		}
	}
	return ref, nil
}

// AwaitEntry returns when history shows a run, or when ctx ends.
func (s *Service) AwaitEntry(ctx context.Context, runID string) {
	ended, err := s.Queue.Await(ctx, runID, func(r *run.Run) bool { return r == nil || r.State.Ended() })
	if err != nil || ended == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, ended.EndedAt.Add(settleLimit+time.Millisecond).Sub(s.DB.Now()))
	defer cancel()
	// Whatever ends this wait, the entry is there afterwards.
	_, _ = s.Queue.Await(ctx, runID, func(r *run.Run) bool {
		return r == nil || !slices.ContainsFunc(r.Deliveries(), func(sent run.Sent) bool { return sent.Status == run.Pending })
	})
}
