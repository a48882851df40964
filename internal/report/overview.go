package report

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/cluster"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

const (
	// horizon is how far an overview looks back, and a timeline either way.
	horizon = 24 * time.Hour
	// maxSuspects is how many jobs an overview explains.
	maxSuspects = 10

	countSince = `SELECT count(*) FROM runs WHERE source = $1 AND ended_at > $2`
	// countTroubled awaits a condition on the state.
	countTroubled = countSince + ` AND ` + queue.Troubled + ` AND `
)

// Overview says how the last 24 hours went, and what needs attention now.
func (r *Reporter) Overview() (protocol.Overview, error) {
	now := r.DB.Now()
	o := &protocol.Overview{NowMs: now.UnixMilli(), Attention: []protocol.Concern{}}
	for _, step := range []func(*protocol.Overview, time.Time) error{r.checkJobs, r.checkRuns, r.checkOutbox, r.listNodes} {
		if err := step(o, now); err != nil {
			return protocol.Overview{}, err
		}
	}
	return *o, nil
}

// checkJobs has Why explain the jobs whose state hints at trouble, so that both
// say the same. What holds for every job is said once.
func (r *Reporter) checkJobs(o *protocol.Overview, now time.Time) (err error) {
	status, err := r.Cron.Status()
	if err != nil {
		return err
	}
	general := &inquiry{Reporter: r, cfg: r.Config(), now: now}
	if general.GatewayRunning, err = r.Self.Served(); err != nil {
		return err
	}
	general.explainScheduler()
	for _, finding := range general.Findings {
		o.Attention = append(o.Attention, protocol.Concern{Finding: finding})
	}
	var dueBy time.Time
	if general.GatewayRunning && general.cfg.Cron.On() {
		dueBy = now.Add(-late)
	}
	suspects, err := r.Cron.Suspects(dueBy)
	if err != nil {
		return err
	}
	o.Jobs = status.Jobs
	for i, suspect := range suspects {
		if i >= maxSuspects {
			if suspect.Sign != cron.Hinted {
				o.MoreJobs++
			}
			continue
		}
		why, err := r.Why(suspect.ID)
		if err != nil && !errors.Is(err, cron.ErrNotFound) {
			return err
		}
		for _, finding := range why.Findings {
			if finding.Problem && !slices.Contains(general.Findings, finding) {
				o.Attention = append(o.Attention, protocol.Concern{Finding: finding, JobID: why.JobID, JobName: why.Name})
				break
			}
		}
	}
	return nil
}

// checkRuns counts by indexes alone.
func (r *Reporter) checkRuns(o *protocol.Overview, now time.Time) (err error) {
	if o.Open, err = store.One(r.DB, store.Column[int], `SELECT count(*) FROM runs WHERE ended_at IS NULL`); err != nil {
		return err
	}
	all, err := queue.Sources(r.DB)
	if err != nil {
		return err
	}
	for _, source := range all {
		var ended, failed, undelivered int
		_, err := store.One(r.DB, func(row store.Row) (bool, error) { return true, row.Scan(&ended, &failed, &undelivered) },
			`SELECT (`+countSince+`), (`+countTroubled+`state IN ('error', 'timeout', 'lost')), (`+countTroubled+`state = 'ok')`,
			source, now.Add(-horizon).UnixMilli())
		if err != nil {
			return err
		}
		o.Ended, o.Failed, o.Undelivered = o.Ended+ended, o.Failed+failed, o.Undelivered+undelivered
		if failed+undelivered > 0 && !watched(source) {
			if err := r.tellOfSource(o, source, failed+undelivered); err != nil {
				return err
			}
		}
	}
	return nil
}

// watched reports whether the failures of a source are told elsewhere: to its
// caller, its parent or its job.
func watched(source run.Source) bool {
	return source == run.CLI || source == run.Subagent || source == run.Cron
}

func (r *Reporter) tellOfSource(o *protocol.Overview, source run.Source, count int) error {
	last, err := r.latest(protocol.RunsParams{Failed: true}, `source = ?`, string(source), 1)
	if err != nil || len(last) == 0 {
		return err
	}
	failed, err := queue.Get(r.DB, last[0].id)
	if failed != nil {
		text := fmt.Sprintf("%s went wrong in the last 24 hours. The latest: %s", counted(count, string(source)+" run"), r.summarize(failed).Excerpt)
		o.Attention = append(o.Attention, protocol.Concern{Source: source, Code: "runs_failed", Text: text, Problem: true})
	}
	return err
}

// checkOutbox tells of messages that keep failing, which no job's state shows
// until they are given up.
func (r *Reporter) checkOutbox(o *protocol.Overview, _ time.Time) error {
	var stuck []run.Sent
	// Only the first in each line is being tried.
	for sent, err := range store.Each(r.DB, func(row store.Row) (sent run.Sent, err error) {
		err = row.Scan(store.JSON(&sent))
		return sent, err
	}, `SELECT sent FROM outbox WHERE seq IN (SELECT min(seq) FROM outbox WHERE ended_at IS NULL GROUP BY owner, target)`) {
		if err != nil {
			return err
		}
		if sent.Status == run.Retrying {
			stuck = append(stuck, sent)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	where := stuck[0].Route.String()
	if len(stuck) > 1 {
		where += " and " + counted(len(stuck)-1, "other target")
	}
	text := fmt.Sprintf("Messages to %s do not get through, and are tried again for up to a day: %s", where, excerpt(stuck[0].Error))
	o.Attention = append(o.Attention, protocol.Concern{Code: "delivery_retrying", Text: text, Problem: true})
	return nil
}

func (r *Reporter) listNodes(o *protocol.Overview, _ time.Time) (err error) {
	o.Nodes, err = cluster.List(r.DB)
	return err
}
