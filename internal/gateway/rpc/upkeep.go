package rpc

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/sys/logfile"
)

func (a *API) logsTail(_ context.Context, p protocol.LogsParams) (logfile.Tail, error) {
	if p.Cursor != nil && *p.Cursor < 0 || p.Limit < 0 || p.MaxBytes < 0 {
		return logfile.Tail{}, protocol.InvalidParams("logs.tail", "cursor, limit and maxBytes cannot be negative")
	}
	limit, maxBytes := min(cmp.Or(p.Limit, 500), protocol.MaxLogLines), min(cmp.Or(p.MaxBytes, 250_000), protocol.MaxLogBytes)
	tail, err := logfile.Read(a.Config.Get().Paths.Log(), p.Cursor, limit, int64(maxBytes))
	// OpenClaw's clients look for the text under "0", and for the level under _meta.
	for i, line := range tail.Lines {
		if entry, ok := logfile.Parse(line); ok {
			line, _ = sjson.Set(line, ":0", entry.Text)
			tail.Lines[i], _ = sjson.Set(line, "_meta", object{"logLevelName": strings.ToUpper(entry.Level), "date": gjson.Get(line, "time").Str})
		}
	}
	return tail, err
}

func (a *API) sessionsCleanup(_ context.Context, p protocol.CleanupParams) (protocol.Cleanup, error) {
	cfg := a.Config.Get()
	agents := cfg.AgentIDs()
	if !p.AllAgents {
		agent, ok := cfg.Agent(cmp.Or(p.Agent, cfg.DefaultAgent()))
		if !ok {
			return protocol.Cleanup{}, protocol.Invalid("unknown agent id %q; the agents are: %s", p.Agent, strings.Join(agents, ", "))
		}
		agents = []string{agent.ID}
	}
	result := protocol.Cleanup{Mode: "enforce", DryRun: p.DryRun, AllAgents: p.AllAgents}
	if !p.Enforce {
		result.Mode = cmp.Or(cfg.Session.Maintenance.Mode, result.Mode)
	}
	result.Applied = !p.DryRun && result.Mode == "enforce"
	for _, id := range agents {
		done, err := session.Cleanup{AgentID: id, Keep: strings.ToLower(p.ActiveKey), Busy: queue.Busy, DryRun: !result.Applied}.Run(a.DB, cfg)
		if err != nil {
			return result, err
		}
		keys := append(append([]string{}, done.Pruned...), done.Capped...)
		result.Stores = append(result.Stores, protocol.CleanedStore{
			AgentID: id, StorePath: a.DB.Path(), BeforeCount: done.Before, AfterCount: done.Before - len(keys),
			Pruned: len(done.Pruned), Capped: len(done.Capped), Keys: keys, Transcripts: done.Transcripts,
		})
	}
	if !p.AllAgents {
		result.CleanedStore, result.Stores = &result.Stores[0], nil
	}
	return result, nil
}
