package cli

import (
	"cmp"
	"context"
	"strings"
	"time"
	"uuid"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/turn"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// waitMargin is how much longer than a turn's timeout the gateway has to answer.
const waitMargin = 30 * time.Second

type agentOptions struct {
	params        protocol.AgentParams
	message       messageSource
	timeout       int
	local, stream bool
}

func (e *env) agentCommand() *cobra.Command {
	o := &agentOptions{}
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run one agent turn",
		Long: `Run one agent turn through the gateway, and print the reply.
If the gateway is not running, the turn runs in this process.`,
		Example: `  openclaw agent --agent main -m "Summarise my notes" --stream
  git diff | openclaw agent --session-key review -m - --json
  openclaw agent --agent ops -m "Status report" --deliver --reply-to telegram:42`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.finish(cmd, args); err != nil {
				return err
			}
			return e.runAgent(cmd.Context(), o)
		},
	}
	flags, p := cmd.Flags(), &o.params
	o.message.addFlags(cmd)
	flags.StringVar(&p.Model, "model", "", "The `MODEL` for this run only: provider/model, an id or an alias")
	usage.Var(cmd, &p.Thinking, "thinking", run.ParseThinking, "How hard the model thinks: a `LEVEL` from off to max", run.ThinkingLevels()...)
	usage.Choice(cmd, &p.Verbose, "verbose", "The session's verbose `MODE`", "on", "full", "off")
	usage.Var(cmd, &o.timeout, "timeout", usage.AtLeast(0), "End the turn after `SECONDS`; 0 is never (default: the config's, else 600)")
	flags.StringVar(&p.IdempotencyKey, "run-id", "", "The run's `ID`; a repeat starts nothing and gets the same result")
	flags.BoolVar(&o.local, "local", false, "Run in this process, not in the gateway")
	flags.BoolVar(&o.stream, "stream", false, "Print the reply as it comes; with --json, one event a line")

	flags.StringVar(&p.AgentID, "agent", "", "The agent's `ID`; alone, its main session")
	flags.StringVar(&p.SessionKey, "session-key", "", "A session's `KEY`: agent:ID:NAME, or just NAME")
	flags.StringVar(&p.SessionID, "session-id", "", "A transcript's `ID`")
	flags.StringVarP(&p.To, "to", "t", "", "The `RECIPIENT` whose conversation this is")
	usage.Section(cmd, "Session (at least one)", "agent")

	flags.BoolVar(&p.Deliver, "deliver", false, "Send the reply to a chat")
	flags.StringVar(&p.Channel, "channel", "", "The `CHANNEL` (default: the session's last)")
	flags.StringVar(&p.ReplyChannel, "reply-channel", "", "Send on this `CHANNEL` instead")
	flags.StringVar(&p.ReplyTo, "reply-to", "", "Send to this `TARGET` instead")
	flags.StringVar(&p.ReplyAccountID, "reply-account", "", "Send from this `ACCOUNT`")
	usage.Section(cmd, "Delivery", "deliver")
	e.completeConfigured(cmd)
	cmd.AddCommand(e.agentExecCommand())
	return cmd
}

// finish checks what the flags cannot check one by one.
func (o *agentOptions) finish(cmd *cobra.Command, args []string) error {
	if err := o.message.check(cmd, args); err != nil {
		return err
	}
	p := &o.params
	if strings.TrimSpace(p.AgentID+p.SessionKey+p.SessionID+p.To) == "" {
		return usage.Errorf("No target session selected. Use --agent <id>, --session-key <key>, --session-id <id>, or --to <E.164>. For the usual conversation, that is --agent main.")
	}
	if cmd.Flags().Changed("timeout") {
		p.Timeout = &o.timeout
	}
	if p.IdempotencyKey = strings.TrimSpace(p.IdempotencyKey); p.IdempotencyKey != "" {
		return nil
	}
	// An unset shell variable must not quietly turn off the protection against repeats.
	if cmd.Flags().Changed("run-id") {
		return usage.Errorf("Invalid --run-id: it is blank. Leave it out for a new id.")
	}
	p.IdempotencyKey = uuid.New().String()
	return nil
}

func (e *env) runAgent(ctx context.Context, o *agentOptions) error {
	text, err := o.message.read(e)
	if err != nil {
		return err
	}
	o.params.Message = strings.TrimSpace(text)
	cfg, err := e.config()
	if err != nil {
		return err
	}

	view := e.newTurnView(o)
	driver := turn.Driver{
		Embed:  e.embedTurn(cfg.Paths),
		Remote: isRemote(cfg),
		Wait:   turnWait(cfg, o.params.Timeout),
		Notice: e.note,
	}
	if !o.local {
		driver.Dial = func(ctx context.Context) (protocol.Caller, error) { return e.dial(ctx, reach{timeout: probeTimeout}) }
	}
	if o.stream || e.Stderr.Color {
		driver.OnEvent = view.event
	}
	return view.finish(untilSignalled(ctx, e, func(ctx context.Context) (turn.Outcome, error) {
		return driver.Run(ctx, o.params)
	}))
}

// turnWait is how long to wait for the gateway; zero is for ever.
func turnWait(cfg *config.Config, asked *int) time.Duration {
	seconds := *cmp.Or(asked, new(cfg.TurnSeconds()))
	if seconds <= 0 {
		return 0
	}
	return time.Duration(seconds)*time.Second + waitMargin
}
