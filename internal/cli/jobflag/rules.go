package jobflag

import (
	"strings"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
)

func (f *Flags) declareScript() {
	value(f, "script-timeout-seconds", "payload.timeoutSeconds", usage.Between(1, 900), "End the script after `SECONDS` (default 300)")
	value(f, "script-tool-budget", "payload.toolBudget", usage.Between(1, 200), "Allow `N` tool calls (default 50)")
	usage.Section(f.cmd, "With --script", "script-timeout-seconds")
}

func (f *Flags) declareGate() {
	value(f, "if", "trigger.command", filled, "Run only if a shell `COMMAND` exits with 0, and pass its output on")
	f.script("trigger-script", "trigger.script", "Run only if the JavaScript in `FILE` fires")
	f.toggle("trigger-once", "trigger.once", true, "Turn the job off once the gate has let it succeed")
	f.clear("trigger", "trigger", "Remove the gate")
	f.clear("if", "trigger", "The same")
	usage.Section(f.cmd, "Gate", "if")
}

func (f *Flags) declareLimits() {
	value(f, "until", "until", filled, "Run no more after a `TIME` or a delay")
	value(f, "max-runs", "maxRuns", usage.AtLeast(1), "Turn the job off after `N` scheduled runs")
	value(f, "retry", "retry", usage.Between(0, 20), "Try a slot up to `N` more times after a transient error")
	value(f, "budget", "budget", budget, "The most to spend on models, as `USD/PERIOD`: 2.00/day, /run or /month")
	value(f, "ping", "ping", filled, "Tell a dead man's switch at `URL` of each start, success and failure")
	value(f, "pacing-min", "pacing.min", durationText, "Let a run choose the next, at least `DURATION` later")
	value(f, "pacing-max", "pacing.max", durationText, "Let a run choose the next, at most `DURATION` later")
	f.clear("until", "until", "Remove the end")
	f.clear("max-runs", "maxRuns", "Remove the limit on runs")
	f.clear("retry", "retry", "Remove the retries")
	f.clear("budget", "budget", "Remove the budget")
	f.clear("ping", "ping", "Remove the ping")
	f.clear("pacing", "pacing", "Remove the pacing")
	usage.Section(f.cmd, "Limits", "until")
}

func (f *Flags) declareRecipients() {
	var targets []string
	value(f, "also-to", "delivery.alsoTo", func(text string) ([]string, error) {
		target, err := filled(text)
		targets = append(targets, target)
		return targets, err
	}, "One more chat, as `CHANNEL:TARGET`; may be repeated")
	f.choice("notify-on", "delivery.notifyOn", "`WHEN` to send a result", job.Always, job.OnChange)
	value(f, "remind-every", "delivery.remindEveryMs", millis(usage.Positive(0)), "With --notify-on change, repeat a result after `DURATION`")
	f.clear("also-to", "delivery.alsoTo", "Remove the further chats")
	f.clear("remind-every", "delivery.remindEveryMs", "Never repeat a result")
}

// checkRules refuses a flag beside one that removes what it belongs to, or that it excludes.
func (f *Flags) checkRules() error {
	for _, pair := range [][2]string{
		{"if", "trigger-script"}, {"if trigger-script trigger-once", "clear-trigger clear-if"}, {"pacing-min pacing-max", "clear-pacing"},
	} {
		if a, b := f.given(strings.Fields(pair[0])...), f.given(strings.Fields(pair[1])...); len(a) > 0 && len(b) > 0 {
			return usage.AtMostOne(f.flags, a[0], b[0])
		}
	}
	if delivery, _ := f.doc["delivery"].(Object); f.edit && delivery["notifyOn"] == job.Always {
		setDefault(delivery, "remindEveryMs", nil)
	}
	return nil
}

func budget(text string) (string, error) {
	text, err := filled(text)
	if err == nil {
		_, err = run.ParseBudget(text)
	}
	return text, err
}

func durationText(text string) (string, error) {
	_, err := usage.Positive(0)(text)
	return strings.TrimSpace(text), err
}
