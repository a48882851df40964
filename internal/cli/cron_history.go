package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) cronRunsCommand() *cobra.Command {
	params := protocol.CronRunsParams{Limit: 50}
	cmd := &cobra.Command{
		Use: "runs [JOB]", Short: "Print the history of a job, or of all, as JSON",
		Args: usage.Args("[JOB]"), ValidArgsFunction: e.completeJob,
		Example: "  openclaw cron runs brief --limit 5\n  openclaw cron runs --status error",
	}
	flags := cmd.Flags()
	flags.StringVar(&params.ID, "id", "", "The `JOB`, if it is not the argument")
	usage.Complete(cmd, "id", e.completeJob)
	flags.StringVar(&params.RunID, "run-id", "", "Only the run with this `ID`")
	usage.Var(cmd, &params.Limit, "limit", usage.AtLeast(1), "At most `N` runs (default 50)")
	usage.Var(cmd, &params.Offset, "offset", usage.AtLeast(0), "Leave out the first `N`")
	usage.Choice(cmd, &params.Status, "status", "Only runs with this `STATUS`", "all", job.StatusOK, job.StatusError, job.StatusSkipped)
	usage.Choice(cmd, &params.DeliveryStatus, "delivery-status", "Only runs with this delivery `STATUS`", job.Delivered, job.NotDelivered, job.DeliveryUnknown, job.NotRequested)
	flags.StringVar(&params.Query, "query", "", "Only runs whose reply, error, job or channel has `TEXT`")
	usage.Choice(cmd, &params.SortDir, "sort", "The `ORDER` in time", "desc", "asc")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 0 && flags.Changed("id"):
			return usage.Errorf("Name the job once: as the argument or with --id.")
		case len(args) > 0:
			params.ID = args[0]
		case !flags.Changed("id"):
			params.Scope = "all"
		}
		if params.Scope == "" && strings.TrimSpace(params.ID) == "" {
			return usage.Errorf("The job is blank. Leave it out for the runs of all jobs.")
		}
		page, err := e.fetch(cmd.Context(), r, "cron.runs", params)
		if err != nil {
			return err
		}
		return e.printExtended(gjson.ParseBytes(page), "entries", appendWithLocalTimes)
	}
	return cmd
}

// appendWithLocalTimes adds to an entry of history what a later OpenClaw adds for its reader.
func appendWithLocalTimes(out []byte, entry gjson.Result) []byte {
	doc := entry.Raw
	for _, names := range [][2]string{{"ts", "tsIso"}, {"runAtMs", "runAtIso"}, {"nextRunAtMs", "nextRunAtIso"}} {
		if ms := entry.Get(names[0]).Int(); ms != 0 {
			doc, _ = sjson.Set(doc, names[1], time.UnixMilli(ms).Format("2006-01-02T15:04:05.000-07:00")) // a plain member
		}
	}
	if cause := entry.Get("errorReason").Str; cause != "" {
		doc, _ = sjson.Set(doc, "cause", cause)
	}
	return append(out, doc...)
}

func (e *env) cronWhyCommand() *cobra.Command {
	cmd := e.jobCommand("why", "Explain what a job did, what it does next, and what would fix it", "  openclaw cron why brief")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		payload, err := e.fetch(cmd.Context(), r, "cron.why", protocol.JobRef{ID: args[0]})
		return e.show(payload, err, e.printWhy)
	}
	return cmd
}

func (e *env) printWhy(why protocol.CronWhy) {
	for _, finding := range why.Findings {
		style := term.Plain
		if finding.Problem {
			style = term.Yellow
		}
		e.Stdout.Linef("%s", e.Stdout.Paint(style, term.Clean(finding.Text)))
		if finding.Fix != "" {
			e.Stdout.Linef("  Fix: %s", e.Stdout.Paint(term.Cyan, term.Clean(finding.Fix)))
		}
	}
}
