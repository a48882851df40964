package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/owner"
)

// How long a task may stay in a state before an audit points it out.
const (
	staleQueued  = 10 * time.Minute
	staleRunning = 30 * time.Minute
)

// suspect is what an audit reads of a run.
type suspect struct {
	id, owner               string
	state                   run.State
	attended                bool
	created, started, ended time.Time
}

const suspects = `SELECT id, owner, state, attended, created_at, started_at, ended_at FROM runs WHERE `

func scanSuspect(row store.Row) (s suspect, err error) {
	err = row.Scan(&s.id, &s.owner, &s.state, &s.attended, store.Time(&s.created), store.Time(&s.started), store.Time(&s.ended))
	return s, err
}

// auditor judges by which processes are alive, so it says the same in any of them.
type auditor struct {
	self   *owner.Owner
	now    time.Time
	served bool
	alive  map[string]bool
	found  []protocol.TaskFinding
}

// Audit returns what is amiss with the open tasks, and with those that ended within
// Retention. Errors come first, and then the oldest.
func Audit(db *store.DB, cfg *config.Config, self *owner.Owner, p protocol.AuditParams) (audit protocol.TaskAudit, err error) {
	findings, err := examine(db, self)
	if err != nil {
		return audit, err
	}
	audit.Count, audit.Summary = len(findings), summarize(findings)
	audit.Filters.Severity, audit.Filters.Code, audit.Filters.Limit = orNull(p.Severity), orNull(p.Code), orNull(p.Limit)
	findings = slices.DeleteFunc(findings, func(f protocol.TaskFinding) bool {
		return p.Severity != "" && f.Severity != p.Severity || p.Code != "" && f.Code != p.Code
	})
	slices.SortStableFunc(findings, func(a, b protocol.TaskFinding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(b.AgeMs, a.AgeMs))
	})
	audit.FilteredCount = len(findings)
	audit.Displayed = min(len(findings), cmp.Or(max(p.Limit, 0), protocol.MaxTasks), protocol.MaxTasks)
	audit.Findings = findings[:audit.Displayed]
	for i := 0; err == nil && i < audit.Displayed; i++ {
		findings[i].Task, err = load(db, cfg, findings[i].Token)
	}
	return audit, err
}

// Health is the summary of an audit.
func Health(db *store.DB, self *owner.Owner) (protocol.AuditSummary, error) {
	findings, err := examine(db, self)
	return summarize(findings), err
}

func examine(db *store.DB, self *owner.Owner) ([]protocol.TaskFinding, error) {
	served, err := self.Served()
	if err != nil {
		return nil, err
	}
	a := auditor{self: self, now: db.Now(), served: served, alive: map[string]bool{"": true}, found: []protocol.TaskFinding{}}
	all, err := gatherSuspects(db, a.now.Add(-Retention))
	for _, s := range all {
		a.judge(s)
	}
	return a.found, err
}

// gatherSuspects returns the open tasks, and those that were lost or not delivered since a time.
func gatherSuspects(q store.Querier, since time.Time) ([]suspect, error) {
	all, err := store.All(q, scanSuspect, suspects+`ended_at IS NULL AND `+isTask)
	if err != nil {
		return nil, err
	}
	runtimes, err := sources(q)
	if err != nil {
		return nil, err
	}
	for _, source := range runtimes {
		// A run that succeeded is troubled only by its delivery.
		for _, state := range []run.State{run.Lost, run.OK} {
			some, err := store.All(q, scanSuspect, suspects+queue.Troubled+` AND source = $1 AND state = $2 AND ended_at > $3`, source, state, since.UnixMilli())
			if err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
	}
	return all, nil
}

func (a *auditor) judge(s suspect) {
	report := func(severity, code string, since time.Time, detail string) {
		a.found = append(a.found, protocol.TaskFinding{
			Kind: "task", Severity: severity, Code: code, Detail: detail, AgeMs: a.now.Sub(since).Milliseconds(), Status: statusOf(s.state), Token: s.id,
		})
	}
	switch queued := s.state == run.Queued; {
	case s.state == run.Lost:
		report(protocol.SeverityWarn, "lost", s.ended, "the gateway died too often during it, so it was given up")
	case s.state == run.OK:
		report(protocol.SeverityWarn, "delivery_failed", s.ended, "its result did not arrive")
	case !a.isAlive(s.owner) && s.attended:
		report(protocol.SeverityWarn, "interrupted", s.created, "the command that ran it is gone; it ends as cancelled when the gateway next starts")
	case !a.isAlive(s.owner):
		report(protocol.SeverityWarn, "interrupted", s.created, "the process that ran it is gone; it resumes when the gateway next starts")
	case queued && a.now.Sub(s.created) > staleQueued && s.owner == "" && !a.served:
		report(protocol.SeverityWarn, "stale_queued", s.created, "it waits for the gateway, which is not running")
	case queued && a.now.Sub(s.created) > staleQueued:
		report(protocol.SeverityWarn, "stale_queued", s.created, "it still waits behind other runs")
	case !queued && a.now.Sub(s.started) > staleRunning:
		report(protocol.SeverityError, "stale_running", s.started, "it has been running for more than 30 minutes")
	}
	if !s.started.IsZero() && s.started.Before(s.created) || !s.ended.IsZero() && s.ended.Before(s.started) {
		report(protocol.SeverityWarn, "inconsistent_timestamps", s.created, "its times are out of order, so the clock was set back")
	}
}

// isAlive asks once about each owner. A run with none waits for the gateway, and is live.
func (a *auditor) isAlive(id string) bool {
	if _, known := a.alive[id]; !known {
		a.alive[id] = a.self.Alive(id)
	}
	return a.alive[id]
}

func summarize(findings []protocol.TaskFinding) protocol.AuditSummary {
	summary := protocol.AuditSummary{ByCode: zeros(protocol.AuditCodes())}
	for _, f := range findings {
		if summary.ByCode[f.Code]++; f.Severity == protocol.SeverityError {
			summary.Errors++
		}
	}
	summary.Total, summary.Warnings = len(findings), len(findings)-summary.Errors
	summary.Combined = summary.AuditTotals
	return summary
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
