package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const whyNoStore = "sessions are in the state directory's database; pick another with --profile or OPENCLAW_STATE_DIR"

func (e *env) sessionsCommand() *cobra.Command {
	cmd := e.sessionsListCommand("sessions", "List conversations, or read one")
	cmd.Example += "\n  openclaw sessions history agent:main:main"
	cmd.AddCommand(e.sessionsListCommand("list", "List conversations, newest first"), e.sessionsHistoryCommand(), e.sessionsCleanupCommand())
	return cmd
}

func (e *env) sessionsListCommand(name, short string) *cobra.Command {
	params := protocol.SessionsParams{Limit: 100}
	cmd := &cobra.Command{Use: name, Short: short, Args: usage.Args(), Example: "  openclaw sessions --agent ops --active 60"}
	cmd.Flags().StringVar(&params.AgentID, "agent", "", "Only those of the agent with this `ID`")
	usage.Var(cmd, &params.ActiveMinutes, "active", usage.AtLeast(1), "Only those used in the last `MINUTES`")
	usage.Var(cmd, &params.Limit, "limit", usage.Limit, "At most `N`, or all (default 100)", "all")
	usage.Ignore(cmd, "verbose", "all-agents")
	usage.Refuse(cmd, "store", whyNoStore)
	r := addReachFlags(cmd, callTimeout, readLocally)
	e.completeConfigured(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "sessions.list", params)
		return e.show(payload, err, e.printSessions)
	}
	return cmd
}

func (e *env) printSessions(list protocol.Sessions) {
	if len(list.Sessions) == 0 {
		e.Stdout.Linef("No sessions.")
		return
	}
	rows, now := make([][]term.Cell, len(list.Sessions)), time.Now()
	for i, session := range list.Sessions {
		updated := term.Cell{Text: relative(session.UpdatedAt, now)}
		if session.HasActiveRun {
			updated = term.Cell{Text: "running", Style: term.Yellow}
		}
		rows[i] = []term.Cell{
			{Text: session.Key, Style: term.Cyan}, updated, {Text: session.Model},
			{Text: strconv.FormatInt(session.TotalTokens, 10)}, {Text: session.Kind}, {Text: session.Label},
		}
	}
	e.Stdout.Table([]term.Column{
		{Title: "Key", Min: 56}, {Title: "Updated"}, {Title: "Model", Min: 12, Optional: true},
		{Title: "Tokens", Optional: true}, {Title: "Kind", Optional: true}, {Title: "Label", Min: 16, Optional: true},
	}, rows)
	if list.HasMore {
		e.note("There are " + strconv.Itoa(list.TotalCount) + " in all. To see the rest: --limit all")
	}
}

func (e *env) sessionsHistoryCommand() *cobra.Command {
	var params protocol.HistoryParams
	cmd := &cobra.Command{
		Use: "history KEY", Short: "Print a conversation", Example: "  openclaw sessions history agent:main:main --limit 10",
		Args: usage.Args("KEY"), ValidArgsFunction: e.completeSession,
	}
	usage.Var(cmd, &params.Limit, "limit", usage.AtLeast(1), "Only the last `N` messages")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params.SessionKey = args[0]
		payload, err := e.fetch(cmd.Context(), r, "chat.history", params)
		return e.show(payload, err, e.printHistory)
	}
	return cmd
}

func (e *env) printHistory(history struct{ Messages []transcript.Message }) {
	if len(history.Messages) == 0 {
		e.note("No messages. To see the keys: openclaw sessions")
	}
	for i, message := range history.Messages {
		if i > 0 {
			e.Stdout.Linef("")
		}
		e.printMessage(message)
	}
}

func (e *env) printMessage(message transcript.Message) {
	out := e.Stdout
	heading := out.Paint(term.Bold, term.Clean(strings.TrimSpace(string(message.Role)+" "+message.ToolName)))
	if message.Timestamp != 0 {
		heading += " " + out.Paint(term.Dim, time.UnixMilli(message.Timestamp).Format(time.DateTime))
	}
	out.Linef("%s", heading)
	out.Text(message.Text())
	out.EndLine()
	for _, call := range message.ToolCalls() {
		out.Linef("%s", out.Paint(term.Dim, term.Clean("-> "+call.Name+" "+string(call.Arguments))))
	}
}
