package report

import (
	"cmp"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const (
	// wentWrong selects the runs that failed or whose result did not arrive. It is the
	// condition of the indexes runs_wrong*, which a query must repeat to use them.
	wentWrong = `ended_at IS NOT NULL AND (state IN ('error', 'timeout', 'lost') OR send_status IN ('failed', 'partial_failed'))`

	defaultRuns, maxRuns = 50, 200
	maxTitle, maxExcerpt = 80, 200
)

// place is an ended run and where it stands among them.
type place struct {
	id string
	protocol.RunCursor
}

// Runs lists runs of every source, the latest first. A page costs the same however
// far back it lies.
func (r *Reporter) Runs(p protocol.RunsParams) (list protocol.Runs, err error) {
	limit := min(cmp.Or(max(p.Limit, 0), defaultRuns), maxRuns)
	if list.Sources, err = queue.Sources(r.DB); err != nil {
		return list, err
	}
	places, err := r.endedRuns(p, list.Sources, limit+1)
	if err != nil {
		return list, err
	}
	if len(places) > limit {
		places, list.Next = places[:limit], &places[limit-1].RunCursor
	}
	var ended, open []string
	for _, found := range places {
		ended = append(ended, found.id)
	}
	if p.Before == nil && !p.Failed {
		if open, err = r.openRuns(p, limit); err != nil {
			return list, err
		}
	}
	if list.Ended, err = r.summaries(ended); err != nil {
		return list, err
	}
	list.Open, err = r.summaries(open)
	return list, err
}

// endedRuns asks for each source by itself, as the indexes have them in order only so.
func (r *Reporter) endedRuns(p protocol.RunsParams, all []run.Source, limit int) ([]place, error) {
	if p.JobID != "" {
		return r.latest(p, `job_id = ?`, p.JobID, limit)
	}
	var merged []place
	for _, source := range all {
		if p.Source != "" && p.Source != source {
			continue
		}
		found, err := r.latest(p, `source = ?`, string(source), limit)
		if err != nil {
			return nil, err
		}
		merged = append(merged, found...)
	}
	slices.SortFunc(merged, func(a, b place) int { return cmp.Or(cmp.Compare(b.EndedAtMs, a.EndedAtMs), cmp.Compare(b.Seq, a.Seq)) })
	return merged, nil
}

func (r *Reporter) latest(p protocol.RunsParams, term, value string, limit int) ([]place, error) {
	var where store.Where
	if where.And(term, value); p.Failed {
		where.And(wentWrong)
	} else {
		where.And(`ended_at IS NOT NULL`)
	}
	if p.Before != nil {
		where.And(`(ended_at, seq) < (?, ?)`, p.Before.EndedAtMs, p.Before.Seq)
	}
	query := `SELECT id, ended_at, seq FROM runs` + where.SQL() + `ORDER BY ended_at DESC, seq DESC LIMIT ` + where.Arg(limit)
	return store.All(r.DB, func(row store.Row) (found place, err error) {
		err = row.Scan(&found.id, &found.EndedAtMs, &found.Seq)
		return found, err
	}, query, where.Args...)
}

// openRuns returns those that are under way before those that wait.
func (r *Reporter) openRuns(p protocol.RunsParams, limit int) ([]string, error) {
	var where store.Where
	if where.And(`ended_at IS NULL`); p.JobID != "" {
		where.And(`job_id = ?`, p.JobID)
	} else if p.Source != "" {
		where.And(`source = ?`, string(p.Source))
	}
	query := `SELECT id FROM runs` + where.SQL() + `ORDER BY state = 'queued', seq LIMIT ` + where.Arg(limit)
	return store.All(r.DB, store.Column[string], query, where.Args...)
}

func (r *Reporter) summaries(ids []string) ([]protocol.RunSummary, error) {
	list := make([]protocol.RunSummary, 0, len(ids))
	for _, id := range ids {
		found, err := queue.Get(r.DB, id)
		if err != nil {
			return nil, err
		}
		if found != nil { // It may have been pruned just now.
			list = append(list, r.summarize(found))
		}
	}
	return list, nil
}

func (r *Reporter) summarize(of *run.Run) protocol.RunSummary {
	text := cmp.Or(of.Sent.Error, of.Outcome.Text)
	if failure := of.Outcome.Failure; failure != nil {
		text = failure.Message
	} else if skip := of.Outcome.Skip; skip != nil {
		text = skip.Detail
	}
	title := cmp.Or(of.Label, of.JobID, r.Config().Redact(inputOf(of)), of.ID)
	if of.Source == run.Heartbeat {
		title = "Heartbeat of " + of.AgentID
	}
	return protocol.RunSummary{
		RunID: of.ID, Source: of.Source, JobID: of.JobID, State: of.State, Delivery: of.Sent.Status,
		Title: clip.Chars(excerpt(title), maxTitle), Excerpt: clip.Chars(excerpt(text), maxExcerpt),
		CreatedAtMs: run.Millis(of.CreatedAt), StartedAtMs: run.Millis(of.StartedAt), EndedAtMs: run.Millis(of.EndedAt),
	}
}

func inputOf(r *run.Run) string {
	if r.Payload.Turn != nil {
		return r.Payload.Turn.Message
	}
	if r.Payload.Script != nil {
		return r.Payload.Script.Source
	}
	return r.Payload.Text
}
