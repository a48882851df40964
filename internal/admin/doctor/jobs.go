package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/spending"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron"
)

// clockSlack is how far ahead of the clock the history may be.
const clockSlack = 2 * time.Minute

// survey is what one reading of the enabled and the invalid jobs shows.
type survey struct {
	// obstacles are about the jobs in blocked.
	obstacles notes
	blocked   map[string]bool
	// zoneless counts the cron expressions without a zone, and first has one.
	zoneless int
	first    *cron.Record
	// scripted is a job that has a script, if any does.
	scripted *cron.Record
}

func (v visit) surveyJobs() (*survey, error) {
	found, models := &survey{blocked: map[string]bool{}}, verdicts{}
	_, err := v.Cron.Walk(cron.Filter{Enabled: new(true), SortBy: "name"}, func(page []*cron.Record) error {
		routes, err := v.Routes(page)
		for _, record := range page {
			problem, fix := v.obstacle(record, models), "openclaw cron why "+record.ID
			if route := routes[record.ID].Problem; problem == "" && route != "" {
				problem, fix, _ = strings.CutLast(route, ". ")
				problem = "cannot deliver: " + problem
			}
			if problem != "" {
				found.blocked[record.ID] = true
				found.obstacles.add(Error, fix, "The job %q %s", record.Job.Name, problem)
			}
			found.count(record)
		}
		return err
	})
	return found, err
}

// count notes what is said once, however many jobs it holds for.
func (s *survey) count(record *cron.Record) {
	if record.Invalid != "" {
		return
	}
	j := record.Job
	if j.Schedule.Kind == job.Cron && j.Schedule.TZ == "" {
		s.first, s.zoneless = cmp.Or(s.first, record), s.zoneless+1
	}
	if j.Payload.Kind == job.Script || j.Trigger != nil && j.Trigger.Script != "" {
		s.scripted = cmp.Or(s.scripted, record)
	}
}

// checkJobs looks ahead for what would fail, and then back at what has.
func (v visit) checkJobs(_ context.Context, n *notes) error {
	jobs, err := v.jobs()
	if n.found = append(n.found, jobs.obstacles.found...); err != nil {
		return err
	}
	if jobs.scripted != nil {
		v.needProgram(n, "node", fmt.Sprintf("The script of the job %q", jobs.scripted.Job.Name))
	}
	overview, err := v.Overview()
	for _, concern := range overview.Attention {
		fix := concern.Fix
		if fix == "" && concern.JobID != "" {
			fix = "openclaw cron why " + concern.JobID
		} else if fix == "" {
			fix = "openclaw logs"
		}
		if !jobs.blocked[concern.JobID] && concern.Code != "gateway_down" {
			n.add(Warning, fix, "%s", strings.TrimPrefix(concern.JobName+": "+concern.Text, ": "))
		}
	}
	return err
}

// verdicts are the results of modelObstacle: many jobs share a few.
type verdicts map[modelUse]string

// modelUse is all that such a result depends on.
type modelUse struct {
	agentID, model string
	// Only under a budget do these count. A session may have chosen a model of its own.
	budgets, fallbacks, session string
}

// obstacle says why a job could not run now.
func (v visit) obstacle(record *cron.Record, known verdicts) string {
	if record.Invalid != "" {
		return "is invalid: " + record.Invalid
	}
	if record.Job.UsesTriggers() && !v.cfg.Cron.TriggersOn() {
		return "cannot run: cron.triggers.enabled is false, which turns off gates, scripts and streams"
	}
	request := v.Cron.Request(record)
	if request.Payload.Turn == nil {
		return ""
	}
	use := modelUse{agentID: request.AgentID, model: request.Payload.Turn.Model}
	if limits := spending.Limits(v.cfg, request.Payer); len(limits) > 0 {
		j := record.Job
		use.budgets, use.fallbacks, use.session = fmt.Sprint(limits), fmt.Sprintf("%#v", j.Payload.Fallbacks), j.SessionTarget+" "+j.SessionKey
	}
	if _, ok := known[use]; !ok {
		known[use] = v.modelObstacle(use, request)
	}
	return known[use]
}

func (v visit) modelObstacle(use modelUse, request run.Request) string {
	agent, ok := v.cfg.Agent(use.agentID)
	if !ok {
		return fmt.Sprintf("belongs to the agent %q, which is not in the config", use.agentID)
	}
	_, err := model.Chain(v.cfg, agent, model.Choice{Model: use.model})
	if err == nil && use.budgets != "" {
		err = v.Cron.Enforceable(v.DB, request)
	}
	if err != nil {
		return "cannot run: " + err.Error()
	}
	return ""
}

func (v visit) checkClock(_ context.Context, n *notes) error {
	now := v.DB.Now()
	if name := strings.TrimPrefix(os.Getenv("TZ"), ":"); name != "" && !strings.HasPrefix(name, "/") {
		if _, err := time.LoadLocation(name); err != nil {
			n.add(Error, "set TZ to a name such as Europe/Berlin, or unset it", "TZ is %q, which is no time zone, so UTC is used.", name)
		}
	}
	for last, err := range (queue.History{Limit: 1}).Runs(v.DB) {
		if err != nil {
			return err
		}
		if last.EndedAt.After(now.Add(clockSlack)) {
			n.add(Error, "set the clock, and have it kept in step by NTP", "The clock says %s, which is before the last run ended (%s).",
				now.Format(time.DateTime), last.EndedAt.Format(time.DateTime))
		}
	}
	if drifting() {
		n.add(Info, "timedatectl set-ntp true, on the host if this is a container", "No time server keeps the clock in step.")
	}
	return v.checkZone(n, now)
}

// checkZone is about the commonest surprise: a job for 07:00 that runs by a server's UTC.
func (v visit) checkZone(n *notes, now time.Time) error {
	found, err := v.jobs()
	first, zoneless := found.first, found.zoneless
	if zoneless == 0 {
		return err
	}
	agent, _ := v.cfg.Agent(v.cfg.DefaultAgent())
	host, hostOffset := now.In(first.Job.Schedule.Zone()).Zone()
	jobs := fmt.Sprintf("%q", first.Job.Name)
	if zoneless > 1 {
		jobs += fmt.Sprintf(" and %d more", zoneless-1)
	}
	if _, userOffset := now.In(agent.Zone).Zone(); userOffset != hostOffset {
		n.add(Warning, "openclaw cron edit "+first.ID+" --tz "+agent.Zone.String(), "Jobs without a zone (%s) run by this machine's %s, and yours is %s.", jobs, host, agent.Zone)
	} else if host == "UTC" {
		n.add(Info, "openclaw cron edit "+first.ID+" --tz ZONE", "Jobs without a zone (%s) run by UTC.", jobs)
	}
	return err
}
