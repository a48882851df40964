package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

func (e *env) webhooksCommand() *cobra.Command {
	cmd := group("webhooks", "See, replay and test incoming hooks and mail",
		e.webhooksListCommand(), e.webhooksTestCommand(), e.webhooksStatusCommand(), e.gmailCommand(),
		e.deliveryCommand("show", "Show what arrived, and what came of it", readLocally),
		e.deliveryCommand("replay", "Take a delivery again, under today's mappings", editLocally))
	cmd.Example = "  openclaw webhooks list\n  openclaw webhooks replay 42\n  openclaw webhooks test github --file push.json -H \"X-GitHub-Event: push\""
	return cmd
}

func (e *env) webhooksListCommand() *cobra.Command {
	var params protocol.WebhookListParams
	cmd := &cobra.Command{Use: "list", Short: "List what has arrived in the last 7 days, newest first", Args: usage.Args()}
	cmd.Flags().StringVar(&params.Path, "path", "", "Only deliveries to this `PATH`, such as github or imap/work")
	usage.Var(cmd, &params.Limit, "limit", usage.Between(1, protocol.MaxHookDeliveries), "Show at most `N` (default 50)")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "webhooks.list", params)
		return e.show(payload, err, func(list struct{ Deliveries []protocol.HookDelivery }) { e.printDeliveries(list.Deliveries) })
	}
	return cmd
}

func (e *env) printDeliveries(deliveries []protocol.HookDelivery) {
	if len(deliveries) == 0 {
		e.Stdout.Linef("No deliveries in the last 7 days. A request with a wrong token or signature is only in the gateway's log.")
		return
	}
	styles := map[protocol.HookOutcome]term.Style{protocol.HookAccepted: term.Green, protocol.HookRefused: term.Red}
	var rows [][]term.Cell
	for _, d := range deliveries {
		result := cmp.Or(d.Reason, string(d.RunState))
		if len(d.RunIDs) > 1 {
			result = fmt.Sprintf("%d runs, the first %s", len(d.RunIDs), d.RunState)
		}
		rows = append(rows, []term.Cell{
			{Text: d.ID}, {Text: time.UnixMilli(d.ReceivedAtMs).Format(time.DateTime)}, {Text: d.Path}, {Text: d.Mapping},
			{Text: string(d.Outcome), Style: styles[d.Outcome]}, {Text: result}, {Text: d.RunID, Style: term.Dim},
		})
	}
	e.Stdout.Table([]term.Column{
		{Title: "ID"}, {Title: "Received"}, {Title: "Path", Min: 10}, {Title: "Mapping", Min: 10, Optional: true},
		{Title: "Outcome"}, {Title: "Result", Min: 20}, {Title: "Run", Optional: true},
	}, rows)
}

// deliveryCommand calls the method of its name, which answers with a delivery.
func (e *env) deliveryCommand(name, short string, whenDown offline) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID", Short: short, Long: short + ". ID is a delivery's, or that of a run which it started.", Args: usage.Args("ID")}
	r := addReachFlags(cmd, callTimeout, whenDown)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := decode[protocol.HookDelivery](e.fetch(cmd.Context(), r, "webhooks."+name, protocol.WebhookParams{ID: args[0]}))
		if err != nil {
			return err
		}
		if e.json {
			err = e.Stdout.JSON(d)
		} else if e.printDelivery(d); name == "show" {
			e.printRequest(d)
		}
		if name == "replay" {
			return cmp.Or(err, refusedHook(d.Outcome, d.Reason))
		}
		return err
	}
	return cmd
}

// refusedHook fails a command whose result, already printed, is a refusal.
func refusedHook(outcome protocol.HookOutcome, reason string) error {
	if outcome != protocol.HookRefused {
		return nil
	}
	return errors.New(reason)
}

func (e *env) printDelivery(d protocol.HookDelivery) {
	e.Stdout.Fields(
		term.Field{Label: "delivery", Value: d.ID}, term.Field{Label: "replay of", Value: d.ReplayOf},
		term.Field{Label: "received", Value: time.UnixMilli(d.ReceivedAtMs).Format(time.DateTime + " MST")},
		term.Field{Label: "path", Value: strings.TrimSuffix(d.Path+"?"+d.Query, "?")}, term.Field{Label: "auth", Value: d.Auth},
		term.Field{Label: "sender's id", Value: d.SenderID}, term.Field{Label: "mapping", Value: d.Mapping},
		term.Field{Label: "outcome", Value: fmt.Sprintf("%s (%d)", d.Outcome, d.Status)}, term.Field{Label: "reason", Value: d.Reason})
	for _, r := range d.Runs {
		e.Stdout.Linef("")
		e.Stdout.Fields(
			term.Field{Label: "run", Value: r.ID}, term.Field{Label: "state", Value: string(r.State)}, term.Field{Label: "session", Value: r.SessionKey},
			term.Field{Label: "reply", Value: r.Reply}, term.Field{Label: "error", Value: r.Error},
			term.Field{Label: "sending", Value: strings.TrimSuffix(string(r.Sent)+": "+r.SendError, ": ")})
	}
}

func (e *env) printRequest(d protocol.HookDelivery) {
	e.Stdout.Linef("")
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		e.Stdout.Linef("%s", e.Stdout.Paint(term.Dim, term.Clean(name+": "+d.Headers[name])))
	}
	e.Stdout.Text("\n" + d.Body)
	e.Stdout.EndLine()
}

func (e *env) webhooksTestCommand() *cobra.Command {
	const short = "Show the mapping that a request matches and its prompt, and run nothing"
	cmd := &cobra.Command{
		Use: "test NAME", Short: short, Args: usage.Args("NAME"),
		Long:    short + ". NAME is a path below hooks.path, or a mapping's id. No token or signature is needed. A transform is called.",
		Example: `  openclaw webhooks test github --file push.json -H "X-GitHub-Event: push"`,
	}
	file := cmd.Flags().String("file", "", "The request's body, from a `FILE` or - for standard input")
	usage.OfferFiles(cmd, "file")
	headers := cmd.Flags().StringArrayP("header", "H", nil, "A `HEADER` of the request, as \"Name: value\"; may be repeated")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params, err := e.testRequest(args[0], *file, *headers)
		if err != nil {
			return err
		}
		trial, err := decode[protocol.HookTrial](e.fetch(cmd.Context(), r, "webhooks.test", params))
		if err != nil {
			return err
		}
		if e.json {
			err = e.Stdout.JSON(trial)
		} else {
			e.printTrial(trial)
		}
		return cmp.Or(err, refusedHook(trial.Outcome, trial.Reason))
	}
	return cmd
}

func (e *env) testRequest(name, file string, headers []string) (params protocol.WebhookTestParams, err error) {
	params = protocol.WebhookTestParams{Name: name, Headers: map[string]string{}}
	if file != "" {
		params.Body, err = e.readMessage("file", file)
	}
	if !json.Valid([]byte(params.Body)) {
		params.Headers["content-type"] = "application/x-www-form-urlencoded"
	}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return params, usage.Errorf("Invalid --header %q. Write it as \"Name: value\".", header)
		}
		params.Headers[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	return params, err
}

func (e *env) printTrial(t protocol.HookTrial) {
	e.Stdout.Fields(term.Field{Label: "path", Value: t.Path}, term.Field{Label: "mapping", Value: t.Mapping},
		term.Field{Label: "would be", Value: string(t.Outcome)}, term.Field{Label: "reason", Value: t.Reason})
	for _, name := range slices.Sorted(maps.Keys(t.Assumed)) {
		e.note(fmt.Sprintf(`Assuming the header "%s: %s". Give your own with -H.`, name, t.Assumed[name]))
	}
	for _, a := range t.Actions {
		tools, to := "all of the agent's", ""
		if a.Tools != nil {
			tools = cmp.Or(strings.Join(a.Tools, ", "), "none")
		}
		if a.Deliver != nil && *a.Deliver == (run.Route{}) {
			to = "the last chat"
		} else if a.Deliver != nil {
			to = strings.Trim(a.Deliver.String(), ":")
		}
		e.Stdout.Linef("")
		e.Stdout.Fields(term.Field{Label: "action", Value: a.Kind}, term.Field{Label: "agent", Value: a.AgentID}, term.Field{Label: "session", Value: a.SessionKey},
			term.Field{Label: "model", Value: a.Model}, term.Field{Label: "tools", Value: tools}, term.Field{Label: "reply to", Value: to})
		e.Stdout.Text("\n" + a.Prompt)
		e.Stdout.EndLine()
	}
}
