package rpc

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/gateway"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

// addJobs adds the cron methods that OpenClaw 2026.5.22 lacks.
func (a *API) addJobs(m methods) {
	add(m, "cron.scratch.get", protocol.ScopeAdmin, ofJob(a, func(r *cron.Record) (protocol.CronScratch, error) {
		notes, err := a.Cron.Scratch(r)
		return scratchResult(notes), err
	}))
	m["cron.scratch.set"] = gateway.Method{Scope: protocol.ScopeAdmin, Handle: func(ctx context.Context, call gateway.Call) (any, error) {
		return answer(a.cronSetScratch(ctx, call.Params))
	}}
	add(m, "cron.nextCheck", protocol.ScopeAdmin, a.cronNextCheck)
	add(m, "cron.export", protocol.ScopeRead, func(context.Context, struct{}) (protocol.CronExport, error) {
		jobs, err := a.Cron.Export()
		return protocol.CronExport{Version: 1, Jobs: jobs}, err
	})
	add(m, "cron.apply", protocol.ScopeAdmin, a.cronApply)
	add(m, "cron.cost", protocol.ScopeRead, func(_ context.Context, p protocol.SinceParams) (protocol.CronCost, error) {
		return a.Report.Cost(p.Since)
	})
	add(m, "cron.digest", protocol.ScopeRead, func(_ context.Context, p protocol.SinceParams) (protocol.CronDigest, error) {
		return a.Report.Digest(p.Since)
	})
}

// cronAdd answers with the job, or for a declared one also with what became of it.
func (a *API) cronAdd(params json.RawMessage) (any, error) {
	added, action, err := a.Cron.Add(params)
	if err != nil {
		return nil, changeError("cron.add", "", err)
	}
	if added.Job.DeclarationKey == "" {
		return a.Cron.View(added)
	}
	result := protocol.CronDeclared{Created: action == job.Added, Updated: action == job.Updated}
	// The job is saved, so a preview that cannot be had is no failure.
	routes, _ := a.Report.Routes([]*cron.Record{added})
	result.DeliveryPreview = routes[added.ID]
	result.Job, err = a.Cron.View(added)
	return result, err
}

func scratchResult(notes cron.Scratch) protocol.CronScratch {
	result := protocol.CronScratch{CurrentRevision: notes.Revision, MaxBytes: job.MaxScratch}
	if notes.Content != nil {
		result.Scratch = &protocol.Scratch{Content: *notes.Content, Revision: notes.Revision, UpdatedAtMs: notes.UpdatedAtMs}
	}
	return result
}

func (a *API) cronSetScratch(ctx context.Context, params json.RawMessage) (protocol.CronScratch, error) {
	p, err := gateway.Decode[protocol.CronScratchParams]("cron.scratch.set", params)
	if err != nil {
		return protocol.CronScratch{}, err
	}
	// Decode reads null as missing, and here only null is to remove anything.
	var content *string
	if json.Unmarshal([]byte(gjson.GetBytes(params, "content").Raw), &content) != nil {
		return protocol.CronScratch{}, protocol.InvalidParams("cron.scratch.set", "content must be text, or null to remove it")
	}
	return ofJob(a, func(r *cron.Record) (protocol.CronScratch, error) {
		notes, changed, err := a.Cron.SetScratch(r, content, p.ExpectedRevision)
		result := scratchResult(notes)
		if result.OK = &changed; !changed {
			result.Reason = "revision-conflict"
		}
		return result, err
	})(ctx, p.JobRef)
}

func (a *API) cronNextCheck(_ context.Context, p protocol.CronNextCheckParams) (object, error) {
	ref, err := refOf(p.JobRef)
	if err != nil {
		return nil, err
	}
	asked, err := duration.Parse(p.In, 0)
	if err != nil {
		return nil, protocol.InvalidParams("cron.nextCheck", "in: %v", err)
	}
	pause, err := a.Cron.NextCheck(ref, asked)
	return object{"ok": true, "in": duration.Format(pause)}, err
}

func (a *API) cronApply(_ context.Context, p protocol.CronApplyParams) (protocol.CronApplied, error) {
	steps, err := a.Cron.Apply(p.Jobs, p.Prune, p.DryRun)
	result := protocol.CronApplied{DryRun: p.DryRun, Jobs: steps}
	for _, step := range steps {
		if step.Action != job.Unchanged && step.Action != job.Expired {
			result.Changed++
		}
	}
	return result, err
}
