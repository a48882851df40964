package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/gateway"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

const (
	maxPage     = 200
	defaultRuns = 50
	// compactJob picks the members of a job that a compact list has.
	compactJob = `{id,name,agentId,effectiveAgentId,declarationKey,displayName,enabled,invalid,updatedAtMs,schedule,"scheduleKind":schedule.kind,` +
		`nextRunAtMs,state.runningAtMs,state.autoDisabled,lastRunAtMs,lastRunStatus,lastRunError,lastDelivered,lastDeliveryStatus,lastDeliveryError}`
)

func (a *API) addCron(m methods) {
	add(m, "cron.status", protocol.ScopeRead, a.cronStatus)
	add(m, "cron.list", protocol.ScopeRead, a.cronList)
	add(m, "cron.get", protocol.ScopeRead, ofJob(a, a.Cron.View))
	add(m, "cron.preview", protocol.ScopeRead, ofJob(a, a.Report.Preview))
	add(m, "cron.runs", protocol.ScopeRead, a.cronRuns)
	m["cron.add"] = gateway.Method{Scope: protocol.ScopeAdmin, Handle: func(_ context.Context, call gateway.Call) (any, error) {
		return answer(a.cronAdd(call.Params))
	}}
	add(m, "cron.update", protocol.ScopeAdmin, a.cronUpdate)
	add(m, "cron.remove", protocol.ScopeAdmin, a.cronRemove)
	add(m, "cron.run", protocol.ScopeAdmin, a.cronRun)
	a.addJobs(m)
}

func refOf(ref protocol.JobRef) (string, error) {
	if ref.ID == "" && ref.JobID == "" {
		return "", protocol.Invalid("invalid params: must have required property 'id'")
	}
	return cmp.Or(ref.ID, ref.JobID), nil
}

// ofJob makes a method of a function of one job.
func ofJob[R any](a *API, describe func(*cron.Record) (R, error)) func(context.Context, protocol.JobRef) (R, error) {
	return func(_ context.Context, p protocol.JobRef) (result R, err error) {
		ref, err := refOf(p)
		if err != nil {
			return result, err
		}
		found, err := a.Cron.Find(ref)
		if err != nil {
			return result, err
		}
		return describe(found)
	}
}

// changeError words the refusal of a change as OpenClaw does, for scripts that read it.
func changeError(method, ref string, err error) error {
	failure, refused := errors.AsType[*run.Failure](err)
	switch {
	case errors.Is(err, cron.ErrNotFound):
		return &protocol.Error{Code: protocol.Unavailable, Message: "Error: unknown cron job id: " + ref}
	case errors.Is(err, job.ErrMainPayload):
		return &protocol.Error{Code: protocol.Unavailable, Message: "Error: " + err.Error()}
	case refused && failure.Kind == run.Invalid && !errors.Is(err, job.ErrPast) && !errors.Is(err, job.ErrTooFar):
		return fmt.Errorf("invalid %s params: %w", method, err)
	default:
		return err
	}
}

func (a *API) cronStatus(context.Context, struct{}) (protocol.CronStatus, error) {
	status, err := a.Cron.Status()
	result := protocol.CronStatus{
		Enabled: a.Config.Get().Cron.On(), StorePath: a.Cron.Path(), StoreError: a.Cron.Problem(), Jobs: status.Jobs, InvalidJobs: status.Invalid,
	}
	if result.Enabled && !status.Next.IsZero() {
		result.NextWakeAtMs = new(status.Next.UnixMilli())
	}
	return result, err
}

func (a *API) cronList(_ context.Context, p protocol.CronListParams) (json.RawMessage, error) {
	filter := cron.Filter{
		AgentID: p.AgentID, DeclarationKey: p.DeclarationKey, Text: p.Query, SortBy: p.SortBy, Descending: p.SortDir == "desc",
		Limit: min(max(p.Limit, 0), maxPage), Offset: max(p.Offset, 0),
	}
	switch {
	case p.Enabled == "enabled" || p.Enabled == "" && !p.IncludeDisabled:
		filter.Enabled = new(true)
	case p.Enabled == "disabled":
		filter.Enabled = new(false)
	case p.Enabled != "" && p.Enabled != "all":
		return nil, protocol.InvalidParams("cron.list", "enabled must be all, enabled or disabled")
	}
	return a.listJobs(filter, p.Compact)
}

// listJobs joins the result from its parts once. Encoding a list of jobs, or a buffer that
// grows, would hold it several times, and it may be of any length.
func (a *API) listJobs(filter cron.Filter, compact bool) (json.RawMessage, error) {
	parts, count := [][]byte{[]byte(`{"jobs":[`)}, 0
	var out bytes.Buffer
	rest := protocol.CronList{DeliveryPreviews: map[string]protocol.DeliveryPreview{}}
	total, err := a.Cron.Walk(filter, func(jobs []*cron.Record) error {
		for _, listed := range jobs {
			doc, err := a.Cron.View(listed)
			if err != nil {
				return err
			}
			if compact {
				doc = json.RawMessage(gjson.GetBytes(doc, compactJob).Raw)
			}
			if count++; count > 1 {
				out.WriteByte(',')
			}
			out.Write(doc)
		}
		parts = append(parts, bytes.Clone(out.Bytes()))
		out.Reset()
		previews, err := a.Report.Routes(jobs)
		maps.Copy(rest.DeliveryPreviews, previews)
		return err
	})
	if err != nil {
		return nil, err
	}
	rest.Page, rest.StoreError = pageOf(total, filter.Offset, cmp.Or(filter.Limit, total, defaultRuns), count), a.Cron.Problem()
	members, err := protocol.Marshal(rest)
	if err != nil {
		return nil, err
	}
	return bytes.Join(append(parts, []byte("],"), members[1:]), nil), nil
}

func (a *API) cronUpdate(_ context.Context, p protocol.CronUpdateParams) (json.RawMessage, error) {
	ref, err := refOf(p.JobRef)
	if err != nil {
		return nil, err
	}
	updated, err := a.Cron.Update(ref, p.Patch)
	if err != nil {
		return nil, changeError("cron.update", ref, err)
	}
	return a.Cron.View(updated)
}

func (a *API) cronRemove(_ context.Context, p protocol.JobRef) (protocol.CronRemoved, error) {
	ref, err := refOf(p)
	var followers []string
	if err == nil {
		followers, err = a.Cron.Remove(ref)
	}
	if errors.Is(err, cron.ErrNotFound) {
		return protocol.CronRemoved{OK: true}, nil
	}
	return protocol.CronRemoved{OK: true, Removed: true, Followers: followers}, err
}

func (a *API) cronRun(_ context.Context, p protocol.CronRunParams) (result protocol.CronRunResult, err error) {
	ref, err := refOf(p.JobRef)
	if err != nil {
		return result, err
	}
	if !slices.Contains([]string{"", "force", cron.IfDue, cron.IfEnabled}, p.Mode) {
		return result, protocol.InvalidParams("cron.run", "mode must be force, due or if-enabled")
	}
	runID, err := a.Cron.RunNow(ref, p.Mode)
	if errors.Is(err, cron.ErrDisabled) || errors.Is(err, cron.ErrNotDue) || errors.Is(err, cron.ErrAlreadyRunning) {
		return protocol.CronRunResult{OK: true, Ran: new(false), Reason: err.Error()}, nil
	}
	return protocol.CronRunResult{OK: true, Enqueued: true, RunID: runID}, changeError("cron.run", ref, err)
}

func (a *API) cronRuns(ctx context.Context, p protocol.CronRunsParams) (result protocol.CronRuns, err error) {
	filter := queue.History{
		JobID: cmp.Or(p.ID, p.JobID), RunID: p.RunID, OldestFirst: p.SortDir == "asc",
		Limit: min(cmp.Or(max(p.Limit, 0), defaultRuns), maxPage), Offset: max(p.Offset, 0),
	}
	if p.Scope == "all" {
		filter.JobID = ""
	}
	filter.States, err = choose(p.Statuses, p.Status, map[string][]run.State{
		job.StatusOK: {run.OK}, job.StatusSkipped: {run.Skipped}, job.StatusError: {run.Error, run.Aborted, run.TimedOut, run.Lost},
	})
	if err != nil {
		return result, err
	}
	filter.SendStatuses, err = choose(p.DeliveryStatuses, p.DeliveryStatus, map[string][]run.SendStatus{
		job.Delivered: {run.Delivered}, job.NotDelivered: {run.Failed, run.PartialFailed, run.Suppressed},
		job.DeliveryUnknown: {run.Pending, run.Retrying}, job.NotRequested: {""},
	})
	if err != nil {
		return result, err
	}
	if p.WaitMs > 0 && p.RunID != "" {
		ctx, cancel := context.WithTimeout(ctx, span(p.WaitMs, time.Millisecond))
		defer cancel()
		a.Cron.AwaitEntry(ctx, p.RunID)
	}
	entries, total, err := a.Cron.History(filter, strings.TrimSpace(p.Query))
	return protocol.CronRuns{Entries: entries, Page: pageOf(total, filter.Offset, filter.Limit, len(entries))}, err
}

// choose returns what the names of a filter stand for, or nil for no filter. The
// filter is a list, or else one name.
func choose[T any](list []string, one string, meanings map[string][]T) (chosen []T, err error) {
	if len(list) == 0 && one != "" && one != "all" {
		list = []string{one}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(list))) {
		if meanings[name] == nil {
			return nil, protocol.Invalid("invalid params: %q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
		}
		chosen = append(chosen, meanings[name]...)
	}
	return chosen, nil
}
