package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/cli/jobflag"
	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) cronAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add [SCHEDULE] [PROMPT]", Aliases: []string{"create"}, Short: "Add a job", Args: usage.Args("[SCHEDULE]", "[PROMPT]"),
		Long: `Add a job, and print it as JSON.
It needs --name, one schedule (--at, --every, --cron, --after, --on-exit,
--stream-command) and one payload (--message, --system-event, --text, --command,
--script). In the short form SCHEDULE is a cron expression, "every 1h", a delay
or a time, and the name may be left out.`,
		Example: `  openclaw cron add "every 2h" "Check my inbox" --to telegram:42
  openclaw cron add --name brief --cron "0 7 * * 1-5" --tz Europe/Berlin \
    --message "Summarise my day" --to telegram:42
  openclaw cron add --name tea --at 4m --text "Tea is ready" --to telegram:42
  openclaw cron add --name disk --every 1h --command "df -h /" --no-deliver`,
	}
	flags := jobflag.ForAdd(cmd, e.readScript)
	r := addReachFlags(cmd, callTimeout, editLocally)
	e.completeConfigured(cmd)
	usage.Complete(cmd, "after", e.completeJob)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.Positional(args); err != nil {
			return err
		}
		doc, err := flags.Job(time.Now())
		if err != nil {
			return err
		}
		if dropped := flags.Dropped(); len(dropped) > 0 {
			e.warn("A main job answers in the main session's chat, so this has no effect: --" + strings.Join(dropped, ", --"))
		}
		return e.with(cmd.Context(), r, func(c *client) error {
			added, err := c.raw(cmd.Context(), "cron.add", doc)
			if err := e.print(added, err); err != nil {
				return err
			}
			if declared := gjson.GetBytes(added, "job"); declared.IsObject() {
				added = json.RawMessage(declared.Raw)
			}
			e.adviseOn(cmd.Context(), c, added, flags.TZ())
			return nil
		})
	}
	return cmd
}

func (e *env) readScript(name string) (string, error) { return e.readFile(name, job.MaxDocBytes) }

// adviseOn says when a new job will run, and what stands in its way. The job is
// saved, so advice that cannot be had is no failure.
func (e *env) adviseOn(ctx context.Context, c *client, added json.RawMessage, tz string) {
	var scheduler string
	var asking sync.WaitGroup
	asking.Go(func() { scheduler = schedulerWarning(ctx, c) })
	preview, _ := decode[protocol.CronPreview](c.raw(ctx, "cron.preview", protocol.JobRef{ID: gjson.GetBytes(added, "id").Str}))
	asking.Wait()

	if at := slices.IndexFunc(preview.Rules, func(rule protocol.Rule) bool { return rule.Label == job.After }); at >= 0 {
		// The schedule has only the leader's id.
		e.note("It runs after " + term.Clean(preview.Rules[at].Text) + ".")
	} else if plan, err := planJob(added, "", defaultNextCount); err == nil {
		// A one-shot is stored in UTC, and shown in the zone that it was typed in.
		plan.schedule.TZ = cmp.Or(plan.schedule.TZ, tz)
		plan.print(e.Stderr)
	}
	e.warnOfProblems(preview)
	e.warn(scheduler)
}

func (e *env) warnOfProblems(preview protocol.CronPreview) {
	e.warn(preview.Route.Problem)
	for _, problem := range preview.Problems {
		if problem != preview.Route.Problem {
			e.warn(problem)
		}
	}
	for _, warning := range preview.Warnings {
		e.warn(warning)
	}
}

func (e *env) cronEditCommand() *cobra.Command {
	cmd := e.jobCommand("edit", "Change a job", `  openclaw cron edit brief --cron "15 8 * * *"
  openclaw cron edit brief --model small --failure-alert-after 2`)
	cmd.Long = "Change what the flags name, keep the rest, and print the job as JSON."
	flags := jobflag.ForEdit(cmd, e.readScript)
	r := addReachFlags(cmd, callTimeout, editLocally)
	e.completeConfigured(cmd)
	usage.Complete(cmd, "after", e.completeJob)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return e.with(ctx, r, func(c *client) error {
			patch, err := flags.Patch(time.Now(), func() (*job.Job, error) {
				current, err := c.raw(ctx, "cron.get", protocol.JobRef{ID: args[0]})
				return readable(current), err
			})
			if err != nil {
				return err
			}
			return e.updateJob(ctx, c, args[0], patch)
		})
	}
	return cmd
}

// readable is as much of a job as can be read, even if it is invalid.
func readable(doc []byte) *job.Job {
	parsed, _ := job.Parse(doc)
	return parsed
}
