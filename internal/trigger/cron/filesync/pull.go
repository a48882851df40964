package filesync

import (
	"slices"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// Found is a job that is new in the file, or has changed there.
type Found struct {
	Key string
	Doc []byte
	// Stored means that the table has a job with that key.
	Stored bool
}

// pull takes over the jobs that have changed in the file since the last sync.
func (s *Syncer) pull(tx *store.Tx, file *jobsfile.File) error {
	known, err := syncedSums(tx)
	if err != nil {
		return err
	}
	pushing, err := store.Fact[map[string]int64](tx, pushingFact)
	if err != nil {
		return err
	}
	var found []Found
	for _, item := range s.layout.Items {
		doc := file.Job(item)
		synced, ok := known[item.Key]
		switch sum := jobsfile.Checksum(doc); {
		case sum == synced:
		case ok && sum == pushing[item.Key]:
			err = tx.Do(`UPDATE jobs SET synced = $2 WHERE id = $1`, item.Key, sum)
		default:
			found = append(found, Found{item.Key, doc, ok})
		}
		if err != nil {
			return err
		}
		delete(known, item.Key)
	}
	if err := s.Adopt(tx, found); err != nil {
		return err
	}
	var gone []string
	for id, sum := range known {
		// A job that never was in the file is on its way there.
		if sum != 0 {
			gone = append(gone, id)
		}
	}
	if err := s.drop(tx, gone); err != nil {
		return err
	}
	return store.SetFact(tx, syncedFact, file.Sum)
}

// syncedSums returns the checksum that each job had in the file at the last sync, by id.
func syncedSums(q store.Querier) (map[string]int64, error) {
	sums := map[string]int64{}
	var id string
	for sum, err := range store.Each(q, func(row store.Row) (sum int64, err error) {
		err = row.Scan(&id, &sum)
		return sum, err
	}, `SELECT id, synced FROM jobs`) {
		if err != nil {
			return nil, err
		}
		sums[id] = sum
	}
	return sums, nil
}

// drop erases the jobs that have left the file, but for those that are spared.
func (s *Syncer) drop(tx *store.Tx, gone []string) error {
	if len(gone) == 0 {
		return nil
	}
	spared, err := s.Spare(tx, gone)
	slices.Sort(spared)
	for i := 0; err == nil && i < len(gone); i++ {
		if _, ok := slices.BinarySearch(spared, gone[i]); ok {
			err = tx.Do(`UPDATE jobs SET synced = 0, dirty = TRUE WHERE id = $1`, gone[i])
		} else {
			err = s.Erase(tx, gone[i])
		}
	}
	if count := len(gone) - len(spared); count > 0 {
		// An editor that saves an older version does this too, unnoticed by its user.
		tx.AfterCommit(func() { s.Log.Info("jobs were removed by an edit of the file", "file", s.Path, "count", count) })
	}
	return err
}
