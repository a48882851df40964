package cron

import (
	"errors"
	"fmt"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/owner"
)

func TestSkippedSlotsShareARecordUnlessOneHasRunBetweenThem(t *testing.T) {
	s, r := fileService(t), pendingRecord(t, everyTenMinutes, "")
	s.Queue = queue.New(s.DB, &owner.Owner{})
	err := s.DB.Write(func(tx *store.Tx) error {
		skip := func(at int) error {
			return s.recordSkip(tx, r, series{minute(at), run.Skip{Reason: run.Missed, Detail: "away", Count: 1, Last: minute(at)}}, false)
		}
		start := func(at int) error {
			_, err := s.Queue.Submit(tx, run.Request{ID: fmt.Sprint("run-", at), Source: run.Cron, JobID: r.ID, SessionKey: "agent:main:job", Slot: minute(at)})
			return err
		}
		return errors.Join(start(0), skip(10), skip(20), start(30), skip(40), skip(50), skip(60))
	})
	records, readErr := store.All(s.DB, func(row store.Row) (count int64, err error) {
		var outcome run.Outcome
		if err = row.Scan(store.JSON(&outcome)); err == nil {
			count = outcome.Skip.Count
		}
		return count, err
	}, `SELECT outcome FROM runs WHERE state = 'skipped' ORDER BY seq`)
	if err := errors.Join(err, readErr); err != nil || fmt.Sprint(records) != "[2 3]" {
		t.Errorf("the records count %v slots (%v)", records, err)
	}
}
