package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// Cleanup deletes the conversations of one agent that session.maintenance has no room for.
type Cleanup struct {
	AgentID string
	// Keep is a session to spare.
	Keep string
	// Busy reports whether a session has a run that has not ended.
	Busy   func(q store.Querier, key string) (bool, error)
	DryRun bool
}

// Cleaned is what a Cleanup did, or would do.
type Cleaned struct {
	Before int
	// Pruned are the sessions that were too old, and Capped those that were too many.
	Pruned, Capped []string
	// Transcripts counts the old transcripts that a reset had put out of use.
	Transcripts int
}

// Run takes a transaction for each session, so that other work goes on in between.
func (c Cleanup) Run(db *store.DB, cfg *config.Config) (result Cleaned, err error) {
	maxAge, maxEntries := cfg.Session.Maintenance.Limits()
	cutoff := db.Now().Add(-maxAge)
	all, err := store.All(db, scanUse, `SELECT key, updated_at FROM sessions WHERE agent_id = $1 ORDER BY updated_at, key DESC`, c.AgentID)
	total := len(all)
	if result.Before = total; err != nil {
		return result, err
	}
	for _, s := range all {
		stale := s.At < cutoff.UnixMilli()
		if !stale && total <= maxEntries || s.Key == c.Keep || s.Key == MainKey(cfg, c.AgentID) || isKept(s.Key, cfg) {
			continue
		}
		removed, err := c.remove(db, s)
		switch {
		case err != nil:
			return result, err
		case removed && stale:
			result.Pruned, total = append(result.Pruned, s.Key), total-1
		case removed:
			result.Capped, total = append(result.Capped, s.Key), total-1
		}
	}
	result.Transcripts, err = c.dropUnused(db, cfg)
	return result, err
}

// Routine is what a gateway does by itself. Unless the user has asked for more, it
// deletes only the sessions that a hook or an agent made for a piece of work.
func (c Cleanup) Routine(db *store.DB, cfg *config.Config) error {
	rules := cfg.Session.Maintenance
	if rules.Mode == "warn" {
		return nil
	}
	if rules.AsksToDelete() {
		_, err := c.Run(db, cfg)
		return err
	}
	maxAge, _ := rules.Limits()
	stale, err := store.All(db, scanUse, `SELECT key, updated_at FROM sessions WHERE agent_id = $1 AND updated_at < $2
		AND (key LIKE 'agent:' || agent_id || ':subagent:%' OR key LIKE 'agent:' || agent_id || ':hook:%')`, c.AgentID, db.Now().Add(-maxAge).UnixMilli())
	for i := 0; err == nil && i < len(stale); i++ {
		_, err = c.remove(db, stale[i])
	}
	if err == nil {
		_, err = c.dropUnused(db, cfg)
	}
	return err
}

// isKept reports whether a session is that of a chat which people return to.
func isKept(key string, cfg *config.Config) bool {
	return cfg.Session.Maintenance.Archives && strings.Contains(key, ":direct:") ||
		slices.ContainsFunc([]string{":group:", ":channel:", ":thread:", ":topic:"}, func(part string) bool { return strings.Contains(key, part) })
}

func scanUse(row store.Row) (use Use, err error) {
	err = row.Scan(&use.Key, &use.At)
	return use, err
}

func (c Cleanup) remove(db *store.DB, seen Use) (removed bool, err error) {
	if c.DryRun {
		s, err := c.unused(db, seen)
		return s != nil, err
	}
	err = db.WriteUnsynced(func(tx *store.Tx) error {
		s, err := c.unused(tx, seen)
		if removed = s != nil; !removed {
			return err
		}
		if err := tx.Do(`DELETE FROM sessions WHERE key = $1`, s.Key); err != nil {
			return err
		}
		return prune(tx, s.Key, s.Transcript)
	})
	return removed, err
}

// unused returns a session unless it has been used since it was seen, or has work or events waiting.
func (c Cleanup) unused(q store.Querier, seen Use) (*Session, error) {
	s, err := Get(q, seen.Key)
	if s == nil || err != nil || s.UpdatedAt.UnixMilli() != seen.At {
		return nil, err
	}
	if busy, err := c.Busy(q, s.Key); busy || err != nil {
		return nil, err
	}
	if events, err := Waiting(q, s.Key); len(events) > 0 || err != nil {
		return nil, err
	}
	return s, nil
}

// dropUnused leaves the transcripts of isolated runs to cron.sessionRetention.
func (c Cleanup) dropUnused(db *store.DB, cfg *config.Config) (dropped int, err error) {
	age := cfg.Session.Maintenance.ResetAge()
	if age == 0 {
		return 0, nil
	}
	unused, err := store.All(db, func(row store.Row) (s Session, err error) {
		err = row.Scan(&s.Transcript, &s.Key)
		return s, err
	}, `SELECT seq, session_key FROM transcripts WHERE seq IN (SELECT seq FROM transcripts WHERE spent_at IS NULL EXCEPT SELECT transcript FROM sessions)`)
	if err != nil {
		return 0, err
	}
	for _, old := range unused {
		if owner, _, _ := split(old.Key); cmp.Or(owner, cfg.DefaultAgent()) != c.AgentID {
			continue
		}
		last, err := lastWritten(db, old.Transcript)
		if err == nil && db.Now().Sub(last) > age {
			err = db.WriteUnsynced(func(tx *store.Tx) error {
				if busy, err := c.Busy(tx, old.Key); busy || err != nil {
					return err
				}
				if tx.AfterCommit(func() { dropped++ }); c.DryRun {
					return nil
				}
				return prune(tx, old.Key, old.Transcript)
			})
		}
		if err != nil {
			return dropped, err
		}
	}
	return dropped, nil
}

// lastWritten is the time of a transcript's last message, or zero.
func lastWritten(q store.Querier, transcriptSeq int64) (time.Time, error) {
	for last, err := range Backward(q, transcriptSeq) {
		return time.UnixMilli(last.Timestamp), err
	}
	return time.Time{}, nil
}
