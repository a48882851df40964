package session

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

func TestATallyAgreesWithTheList(t *testing.T) {
	db, random := storetest.Open(t), rand.New(rand.NewPCG(1, 2))
	saved := db.WriteUnsynced(func(tx *store.Tx) (err error) {
		for i := range 200 {
			agentID := fmt.Sprint("a", random.IntN(3))
			s := &Session{Key: Scoped(agentID, fmt.Sprintf("%03d", i)), AgentID: agentID, UpdatedAt: time.UnixMilli(1 + random.Int64N(30))}
			err = errors.Join(err, Save(tx, s))
		}
		return err
	})
	all, byAgent, err := Tallies(db, 5)
	if err := errors.Join(saved, err); err != nil {
		t.Fatal(err)
	}
	for agentID, got := range map[string]Tally{"": all, "a0": byAgent["a0"], "a2": byAgent["a2"], "none": byAgent["none"]} {
		page, total, err := List(db, Filter{AgentID: agentID, Limit: 5})
		if err != nil || got.Count != total || !slices.EqualFunc(got.Latest, page, func(use Use, s *Session) bool { return use.Key == s.Key }) {
			t.Errorf("agent %q: the tally is %v, and the list has %d (%v)", agentID, got, total, err)
		}
	}
}
