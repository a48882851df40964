package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) cronShowCommand() *cobra.Command {
	cmd := e.jobCommand("show", "Describe a job and where its result goes", "  openclaw cron show brief")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return e.with(ctx, r, func(c *client) error {
			payload, err := c.raw(ctx, "cron.get", protocol.JobRef{ID: args[0]})
			if err != nil {
				return err
			}
			one := gjson.ParseBytes(payload)
			if e.json {
				return e.Stdout.JSON(json.RawMessage(appendWithStatus(nil, one)))
			}
			// An invalid job has no preview, and is shown with its reason.
			preview, _ := decode[protocol.CronPreview](c.raw(ctx, "cron.preview", protocol.JobRef{ID: one.Get("id").String()}))
			e.printJob(one, preview)
			e.warnOfProblems(preview)
			return nil
		})
	}
	return cmd
}

func (e *env) printJob(one gjson.Result, preview protocol.CronPreview) {
	state, payload, now := one.Get("state"), one.Get("payload"), time.Now()
	enabled := "yes"
	if one.Get("enabled").Type == gjson.False {
		enabled = "no"
	}
	var fields []term.Field
	for _, field := range [][2]string{
		{"id", one.Get("id").String()},
		{"name", one.Get("name").String()},
		{"enabled", enabled},
		{"schedule", job.ScheduleOf(one.Raw).String()},
		{"payload", cmp.Or(payload.Get("message").Str, payload.Get("text").Str, payload.Get("argv").Raw, payload.Get("script").Str)},
		{"session", one.Get("sessionTarget").Str},
		{"agent", one.Get("agentId").Str},
		{"model", payload.Get("model").Str},
		{"delivery", routeText(preview.Route)},
		{"next", relative(state.Get("nextRunAtMs").Int(), now)},
		{"last", relative(state.Get("lastRunAtMs").Int(), now)},
		{"status", listedOf(one).status()},
		{"diagnostic", cmp.Or(one.Get("invalid").Str, state.Get("disabledReason").Str, state.Get("finished").Str, state.Get("lastError").Str, state.Get("lastDeliveryError").Str)},
	} {
		fields = append(fields, term.Field{Label: field[0], Value: cmp.Or(field[1], "-")})
	}
	for _, field := range [][2]string{{"display name", "displayName"}, {"declared as", "declarationKey"}} {
		fields = append(fields, term.Field{Label: field[0], Value: one.Get(field[1]).Str})
	}
	e.Stdout.Fields(withRules(fields, preview.Rules)...)
}

func withRules(fields []term.Field, rules []protocol.Rule) []term.Field {
	for _, rule := range rules {
		fields = append(fields, term.Field{Label: rule.Label, Value: rule.Text})
	}
	return fields
}

func routeText(route protocol.DeliveryPreview) string {
	if route.Detail == "" || route.Detail == route.Label {
		return route.Label
	}
	return fmt.Sprintf("%s (%s)", route.Label, route.Detail)
}

func (e *env) previewJob(ctx context.Context, o *cronRunOptions) error {
	o.offline = readLocally
	payload, err := e.fetch(ctx, o.reach, "cron.preview", o.ref)
	return e.show(payload, err, e.printPreview)
}

func (e *env) printPreview(preview protocol.CronPreview) {
	tools, timeout := strings.Join(preview.Tools, ", "), "none"
	if preview.Tools != nil {
		tools = cmp.Or(tools, "none")
	}
	if preview.TimeoutSeconds > 0 {
		timeout = duration.Format(time.Duration(preview.TimeoutSeconds * float64(time.Second)))
	}
	e.Stdout.Fields(withRules([]term.Field{
		{Label: "job", Value: preview.Name + " (" + preview.JobID + ")"},
		{Label: "kind", Value: preview.Kind},
		{Label: "agent", Value: preview.AgentID},
		{Label: "session", Value: preview.SessionKey},
		{Label: "command", Value: shellWords(preview.Command)},
		{Label: "models", Value: strings.Join(preview.Models, " -> ")},
		{Label: "tools", Value: tools},
		{Label: "timeout", Value: timeout},
		{Label: "delivery", Value: routeText(preview.Route)},
	}, preview.Rules)...)
	if preview.Prompt != "" {
		e.Stdout.Linef("%s", e.Stdout.Paint(term.Bold, "prompt:"))
		e.Stdout.Text(preview.Prompt)
		e.Stdout.EndLine()
	}
	e.warnOfProblems(preview)
	e.note("Dry run: nothing was called or sent.")
}

// shellWords writes argv as it would be typed.
func shellWords(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // Only a NUL fails, which no argument can hold.
	}
	return strings.Join(words, " ")
}
