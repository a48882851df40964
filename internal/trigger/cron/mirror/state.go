package mirror

import (
	"bufio"
	"fmt"
	"strconv"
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
	for job, err := range store.Each(m.db, new(stateRow).scanner(), `SELECT id, updated_at, identity, state FROM jobs WHERE NOT removed ORDER BY seq`) {
		if err != nil {
			return err
		}
		// An error sticks, and comes out of Flush.
		_, _ = out.Write(job.appendTo(append(out.AvailableBuffer(), separator...)))
		separator = ","
	}
	fmt.Fprint(out, "\n  }\n}\n")
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

// stateRow is what the state file has of one job.
type stateRow struct {
	id, identity, state string
	updatedAt           int64
}

// scanner reads each row into r, so that the many of them make little garbage.
func (r *stateRow) scanner() func(store.Row) (*stateRow, error) {
	into := []any{&r.id, &r.updatedAt, &r.identity, &r.state}
	return func(row store.Row) (*stateRow, error) { return r, row.Scan(into...) }
}

func (r *stateRow) appendTo(out []byte) []byte {
	out = gjson.AppendJSONString(append(out, "\n    "...), r.id)
	out = strconv.AppendInt(append(out, `: {"updatedAtMs": `...), r.updatedAt, 10)
	out = gjson.AppendJSONString(append(out, `, "scheduleIdentity": `...), r.identity)
	return append(append(append(out, `, "state": `...), r.state...), '}')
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
