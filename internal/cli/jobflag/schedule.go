package jobflag

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// ScheduleFlags are the flags that say when a job runs.
type ScheduleFlags struct {
	flags          *pflag.FlagSet
	at, expr, tz   string
	every, stagger time.Duration
}

// NewSchedule declares the schedule flags on cmd.
func NewSchedule(cmd *cobra.Command) *ScheduleFlags {
	s := &ScheduleFlags{flags: cmd.Flags()}
	usage.Var(cmd, &s.at, "at", filled, "Once, at a `TIME` such as 2030-01-31T09:00, or after a delay such as 20m")
	usage.Var(cmd, &s.every, "every", usage.Positive(0), "Again and again, a `DURATION` such as 1h30m apart")
	usage.Var(cmd, &s.expr, "cron", filled, "By a cron `EXPRESSION` of 5 to 7 fields")
	usage.Var(cmd, &s.tz, "tz", trimmed, "The IANA `ZONE` of --cron (default: the host's) or --at (default: UTC)")
	usage.Var(cmd, &s.stagger, "stagger", usage.Duration(0), "Delay --cron by up to `DURATION` (default: 5m for hourly jobs on the hour)")
	s.flags.Bool("exact", false, "No stagger")
	usage.Section(cmd, "Schedule", "at")
	return s
}

// Given reports whether any schedule flag was set.
func (s *ScheduleFlags) Given() bool { return s.named() || s.flags.Changed("tz") || s.staggered() }

// TZ is the value of --tz.
func (s *ScheduleFlags) TZ() string { return s.tz }

func (s *ScheduleFlags) named() bool { return len(usage.Given(s.flags, "at", "every", "cron")) > 0 }

func (s *ScheduleFlags) staggered() bool { return len(usage.Given(s.flags, "stagger", "exact")) > 0 }

// Schedule returns the schedule that the flags describe. A delay counts from now.
func (s *ScheduleFlags) Schedule(now time.Time) (job.Schedule, error) {
	switch {
	case len(usage.Given(s.flags, "at", "every", "cron")) != 1:
		return job.Schedule{}, usage.Errorf("Choose exactly one schedule: --at, --every, or --cron.")
	case s.expr != "":
		return s.cron(s.expr)
	case s.staggered():
		return job.Schedule{}, usage.Errorf("--stagger/--exact are only valid for cron schedules. Use --cron, or leave them out.")
	case s.every != 0 && s.tz != "" && !s.flags.Changed("until"):
		return job.Schedule{}, usage.Errorf("--tz is only valid with --cron or --at: an interval is the same in every zone.")
	case s.every != 0:
		return job.Schedule{Kind: job.Every, EveryMs: s.every.Milliseconds()}, nil
	}
	at, err := job.ParseAt(s.at, s.tz, now)
	if err != nil {
		return job.Schedule{}, usage.Invalid("at", err)
	}
	return job.Schedule{Kind: job.At, At: plainjson.Time(at)}, nil
}

func (s *ScheduleFlags) cron(expr string) (job.Schedule, error) {
	schedule := job.Schedule{Kind: job.Cron, Expr: expr, TZ: s.tz}
	if s.staggered() {
		schedule.StaggerMs = new(s.stagger.Milliseconds())
	}
	return schedule, usage.AtMostOne(s.flags, "stagger", "exact")
}

// schedulePatch is a schedule whose zone may be null, which clears it.
type schedulePatch struct {
	job.Schedule
	TZ any `json:"tz,omitempty"`
}

// patch returns the change to a job's schedule. What it leaves out, the job keeps.
func (s *ScheduleFlags) patch(now time.Time, current func() (*job.Job, error)) (schedulePatch, error) {
	var patch schedulePatch
	var err error
	if s.named() {
		patch.Schedule, err = s.Schedule(now)
	} else {
		patch.Schedule, err = s.adjust(current)
	}
	if patch.Schedule.TZ != "" {
		patch.TZ = patch.Schedule.TZ
	} else if patch.Kind == job.Cron && s.flags.Changed("tz") {
		patch.TZ = json.RawMessage("null")
	}
	return patch, err
}

// adjust applies --tz, --stagger and --exact to the job's own expression.
func (s *ScheduleFlags) adjust(current func() (*job.Job, error)) (job.Schedule, error) {
	stored, err := current()
	if err != nil {
		return job.Schedule{}, err
	}
	old := stored.Schedule
	if old.Kind != job.Cron {
		return old, usage.Errorf("--tz, --stagger and --exact change a cron schedule, and this job's is %q. Give --cron or --at with them.", old)
	}
	schedule, err := s.cron(old.Expr)
	if !s.flags.Changed("tz") {
		schedule.TZ = old.TZ
	}
	schedule.StaggerMs = cmp.Or(schedule.StaggerMs, old.StaggerMs)
	return schedule, err
}
