package task

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// stillOpen stands for the end of a run that has none, which so sorts first.
const stillOpen = math.MaxInt64

// Filter selects tasks. A zero field selects all, but for Limit.
type Filter struct {
	Statuses                     []string
	Runtime, AgentID, SessionKey string
	Limit                        int
	// Cursor is the NextCursor of the page before.
	Cursor string
}

// place is where a task stands in a list.
type place struct {
	id         string
	ended, seq int64
}

func scanPlace(row store.Row) (p place, err error) {
	err = row.Scan(&p.id, &p.ended, &p.seq)
	return p, err
}

// List returns a page of tasks: those that are open, newest first, and then the
// others from the last to end. That is the order of the indexes, so a page costs
// the same however many runs there are.
func List(q store.Querier, cfg *config.Config, f Filter) (protocol.TaskPage[protocol.Task], error) {
	page := protocol.TaskPage[protocol.Task]{Tasks: []protocol.Task{}}
	places, err := f.places(q)
	if err != nil {
		return page, err
	}
	if len(places) > f.Limit {
		places = places[:f.Limit]
		page.NextCursor = fmt.Sprintf("%d-%d", places[f.Limit-1].ended, places[f.Limit-1].seq)
	}
	for _, p := range places {
		task, err := load(q, cfg, p.id)
		if err != nil {
			return page, err
		}
		if task != nil {
			page.Tasks = append(page.Tasks, *task)
		}
	}
	return page, nil
}

// load returns the task with an id, or nil if it has been pruned or skipped meanwhile.
func load(q store.Querier, cfg *config.Config, id string) (*protocol.Task, error) {
	r, err := queue.Get(q, id)
	if err != nil || !counts(r) {
		return nil, err
	}
	task, err := Describe(q, cfg, r)
	return &task, err
}

// places merges the first tasks after the cursor of each index range that is selected.
func (f Filter) places(q store.Querier) ([]place, error) {
	from := place{ended: stillOpen, seq: math.MaxInt64}
	if f.Cursor != "" {
		if _, err := fmt.Sscanf(f.Cursor, "%d-%d", &from.ended, &from.seq); err != nil {
			return nil, run.Fail(run.Invalid, "invalid cursor %.40q: pass the nextCursor of the page before", f.Cursor)
		}
	}
	places, err := f.open(q, from)
	if err != nil {
		return nil, err
	}
	runtimes := []run.Source{run.Source(f.Runtime)}
	if f.Runtime == "" {
		if runtimes, err = sources(q); err != nil {
			return nil, err
		}
	}
	for _, source := range runtimes {
		for _, state := range f.endStates() {
			some, err := f.ended(q, from, source, state)
			if err != nil {
				return nil, err
			}
			places = append(places, some...)
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(b.ended, a.ended), cmp.Compare(b.seq, a.seq)) })
	// A run that ends between two of the queries is in both.
	seen := map[int64]bool{}
	return slices.DeleteFunc(places, func(p place) bool {
		again := seen[p.seq]
		seen[p.seq] = true
		return again
	}), nil
}

func (f Filter) wants(status string) bool {
	return len(f.Statuses) == 0 || slices.Contains(f.Statuses, status)
}

// endStates are the states of the ended runs that are selected. An empty one is any.
func (f Filter) endStates() (states []run.State) {
	if len(f.Statuses) == 0 {
		return []run.State{""}
	}
	for status, state := range endStates() {
		if f.wants(status) {
			states = append(states, state)
		}
	}
	return states
}

func (f Filter) where() *store.Where {
	var where store.Where
	where.And(isTask)
	if f.SessionKey != "" {
		where.And(`session_key = ?`, f.SessionKey)
	}
	if f.AgentID != "" {
		where.Contains(`lower(request)`, fmt.Sprintf(`"agentId":%q`, config.AgentID(f.AgentID)))
	}
	return &where
}

func (f Filter) open(q store.Querier, from place) ([]place, error) {
	if from.ended != stillOpen {
		return nil, nil
	}
	where := f.where()
	where.And(`ended_at IS NULL`)
	where.And(`state = 'queued' AND ? OR state <> 'queued' AND ?`, f.wants(protocol.TaskQueued), f.wants(protocol.TaskRunning))
	if f.Runtime != "" {
		where.And(`source = ?`, f.Runtime)
	}
	// Few runs are open. An order or a bound on seq would have all runs read to find them.
	places, err := store.All(q, scanPlace, `SELECT id, 0, seq FROM runs`+where.SQL(), where.Args...)
	for i := range places {
		places[i].ended = stillOpen
	}
	return slices.DeleteFunc(places, func(p place) bool { return p.seq >= from.seq }), err
}

func (f Filter) ended(q store.Querier, from place, source run.Source, state run.State) ([]place, error) {
	where := f.where()
	where.And(`source = ? AND ended_at <= ? AND (ended_at < ? OR seq < ?)`, source, from.ended, from.ended, from.seq)
	if state != "" {
		where.And(`state = ?`, state)
	}
	if state != "" && state != run.OK {
		where.And(queue.Troubled)
	}
	query := `SELECT id, ended_at, seq FROM runs` + where.SQL() + `ORDER BY ended_at DESC, seq DESC LIMIT ` + where.Arg(f.Limit+1)
	return store.All(q, scanPlace, query, where.Args...)
}
