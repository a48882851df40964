package rpc

import (
	"cmp"
	"context"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
)

const (
	// defaultSessions is how many a list has unless it is told.
	defaultSessions = 100
	recentSessions  = 5
)

type sessionPage struct {
	protocol.Sessions
	// Defaults describes the default agent's model, if it has one.
	Defaults struct {
		ModelProvider string `json:"modelProvider,omitempty"`
		Model         string `json:"model,omitempty"`
		ContextTokens int    `json:"contextTokens,omitempty"`
	} `json:"defaults"`
}

func (a *API) sessionsWithDefaults(ctx context.Context, p protocol.SessionsParams) (page sessionPage, err error) {
	cfg := a.Config.Get()
	agent, _ := cfg.Agent(cfg.DefaultAgent())
	if chain, err := model.Chain(cfg, agent, model.Choice{}); err == nil {
		page.Defaults.ModelProvider, page.Defaults.Model, page.Defaults.ContextTokens = chain[0].Provider, chain[0].ID, chain[0].ContextWindow
	}
	page.Sessions, err = a.sessionsList(ctx, p)
	return page, err
}

func (a *API) sessionsList(_ context.Context, p protocol.SessionsParams) (protocol.Sessions, error) {
	now := a.DB.Now()
	filter := session.Filter{Label: p.Label, Search: p.Search, SpawnedBy: p.SpawnedBy, Limit: cmp.Or(max(p.Limit, 0), defaultSessions), Offset: max(p.Offset, 0)}
	result := protocol.Sessions{TS: now.UnixMilli(), Path: a.DB.Path(), LimitApplied: filter.Limit}
	if p.AgentID != "" {
		filter.AgentID = config.AgentID(p.AgentID)
	}
	if p.ActiveMinutes > 0 {
		filter.Since = now.Add(-span(p.ActiveMinutes, time.Minute))
	}
	found, total, err := session.List(a.DB, filter)
	if err == nil {
		result.Sessions, err = a.sessionRows(found, now)
	}
	page := pageOf(total, filter.Offset, filter.Limit, len(found))
	result.Count, result.TotalCount, result.HasMore, result.NextOffset = len(found), total, page.HasMore, page.NextOffset
	return result, err
}

// sessionSummaries count all sessions and those of each agent, and show the latest.
func (a *API) sessionSummaries(cfg *config.Config) (all object, byAgent map[string]object, err error) {
	total, tallies, err := session.Tallies(a.DB, recentSessions)
	if err != nil {
		return nil, nil, err
	}
	byAgent = map[string]object{}
	for _, id := range cfg.AgentIDs() {
		if byAgent[id], err = a.sessionSummary(tallies[id]); err != nil {
			return nil, nil, err
		}
	}
	all, err = a.sessionSummary(total)
	return all, byAgent, err
}

func (a *API) sessionSummary(tally session.Tally) (object, error) {
	var latest []*session.Session
	for _, use := range tally.Latest {
		if s, err := session.Get(a.DB, use.Key); err != nil {
			return nil, err
		} else if s != nil {
			latest = append(latest, s)
		}
	}
	recent, err := a.sessionRows(latest, a.DB.Now())
	return object{"path": a.DB.Path(), "count": tally.Count, "recent": recent}, err
}

func (a *API) sessionRows(sessions []*session.Session, now time.Time) (rows []protocol.Session, err error) {
	rows = make([]protocol.Session, len(sessions))
	for i := 0; err == nil && i < len(sessions); i++ {
		rows[i] = sessionRow(sessions[i], now)
		rows[i].HasActiveRun, err = queue.Busy(a.DB, rows[i].Key)
	}
	return rows, err
}

func sessionRow(s *session.Session, now time.Time) protocol.Session {
	row := protocol.Session{
		Key: s.Key, Kind: session.Kind(s.Key), AgentID: s.AgentID, SessionID: s.ID, Label: s.Label,
		UpdatedAt: s.UpdatedAt.UnixMilli(), AgeMs: now.Sub(s.UpdatedAt).Milliseconds(),
		SessionStartedAt: run.Millis(s.StartedAt), LastInteractionAt: run.Millis(s.LastInteractionAt),
		InputTokens: s.Usage.Input, OutputTokens: s.Usage.Output, TotalTokens: s.PromptTokens, ContextTokens: s.ContextTokens,
		Model: s.Model, ModelProvider: s.Provider, ThinkingLevel: s.Thinking, VerboseLevel: s.Verbose, FastMode: s.Fast,
	}
	if s.Route != (run.Route{}) {
		row.DeliveryContext = &s.Route
	}
	return row
}
