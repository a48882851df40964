package rpc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/gateway"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

func (a *API) addMessage(m methods) {
	add(m, "send", protocol.ScopeWrite, a.send)
	// OpenClaw's CLI passes along every option that it has, set or not.
	m["message.action"] = gateway.Method{Scope: protocol.ScopeWrite, Handle: func(ctx context.Context, call gateway.Call) (any, error) {
		p, err := gateway.DecodeLoose[protocol.MessageParams]("message.action", call.Params)
		if err != nil {
			return nil, err
		}
		return answer(a.messageAction(ctx, p))
	}}
}

func (a *API) messageAction(ctx context.Context, p protocol.MessageParams) (result protocol.MessageResult, err error) {
	m := p.Params
	route := run.Route{Channel: p.Channel, To: string(cmp.Or(m.To, m.Target)), Thread: string(m.ThreadID), Account: cmp.Or(m.AccountID, p.AccountID)}
	files := a.attachments(append([]string{cmp.Or(m.Media, m.MediaURL)}, m.MediaURLs...))
	switch {
	case p.Action != "send":
		return result, protocol.Invalid(`the message action %q is not supported: the only one is "send"`, p.Action)
	case m.Pin:
		return result, protocol.Invalid("pinning is not supported: send the message without it")
	case strings.TrimSpace(m.Message) == "" && len(files) == 0 || strings.TrimSpace(route.To) == "":
		return result, protocol.Invalid("a message needs a target, and some text or a file")
	case strings.TrimSpace(p.IdempotencyKey) == "":
		// All such messages would count as repeats of the first.
		return result, protocol.Invalid("idempotencyKey is blank: give each message a key of its own, such as a UUID")
	case len(m.Message) > protocol.MaxMessage || len(p.IdempotencyKey) > maxRunID:
		return result, protocol.Invalid("a message may have 4 MiB at most, and its idempotencyKey 256 bytes")
	}
	letter := delivery.Letter{ID: "send:" + p.IdempotencyKey, Purpose: delivery.ByUser}
	if !m.DryRun {
		letter.Attachments = files
		letter.Message = channel.Message{Text: m.Message, ReplyTo: string(m.ReplyTo), Silent: m.Silent}
	}
	sent, err := a.Outbox.Send(ctx, run.Delivery{Route: route}, letter)
	switch {
	case err != nil:
		return result, err
	case sent.Status == run.PartialFailed:
		return result, fmt.Errorf("only the first %d parts of the message were sent: %s", len(sent.MessageIDs), sent.Error)
	case sent.Status == run.Failed && sent.Reason != "":
		return result, protocol.Invalid("%s", sent.Error)
	case sent.Status == run.Failed:
		return result, fmt.Errorf("the message was not sent: %s", sent.Error)
	}
	result = protocol.MessageResult{OK: true, Channel: sent.Route.Channel, ChatID: cmp.Or(sent.ChatID, sent.Route.To), Suppressed: sent.Status == run.Suppressed && !m.DryRun}
	if result.Suppressed {
		result.Reason = string(sent.Reason)
	}
	if n := len(sent.MessageIDs); n > 0 {
		result.MessageID = sent.MessageIDs[n-1]
	}
	return result, nil
}

// attachments are named by the operator, so any path and any address will do.
func (a *API) attachments(sources []string) (files []channel.Attachment) {
	for _, source := range slices.Compact(sources) {
		if source = strings.TrimSpace(source); channel.IsURL(source) {
			files = append(files, channel.FromWeb(http.DefaultClient, source))
		} else if source != "" {
			files = append(files, channel.FromDisk(a.Config.Get().Paths.Expand(channel.PathOf(source))))
		}
	}
	return files
}

type sendParams struct {
	To             protocol.ID `json:"to" required:"true"`
	IdempotencyKey string      `json:"idempotencyKey" required:"true"`
	Message        string      `json:"message"`
	Channel        string      `json:"channel"`
	AccountID      string      `json:"accountId"`
	ThreadID       protocol.ID `json:"threadId"`
	ReplyToID      protocol.ID `json:"replyToId"`
	MediaURL       string      `json:"mediaUrl"`
	MediaURLs      []string    `json:"mediaUrls"`
	Silent         bool        `json:"silent"`

	// These have no effect.
	AgentID       string `json:"agentId"`
	SessionKey    string `json:"sessionKey"`
	GIFPlayback   bool   `json:"gifPlayback"`
	ForceDocument bool   `json:"forceDocument"`
}

type sendResult struct {
	RunID     string `json:"runId"`
	MessageID string `json:"messageId"`
	Channel   string `json:"channel"`
}

func (a *API) send(ctx context.Context, p sendParams) (sendResult, error) {
	sent, err := a.messageAction(ctx, protocol.MessageParams{
		Action: "send", Channel: p.Channel, AccountID: p.AccountID, IdempotencyKey: p.IdempotencyKey,
		Params: protocol.MessageSend{
			To: p.To, Message: p.Message, ThreadID: p.ThreadID, ReplyTo: p.ReplyToID, Silent: p.Silent,
			MediaURL: p.MediaURL, MediaURLs: p.MediaURLs,
		},
	})
	return sendResult{RunID: p.IdempotencyKey, MessageID: sent.MessageID, Channel: sent.Channel}, err
}
