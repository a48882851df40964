package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	defaultHistory, maxHistory = 200, 1000
	// maxHistoryBytes keeps a history within one frame. Older messages are left out.
	maxHistoryBytes = 12 << 20
)

func (a *API) addChat(m methods) {
	add(m, "chat.send", protocol.ScopeWrite, a.chatSend)
	send := m["chat.send"]
	send.Order = a.sessionLine
	m["chat.send"] = send
	add(m, "chat.abort", protocol.ScopeWrite, a.chatAbort)
	add(m, "chat.history", protocol.ScopeRead, a.chatHistory)
	add(m, "sessions.list", protocol.ScopeRead, a.sessionsWithDefaults)
}

type chatSendParams struct {
	SessionKey     string            `json:"sessionKey" required:"true"`
	Message        string            `json:"message"`
	IdempotencyKey string            `json:"idempotencyKey" required:"true"`
	Thinking       string            `json:"thinking"`
	Deliver        bool              `json:"deliver"`
	TimeoutMs      *int              `json:"timeoutMs"`
	Attachments    []json.RawMessage `json:"attachments"`
}

func (a *API) chatSend(_ context.Context, p chatSendParams) (protocol.AgentReply, error) {
	turn := protocol.AgentParams{
		SessionKey: p.SessionKey, Message: p.Message, IdempotencyKey: p.IdempotencyKey, Thinking: p.Thinking,
		Deliver: p.Deliver, BestEffortDeliver: true, Attachments: p.Attachments,
	}
	if turn.Timeout = p.TimeoutMs; p.TimeoutMs != nil && *p.TimeoutMs > 0 {
		turn.Timeout = new((*p.TimeoutMs-1)/1000 + 1)
	}
	r, fresh, err := a.submitTurn("chat.send", turn)
	started := protocol.AgentReply{RunID: p.IdempotencyKey, Status: "started"}
	if err == nil && !fresh {
		if started.Status = protocol.StatusInFlight; r.State.Ended() {
			started.Status, _ = statusOf(r)
		}
	}
	return started, err
}

// chatAbort stops the run with an id, in whichever session, or else all of a session's.
func (a *API) chatAbort(ctx context.Context, p protocol.AbortParams) (protocol.AbortResult, error) {
	result, ids := protocol.AbortResult{OK: true, RunIDs: []string{}}, []string{p.RunID}
	if p.RunID == "" {
		ref, err := session.ParseKey(a.Config.Get(), "", p.SessionKey)
		if err != nil {
			return result, protocol.InvalidParams("chat.abort", "%v", err)
		}
		line, err := queue.Line(a.DB, ref.Key)
		if err != nil {
			return result, err
		}
		// From the back, so that none starts for a moment when the one before it ends.
		ids = nil
		for _, r := range slices.Backward(line) {
			ids = append(ids, r.ID)
		}
	}
	for _, id := range ids {
		aborted, err := a.Runner.Abort(ctx, id)
		if aborted == nil && err == nil && p.RunID != "" {
			// The run may have ended with its reply still on the way.
			err = a.Outbox.Recall(id)
		}
		if err != nil {
			return result, err
		}
		if aborted != nil {
			result.Aborted, result.RunIDs, result.SideEffects = true, append(result.RunIDs, id), result.SideEffects || aborted.Effects
		}
	}
	return result, nil
}

type history struct {
	SessionKey    string           `json:"sessionKey"`
	SessionID     string           `json:"sessionId,omitempty"`
	Messages      []historyMessage `json:"messages"`
	ThinkingLevel string           `json:"thinkingLevel"`
}

type historyMessage struct {
	transcript.Message
	Place struct {
		ID  string `json:"id"`
		Seq int    `json:"seq"`
	} `json:"__openclaw"`
}

func (a *API) chatHistory(_ context.Context, p protocol.HistoryParams) (history, error) {
	cfg := a.Config.Get()
	ref, err := session.ParseKey(cfg, "", p.SessionKey)
	if err != nil {
		return history{}, protocol.InvalidParams("chat.history", "%v", err)
	}
	result := history{SessionKey: ref.Key, Messages: []historyMessage{}, ThinkingLevel: "off"}
	s, err := session.Find(a.DB, ref.Key)
	if s == nil || err != nil {
		return result, err
	}
	result.SessionID, result.ThinkingLevel = s.ID, cmp.Or(s.Thinking, "off")
	limit, room := min(cmp.Or(max(p.Limit, 0), defaultHistory), maxHistory), maxHistoryBytes
	for entry, err := range session.Backward(a.DB, s.Transcript) {
		if err != nil {
			return result, err
		}
		if room -= shorten(cfg, entry.Content, p.MaxChars); len(result.Messages) == limit || room < 0 {
			break
		}
		message := historyMessage{Message: entry.Message}
		message.Place.ID, message.Outside = strconv.FormatInt(entry.Seq, 16), nil
		result.Messages = append(result.Messages, message)
	}
	slices.Reverse(result.Messages)
	for i := range result.Messages {
		result.Messages[i].Place.Seq = i + 1
	}
	return result, nil
}

// shorten cuts each text to maxChars if that is set, leaves credentials and images' data out, and
// returns the size of what is left.
func shorten(cfg *config.Config, blocks []transcript.Block, maxChars int) (size int) {
	for i := range blocks {
		block := &blocks[i]
		if block.Text, block.Data = cfg.Redact(block.Text), ""; maxChars > 0 {
			block.Text = clip.Chars(block.Text, maxChars)
		}
		size += len(block.Text) + len(block.Arguments) + len(block.Thinking)
	}
	return size
}
