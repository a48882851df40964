package report

import (
	"fmt"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/agent"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	jobs "github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

// Preview says what a run of a job would do now. It calls and sends nothing.
func (r *Reporter) Preview(job *cron.Record) (protocol.CronPreview, error) {
	preview := protocol.CronPreview{JobID: job.ID, Name: job.Job.Name, Kind: job.Job.Payload.Kind}
	routes, err := r.Routes([]*cron.Record{job})
	if preview.Route = routes[job.ID]; job.Invalid != "" || err != nil {
		preview.Problems = []string{job.Invalid}
		return preview, err
	}
	request := r.Cron.Request(job)
	preview.AgentID, preview.TimeoutSeconds, preview.Prompt = request.AgentID, request.Timeout.Seconds(), request.Payload.Text
	if script := request.Payload.Script; script != nil {
		preview.Prompt = script.Source
	}
	if err := r.previewRules(&preview, job); err != nil {
		return preview, err
	}
	if command := request.Payload.Command; command != nil {
		preview.Command = command.Argv
	}
	if owner, _ := r.Config().Agent(request.AgentID); job.Job.Payload.Kind == jobs.SystemEvent && job.Job.WakeMode == jobs.WakeNextHeartbeat && owner.Heartbeat.Interval == 0 {
		preview.Warnings = []string{"The agent has no heartbeat, so the text waits until someone writes to it. Use --wake now, or set agents.defaults.heartbeat.every"}
	}
	if request.Payload.Turn == nil {
		return preview, nil
	}
	plan, err := agent.NewPlan(r.DB, r.Config(), request)
	preview.SessionKey, preview.Prompt = request.SessionKey, plan.Prompt(nil, r.DB.Now())
	if err != nil {
		preview.Problems = []string{err.Error()}
		return preview, nil
	}
	for _, target := range plan.Chain {
		preview.Models = append(preview.Models, target.String())
	}
	preview.Tools = tool.Names(plan.Tools(r.Tools, plan.Chain[0]))
	preview.Warnings = r.unmet(plan.Agent, job.Job.Payload, preview.Tools)
	return preview, nil
}

// unmet names the fallbacks and tools of a payload that a run would pass over in silence.
func (r *Reporter) unmet(owner config.Agent, payload jobs.Payload, tools []string) (warnings []string) {
	for _, name := range payload.Fallbacks {
		if _, err := model.Chain(r.Config(), owner, model.Choice{Model: name}); err != nil {
			warnings = append(warnings, "A fallback is left out: "+err.Error())
		}
	}
	for _, name := range payload.ToolsAllow {
		// The tools of MCP servers are known only once those have started.
		mayBeMCP := strings.ContainsAny(name, "*:") || strings.Contains(name, "__") || strings.EqualFold(name, "bundle-mcp")
		if !mayBeMCP && len(tool.Narrow(tools, []string{name})) == 0 {
			warnings = append(warnings, fmt.Sprintf("The agent %s has no tool %q, so the job runs without it. Correct --tools, or the tools in openclaw.json", owner.ID, name))
		}
	}
	return warnings
}

// Routes says where the result of each job would go now, by job id.
func (r *Reporter) Routes(jobs []*cron.Record) (map[string]protocol.DeliveryPreview, error) {
	previews := make(map[string]protocol.DeliveryPreview, len(jobs))
	// Many jobs share a few routes.
	type resolution struct {
		route  run.Route
		origin delivery.Origin
		err    error
	}
	resolved, channels := map[string]resolution{}, r.Channels()
	for _, job := range jobs {
		var want run.Delivery
		if job.Invalid == "" {
			want = r.Cron.Request(job).Delivery
		}
		switch {
		case want.Announce:
			key := fmt.Sprint(want)
			found, ok := resolved[key]
			if !ok {
				found.route, found.origin, found.err = channels.Resolve(r.DB, want)
				resolved[key] = found
			}
			if unsent, ok := delivery.Undeliverable(found.err); ok {
				previews[job.ID] = protocol.DeliveryPreview{Label: "announce -> no route", Detail: string(unsent.Reason), Problem: unsent.Error + ". " + routeFix(job)}
			} else if found.err != nil {
				return nil, found.err
			} else {
				previews[job.ID] = protocol.DeliveryPreview{Label: "announce -> " + found.route.String(), Detail: string(found.origin)}
			}
		case want.Webhook.To != "":
			previews[job.ID] = protocol.DeliveryPreview{Label: "webhook:" + want.Webhook.To, Detail: "webhook"}
		default:
			previews[job.ID] = protocol.DeliveryPreview{Label: "not requested", Detail: "not requested"}
		}
	}
	return previews, nil
}

func routeFix(job *cron.Record) string {
	if job.Job.SessionTarget == "main" {
		return "Reminders go where you last wrote from, or else to agents.defaults.heartbeat.target and .to: set those in openclaw.json"
	}
	return fmt.Sprintf("Name a chat with `openclaw cron edit %s --channel telegram --to CHAT_ID`, or use --no-deliver and read the results with `openclaw cron runs`", job.ID)
}
