package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// Jobs are read with gjson here: an invalid one may have any shape, and a list of
// thousands is passed on without being decoded.

// shortID is how much of a UUID a terminal shows, which is enough to name the job.
const shortID = 8

func (e *env) cronListCommand() *cobra.Command {
	var params protocol.CronListParams
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List jobs, soonest first", Args: usage.Args(),
		Example: "  openclaw cron list --all\n  openclaw cron list --agent ops --json",
	}
	cmd.Flags().BoolVar(&params.IncludeDisabled, "all", false, "Include disabled jobs")
	cmd.Flags().StringVar(&params.AgentID, "agent", "", "Only the jobs of the agent with this `ID`")
	r := addReachFlags(cmd, callTimeout, readLocally)
	e.completeConfigured(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "cron.list", params)
		if err != nil {
			return err
		}
		list := gjson.ParseBytes(payload)
		defer e.warn(list.Get("storeError").Str)
		if e.json {
			return e.printExtended(list, "jobs", appendWithStatus)
		}
		e.printJobs(list)
		return nil
	}
	return cmd
}

// appendWithStatus adds to a job its status.
func appendWithStatus(out []byte, one gjson.Result) []byte {
	if !one.IsObject() {
		return append(out, one.Raw...)
	}
	open := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(one.Raw), "}"))
	if out = append(out, open...); open != "{" {
		out = append(out, ',')
	}
	return append(gjson.AppendJSONString(append(out, `"status":`...), jobStatus(one)), '}')
}

func jobStatus(one gjson.Result) string {
	switch state := one.Get("state"); {
	case one.Get("invalid").Str != "":
		return "invalid"
	case one.Get("enabled").Type == gjson.False:
		return "disabled"
	case state.Get("runningAtMs").Int() != 0:
		return "running"
	default:
		return cmp.Or(state.Get("lastRunStatus").Str, state.Get("lastStatus").Str, "idle")
	}
}

func statusStyle(status string) term.Style {
	switch status {
	case job.StatusOK:
		return term.Green
	case job.StatusError, "invalid":
		return term.Red
	case job.StatusSkipped, "running":
		return term.Yellow
	default:
		return term.Dim
	}
}

func (e *env) printJobs(list gjson.Result) {
	jobs, previews, now := list.Get("jobs").Array(), list.Get("deliveryPreviews").Map(), time.Now()
	if len(jobs) == 0 {
		e.Stdout.Linef("No cron jobs.")
		return
	}
	rows, names := make([][]term.Cell, len(jobs)), make(map[string]string, len(jobs))
	for _, one := range jobs {
		names[one.Get("id").String()] = one.Get("name").String()
	}
	for i, one := range jobs {
		id, status := one.Get("id").String(), jobStatus(one)
		delivery := term.Cell{Text: previews[id].Get("label").Str}
		if previews[id].Get("problem").Str != "" {
			delivery.Style = term.Yellow
		}
		if e.Stdout.Width > 0 && job.IsUUID(id) {
			id = id[:shortID]
		}
		schedule := job.ScheduleOf(one.Raw)
		schedule.Job = cmp.Or(names[schedule.Job], schedule.Job)
		rows[i] = []term.Cell{
			{Text: id, Style: term.Cyan}, {Text: cmp.Or(one.Get("displayName").Str, one.Get("name").String())}, {Text: schedule.String()},
			{Text: relative(one.Get("state.nextRunAtMs").Int(), now)}, {Text: relative(one.Get("state.lastRunAtMs").Int(), now)},
			{Text: status, Style: statusStyle(status)}, {Text: one.Get("sessionTarget").Str}, delivery,
			{Text: one.Get("agentId").Str}, {Text: one.Get("payload.model").Str},
		}
	}
	e.Stdout.Table([]term.Column{
		{Title: "ID", Min: shortID + 1}, {Title: "Name", Min: 16}, {Title: "Schedule", Min: 20},
		{Title: "Next"}, {Title: "Last", Optional: true}, {Title: "Status"},
		{Title: "Target", Min: 9, Optional: true}, {Title: "Delivery", Min: 23, Optional: true},
		{Title: "Agent ID", Min: 10, Optional: true}, {Title: "Model", Min: 16, Optional: true},
	}, rows)
	for _, one := range jobs {
		if reason := one.Get("invalid").Str; reason != "" {
			e.Stdout.Linef("%s %s: %s", e.Stdout.Paint(term.Red, "Invalid job"), term.Clean(jobLabel(one)), term.Clean(reason))
		}
	}
}

func jobLabel(one gjson.Result) string {
	return strconv.Quote(cmp.Or(one.Get("name").String(), one.Get("id").String()))
}
