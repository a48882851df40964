// Package cron is the tool with which an agent manages jobs. It calls the gateway's
// own methods, after holding the request to what the calling run may do.
package cron

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/tool"
)

// Call calls a method of the gateway and returns its result.
type Call func(ctx context.Context, method string, params any) (json.RawMessage, error)

// The description and the schema go with every turn, so rarer fields are left to help.
const description = `Manage scheduled jobs. Use it for any reminder or later or recurring task; never wait with exec.
add takes job: {name,schedule,payload}; the result goes to this user. update takes jobId and patch, with only what changes; {enabled:false} pauses.
schedule: {kind:"at",at:"20m" or ISO time with offset} | {kind:"every",everyMs} | {kind:"cron",expr:"30 7 * * 1-5",tz:IANA zone}
payload: {kind:"text",text} sends those very words, best for a reminder | {kind:"agentTurn",message} has an agent do a task; it has no memory of this chat, so say all it needs.
Check nextRun in the result, and tell the user of any warning.
Call help first for commands, conditions, other recipients, only-on-change, end dates, budgets, chains, notes.`

const parameters = `{"type":"object","properties":{` +
	`"action":{"type":"string","enum":["add","list","get","update","remove","run","runs","status","wake","scratch","next_check","help"]},` +
	`"jobId":{"type":"string","description":"Id or name"},` +
	`"job":{"type":"object","additionalProperties":true},"patch":{"type":"object","additionalProperties":true},` +
	`"text":{"type":"string"},"in":{"type":"string"},"mode":{"type":"string"},"includeDisabled":{"type":"boolean"},"offset":{"type":"integer"}},"required":["action"]}`

// pageSize keeps a list within what a tool may return.
const pageSize = 25

type arguments struct {
	Action, JobID, ID, RunMode, Text, Mode, In string
	Job, Patch                                 json.RawMessage
	IncludeDisabled                            bool
	Offset                                     int
}

// Tool returns the cron tool.
func Tool(call Call) tool.Tool {
	return tool.Tool{
		Name: "cron", Description: description, Parameters: json.RawMessage(parameters),
		Call: func(ctx context.Context, scope *tool.Scope, raw json.RawMessage) (string, error) {
			r := request{ctx: ctx, call: call, scope: scope, raw: raw}
			if err := tool.Decode(raw, &r.arguments); err != nil {
				return "", err
			}
			r.JobID = cmp.Or(r.JobID, r.ID)
			result, err := r.do()
			if len(result) > tool.MaxOutput {
				result = append(result[:tool.MaxOutput:tool.MaxOutput], "\n[cut here: ask for one job with get]"...)
			}
			return strings.ToValidUTF8(string(result), ""), err
		},
	}
}

// request is one call of the tool.
type request struct {
	arguments
	ctx   context.Context
	call  Call
	scope *tool.Scope
	raw   json.RawMessage
}

type object = map[string]any

func (r request) do() (json.RawMessage, error) {
	if r.Action == "help" {
		return []byte(help), nil
	}
	if own := r.scope.Request.JobID; own != "" {
		return r.doWithinJob(own)
	}
	if err := r.checkRunaway(); err != nil {
		return nil, err
	}
	switch r.Action {
	case "status":
		return r.call(r.ctx, "cron.status", nil)
	case "list":
		return r.call(r.ctx, "cron.list", object{"includeDisabled": r.IncludeDisabled, "agentId": r.scope.Agent.ID, "limit": pageSize, "offset": r.Offset})
	case "add":
		return r.add()
	case "wake":
		return r.wake()
	case "next_check":
		return nil, errors.New("next_check is for a run of a job with pacing: to change when a job runs, update its schedule")
	case "get", "update", "remove", "run", "runs", "scratch":
		return r.doToJob()
	default:
		return nil, fmt.Errorf("unknown action %q: use add, list, get, update, remove, run, runs, status, wake, scratch or help", r.Action)
	}
}

// checkRunaway keeps a heartbeat from setting off more of its own kind, without end.
func (r request) checkRunaway() error {
	switch own := r.scope.Request; {
	case own.Source != run.Heartbeat:
	case r.Action == "wake":
		return errors.New("refused: this turn is a heartbeat already, so do it now, or add a job for a later time")
	case own.Payload.Turn.Reminder && (r.Action == "add" || r.Action == "run"):
		return errors.New("refused: this turn passes on the reminder of a job. The schedule exists already, so just do the task")
	}
	return nil
}

func (r request) wake() (json.RawMessage, error) {
	cfg, agent := r.scope.Config, r.scope.Agent
	params := object{"text": r.Text, "mode": cmp.Or(r.Mode, "next-heartbeat")}
	// A session that is named is woken at once, so the one that beats is left unnamed.
	if key := r.scope.Request.SessionKey; agent.ID != cfg.DefaultAgent() || key != session.Within(cfg, agent.ID, agent.Heartbeat.Session) {
		params["sessionKey"] = key
	}
	return r.call(r.ctx, "wake", params)
}

func (r request) runs(id string) (json.RawMessage, error) {
	return r.call(r.ctx, "cron.runs", object{"id": id, "limit": pageSize / 2, "offset": r.Offset})
}

// scratch reads a job's notes, or replaces them. Some models send an empty text
// with every call, so that is a read.
func (r request) scratch(id string) (json.RawMessage, error) {
	if r.Text == "" {
		return r.call(r.ctx, "cron.scratch.get", object{"id": id})
	}
	stored, err := r.call(r.ctx, "cron.scratch.set", object{"id": id, "content": r.Text})
	return without(stored, "scratch"), err
}

func (r request) doToJob() (json.RawMessage, error) {
	if r.JobID == "" {
		return nil, fmt.Errorf("%s needs jobId: list shows the jobs", r.Action)
	}
	current, err := r.call(r.ctx, "cron.get", object{"id": r.JobID})
	if err != nil && r.Action == "runs" {
		return r.runsOfFormer()
	} else if err != nil {
		return nil, err
	}
	if err := r.mayTouch(current); err != nil {
		return nil, err
	}
	id := gjson.GetBytes(current, "id").String()
	switch r.Action {
	case "get":
		return current, nil
	case "runs":
		return r.runs(id)
	case "scratch":
		return r.scratch(id)
	case "update":
		return r.update(id, current)
	case "run":
		return r.call(r.ctx, "cron.run", object{"id": id, "mode": cmp.Or(r.RunMode, map[string]string{"due": "due"}[r.Mode], "force")})
	default:
		return r.call(r.ctx, "cron.remove", object{"id": id})
	}
}

// runsOfFormer is the history of a job that is gone, as a reminder is once it has fired.
func (r request) runsOfFormer() (json.RawMessage, error) {
	page, err := r.runs(r.JobID)
	for _, key := range gjson.GetBytes(page, "entries.#.sessionKey").Array() {
		if owner := session.AgentIn("", key.Str); owner != "" && owner != r.scope.Agent.ID {
			return nil, notOwn(owner)
		}
	}
	return page, err
}

// doWithinJob serves a run of a job, which sees only that job and cannot make
// more: a prompt such as "remind me every hour" would otherwise multiply.
func (r request) doWithinJob(own string) (json.RawMessage, error) {
	if !slices.Contains([]string{"", own}, r.JobID) && !strings.EqualFold(r.JobID, r.scope.Request.Label) {
		return nil, fmt.Errorf("a scheduled run can only see its own job, %s", own)
	}
	switch r.Action {
	case "status":
		status, err := r.call(r.ctx, "cron.status", nil)
		return json.RawMessage(gjson.GetBytes(status, "{enabled}").Raw), err
	case "list":
		job, err := r.call(r.ctx, "cron.get", object{"id": own})
		if err != nil {
			return nil, err
		}
		return sjson.SetRawBytes([]byte(`{"jobs":[]}`), "jobs.-1", job)
	case "get", "remove":
		return r.call(r.ctx, "cron."+r.Action, object{"id": own})
	case "runs":
		return r.runs(own)
	case "scratch":
		return r.scratch(own)
	case "next_check":
		return r.call(r.ctx, "cron.nextCheck", object{"id": own, "in": r.In})
	default:
		return nil, errors.New("refused: this is a scheduled run, which may only use status, list, get, runs, scratch, next_check and remove, on its own job. The schedule exists already, so just do the task")
	}
}
