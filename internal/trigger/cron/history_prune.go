package cron

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// formerLifetime is the least time for which the history of a removed job is kept.
const formerLifetime = 30 * 24 * time.Hour

// PruneFormer deletes the history of removed jobs, but for the cron.runLog.keepLines
// that ran last and any that ran within formerLifetime. Each reminder leaves such a
// history, and no log of one run ever grows large enough to be cut.
func (s *Service) PruneFormer(ctx context.Context) error {
	keep := s.Config().Cron.RunLog.KeepLines
	ends, err := queue.JobEnds(s.DB)
	if err != nil || len(ends) <= keep {
		return err
	}
	// While jobs.json cannot be read, any job may be in it.
	if s.Problem() != "" {
		return nil
	}
	ids, err := store.All(s.DB, store.Column[string], `SELECT id FROM jobs`)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	ends = slices.DeleteFunc(ends, func(end queue.JobEnd) bool {
		_, exists := slices.BinarySearch(ids, end.JobID)
		return exists
	})
	for _, end := range ends[min(keep, len(ends)):] {
		if ctx.Err() == nil && s.DB.Now().Sub(end.At) > formerLifetime {
			if err := s.dropHistory(end.JobID); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropHistory removes the file first, so that a crash leaves the runs by which it is found again.
func (s *Service) dropHistory(jobID string) error {
	return s.DB.WriteUnsynced(func(tx *store.Tx) error {
		if returned, err := load(tx, jobID); returned != nil || err != nil {
			return err
		}
		if !s.DB.Shared() {
			if err := os.Remove(s.mirror.LogPath(jobID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return queue.PruneJob(tx, jobID, math.MaxInt32)
	})
}
