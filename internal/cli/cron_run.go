package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// longestHold is how long one request waits for a run to end. An answer in between
// shows that the gateway is still there.
const longestHold = time.Minute

type cronRunOptions struct {
	*reach
	ref                protocol.JobRef
	due, wait, dryRun  bool
	waitTimeout, pause time.Duration
}

// cronRunReport is what `cron run --wait` prints.
type cronRunReport struct {
	protocol.CronRunResult
	Completed        bool            `json:"completed"`
	Status           string          `json:"status,omitempty"`
	CompletionStatus string          `json:"completionStatus,omitempty"`
	Run              json.RawMessage `json:"run,omitempty"`
}

func (e *env) cronRunCommand() *cobra.Command {
	o := &cronRunOptions{waitTimeout: 10 * time.Minute, pause: 250 * time.Millisecond}
	cmd := e.jobCommand("run", "Run a job now, and leave its schedule alone", "  openclaw cron run brief --wait\n  openclaw cron run brief --dry-run")
	flags := cmd.Flags()
	flags.BoolVar(&o.due, "due", false, "Run it only if it is due")
	flags.BoolVar(&o.wait, "wait", false, "Wait for the run, and exit 0 only if it is ok")
	usage.Var(cmd, &o.waitTimeout, "wait-timeout", usage.Duration(time.Millisecond), "Stop waiting after `DURATION` (default 10m)")
	usage.Var(cmd, &o.pause, "poll-interval", usage.Positive(time.Millisecond), "The `DURATION` between tries to reach a gateway that restarts (default 250ms)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Show the prompt, models, tools and route; call and send nothing")
	o.reach = addReachFlags(cmd, callTimeout, needGateway)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.ref = protocol.JobRef{ID: args[0]}
		if o.dryRun {
			return e.previewJob(cmd.Context(), o)
		}
		return e.with(cmd.Context(), o.reach, func(c *client) error { return e.runJob(cmd.Context(), c, o) })
	}
	return cmd
}

func (e *env) runJob(ctx context.Context, c *client, o *cronRunOptions) error {
	params := protocol.CronRunParams{JobRef: o.ref, Mode: "force"}
	if o.due {
		params.Mode = "due"
	}
	result, err := decode[protocol.CronRunResult](c.raw(ctx, "cron.run", params))
	if err != nil {
		return err
	}
	if !result.Enqueued {
		return errors.Join(e.Stdout.JSON(result), fmt.Errorf("the job did not run: %s", result.Reason))
	}
	if !o.wait {
		return e.Stdout.JSON(result)
	}

	spinner := e.Stderr.Spin("Running " + o.ref.ID)
	entry, err := e.awaitRun(ctx, c, o, result.RunID)
	spinner.Stop()
	report := cronRunReport{CronRunResult: result, Completed: err == nil, Status: entry.Get("status").Str, Run: json.RawMessage(entry.Raw)}
	if report.CompletionStatus = entry.Get("completionStatus").Str; err == nil && report.Status != job.StatusOK {
		err = fmt.Errorf("the run ended as %s: %s", report.Status, cmp.Or(entry.Get("error").Str, entry.Get("reason").Str))
	}
	if problem := entry.Get("deliveryError").Str; problem != "" {
		e.warn("The result was not delivered: " + problem)
	}
	for _, extra := range entry.Get(`alsoTo.#(deliveryError)#`).Array() {
		e.warn("The result was not delivered to " + extra.Get("target").Str + ": " + extra.Get("deliveryError").Str)
	}
	return errors.Join(e.Stdout.JSON(report), err)
}

// awaitRun returns a run's entry in the history. A gateway that restarts resumes
// the run, so the wait goes on over a new connection.
func (e *env) awaitRun(ctx context.Context, c *client, o *cronRunOptions, runID string) (gjson.Result, error) {
	deadline := time.Now().Add(o.waitTimeout)
	for {
		asked := time.Now()
		entry, err := holdForRun(ctx, c, runID, min(time.Until(deadline), longestHold))
		if entry.Exists() || is[*protocol.Error](err) {
			return entry, err
		}
		if !time.Now().Before(deadline) {
			return entry, fmt.Errorf("timed out waiting for cron run %s, which goes on. For its result: openclaw cron runs --run-id %[1]s", runID)
		}
		time.Sleep(min(time.Until(asked.Add(o.pause)), time.Until(deadline)))
		if err != nil {
			if err := e.redial(ctx, c, *o.reach, deadline); err != nil && !errors.Is(err, protocol.ErrUnreachable) {
				return entry, err
			}
		}
	}
}

// holdForRun asks by run id alone, since the job may be renamed or gone by the end.
func holdForRun(ctx context.Context, c *client, runID string, hold time.Duration) (gjson.Result, error) {
	// answerMargin is how long after the hold a live gateway has to answer.
	const answerMargin = 2 * time.Second
	hold = max(hold, 0)
	ctx, cancel := context.WithTimeout(ctx, hold+answerMargin)
	defer cancel()
	params := protocol.CronRunsParams{Scope: "all", RunID: runID, Limit: 1, WaitMs: (hold + time.Millisecond - 1).Milliseconds()}
	payload, err := c.Call(ctx, protocol.Request{Method: "cron.runs", Params: params})
	return gjson.GetBytes(payload, "entries.0"), err
}

// redial replaces the connection of c, if a new one can be made by deadline.
func (e *env) redial(ctx context.Context, c *client, r reach, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	fresh, err := e.dial(ctx, r)
	if err == nil {
		_ = c.Close()
		c.Caller = fresh
	}
	return err
}
