// Package message is the tool with which an agent writes to a chat during its turn.
package message

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/netguard"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/tool/file"
)

// Send sends a message for a run to the chat that want resolves to, and returns how that
// finally went. With nothing to send it only resolves the route.
type Send func(ctx context.Context, by run.Request, want run.Delivery, message channel.Message, files ...channel.Attachment) (run.Sent, error)

const parameters = `{"type":"object","properties":{` +
	`"action":{"type":"string","enum":["send"]},` +
	`"message":{"type":"string","description":"Markdown"},` +
	`"media":{"type":"string","description":"Path or URL of a file to attach"},` +
	`"channel":{"type":"string","description":"Such as telegram"},` +
	`"target":{"type":"string","description":"Chat id; leave out for this run's own chat"},` +
	`"threadId":{"type":"string"},"accountId":{"type":"string"},` +
	`"replyTo":{"type":"string","description":"Message id"},` +
	`"silent":{"type":"boolean","description":"No notification sound"}},"required":["action"]}`

type arguments struct {
	Action, Message, Channel, AccountID string
	Target, To, ThreadID, ReplyTo       protocol.ID
	Silent, DryRun                      bool
	Media, Path, FilePath               string
	MediaURL, Caption                   string
	MediaURLs                           []string
	Targets                             []protocol.ID
}

// Tool returns the message tool.
func Tool(send Send) tool.Tool {
	return tool.Tool{
		Name:        "message",
		Description: "Send a chat message now. Use it for other chats or for updates on the way; your final reply needs no tool.",
		Parameters:  json.RawMessage(parameters),
		Call: func(ctx context.Context, scope *tool.Scope, raw json.RawMessage) (string, error) {
			var args arguments
			if err := tool.Decode(raw, &args); err != nil {
				return "", err
			}
			if err := args.check(); err != nil {
				return "", err
			}
			var message channel.Message
			var files []channel.Attachment
			if !args.DryRun {
				files = args.files(scope)
				message = channel.Message{Text: scope.Config.Redact(reply.Visible(cmp.Or(args.Message, args.Caption))), ReplyTo: string(args.ReplyTo), Silent: args.Silent}
			}
			want := args.destination(scope.Request.Delivery)
			want.Sender = scope.Agent.ID
			if !mayWrite(scope, want.Route) {
				return "", errors.New("this turn may write only to its own chat: leave out channel, target, threadId and accountId")
			}
			sent, err := send(ctx, scope.Request, want, message, files...)
			if err != nil {
				return "", err
			}
			return describe(sent, args.DryRun)
		},
	}
}

// mayWrite holds a guest to their own chat, and applies tools.message.crossContext to a run that has one.
func mayWrite(scope *tool.Scope, to run.Route) bool {
	own := scope.Request.Delivery.Route
	if turn := scope.Request.Payload.Turn; turn != nil && turn.Guest {
		return to == own
	}
	own, _ = own.Normalize()
	to, _ = to.Normalize()
	agent, global := scope.Agent.Tools.Message.CrossContext, scope.Config.Tools.Message.CrossContext
	switch {
	case own.To == "" || to.Channel == own.Channel && to.To == own.To:
		return true
	case to.Channel == own.Channel:
		return *cmp.Or(agent.AllowWithinProvider, global.AllowWithinProvider, new(true))
	default:
		return *cmp.Or(agent.AllowAcrossProviders, global.AllowAcrossProviders, new(true))
	}
}

func (a arguments) check() error {
	switch {
	case a.Action != "" && a.Action != "send":
		return fmt.Errorf(`the action %q is not supported: the only one is "send"`, a.Action)
	case cmp.Or(a.Targets...) != "":
		return errors.New("targets is not supported: send once for each target")
	case strings.TrimSpace(a.Message) == "" && len(a.sources()) == 0:
		return errors.New("message is empty: give the text to send, or a file in media")
	}
	return nil
}

func (a arguments) sources() []string {
	sources := append([]string{cmp.Or(a.Media, a.Path, a.FilePath, a.MediaURL)}, a.MediaURLs...)
	return slices.DeleteFunc(sources, func(source string) bool { return strings.TrimSpace(source) == "" })
}

// files come from a public address, or from where the run may read.
func (a arguments) files(scope *tool.Scope) (files []channel.Attachment) {
	for _, source := range a.sources() {
		if source = strings.TrimSpace(source); channel.IsURL(source) {
			files = append(files, channel.FromWeb(netguard.Client(nil), source))
			continue
		}
		files = append(files, channel.Attachment{Name: filepath.Base(channel.PathOf(source)), Open: func(context.Context) (io.ReadCloser, error) {
			if !slices.Contains(scope.Tools, "read") {
				return nil, errors.New("sending a file from disk needs the read tool, which this run does not have")
			}
			return file.Open(scope, channel.PathOf(source))
		}})
	}
	return files
}

// destination is the chat that the arguments name, or else the run's own.
func (a arguments) destination(own run.Delivery) run.Delivery {
	asked := run.Route{Channel: a.Channel, To: string(cmp.Or(a.Target, a.To)), Thread: string(a.ThreadID), Account: a.AccountID}
	ownRoute, _ := own.Route.Normalize()
	if route, err := asked.Normalize(); err == nil && (route.Channel == "" || ownRoute.Channel == "" || route.Channel == ownRoute.Channel) {
		asked.Channel, asked.Account = cmp.Or(route.Channel, ownRoute.Channel), cmp.Or(route.Account, ownRoute.Account)
		if route.To == "" {
			asked.To, asked.Thread = ownRoute.To, cmp.Or(route.Thread, ownRoute.Thread)
		}
	}
	own.Route = asked
	return own
}

func describe(sent run.Sent, dryRun bool) (string, error) {
	switch {
	case sent.Status == run.Delivered:
		return fmt.Sprintf("Sent to %s (message id %s).", sent.Route, strings.Join(sent.MessageIDs, ", ")), nil
	case sent.Status == run.PartialFailed:
		return "", fmt.Errorf("only the first %d parts were sent: %s", len(sent.MessageIDs), sent.Error)
	case sent.Status == run.Failed:
		return "", errors.New("not sent: " + sent.Error)
	case sent.Reason == run.CancelledByHook:
		return "", errors.New("not sent: the operator's message-sending hook cancelled it")
	case dryRun:
		return "Dry run: nothing was sent, and the route is usable.", nil
	default:
		return "Nothing was sent: the message has no visible text.", nil
	}
}
