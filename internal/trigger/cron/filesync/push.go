package filesync

import (
	"fmt"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// push writes the jobs that have changed in the database. If the file is gone, the
// first such change brings all of them back.
func (s *Syncer) push(file *jobsfile.File, seen *reading) error {
	changes, err := store.All(s.DB, scanChange, `SELECT id, job, removed FROM jobs WHERE dirty ORDER BY seq`)
	if err == nil && file.Missing() {
		all, err := store.All(s.DB, scanChange, `SELECT id, job, removed FROM jobs ORDER BY seq`)
		if err != nil {
			return err
		}
		if len(changes) > 0 {
			changes = all
		} else if len(all) > 0 {
			seen.problem = fmt.Sprintf(`%s is gone. Its jobs keep running, and the next change writes it again; to remove all jobs, write {"version": 1, "jobs": []}`, s.Path)
		}
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	if err := s.locate(file); err != nil {
		return err
	}
	edits := make([]jobsfile.Change, len(changes))
	for i, change := range changes {
		edits[i] = jobsfile.Change{Key: change.Key, Doc: jobsfile.WithEmptyState(change.Doc)}
	}
	if err := s.notePushing(edits); err != nil {
		return err
	}
	if err := file.Save(edits); err != nil {
		return fmt.Errorf("%w. Jobs keep running, and cannot be changed until %s can be written", err, s.Path)
	}
	if file.Layout.Irregular {
		// Keys that are made from the text may have changed, so the next sync reads them all.
		file.Sum, seen.stamp = noSum, noStamp
	} else {
		seen.stamp = file.Stamp
	}
	// If this is lost, the next sync finds the changes in the file and agrees with them.
	err = s.DB.WriteUnsynced(func(tx *store.Tx) error { return s.markPushed(tx, changes, file.Sum) })
	if err != nil {
		seen.problem = err.Error()
	}
	return nil
}

// pushingFact holds the checksums of the jobs in a write of jobs.json that is not
// yet marked as done. After a crash, they tell that write from an edit by the user.
const pushingFact = "jobs-file-pushing"

func (s *Syncer) notePushing(edits []jobsfile.Change) error {
	sums := make(map[string]int64, len(edits))
	for _, edit := range edits {
		sums[edit.Key] = jobsfile.Checksum(edit.Doc)
	}
	return s.DB.WriteUnsynced(func(tx *store.Tx) error { return store.SetFact(tx, pushingFact, sums) })
}

func scanChange(row store.Row) (change jobsfile.Change, err error) {
	var removed bool
	if err = row.Scan(&change.Key, &change.Doc, &removed); removed {
		change.Doc = nil
	}
	return change, err
}

// markPushed notes what the file now holds. A job that has changed again stays dirty.
func (s *Syncer) markPushed(tx *store.Tx, changes []jobsfile.Change, sum int64) (err error) {
	for _, change := range changes {
		if change.Doc == nil {
			err = s.eraseRemoved(tx, change.Key)
		} else {
			err = tx.Do(`UPDATE jobs SET synced = $2, dirty = (removed OR job <> $3) WHERE id = $1`,
				change.Key, jobsfile.Checksum(jobsfile.WithEmptyState(change.Doc)), string(change.Doc))
		}
		if err != nil {
			return err
		}
	}
	if err := store.SetFact(tx, pushingFact, nil); err != nil {
		return err
	}
	return store.SetFact(tx, syncedFact, sum)
}

// eraseRemoved erases a job unless it has been added again since its removal.
func (s *Syncer) eraseRemoved(tx *store.Tx, id string) error {
	if removed, err := store.One(tx, store.Column[bool], `SELECT removed FROM jobs WHERE id = $1`, id); !removed {
		return err
	}
	return s.Erase(tx, id)
}
