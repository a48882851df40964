package filesync

import (
	"fmt"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// With a database that several machines share there is no jobs.json.
// What writing it would settle is settled here.

// noteStrayFile stands in for a sync. It tells of a jobs.json whose jobs somebody may
// expect to run: any but the one that `store migrate` has brought along.
func (s *Syncer) noteStrayFile() {
	seen := reading{stamp: jobsfile.StampOf(s.Path)}
	file, err := jobsfile.Open(s.Path)
	if err == nil {
		file.Close()
	}
	if err == nil && !file.Missing() {
		brought, err := store.Fact[int64](s.DB, syncedFact)
		if err != nil {
			seen.stamp = noStamp
		} else if file.Sum != brought {
			seen.problem = fmt.Sprintf("%s is not read, since store.url is set. Bring its jobs in with `openclaw cron apply -f %[1]s`, and then move the file away", s.Path)
		}
	}
	s.noteReading(&seen)
}

// markClean stands in for a write of the file, and so erases the jobs that are removed.
func (s *Syncer) markClean() error {
	if some, err := s.anyDirty(); !some {
		return err
	}
	return s.DB.Write(func(tx *store.Tx) error {
		removed, err := store.All(tx, store.Column[string], `SELECT id FROM jobs WHERE dirty AND removed`)
		for i := 0; err == nil && i < len(removed); i++ {
			err = s.Erase(tx, removed[i])
		}
		if err != nil {
			return err
		}
		return tx.Do(`UPDATE jobs SET dirty = FALSE WHERE dirty`)
	})
}
