package rpc

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/task"
	"github.com/openclawgo/openclaw-go/internal/trigger/heartbeat"
	"github.com/openclawgo/openclaw-go/internal/version"
)

func (a *API) addSystem(m methods) {
	add(m, "health", protocol.ScopeRead, a.health)
	add(m, "status", protocol.ScopeRead, a.status)
	add(m, "logs.tail", protocol.ScopeRead, a.logsTail)
	add(m, "sessions.cleanup", protocol.ScopeAdmin, a.sessionsCleanup)
	add(m, "wake", protocol.ScopeWrite, a.wake)
	add(m, "system-event", protocol.ScopeAdmin, func(ctx context.Context, p eventParams) (protocol.OK, error) {
		return a.wake(ctx, protocol.WakeParams{Mode: "next-heartbeat", Text: p.Text})
	})
	add(m, "system-presence", protocol.ScopeRead, func(context.Context, struct{}) ([]protocol.Presence, error) { return a.Presence(), nil })
	add(m, "last-heartbeat", protocol.ScopeRead, func(context.Context, struct{}) (*heartbeat.Event, error) { return a.Heartbeat.Last() })
	add(m, "set-heartbeats", protocol.ScopeAdmin, func(_ context.Context, p switchParams) (map[string]bool, error) {
		return map[string]bool{"ok": true, "enabled": p.Enabled}, a.Heartbeat.SetEnabled(p.Enabled)
	})
}

type eventParams struct {
	Text string `json:"text" required:"true"`
}

type switchParams struct {
	Enabled bool `json:"enabled" required:"true"`
}

func (a *API) wake(_ context.Context, p protocol.WakeParams) (protocol.OK, error) {
	text := strings.TrimSpace(p.Text)
	if p.Mode != "now" && p.Mode != "next-heartbeat" || text == "" {
		return protocol.OK{}, protocol.InvalidParams("wake", "mode must be now or next-heartbeat, and text must not be blank")
	}
	// Heartbeats may never come to a session that is named, so it is woken at once.
	return protocol.OK{OK: true}, a.Heartbeat.Wake(p.SessionKey, text, p.Mode == "now" || p.SessionKey != "")
}

// probeParams are options of OpenClaw's health and status, which have no effect.
type probeParams struct {
	Probe                 json.RawMessage `json:"probe"`
	IncludeChannelSummary json.RawMessage `json:"includeChannelSummary"`
}

type agentBeat struct {
	AgentID string `json:"agentId"`
	Enabled bool   `json:"enabled"`
	Every   string `json:"every"`
	EveryMs int64  `json:"everyMs"`
}

func (a *API) beats() []agentBeat {
	cfg := a.Config.Get()
	var beats []agentBeat
	for _, id := range cfg.AgentIDs() {
		beat := agentBeat{AgentID: id, Every: "disabled"}
		if agent, _ := cfg.Agent(id); agent.Heartbeat.Interval > 0 {
			every := agent.Heartbeat.Interval
			beat.Enabled, beat.Every, beat.EveryMs = a.Heartbeat.Enabled(), duration.Format(every), every.Milliseconds()
		}
		beats = append(beats, beat)
	}
	return beats
}

type object = map[string]any

func (a *API) health(context.Context, probeParams) (object, error) {
	cfg := a.Config.Get()
	channels, order := a.channelsHealth()
	health := object{
		"ok": true, "ts": a.DB.Now().UnixMilli(), "durationMs": 0, "defaultAgentId": cfg.DefaultAgent(),
		"channels": channels, "channelOrder": order, "mail": a.Mail.States(),
	}
	sessions, byAgent, err := a.sessionSummaries(cfg)
	if err != nil {
		return nil, err
	}
	var agents []object
	for _, beat := range a.beats() {
		isDefault := beat.AgentID == cfg.DefaultAgent()
		if agents = append(agents, object{"agentId": beat.AgentID, "isDefault": isDefault, "heartbeat": beat, "sessions": byAgent[beat.AgentID]}); isDefault {
			health["heartbeatSeconds"] = beat.EveryMs / 1000
		}
	}
	if problem := a.Config.Problem(); problem != nil {
		health["configError"] = cfg.Redact(problem.Error())
	}
	health["agents"], health["sessions"] = agents, sessions
	return health, nil
}

// sessionsByAgent is the summary of all sessions, with that of each agent's.
func (a *API) sessionsByAgent(cfg *config.Config) (object, error) {
	all, summaries, err := a.sessionSummaries(cfg)
	if err != nil {
		return nil, err
	}
	var byAgent []object
	for _, id := range cfg.AgentIDs() {
		summaries[id]["agentId"] = id
		byAgent = append(byAgent, summaries[id])
	}
	all["paths"], all["byAgent"] = []any{all["path"]}, byAgent
	return all, nil
}

func (a *API) status(context.Context, probeParams) (object, error) {
	cfg := a.Config.Get()
	events, err := session.Waiting(a.DB, session.MainKey(cfg, cfg.DefaultAgent()))
	if err != nil {
		return nil, err
	}
	queued, channels := []string{}, []string{}
	for _, event := range events {
		queued = append(queued, event.Text)
	}
	chats := a.channels("")
	for _, name := range chats.Order {
		channels = append(channels, name+": configured, "+chats.Channels[name].State())
	}
	tasks, err := task.Count(a.DB)
	if err != nil {
		return nil, err
	}
	audit, err := task.Health(a.DB, a.Runner.Self)
	if err != nil {
		return nil, err
	}
	sessions, err := a.sessionsByAgent(cfg)
	status := object{
		"tasks": tasks, "taskAudit": audit, "mail": a.Mail.States(),
		"runtimeVersion": version.String(), "channelSummary": channels, "queuedSystemEvents": queued, "sessions": sessions,
		"heartbeat": object{"defaultAgentId": cfg.DefaultAgent(), "agents": a.beats()},
	}
	if problem := a.Config.Problem(); problem != nil {
		status["configError"] = cfg.Redact(problem.Error())
	}
	return status, err
}
