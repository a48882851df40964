package job

import (
	"fmt"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

const (
	// minInterval is the shortest schedule.everyMs.
	minInterval = 100 * time.Millisecond

	// maxPast lets a time that was "now" when it was typed through.
	maxPast   = time.Minute
	maxFuture = 10 * year

	topOfHourStagger = 5 * time.Minute
)

// Validate reports what is wrong with a schedule that is being set now.
func (s Schedule) Validate(now time.Time) error {
	if _, err := s.check(); err != nil {
		return err
	}
	if !s.Timed() {
		return nil
	}
	if s.Kind != At {
		if _, ok := s.Next("", now); !ok {
			return invalid("schedule %q never fires again: check its year. Current time: %s", s, plainjson.Time(now))
		}
		return nil
	}
	at, _ := s.atTime()
	switch {
	case now.Sub(at) > maxPast:
		return fmt.Errorf("%w: %s (%d minutes ago). Current time: %s",
			ErrPast, plainjson.Time(at), (now.UnixMilli()-at.UnixMilli())/time.Minute.Milliseconds(), plainjson.Time(now))
	case at.Sub(now) > maxFuture:
		return fmt.Errorf("%w: %s (%d years ahead, and the limit is 10). Current time: %s",
			ErrTooFar, plainjson.Time(at), (at.UnixMilli()-now.UnixMilli())/year.Milliseconds(), plainjson.Time(now))
	}
	return nil
}

// check applies the rules that hold at any time, and returns a cron schedule's pattern.
func (s Schedule) check() (*pattern, error) {
	if _, err := loadZone(s.TZ); err != nil {
		return nil, invalid("schedule.tz: %v", err)
	}
	switch s.Kind {
	case "":
		return nil, invalid(`schedule is missing or empty: give one such as {"kind":"cron","expr":"0 9 * * *"}`)
	case At:
		if _, err := absoluteTime(s.At, s.TZ); err != nil {
			return nil, invalid("schedule.at: %v", err)
		}
	case Every:
		if s.EveryMs < minInterval.Milliseconds() || s.EveryMs > maxSpan.Milliseconds() {
			return nil, invalid("schedule.everyMs must be from %d milliseconds to 100 years, not %d: a minute is 60000", minInterval.Milliseconds(), s.EveryMs)
		}
	case Cron:
		if s.Expr == "" {
			return nil, invalid(`schedule.expr is missing: give a cron expression such as "0 9 * * *"`)
		}
		return parsePattern(s.Expr)
	case After, OnExit, Stream:
		return nil, s.checkSource()
	}
	return nil, oneOf("schedule.kind", s.Kind, At, Every, Cron, After, OnExit, Stream)
}

// Zone is the zone that the schedule is read and shown in: TZ, else the host's.
func (s Schedule) Zone() *time.Location {
	if zone, err := loadZone(s.TZ); err == nil {
		return zone
	}
	return time.Local
}

func (s Schedule) hasAnchor() bool { return s.anchored || s.AnchorMs != 0 }

func (s Schedule) atTime() (time.Time, bool) {
	if s.Kind != At {
		return time.Time{}, false
	}
	at, err := absoluteTime(s.At, s.TZ)
	return at, err == nil
}

// staggerWindow is the milliseconds over which jobs with this cron schedule are spread.
func (s Schedule) staggerWindow() int64 {
	if s.StaggerMs != nil {
		return max(*s.StaggerMs, 0)
	}
	if !strings.HasPrefix(strings.TrimSpace(s.Expr), "0") {
		return 0
	}
	fields := strings.Fields(s.Expr)
	if len(fields) == 6 && fields[0] == "0" {
		fields = fields[1:]
	}
	if len(fields) == 5 && fields[0] == "0" && strings.Contains(fields[1], "*") {
		return topOfHourStagger.Milliseconds()
	}
	return 0
}

// String is the schedule as a list of jobs shows it, and "-" if it is not one.
func (s Schedule) String() string {
	switch s.Kind {
	case At:
		if at, ok := s.atTime(); ok {
			return at.Format("at 2006-01-02 15:04Z")
		}
	case Every:
		return "every " + formatMs(s.EveryMs)
	case Cron:
		text := "cron " + s.Expr
		if s.TZ != "" {
			text += " @ " + s.TZ
		}
		if window := s.staggerWindow(); window > 0 {
			return text + " (stagger " + formatMs(window) + ")"
		}
		return text + " (exact)"
	case After, OnExit, Stream:
		return s.describeSource()
	}
	return "-"
}

func formatMs(ms int64) string { return duration.Format(time.Duration(ms) * time.Millisecond) }

// Identity is OpenClaw's scheduleIdentity, to the byte. When it changes, the
// job's pending slot no longer holds. It is empty if there is no schedule to describe.
func (j *Job) Identity() string {
	s := j.Schedule
	complete := s.Kind == At && s.At != "" || s.Kind == Every && s.EveryMs != 0 || s.Kind == Cron && s.Expr != ""
	if !complete && s.Timed() {
		return ""
	}
	return object{{"version", "1"}, {"enabled", (*boolean)(&j.Enabled).write("")}, {"schedule", s.write("")}}.String()
}
