package queue

import (
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

func TestASearchFindsWhatPeopleSeeOfARun(t *testing.T) {
	db := storetest.Open(t)
	for i, r := range []*run.Run{
		{ID: "a", Label: "Übersicht", Outcome: run.Outcome{Text: "said \"hi\"\nat 100%"}},
		{ID: "b", Outcome: run.Outcome{Failure: run.Fail(run.Other, `no C:\tmp`)}, Sent: run.Sent{Route: run.Route{Channel: "slack"}}},
		{ID: "c", Outcome: run.Outcome{Skip: &run.Skip{Detail: "Asleep"}}, Delivery: run.Delivery{Route: run.Route{Channel: "slack"}}},
	} {
		r.Source, r.JobID, r.State = run.Cron, "job-"+r.ID, run.OK
		r.CreatedAt, r.EndedAt = time.UnixMilli(1), time.UnixMilli(int64(i+1))
		if err := db.Write(func(tx *store.Tx) error { _, err := Record(tx, r); return err }); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		filter     History
		text, want string
		total      int
	}{
		{text: "üBER", want: "a", total: 1},
		{text: "\"hi\"\nat 100%", want: "a", total: 1},
		{text: `c:\tmp`, want: "b", total: 1},
		{text: "asleep", want: "c", total: 1},
		{text: "Slack", want: "cb", total: 2},
		{text: "failure"},
		{filter: History{Limit: 1, Offset: 1}, text: "job-", want: "b", total: 3},
		{filter: History{Limit: 2, OldestFirst: true}, text: "job-", want: "ab", total: 3},
	} {
		page, total, err := c.filter.Search(db, c.text)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for r, err := range page {
			if err != nil {
				t.Fatal(err)
			}
			got.WriteString(r.ID)
		}
		if got.String() != c.want || total != c.total {
			t.Errorf("%q in %+v: got %q of %d, want %q of %d", c.text, c.filter, got.String(), total, c.want, c.total)
		}
	}
}
