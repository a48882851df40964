package report

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/spending"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

// rulebook puts the features of one valid job into words, for cron show, cron why
// and a dry run alike.
type rulebook struct {
	*inquiry
	rules []protocol.Rule
}

func (b *rulebook) add(label, format string, args ...any) {
	b.rules = append(b.rules, protocol.Rule{Label: label, Text: fmt.Sprintf(format, args...)})
}

// explainRules returns the job's features, and adds a problem for each that cannot work.
func (q *inquiry) explainRules() ([]protocol.Rule, error) {
	b := &rulebook{inquiry: q}
	j := q.record.Job
	if j.UsesTriggers() && !q.cfg.Cron.TriggersOn() {
		q.problem("triggers_off", "Gates, scripts and streams are turned off, so the job cannot run.").Fix = q.setting("cron.triggers.enabled to true")
	}
	for _, field := range j.Misplaced() {
		q.problem("misplaced_field", "Its field %q has no effect.", field[0]).Fix = "write it as " + field[1] + " in jobs.json"
	}
	err := b.source(j)
	b.gate(j, q.record.State)
	b.limits(j, q.record.State)
	err = errors.Join(err, b.budgets(), b.recipients(j, q.record.State))
	return b.rules, err
}

func (b *rulebook) source(j *job.Job) error {
	switch schedule, state := j.Schedule, b.record.State; schedule.Kind {
	case job.After:
		led, err := b.Cron.Leader(b.record)
		if fault, ok := errors.AsType[*run.Failure](err); ok {
			b.problem("no_leader", "Nothing starts it: %s", fault.Message).Fix = b.command("edit", "--after JOB")
			return nil
		} else if err != nil {
			return err
		}
		if b.add("after", "%q, when that succeeds, with its result as input", led.Job.Name); !led.Job.Enabled && j.Enabled {
			b.problem("leader_disabled", "It follows the job %q, which is disabled.", led.Job.Name).Fix = "openclaw cron enable " + shellWord(led.ID)
		}
	case job.Stream:
		quiet, size := schedule.Batch()
		lines := "every line"
		if schedule.Match != "" {
			lines = "lines that match " + schedule.Match
		}
		text := fmt.Sprintf("%s, in batches of up to %d bytes that end after %s of quiet", lines, size, took(quiet))
		if waiting, err := b.Cron.WaitingLines(b.record); err != nil {
			return err
		} else if waiting > 0 {
			text += fmt.Sprintf("; the next run has %s so far", counted(waiting, "line"))
		}
		b.add("stream", "%s", text)
		if j.Enabled && state.StreamError != "" {
			b.problem("stream_down", "Its command has ended, and is started again after a pause: %s", excerpt(state.StreamError)).Fix = b.command("edit", "--stream-command JSON")
		}
	}
	return nil
}

func (b *rulebook) gate(j *job.Job, state job.State) {
	if j.Payload.Kind == job.Script {
		b.add("script", "may make %s", counted(j.Payload.ToolCalls(), "tool call"))
	}
	if j.Pacing != nil {
		b.add("pacing", "a run may choose the pause before the next, %s", j.Pacing)
	}
	if j.Trigger == nil {
		return
	}
	text := "runs only if its trigger script fires"
	if j.Trigger.Command != "" {
		text = fmt.Sprintf("runs only if `%s` exits with 0", excerpt(j.Trigger.Command))
	}
	if j.Trigger.Once {
		text += ", and only once"
	}
	switch at := b.when(time.UnixMilli(state.LastTriggerEvalAtMs)); {
	case state.TriggerEvalCount == 0:
		text += "; not checked yet"
	case state.GateFailed:
		text += "; the last check failed, at " + at
	case state.LastTriggerFireAtMs == state.LastTriggerEvalAtMs:
		text += fmt.Sprintf("; %s, of which the last fired, at %s", counted(state.TriggerEvalCount, "check"), at)
	default:
		text += fmt.Sprintf("; %s, of which the last was quiet, at %s", counted(state.TriggerEvalCount, "check"), at)
	}
	b.add("gate", "%s", text)
}

func (b *rulebook) limits(j *job.Job, state job.State) {
	if j.Until != "" {
		b.add("until", "%s", b.when(j.End()))
	}
	if j.MaxRuns > 0 {
		b.add("max runs", "%d, of which it has had %d", j.MaxRuns, state.Runs)
	}
	if j.Retry != nil {
		b.add("retry", "up to %s for a slot that fails in a way that may pass", counted(*j.Retry, "more time"))
	}
	if j.Ping != "" {
		b.add("ping", "%s is told of each start, success and failure", run.Site(j.Ping))
	}
}

func (b *rulebook) budgets() error {
	limits := spending.Limits(b.cfg, b.record.Payer())
	for _, limit := range limits {
		used, err := limit.Used(b.DB, b.cfg, b.record.ID, b.now)
		if err != nil {
			return err
		}
		label, fix := "budget", b.command("edit", "--budget AMOUNT/"+limit.Per)
		if limit.Shared {
			label, fix = "all jobs' budget", b.setting("a higher cron.budget")
		}
		if limit.Per == run.PerRun {
			b.add(label, "%s; the last run cost %s", limit.Budget, run.Dollars(used))
			continue
		}
		if b.add(label, "%s, of which %s is spent", limit.Budget, run.Dollars(used)); tidy(used) >= limit.USD {
			_, end := limit.Period(b.now.In(b.userZone()))
			b.problem("budget_spent", "It is skipped until %s, as %s is spent.", b.when(end), limit).Fix = fix
		}
	}
	if len(limits) > 0 {
		if err := b.Cron.Enforceable(b.DB, b.Cron.Request(b.record)); err != nil {
			b.problem("budget_unpriced", "The next run cannot start: %v", err)
		}
	}
	return nil
}

func (b *rulebook) recipients(j *job.Job, state job.State) error {
	d := cmp.Or(j.Delivery, &job.Delivery{})
	if j.OnlyChanges() {
		text := "only of a result that differs from the last one sent"
		if d.RemindEveryMs > 0 {
			text += ", and of the same one every " + took(time.Duration(d.RemindEveryMs)*time.Millisecond)
		}
		var last int64
		for _, told := range state.Told {
			last = max(last, told.AtMs)
		}
		if last > 0 {
			text += "; the last was sent at " + b.when(time.UnixMilli(last))
		}
		b.add("notify", "%s", text)
	}
	if d.CompletionDestination != nil {
		b.add("webhook", "%s", run.Site(d.CompletionDestination.To))
	}
	if len(d.AlsoTo) > 0 {
		b.add("also to", "%s", strings.Join(d.AlsoTo, ", "))
	}
	for _, entry := range d.AlsoTo {
		_, _, err := b.Channels().Resolve(b.DB, run.Delivery{Route: job.AlsoRoute(entry)})
		if unsent, ok := delivery.Undeliverable(err); ok {
			b.problem("no_route", "The copy for %s has nowhere to go: %s", entry, unsent.Error).Fix = b.command("edit", "--also-to CHANNEL:TARGET")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// previewRules adds the features of a valid job to its preview.
func (r *Reporter) previewRules(preview *protocol.CronPreview, record *cron.Record) (err error) {
	q := &inquiry{Reporter: r, cfg: r.Config(), now: r.DB.Now(), record: record, zone: record.Job.Schedule.Zone(), ref: shellWord(record.ID)}
	q.explainAgent(r.Cron.Request(record))
	preview.Rules, err = q.explainRules()
	for _, finding := range q.Findings {
		preview.Problems = append(preview.Problems, finding.Text)
	}
	return err
}
