package task

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

const insertRun = `INSERT INTO runs (id, source, session_key, state, created_at, ended_at, request) VALUES ($1, $2, $1, $3, 1, $4, '{}')`

func TestPagesAndCountsCoverEachTaskOnce(t *testing.T) {
	db, random := storetest.Open(t), rand.New(rand.NewPCG(1, 2))
	open := []run.State{run.Queued, run.Running, "waiting"}
	states := append([]run.State{run.OK, run.Error, run.Skipped, run.Lost}, open...)
	byStatus := map[string][]string{}
	err := db.Write(func(tx *store.Tx) (err error) {
		for i := 0; err == nil && i < 300; i++ {
			id, state := fmt.Sprint(i), states[random.IntN(len(states))]
			source := []run.Source{run.CLI, run.Cron, run.Heartbeat, "subagent"}[random.IntN(4)]
			var ended any
			if !slices.Contains(open, state) {
				ended = 1 + random.IntN(5)
			}
			if source != run.Heartbeat && state != run.Skipped {
				byStatus[statusOf(state)], byStatus[""] = append(byStatus[statusOf(state)], id), append(byStatus[""], id)
			}
			err = tx.Do(insertRun, id, source, state, ended)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	total, err := Count(db)
	if err != nil {
		t.Fatal(err)
	}
	total.ByStatus[""] = total.Total
	for status, want := range byStatus {
		filter := Filter{Limit: 7}
		if status != "" {
			filter.Statuses = []string{status}
		}
		got := listAll(t, db, filter)
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || total.ByStatus[status] != len(want) {
			t.Errorf("status %q: listed %v and counted %d, want %v", status, got, total.ByStatus[status], want)
		}
	}
}

func listAll(t *testing.T, db *store.DB, filter Filter) (ids []string) {
	t.Helper()
	for {
		page, err := List(db, new(config.Config), filter)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range page.Tasks {
			ids = append(ids, task.TaskID)
		}
		if filter.Cursor = page.NextCursor; filter.Cursor == "" {
			return ids
		}
	}
}

func BenchmarkAMillionRuns(b *testing.B) {
	db := storetest.Open(b)
	err := db.Write(func(tx *store.Tx) error {
		return tx.Do(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
			INSERT INTO runs (id, source, session_key, state, created_at, ended_at, request) SELECT 'r' || i, 'cron', 's', 'ok', i, i, '{}' FROM n`)
	})
	if err != nil {
		b.Fatal(err)
	}
	for name, work := range map[string]func() (any, error){
		"page": func() (any, error) { return List(db, new(config.Config), Filter{Limit: 50}) },
		"rare status": func() (any, error) {
			return List(db, new(config.Config), Filter{Limit: 50, Statuses: []string{protocol.TaskFailed}})
		},
		"count":    func() (any, error) { return Count(db) },
		"suspects": func() (any, error) { return gatherSuspects(db, db.Now().AddDate(-100, 0, 0)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := work(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
