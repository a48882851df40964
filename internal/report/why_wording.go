package report

import (
	"fmt"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// maxQuoted is how many characters of an error or a reply a finding quotes.
const maxQuoted = 400

// say adds a finding, and returns it for its Fix to be set. The text may end in
// someone else's words, so its full stop is added here if it lacks one.
func (q *inquiry) say(code, format string, args ...any) *protocol.Finding {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	if !strings.ContainsAny(text[len(text)-1:], ".!?") {
		text += "."
	}
	q.Findings = append(q.Findings, protocol.Finding{Code: code, Text: text})
	return &q.Findings[len(q.Findings)-1]
}

// problem adds a finding that stands in the job's way.
func (q *inquiry) problem(code, format string, args ...any) *protocol.Finding {
	finding := q.say(code, format, args...)
	finding.Problem, q.Healthy = true, false
	return finding
}

// command is an openclaw cron command for the job.
func (q *inquiry) command(verb string, flags ...string) string {
	return strings.Join(append([]string{"openclaw cron", verb, q.ref}, flags...), " ")
}

// offer is command for a job that may be gone, on which no command works.
func (q *inquiry) offer(verb string, flags ...string) string {
	if q.record == nil {
		return ""
	}
	return q.command(verb, flags...)
}

func (q *inquiry) setting(what string) string { return "set " + what + " in " + q.cfg.Paths.Config }

// clock is a time in the job's zone, such as "Tue 2027-01-05 09:00 CET".
func (q *inquiry) clock(t time.Time) string {
	if t = t.In(q.zone); t.Second() != 0 {
		return t.Format("Mon 2006-01-02 15:04:05 MST")
	}
	return t.Format("Mon 2006-01-02 15:04 MST")
}

// when is clock, and how far that is from now.
func (q *inquiry) when(t time.Time) string {
	gap := t.Sub(q.now)
	hint := duration.Rough(gap)
	if gap.Abs() < time.Minute {
		hint = duration.Format(max(gap.Abs().Round(time.Second), time.Second))
	}
	if gap > 0 {
		return q.clock(t) + " (in " + hint + ")"
	}
	return q.clock(t) + " (" + hint + " ago)"
}

// rhythm is the schedule, to follow "runs".
func (q *inquiry) rhythm() string {
	switch schedule := q.record.Job.Schedule; {
	case schedule.Kind == job.At:
		return "once"
	case schedule.Kind == job.After:
		return "after another job"
	case schedule.Kind == job.OnExit:
		return fmt.Sprintf("once `%s` has ended", excerpt(schedule.Command))
	case schedule.Kind == job.Stream:
		return fmt.Sprintf("with the lines that `%s` prints", excerpt(strings.Join(schedule.Argv, " ")))
	case schedule.Kind == job.Every:
		return schedule.String()
	case schedule.TZ != "":
		return fmt.Sprintf("on the schedule %q in %s", schedule.Expr, schedule.TZ)
	default:
		return fmt.Sprintf("on the schedule %q", schedule.Expr)
	}
}

// took is a length of time, as exact as is of interest.
func took(d time.Duration) string {
	if d >= time.Second {
		d = d.Round(time.Second)
	}
	return duration.Format(max(d, time.Millisecond))
}

func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// excerpt is the start of a text, on one line.
func excerpt(text string) string {
	return strings.Join(strings.Fields(clip.Chars(text, maxQuoted)), " ")
}

// isPlainWord reports whether a shell passes text on as one argument that is no flag.
func isPlainWord(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/+"
	return text != "" && text[0] != '-' && strings.Trim(text, plain) == ""
}

func shellWord(text string) string {
	word, _ := syntax.Quote(text, syntax.LangBash) // Only a NUL fails, which no id can hold.
	return word
}

// userZone is userTimezone, or else the host's zone.
func (q *inquiry) userZone() *time.Location {
	agent, _ := q.cfg.Agent(q.cfg.DefaultAgent())
	return agent.Zone
}
