// Package task shows runs as OpenClaw's tasks. There is no ledger: a task is a row of
// the runs table, and has the run's id. Heartbeats and skipped slots are not tasks.
// All that is stored here is whether a task's chat wants word of it.
package task

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const (
	// Retention is how long an ended run is kept, unless it is a job's.
	Retention = 7 * 24 * time.Hour
	// maxText is how many characters of a prompt, a reply or an error a task shows.
	maxText = 1000

	// isTask selects the runs that are tasks.
	isTask = `source <> 'heartbeat' AND state <> 'skipped'`
)

func counts(r *run.Run) bool { return r != nil && r.Source != run.Heartbeat && r.State != run.Skipped }

// Find returns the task with an id, else a session's oldest open task, else its
// latest. It returns nil if there is none.
func Find(q store.Querier, lookup string) (*run.Run, error) {
	if lookup = strings.TrimSpace(lookup); lookup == "" {
		return nil, nil
	}
	if r, err := queue.Get(q, lookup); err != nil || counts(r) {
		return r, err
	}
	id, err := store.One(q, store.Column[string], `SELECT id FROM runs WHERE session_key = $1 AND ended_at IS NULL AND `+isTask+` ORDER BY seq LIMIT 1`, lookup)
	// No index has ended runs by session, so a mistyped id is kept from a search of them all.
	if err == nil && id == "" && (strings.HasPrefix(lookup, "agent:") || lookup == "global") {
		id, err = store.One(q, store.Column[string], `SELECT id FROM runs WHERE session_key = $1 AND `+isTask+` ORDER BY seq DESC LIMIT 1`, lookup)
	}
	if err != nil || id == "" {
		return nil, err
	}
	return queue.Get(q, id)
}

// endStates maps the status of an ended task to the state of its run.
func endStates() map[string]run.State {
	return map[string]run.State{
		protocol.TaskSucceeded: run.OK, protocol.TaskFailed: run.Error, protocol.TaskTimedOut: run.TimedOut,
		protocol.TaskCancelled: run.Aborted, protocol.TaskLost: run.Lost,
	}
}

// statusOf is the status of a task in a state. Whatever has begun and not ended is running.
func statusOf(state run.State) string {
	for status, ended := range endStates() {
		if state == ended {
			return status
		}
	}
	if state == run.Queued {
		return protocol.TaskQueued
	}
	return protocol.TaskRunning
}

// Describe returns a run as a task.
func Describe(q store.Querier, cfg *config.Config, r *run.Run) (protocol.Task, error) {
	policy, err := policyOf(q, r)
	task := protocol.Task{
		TaskID: r.ID, RunID: r.ID, Runtime: string(r.Source), SourceID: cmp.Or(r.JobID, r.ID), AgentID: r.AgentID,
		RequesterSessionKey: r.SessionKey, OwnerKey: r.SessionKey, ScopeKind: "session", ChildSessionKey: r.SessionKey,
		Label: r.Label, Task: clip.Chars(cfg.Redact(work(r)), maxText), Status: statusOf(r.State), DeliveryStatus: deliveryOf(r), NotifyPolicy: policy,
		CreatedAt: run.Millis(r.CreatedAt), StartedAt: run.Millis(r.StartedAt), EndedAt: run.Millis(r.EndedAt),
		TerminalSummary: clip.Chars(r.Outcome.Text, maxText),
	}
	if o := r.Outcome; o.Model != "" {
		task.Model, task.Usage, task.CostUSD = o.Provider+"/"+o.Model, o.Usage, o.CostUSD
	}
	task.LastEventAt = max(task.CreatedAt, task.StartedAt, task.EndedAt)
	if failure := r.Outcome.Failure; failure != nil {
		task.Error = clip.Chars(failure.Message, maxText)
	}
	if r.JobID != "" {
		task.RequesterSessionKey, task.OwnerKey, task.ScopeKind = "", "system:cron:"+r.JobID, "system"
	} else if r.State.Ended() {
		task.CleanupAfter = r.EndedAt.Add(Retention).UnixMilli()
	}
	return task, err
}

// work says what a run is to do.
func work(r *run.Run) string {
	if r.JobID == "" && r.Payload.Turn != nil {
		return r.Payload.Turn.Message
	}
	return cmp.Or(r.Label, r.JobID, r.Payload.Text)
}

func deliveryOf(r *run.Run) string {
	switch sent := r.Sent; {
	case sent.Status.Open(), !r.State.Ended() && (r.Delivery.Announce || r.Delivery.Webhook.To != ""):
		return "pending"
	case slices.ContainsFunc(r.Deliveries(), func(sent run.Sent) bool { return sent.Status.Undelivered() }):
		return "failed"
	case sent.Reason == run.Dismissed:
		return "dismissed"
	case sent.Status == run.Delivered, sent.Reason == run.SentByAgent:
		return "delivered"
	default:
		return "not_applicable"
	}
}

// Summarize returns a task in the form of OpenClaw's methods.
func Summarize(task protocol.Task) protocol.TaskSummary {
	status := task.Status
	switch status {
	case protocol.TaskSucceeded:
		status = protocol.TaskCompleted
	case protocol.TaskLost:
		status = protocol.TaskFailed
	}
	return protocol.TaskSummary{
		ID: task.TaskID, TaskID: task.TaskID, Kind: task.Runtime, Runtime: task.Runtime, Status: status, Title: cmp.Or(task.Label, task.Task),
		AgentID: task.AgentID, SessionKey: task.RequesterSessionKey, ChildSessionKey: task.ChildSessionKey, OwnerKey: task.OwnerKey,
		RunID: task.RunID, SourceID: task.SourceID, CreatedAt: task.CreatedAt, UpdatedAt: task.LastEventAt, StartedAt: task.StartedAt,
		EndedAt: task.EndedAt, TerminalSummary: task.TerminalSummary, Error: task.Error,
	}
}

// sources returns the sources of the tasks that have ended.
func sources(q store.Querier) ([]run.Source, error) {
	all, err := queue.Sources(q)
	return slices.DeleteFunc(all, func(source run.Source) bool { return source == run.Heartbeat }), err
}
