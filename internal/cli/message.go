package cli

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"uuid"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// sendTimeout leaves room for a channel's rate limit and the outbox's retries.
const sendTimeout = 4 * callTimeout

// sendReport is what `message send --json` prints.
type sendReport struct {
	Action    string          `json:"action"`
	Channel   string          `json:"channel"`
	DryRun    bool            `json:"dryRun"`
	HandledBy string          `json:"handledBy"`
	MessageID string          `json:"messageId,omitempty"`
	Payload   json.RawMessage `json:"payload"`
}

func (e *env) messageCommand() *cobra.Command {
	var source messageSource
	params := protocol.MessageParams{Action: "send"}
	cmd := &cobra.Command{
		Use: "send", Short: "Send a message to a chat, without a model",
		Example: `  openclaw message send -t telegram:42 -m "Backup done"
  tail -n 20 build.log | openclaw message send -t telegram:-100200:topic:7 -m -`,
	}
	addSendFlags(cmd, &params, &source)
	send := &params.Params
	r := addReachFlags(cmd, sendTimeout, executeLocally)
	e.completeConfigured(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if send.To == "" {
			return usage.Errorf("Missing --target. Name the chat, such as -t telegram:42.")
		}
		if send.Media == "" || source != (messageSource{}) || len(args) > 0 {
			if err := source.check(cmd, args); err != nil {
				return err
			}
		}
		if send.Message, err = source.read(e); err != nil {
			return err
		}
		// The gateway has a working directory of its own.
		if send.Media != "" && !strings.Contains(send.Media, "://") && !strings.HasPrefix(send.Media, "~") {
			if send.Media, err = filepath.Abs(send.Media); err != nil {
				return err
			}
		}
		return e.sendMessage(cmd.Context(), r, params)
	}
	return group("message", "Send to a chat", cmd)
}

func addSendFlags(cmd *cobra.Command, params *protocol.MessageParams, source *messageSource) {
	flags, send := cmd.Flags(), &params.Params
	flags.StringVarP((*string)(&send.To), "target", "t", "", "The `CHAT`, such as telegram:42")
	source.addFlags(cmd)
	flags.StringVar(&params.Channel, "channel", "", "The `CHANNEL`, unless the target names it or there is only one")
	flags.StringVar(&params.AccountID, "account", "", "The `ACCOUNT` to send from")
	flags.StringVar((*string)(&send.ThreadID), "thread-id", "", "The `ID` of a forum topic")
	flags.StringVar((*string)(&send.ReplyTo), "reply-to", "", "The `ID` of the message to answer")
	flags.StringVar(&send.Media, "media", "", "The `PATH` or URL of an attachment")
	flags.BoolVar(&send.Silent, "silent", false, "Send without a notification")
	flags.BoolVar(&send.Pin, "pin", false, "Pin the message")
	flags.BoolVar(&send.DryRun, "dry-run", false, "Resolve the route and send nothing")
	// Only OpenClaw's own gateway can do this.
	flags.Lookup("pin").Hidden = true
	usage.Ignore(cmd, "verbose", "gif-playback", "force-document")
	usage.Refuse(cmd, "presentation", "buttons and cards are not supported; send Markdown with -m")
	usage.Refuse(cmd, "delivery", "use --silent")
}

func (e *env) sendMessage(ctx context.Context, r *reach, params protocol.MessageParams) error {
	params.IdempotencyKey = uuid.New().String()
	if params.Params.DryRun {
		r.offline = readLocally
	}
	payload, err := e.fetch(ctx, r, "message.action", params)
	if errors.Is(err, protocol.ErrClosed) {
		// Under the same key, a message that the gateway had stored is not sent twice.
		payload, err = e.fetch(ctx, r, "message.action", params)
	}
	result, err := decode[protocol.MessageResult](payload, err)
	switch {
	case err != nil:
		return err
	case e.json:
		return e.Stdout.JSON(sendReport{"send", result.Channel, params.Params.DryRun, "plugin", result.MessageID, payload})
	case params.Params.DryRun:
		e.Stdout.Linef("Dry run: would send via %s to %s.", result.Channel, term.Clean(string(params.Params.To)))
	case result.Reason == string(run.CancelledByHook) || result.Reason == string(run.EmptiedByHook):
		e.Stdout.Linef("Nothing sent: a message-sending hook stopped it.")
	case result.Suppressed:
		e.Stdout.Linef("Nothing sent: the message is a silence token.")
	default:
		e.Stdout.Linef("Sent via %s. Message ID: %s", result.Channel, term.Clean(result.MessageID))
	}
	return nil
}
