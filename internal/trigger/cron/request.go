package cron

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
)

const (
	reminderLead = "This reminder is due now. Do what it asks, or else pass it on to the user in your own words:"
	pacingNote   = "\n\nYou may choose how soon this job runs again (%s) with the cron tool: " + `{"action":"next_check","in":"30m"}`
	// gateCalls is how many tool calls a trigger script may make.
	gateCalls = 5
)

// agentOf is the agent that runs a job. As in OpenClaw, the default agent stands
// in for one that has left the config.
func (s *Service) agentOf(j *job.Job) string {
	cfg, id := s.Config(), namedAgent(j)
	if _, known := cfg.Agent(id); id == "" || !known {
		return cfg.DefaultAgent()
	}
	return id
}

// Request is what a run of a valid job would be given now, less its id and slot.
func (s *Service) Request(r *Record) run.Request {
	cfg, j, agentID := s.Config(), r.Job, s.agentOf(r.Job)
	request := run.Request{
		Source: run.Cron, JobID: r.ID, AgentID: agentID, Label: j.Name, Timeout: j.Timeout(),
		SessionKey: session.Scoped(agentID, "cron:"+r.ID),
	}
	// home is the session that the job was made in, or the main one.
	home := session.Within(cfg, agentID, j.SessionKey)
	sessions := []string{home, session.MainKey(cfg, agentID)}
	name, named := strings.CutPrefix(j.SessionTarget, job.SessionPrefix)
	if named {
		request.SessionKey = session.Within(cfg, agentID, name)
		sessions = slices.Insert(sessions, 0, request.SessionKey)
	}
	request.Payload, request.Gate, request.Payer = payloadOf(j, home), gateOf(j), r.Payer()
	if turn := request.Payload.Turn; turn != nil && !named {
		turn.Isolated, turn.SessionLabel = true, "Cron: "+j.Name
	}
	request.Delivery = deliveryOf(cfg, j, agentID)
	request.Delivery.Sessions, request.Delivery.Sender, request.Delivery.Automatic = slices.Compact(sessions), agentID, true
	return request
}

func payloadOf(j *job.Job, home string) run.Payload {
	p, tag := j.Payload, fmt.Sprintf("[cron:%s %s] ", j.ID, j.Name)
	switch {
	case p.Kind == job.Text:
		return run.Payload{Kind: run.TextKind, Text: p.Text}
	case p.Kind == job.Script:
		script := &run.Script{Source: p.Script, Tools: p.ToolsAllow, Calls: p.ToolCalls(), Paced: j.Pacing != nil}
		if j.SessionTarget == job.Main {
			script.Wake = j.WakeMode
		}
		return run.Payload{Kind: run.ScriptKind, Script: script, Inbox: home}
	case p.Kind == job.Command:
		return run.Payload{Kind: run.CommandKind, Command: &run.Command{
			Argv: p.Argv, Dir: p.Cwd, Env: p.Env, Input: p.Input, MaxOutput: p.OutputMaxBytes,
			QuietLimit: time.Duration(p.NoOutputTimeoutSeconds * float64(time.Second)),
		}}
	case p.Kind == job.SystemEvent && j.WakeMode == job.WakeNextHeartbeat:
		return run.Payload{Kind: run.EventKind, Text: p.Text, Inbox: home}
	case p.Kind == job.SystemEvent:
		return run.Payload{Kind: run.TurnKind, Turn: &run.Turn{Message: tag + reminderLead + "\n" + p.Text, Unattended: true, Reminder: true, Tools: p.ToolsAllow}}
	default:
		if j.Pacing != nil {
			p.Message += fmt.Sprintf(pacingNote, j.Pacing)
		}
		return run.Payload{Kind: run.TurnKind, Turn: &run.Turn{
			Message: tag + p.Message, Unattended: true, Preflight: true,
			Model: p.Model, Fallbacks: p.Fallbacks, Thinking: p.Thinking, Tools: p.ToolsAllow, LightContext: p.LightContext,
		}}
	}
}

func gateOf(j *job.Job) *run.Gate {
	switch trigger := j.Trigger; {
	case trigger == nil:
		return nil
	case trigger.Command != "":
		return &run.Gate{Command: trigger.Command}
	default:
		return &run.Gate{Script: &run.Script{Source: trigger.Script, Tools: j.Payload.ToolsAllow, Calls: gateCalls}}
	}
}

func deliveryOf(cfg *config.Config, j *job.Job, agentID string) run.Delivery {
	var want run.Delivery
	d := cmp.Or(j.Delivery, &job.Delivery{})
	switch {
	case d.Mode == job.Webhook:
		want.Webhook = webhookRoute(d.To, j.ModelAuthored)
	case d.CompletionDestination != nil:
		want.Webhook = webhookRoute(d.CompletionDestination.To, j.ModelAuthored)
	case j.Notify && cfg.Cron.Webhook != "":
		want.Webhook = webhookRoute(cfg.Cron.Webhook, false)
	}
	if j.SessionTarget == job.Main {
		// A reminder goes where its user last wrote, or else where heartbeats go.
		want.Announce = j.UsesModel()
		agent, _ := cfg.Agent(agentID)
		want.Else, _ = agent.Heartbeat.Route()
		if j.ModelAuthored && d.Mode != job.Webhook {
			// One that was asked for in a chat goes back there.
			want.Route = run.Route{Channel: d.Channel, To: d.To, Thread: d.ThreadID, Account: d.AccountID}
		}
	} else if d.Mode != job.Webhook {
		want.Announce = d.Mode == job.Announce
		want.Route = run.Route{Channel: d.Channel, To: d.To, Thread: d.ThreadID, Account: d.AccountID}
	}
	for _, entry := range d.AlsoTo {
		want.Also = append(want.Also, job.AlsoRoute(entry))
	}
	want.BestEffort = d.BestEffort
	return want
}

func webhookRoute(url string, byModel bool) run.Route {
	route := run.Route{Channel: run.WebhookChannel, To: strings.TrimSpace(url)}
	if byModel {
		route.Account = run.Untrusted
	}
	return route
}
