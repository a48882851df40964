package filesync

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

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

// pullBatch is how many jobs of the file share a transaction. Runs go on between two.
const pullBatch = 256

// pull takes over the jobs that have changed in the file since the last sync, at which
// it had the checksum last. If it is cut short, the next sync finds that the jobs which
// it has stored agree, and does the rest.
func (s *Syncer) pull(file *jobsfile.File, last int64) error {
	before, err := s.recall()
	if err != nil {
		return err
	}
	// One batch is read while the one before is stored.
	storing, ctx := errgroup.WithContext(context.Background())
	storing.SetLimit(1)
	for items := range slices.Chunk(file.Layout.Items, pullBatch) {
		found, pushed, err := before.compare(file, items)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(storing.Wait(), err)
		}
		if len(found)+len(pushed) > 0 {
			adopt := s.Adopt(found)
			storing.Go(func() error { return s.take(adopt, pushed, last) })
		}
	}
	if err := storing.Wait(); err != nil {
		return err
	}
	return s.DB.WriteUnsynced(func(tx *store.Tx) error {
		if err := s.drop(tx, before.rest()); err != nil {
			return err
		}
		return store.SetFact(tx, syncedFact, file.Sum)
	})
}

// take stores one batch of a pull.
func (s *Syncer) take(adopt func(*store.Tx) error, pushed []jobsfile.Item, last int64) error {
	return s.DB.WriteUnsynced(func(tx *store.Tx) error {
		// The old file may be put back before the pull is done, and must then be read too.
		if last != 0 {
			if err := store.SetFact(tx, syncedFact, noSum); err != nil {
				return err
			}
		}
		for _, item := range pushed {
			if err := tx.Do(`UPDATE jobs SET synced = $2 WHERE id = $1`, item.Key, item.Sum); err != nil {
				return err
			}
		}
		return adopt(tx)
	})
}

// account holds the checksums of the stored jobs, by id.
type account struct {
	// synced are those that the file had at the last sync, and pushing is the pushingFact.
	synced, pushing map[string]int64
}

func (s *Syncer) recall() (a account, err error) {
	a.synced = map[string]int64{}
	var id string
	var sum int64
	scan := func(row store.Row) (struct{}, error) { return struct{}{}, row.Scan(&id, &sum) }
	for _, err := range store.Each(s.DB, scan, `SELECT id, synced FROM jobs`) {
		if err != nil {
			return a, err
		}
		a.synced[id] = sum
	}
	a.pushing, err = store.Fact[map[string]int64](s.DB, pushingFact)
	return a, err
}

// compare ticks off some items of the file. Of those that have changed, pushed are the
// ones that this program wrote, and found the others.
func (a account) compare(file *jobsfile.File, items []jobsfile.Item) (found []Found, pushed []jobsfile.Item, err error) {
	for _, item := range items {
		synced, stored := a.synced[item.Key]
		delete(a.synced, item.Key)
		switch {
		case item.Sum == synced:
		case stored && item.Sum == a.pushing[item.Key]:
			pushed = append(pushed, item)
		default:
			doc, err := file.Job(item)
			if err != nil {
				return nil, nil, err
			}
			found = append(found, Found{item.Key, doc, stored})
		}
	}
	return found, pushed, nil
}

// rest returns the jobs that were in the file and are not ticked off. One that never
// was there is on its way.
func (a account) rest() (ids []string) {
	for id, sum := range a.synced {
		if sum != 0 {
			ids = append(ids, id)
		}
	}
	return ids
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
