package report

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

// lookBack is how many entries of a job's history are searched for its last run.
const lookBack = 20

// inquiry is what is known of one job, and what has been said about it so far.
type inquiry struct {
	*Reporter
	protocol.CronWhy
	cfg  *config.Config
	now  time.Time
	zone *time.Location
	// record is nil for a job that is gone.
	record *cron.Record
	// ref names the job in a command.
	ref string
	// open are the runs that have not ended, and ended the latest that have, newest first.
	open, ended []*run.Run
	// sessionBusy means that the first open run stands behind another in its session.
	sessionBusy bool
}

// Why explains a job: what stands in its way, how its last run went, and what comes
// next. ref may also name a job that is gone and has left a history.
func (r *Reporter) Why(ref string) (protocol.CronWhy, error) {
	q := &inquiry{Reporter: r, cfg: r.Config(), now: r.DB.Now()}
	if err := q.gather(ref); err != nil {
		return protocol.CronWhy{}, err
	}
	q.explainScheduler()
	q.explainStanding()
	q.explainOpenRuns()
	q.explainHistory()
	if err := q.explainNotices(); err != nil {
		return protocol.CronWhy{}, err
	}
	if q.record != nil && q.record.Invalid == "" {
		q.explainNext()
		rules, err := q.explainRules()
		for _, rule := range rules {
			q.say("rule_"+strings.NewReplacer(" ", "_", "'", "").Replace(rule.Label), "%s: %s", capitalized(rule.Label), rule.Text)
		}
		if err != nil {
			return protocol.CronWhy{}, err
		}
		if err := q.explainSetUp(); err != nil {
			return protocol.CronWhy{}, err
		}
	}
	return q.CronWhy, nil
}

func (q *inquiry) gather(ref string) (err error) {
	if err := q.identify(ref); err != nil {
		return err
	}
	if q.GatewayRunning, err = q.Self.Served(); err != nil {
		return err
	}
	if q.open, err = queue.OpenOfJob(q.DB, q.JobID); err != nil {
		return err
	}
	if len(q.open) > 0 {
		line, err := queue.Line(q.DB, q.open[0].SessionKey)
		if err != nil {
			return err
		}
		q.sessionBusy = len(line) > 0 && line[0].ID != q.open[0].ID
	}
	for ended, err := range (queue.History{JobID: q.JobID, Limit: lookBack}).Runs(q.DB) {
		if err != nil {
			return err
		}
		q.ended = append(q.ended, ended)
	}
	q.Healthy = true
	return nil
}

// identify finds the job among those that exist, or else in the history.
func (q *inquiry) identify(ref string) error {
	record, err := q.Cron.Find(ref)
	if errors.Is(err, cron.ErrNotFound) {
		return q.identifyGone(ref, err)
	} else if err != nil {
		return err
	}
	q.record, q.JobID, q.Name, q.zone, q.ref = record, record.ID, record.Job.Name, record.Job.Schedule.Zone(), shellWord(record.ID)
	if named, err := q.Cron.Find(q.Name); err == nil && named.ID == record.ID && isPlainWord(q.Name) {
		q.ref = q.Name
	}
	return nil
}

func (q *inquiry) identifyGone(ref string, notFound error) error {
	entries, _, err := q.Cron.History(queue.History{JobID: ref, Limit: 2}, "")
	switch problem := q.Cron.Problem(); {
	case err != nil:
		return err
	case len(entries) == 0 && problem != "":
		return fmt.Errorf("%w. It may be in the jobs file, which is not in use: %s", notFound, problem)
	case len(entries) == 0:
		return fmt.Errorf("%w. To see the jobs: openclaw cron list --all", notFound)
	}
	q.JobID, q.Name, q.zone, q.ref = entries[0].JobID, entries[0].JobName, q.userZone(), shellWord(entries[0].JobID)
	return nil
}

// explainScheduler says what keeps every job from running.
func (q *inquiry) explainScheduler() {
	if !q.GatewayRunning {
		q.problem("gateway_down", "The gateway is not running, so no job runs.").Fix = "openclaw gateway"
	}
	switch {
	case q.cfg.Cron.On():
	case q.cfg.Getenv("OPENCLAW_SKIP_CRON") == "1":
		q.problem("scheduler_off", "The scheduler is off, because OPENCLAW_SKIP_CRON is 1.").Fix = "unset OPENCLAW_SKIP_CRON, then start the gateway anew"
	default:
		q.problem("scheduler_off", "The scheduler is off, because cron.enabled is false in the config.").Fix = q.setting("cron.enabled to true")
	}
	if problem := q.Cron.Problem(); problem != "" {
		q.problem("jobs_file_broken", "Something is wrong with the jobs file: %s", problem).Fix = "repair " + q.Cron.Path()
	}
}

// explainStanding says what the job is, and whether it may run at all.
func (q *inquiry) explainStanding() {
	record := q.record
	switch {
	case record == nil:
		q.say("deleted", "The job %q no longer exists: it was removed, or was a one-shot that is deleted once it has run.", q.Name)
	case record.Invalid != "":
		q.problem("invalid", "The job %q is invalid, so it does not run: %s", q.Name, record.Invalid).Fix =
			fmt.Sprintf("correct it with openclaw cron edit %s, or in %s", q.ref, q.Cron.Path())
	case record.Job.Enabled:
		q.say("enabled", "The job %q is enabled, and runs %s.", q.Name, q.rhythm())
	case record.State.DisabledReason != "":
		q.problem("disabled_by_scheduler", "The scheduler disabled the job %q: %s", q.Name, record.State.DisabledReason).Fix = q.revival()
	case q.spent():
		q.say("finished", "The job %q is a one-shot that has run, so it is disabled.", q.Name)
	case record.State.Finished != "":
		q.say("finished", "The job %q is finished, and so disabled: %s", q.Name, record.State.Finished)
	default:
		q.problem("disabled", "The job %q is disabled, so it runs only by hand.", q.Name).Fix = q.command("enable")
	}
}

// revival is the command that puts a job to work again after the scheduler disabled it.
func (q *inquiry) revival() string {
	// A time that was missed would only be missed again.
	if q.record.Job.OneShot() && len(q.ended) > 0 && !wasTried(q.ended[0]) {
		return q.command("edit", "--at TIME --enable")
	}
	return q.command("enable")
}

// spent reports whether the job is a one-shot whose slot has run well.
func (q *inquiry) spent() bool {
	at, ok := q.record.Job.AtTime()
	for _, ended := range q.ended {
		if ok && ended.State == run.OK && ended.Slot.Equal(at) {
			return true
		}
	}
	return false
}
