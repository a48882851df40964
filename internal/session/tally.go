package session

import (
	"cmp"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/store"
)

// Use is when a session was last used, in Unix milliseconds.
type Use struct {
	Key string
	At  int64
}

// Tally counts some sessions, and names the latest of them in the order of List.
type Tally struct {
	Count  int
	Latest []Use
}

// Tallies reads the sessions once, however many agents there are. It keeps the latest
// few of all, and of each agent that has any.
func Tallies(q store.Querier, few int) (all Tally, byAgent map[string]Tally, err error) {
	var agentID string
	byAgent = map[string]Tally{}
	for use, err := range store.Each(q, func(row store.Row) (use Use, err error) {
		err = row.Scan(&agentID, &use.Key, &use.At)
		return use, err
	}, `SELECT agent_id, key, updated_at FROM sessions`) {
		if err != nil {
			return all, nil, err
		}
		all, byAgent[agentID] = all.with(use, few), byAgent[agentID].with(use, few)
	}
	return all, byAgent, nil
}

func (t Tally) with(use Use, few int) Tally {
	at, _ := slices.BinarySearchFunc(t.Latest, use, func(a, b Use) int { return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(a.Key, b.Key)) })
	latest := slices.Insert(t.Latest, at, use)
	return Tally{t.Count + 1, latest[:min(len(latest), few)]}
}
