package mirror

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// stateFact is the stamp of the state file as this program last wrote or read it.
const stateFact = "jobs-state-stamp"

// StatePath is x-state.json for x.json, and any other name with -state.json added.
func (m *Mirror) StatePath() string {
	return strings.TrimSuffix(m.jobsPath, ".json") + "-state.json"
}

func (m *Mirror) writeState() error {
	if !m.owned.Load() || !m.stale.Swap(false) {
		return nil
	}
	if err := m.replaceState(); err != nil {
		m.stale.Store(true)
		return fmt.Errorf("write %s: %w", m.StatePath(), err)
	}
	return nil
}

func (m *Mirror) replaceState() error {
	some, err := store.One(m.db, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM jobs)`)
	if err != nil || !some && jobsfile.StampOf(m.StatePath()) == (jobsfile.Stamp{}) {
		return err
	}
	if err := m.writeStateTo(m.StatePath()); err != nil {
		return err
	}
	return m.noteState()
}

func (m *Mirror) writeStateTo(path string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	out := bufio.NewWriterSize(file, 64<<10)
	fmt.Fprint(out, "{\n  \"version\": 1,\n  \"jobs\": {")
	separator := ""
	for line, err := range store.Each(m.db, scanStateLine, `SELECT id, updated_at, identity, state FROM jobs WHERE NOT removed ORDER BY seq`) {
		if err != nil {
			return err
		}
		fmt.Fprint(out, separator, "\n    ", line)
		separator = ","
	}
	fmt.Fprint(out, "\n  }\n}\n")
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

func scanStateLine(row store.Row) (string, error) {
	var id, identity, state string
	var updatedAt int64
	err := row.Scan(&id, &updatedAt, &identity, &state)
	return fmt.Sprintf(`%s: {"updatedAtMs": %d, "scheduleIdentity": %s, "state": %s}`,
		gjson.AppendJSONString(nil, id), updatedAt, gjson.AppendJSONString(nil, identity), state), err
}

// noteState remembers the state file as it is, to tell when another program writes it.
func (m *Mirror) noteState() error {
	stamp := jobsfile.StampOf(m.StatePath())
	return m.db.WriteUnsynced(func(tx *store.Tx) error { return store.SetFact(tx, stateFact, stamp) })
}

// Foreign reports whether another program may have written the files since this one did.
// OpenClaw writes the state file with every run, so that stands for the logs too.
func (m *Mirror) Foreign(q store.Querier) (bool, error) {
	known, err := store.Fact[*jobsfile.Stamp](q, stateFact)
	return known == nil || *known != jobsfile.StampOf(m.StatePath()), err
}
