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
	return append(gjson.AppendJSONString(append(out, `"status":`...), listedOf(one).status()), '}')
}

// listedJob is what a list shows of a job.
type listedJob struct {
	id, name, displayName, invalid, target, agentID string
	disabled                                        bool
	state, payload                                  gjson.Result
}

// listedOf reads a job in one pass, since a list may have thousands.
func listedOf(one gjson.Result) (j listedJob) {
	for key, value := range one.ForEach {
		switch key.Str {
		case "id":
			j.id = value.String()
		case "name":
			j.name = value.String()
		case "displayName":
			j.displayName = value.Str
		case "invalid":
			j.invalid = value.Str
		case "sessionTarget":
			j.target = value.Str
		case "agentId":
			j.agentID = value.Str
		case "enabled":
			j.disabled = value.Type == gjson.False
		case "state":
			j.state = value
		case "payload":
			j.payload = value
		}
	}
	return j
}

func (j listedJob) status() string {
	switch {
	case j.invalid != "":
		return "invalid"
	case j.disabled:
		return "disabled"
	case j.state.Get("runningAtMs").Int() != 0:
		return "running"
	default:
		return cmp.Or(j.state.Get("lastRunStatus").Str, j.state.Get("lastStatus").Str, "idle")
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
	names, previews := map[string]string{}, list.Get("deliveryPreviews").Map()
	var rows [][]term.Cell
	var invalid []listedJob
	// A follower's schedule names its leader, which may come later.
	followers := map[int]job.Schedule{}
	now := time.Now()
	for _, one := range list.Get("jobs").ForEach {
		j, schedule := listedOf(one), job.ScheduleOf(one.Raw)
		if names[j.id] = j.name; j.invalid != "" {
			invalid = append(invalid, j)
		}
		if schedule.Job != "" {
			followers[len(rows)] = schedule
		}
		rows = append(rows, e.jobRow(j, schedule, previews[j.id], now))
	}
	if len(rows) == 0 {
		e.Stdout.Linef("No cron jobs.")
		return
	}
	for i, schedule := range followers {
		schedule.Job = cmp.Or(names[schedule.Job], schedule.Job)
		rows[i][scheduleColumn].Text = schedule.String()
	}
	e.Stdout.Table([]term.Column{
		{Title: "ID", Min: shortID + 1}, {Title: "Name", Min: 16}, {Title: "Schedule", Min: 20},
		{Title: "Next"}, {Title: "Last", Optional: true}, {Title: "Status"},
		{Title: "Target", Min: 9, Optional: true}, {Title: "Delivery", Min: 23, Optional: true},
		{Title: "Agent ID", Min: 10, Optional: true}, {Title: "Model", Min: 16, Optional: true},
	}, rows)
	for _, j := range invalid {
		e.Stdout.Linef("%s %s: %s", e.Stdout.Paint(term.Red, "Invalid job"), term.Clean(strconv.Quote(cmp.Or(j.name, j.id))), term.Clean(j.invalid))
	}
}

// scheduleColumn is where jobRow has the schedule.
const scheduleColumn = 2

func (e *env) jobRow(j listedJob, schedule job.Schedule, preview gjson.Result, now time.Time) []term.Cell {
	id, status := j.id, j.status()
	if e.Stdout.Width > 0 && job.IsUUID(id) {
		id = id[:shortID]
	}
	delivery := term.Cell{Text: preview.Get("label").Str}
	if preview.Get("problem").Str != "" {
		delivery.Style = term.Yellow
	}
	return []term.Cell{
		{Text: id, Style: term.Cyan}, {Text: cmp.Or(j.displayName, j.name)}, {Text: schedule.String()},
		{Text: relative(j.state.Get("nextRunAtMs").Int(), now)}, {Text: relative(j.state.Get("lastRunAtMs").Int(), now)},
		{Text: status, Style: statusStyle(status)}, {Text: j.target}, delivery, {Text: j.agentID}, {Text: j.payload.Get("model").Str},
	}
}
