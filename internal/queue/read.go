package queue

import (
	"iter"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const columns = `seq, id, source, session_key, COALESCE(job_id, ''), state, owner, attended, epoch, crashes, effects, used,
	created_at, started_at, ended_at, sent, outcome, request`

// Troubled is the condition of the index runs_troubled, which a query must repeat to use it.
const Troubled = `ended_at IS NOT NULL AND (state <> 'ok' OR send_status IN ('failed', 'partial_failed'))`

func scan(row store.Row) (*run.Run, error) {
	var r run.Run
	err := row.Scan(&r.Seq, &r.ID, &r.Source, &r.SessionKey, &r.JobID, &r.State, &r.Owner, &r.Attended, &r.Epoch, &r.Crashes, &r.Effects, &r.Used,
		store.Time(&r.CreatedAt), store.Time(&r.StartedAt), store.Time(&r.EndedAt), store.JSON(&r.Sent), store.JSON(&r.Outcome), store.JSON(&r.Request))
	return &r, err
}

// Get returns the run with an id, or nil.
func Get(q store.Querier, id string) (*run.Run, error) {
	return store.One(q, scan, `SELECT `+columns+` FROM runs WHERE id = $1`, id)
}

// Line returns a session's open runs in order.
func Line(q store.Querier, sessionKey string) ([]*run.Run, error) {
	return store.All(q, scan, `SELECT `+columns+` FROM runs WHERE session_key = $1 AND ended_at IS NULL ORDER BY seq`, sessionKey)
}

// Busy reports whether a session has an open run.
func Busy(q store.Querier, sessionKey string) (bool, error) {
	return store.One(q, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM runs WHERE session_key = $1 AND ended_at IS NULL)`, sessionKey)
}

// OpenOfJob returns a job's open runs in order.
func OpenOfJob(q store.Querier, jobID string) ([]*run.Run, error) {
	return store.All(q, scan, `SELECT `+columns+` FROM runs WHERE job_id = $1 AND ended_at IS NULL ORDER BY seq`, jobID)
}

// LastOfJob returns the run of a job that ended last, or nil.
func LastOfJob(q store.Querier, jobID string) (*run.Run, error) {
	return store.One(q, scan, `SELECT `+columns+` FROM runs WHERE job_id = $1 AND ended_at IS NOT NULL ORDER BY ended_at DESC, seq DESC LIMIT 1`, jobID)
}

// History selects the ended runs of jobs. A zero field selects all.
type History struct {
	JobID, RunID string
	States       []run.State
	SendStatuses []run.SendStatus
	// Settled leaves out runs that ended after this time and whose first try at
	// delivery is still under way.
	Settled       time.Time
	OldestFirst   bool
	Limit, Offset int
}

// onlyTroubled reports whether runs_troubled is the index to use. One job's runs have their own.
func (h History) onlyTroubled() bool {
	return h.JobID == "" && h.States != nil && !slices.Contains(h.States, run.OK)
}

func (h History) where() *store.Where {
	var where store.Where
	where.And(`ended_at IS NOT NULL`)
	if h.JobID != "" {
		where.And(`job_id = ?`, h.JobID)
	} else {
		where.And(`source = 'cron'`)
	}
	if h.RunID != "" {
		where.And(`id = ?`, h.RunID)
	}
	if h.States != nil {
		store.In(&where, "state", h.States)
	}
	if h.onlyTroubled() {
		where.And(Troubled)
	}
	if h.SendStatuses != nil {
		store.In(&where, "send_status", h.SendStatuses)
	}
	if !h.Settled.IsZero() {
		where.And(`ended_at <= ? OR send_status <> 'pending'`, h.Settled.UnixMilli())
	}
	return &where
}

// Runs yields the selected runs, newest first unless OldestFirst.
func (h History) Runs(q store.Querier) iter.Seq2[*run.Run, error] {
	query, args := h.query(columns)
	return store.Each(q, scan, query, args...)
}

func (h History) query(columns string) (query string, args []any) {
	where := h.where()
	query = `SELECT ` + columns + ` FROM runs` + where.SQL()
	end := `ended_at`
	if h.onlyTroubled() {
		// No index has this order, so the few are sorted rather than all runs read in order to find them.
		end = `ended_at + 0`
	}
	if h.OldestFirst {
		query += `ORDER BY ` + end + `, seq`
	} else {
		query += `ORDER BY ` + end + ` DESC, seq DESC`
	}
	if h.Limit > 0 {
		query += ` LIMIT ` + where.Arg(h.Limit) + ` OFFSET ` + where.Arg(h.Offset)
	}
	return query, where.Args
}

// Count is how many runs are selected, whatever the limit.
func (h History) Count(q store.Querier) (int, error) {
	where := h.where()
	return store.One(q, store.Column[int], `SELECT count(*) FROM runs`+where.SQL(), where.Args...)
}

// Length is how many open runs a session has.
func Length(q store.Querier, sessionKey string) (int, error) {
	return store.One(q, store.Column[int], `SELECT count(*) FROM runs WHERE session_key = $1 AND ended_at IS NULL`, sessionKey)
}

// Sources returns the sources of the runs that have ended, at one step of an index each.
func Sources(q store.Querier) ([]run.Source, error) {
	all := []run.Source{}
	for previous := run.Source(""); ; previous = all[len(all)-1] {
		source, err := store.One(q, store.Column[run.Source], `SELECT source FROM runs WHERE ended_at IS NOT NULL AND source > $1 ORDER BY source LIMIT 1`, previous)
		if err != nil || source == "" {
			return all, err
		}
		all = append(all, source)
	}
}
