package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// row is a session in sessions.json. Times are Unix milliseconds.
type row struct {
	SessionID         string           `json:"sessionId"`
	UpdatedAt         int64            `json:"updatedAt"`
	StartedAt         int64            `json:"sessionStartedAt,omitempty"`
	LastInteractionAt int64            `json:"lastInteractionAt,omitempty"`
	Label             string           `json:"label,omitempty"`
	SpawnedBy         string           `json:"spawnedBy,omitempty"`
	Thinking          string           `json:"thinkingLevel,omitempty"`
	Verbose           string           `json:"verboseLevel,omitempty"`
	Fast              *bool            `json:"fastMode,omitempty"`
	ChosenProvider    string           `json:"providerOverride,omitempty"`
	ChosenModel       string           `json:"modelOverride,omitempty"`
	ChosenProfile     string           `json:"authProfileOverride,omitempty"`
	Channel           string           `json:"lastChannel,omitempty"`
	To                string           `json:"lastTo,omitempty"`
	Account           string           `json:"lastAccountId,omitempty"`
	Thread            string           `json:"lastThreadId,omitempty"`
	Tasks             map[string]int64 `json:"heartbeatTaskState,omitempty"`
}

func rowOf(s *session.Session) row {
	r := row{
		SessionID: s.ID, UpdatedAt: run.Millis(s.UpdatedAt), StartedAt: run.Millis(s.StartedAt), LastInteractionAt: run.Millis(s.LastInteractionAt),
		Label: s.Label, SpawnedBy: s.SpawnedBy, Thinking: s.Thinking, Verbose: s.Verbose, Fast: s.Fast, Tasks: s.Heartbeat.Tasks,
		Channel: s.Route.Channel, To: s.Route.To, Account: s.Route.Account, Thread: s.Route.Thread,
	}
	r.ChosenModel, r.ChosenProfile, _ = strings.Cut(s.ChosenModel, "@")
	if provider, model, ok := strings.Cut(r.ChosenModel, "/"); ok {
		r.ChosenProvider, r.ChosenModel = provider, model
	}
	return r
}

func (w *writer) sessions(ctx context.Context) error {
	for _, agent := range w.cfg.AllAgents() {
		sessions, _, err := session.List(w.db, session.Filter{AgentID: agent.ID})
		if err != nil {
			return err
		}
		dir, rows := w.path("agents", agent.ID, "sessions"), map[string]row{}
		for _, s := range sessions {
			rows[s.Key] = rowOf(s)
			if err := cmp.Or(context.Cause(ctx), w.transcript(filepath.Join(dir, filepath.Base(s.ID)+".jsonl"), s, agent.Workspace)); err != nil {
				return err
			}
		}
		if err := writeJSON(filepath.Join(dir, "sessions.json"), rows); err != nil {
			return err
		}
		w.Sessions += len(rows)
	}
	return nil
}

// transcript writes a conversation as one chain of entries, whose ids count from 1.
func (w *writer) transcript(path string, s *session.Session, workspace string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	out := bufio.NewWriter(file)
	lines := json.NewEncoder(out)
	if err := lines.Encode(map[string]any{"type": "session", "version": 3, "id": s.ID, "timestamp": isoTime(run.Millis(s.StartedAt)), "cwd": workspace}); err != nil {
		return err
	}
	n := 0
	for message, err := range store.Each(w.db, func(row store.Row) (m transcript.Message, err error) {
		err = row.Scan(store.JSON(&m))
		return m, err
	}, `SELECT message FROM messages WHERE transcript = $1 ORDER BY seq`, s.Transcript) {
		n++
		if err = cmp.Or(err, lines.Encode(entryOf(message, n))); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

func entryOf(m transcript.Message, n int) map[string]any {
	id := func(n int) string { return fmt.Sprintf("%08x", n) }
	entry := map[string]any{"type": "message", "id": id(n), "parentId": nil, "timestamp": isoTime(m.Timestamp)}
	if n > 1 {
		entry["parentId"] = id(n - 1)
	}
	switch m.Role {
	case transcript.Summary:
		entry["type"], entry["summary"], entry["tokensBefore"] = "compaction", m.Text(), 0
		entry["firstKeptEntryId"] = id(max(1, n-m.Kept))
	case transcript.Assistant:
		// OpenClaw reads these members without asking whether they are there.
		u := m.Usage
		entry["message"] = struct {
			transcript.Message
			Usage map[string]any `json:"usage"`
		}{m, map[string]any{
			"input": u.Input, "output": u.Output, "cacheRead": u.CacheRead, "cacheWrite": u.CacheWrite, "totalTokens": u.Prompt() + u.Output,
			"cost": map[string]float64{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": *cmp.Or(m.CostUSD, new(0.0))},
		}}
	case transcript.ToolResult:
		entry["message"] = struct {
			transcript.Message
			IsError bool `json:"isError"`
		}{m, m.IsError}
	default:
		entry["message"] = m
	}
	return entry
}

func isoTime(ms int64) string { return plainjson.Time(time.UnixMilli(ms)) }
