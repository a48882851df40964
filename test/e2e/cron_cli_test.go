package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

func cronAdd(t check.T, name string, flags ...string) string {
	t.Helper()
	return t.OK(append([]string{"cron", "add", "--name", name}, flags...)...).Get("id").Str
}

func TestCronNextNeedsNoGateway(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	for _, tt := range []struct{ expr, after, want, note string }{
		{"30 2 * * *", "2027-03-13T12:00", "2027-03-14T07:30:00Z 2027-03-15T06:30:00Z", "Note:"},
		{"30 1 * * *", "2027-11-06T12:00", "2027-11-07T05:30:00Z 2027-11-08T06:30:00Z", "Note:"},
		{"0 9 15 * 1", "2027-01-10", "2027-01-11T14:00:00Z 2027-01-15T14:00:00Z", "+"},
	} {
		args := []string{"cron", "next", "--cron", tt.expr, "--tz", "America/New_York", "--after", tt.after, "--count", "2"}
		next := t.OK(append(args, "--json")...).Get("next")
		t.That(next.Get("0").Str+" "+next.Get("1").Str == tt.want, tt.want, next.Raw)
		t.That(strings.Contains(t.OK(args...).Stdout, tt.note), "a note on "+tt.expr)
	}
	added := t.OK("cron", "add", "--name", "hourly", "--cron", "0 * * * *", "--text", "x")
	t.That(strings.Contains(added.Stderr, "Next runs") && added.Get("schedule.staggerMs").Int() == 300_000, "a stagger, and the times on stderr", added)
	t.That(t.OK("cron", "next", "hourly", "--json").Get("next.0").Time().UnixMilli() == added.Get("state.nextRunAtMs").Int(), "the job's own slot")
}

func TestCronRefusesBadJobsAndChangesNothing(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	cronAdd(t, "turn", "--every", "1h", "--message", "x")
	before := t.Read(jobsFile)
	for command, want := range map[string]string{
		"add|--name|x|--text|x|--at|2020-01-01":                     "Current time",
		"add|--name|x|--text|x|--cron|0 0 30 2 *":                   "never",
		"add|--name|x|--text|x|--cron|0 9 * * *|--tz|Mars/Base":     "Mars/Base",
		"add|--name|x|--text|x|--every|0s":                          "--every",
		"add|--name|x|--text|x|--every|1h|--agent|ghost":            "ghost",
		"add|--name|x|--text|x|--every|1h|--webhook|ftp://x":        "http",
		"add|--name|x|--text|x|--every|1h|--to|telegram:42:topic:x": "delivery.to",
		"add|--name|x|--system-event|x|--every|1h|--agent|ops":      "default agent",
		"edit|turn|--command-cwd|/":                                 "argv",
		"edit|turn|--session|main":                                  "systemEvent",
		"edit|ghost|--name|x":                                       "ghost",
	} {
		res := t.CLI(strings.Split("cron|"+command, "|")...)
		t.That(res.Code == 1 && res.Stdout == "" && strings.Contains(res.Stderr, want), command+" refused with "+want, res)
	}
	t.That(t.Read(jobsFile) == before, "the file as it was")
}

func TestCronEditsAndTestRunsLeaveTheRestAlone(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	id := cronAdd(t, "Brief", "--cron", "0 7 29 2 *", "--tz", "Europe/Berlin", "--stagger", "30s", "--message", "x", "--to", "telegram:42")
	edited := t.OK("cron", "edit", id[:8], "--cron", "15 8 29 2 *").Get("[schedule.expr,schedule.tz,schedule.staggerMs,delivery.to]|@ugly")
	t.That(edited.Raw == `["15 8 29 2 *","Europe/Berlin",30000,"telegram:42"]`, "zone, stagger and delivery kept", edited.Raw)
	t.That(strings.Contains(t.OK("cron", "show", "brief").Stdout, "telegram:42"), "the route, by the job's name")
	t.That(t.CLI("cron", "run", "brief", "--due").Get("reason").Str == "not-due", "not-due")

	cronAdd(t, "later", "--at", "40d", "--text", "not yet")
	slot := jobOf(t, "later").Get("state.nextRunAtMs").Int()
	t.OK("cron", "run", "later", "--wait")
	t.That(len(t.Runs("later")) == 1 && jobOf(t, "later").Get("state.nextRunAtMs").Int() == slot, "the one-shot still to come", jobOf(t, "later").Raw)

	cronAdd(t, "kept", "--at", "+1s", "--text", "x", "--keep-after-run", "--no-deliver")
	t.Soon("the one-shot kept, and off", func() bool { return t.OK("cron", "show", "kept", "--json").Get("status").Str == "disabled" })
	cronAdd(t, "kept", "--every", "1h", "--text", "x")
	t.That(strings.Contains(t.CLI("cron", "rm", "kept").Stderr, "more than one"), "an ambiguous name refused")
}

func TestCronDryRunCallsAndSendsNothing(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	cronAdd(t, "dry", "--every", "1h", "--message", "the prompt", "--model", "fake/other", "--fallbacks", "fake/echo", "--tools", "read", "--to", "42")
	out := t.OK("cron", "run", "dry", "--dry-run").Stdout
	for _, want := range []string{"the prompt", "fake/other -> fake/echo", "read", "telegram:42"} {
		t.That(strings.Contains(out, want), want, out)
	}
	t.That(len(t.Runs("dry"))+len(t.Seen("model", ""))+len(t.Seen(check.Send, "")) == 0, "nothing done")
}

func TestCronAddWarnsOfWhatAJobWillNotGet(test *testing.T) {
	test.Parallel()
	t := check.Home(test, `{"agents":{"defaults":{"heartbeat":{"every":"0m"}}}}`)
	for flags, want := range map[string]string{
		"--message x --to 42 --tools raed":                                          `no tool "raed"`,
		"--message x --to 42 --fallbacks nowhere/m":                                 "A fallback is left out",
		"--system-event x --wake next-heartbeat":                                    "no heartbeat",
		"--message x --to 42 --tools bash,group:web,notes__* --fallbacks fake/echo": "",
	} {
		said := t.OK(strings.Fields("cron add --name n --every 1h --agent main " + flags)...).Stderr
		t.That(strings.Contains(said, want) && strings.Contains(said, "Warning") == (want != ""), flags+" to give "+want, said)
	}
}

func TestCronCommandsAndTextsNeedNoModel(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	for i, tt := range []struct{ flags, status, want string }{
		{"--text|tea <is> ready", "ok", "tea <is> ready"},
		{"--command|echo $A $(cat) $(basename $PWD); echo noise >&2|--command-env|A=env|--command-input|in", "ok", "env in workspace"},
		{"--command|echo only-stderr >&2", "ok", "only-stderr"},
		{"--command|echo key=$FAKE_API_KEY.", "ok", "key=."},
		{`--command-argv|["echo","$HOME"]`, "ok", "$HOME"},
		{"--command|echo no_reply", "ok", "no_reply"},
		{"--command|echo why >&2; exit 3", "error", "code 3: why"},
		{`--command-argv|["no-such-program"]`, "error", "no-such-program"},
		{"--command|true|--command-cwd|/no/such/folder", "error", "/no/such/folder"},
		{"--command|sleep 900|--timeout-seconds|1", "error", "timed out"},
		{"--command|sleep 900|--no-output-timeout-seconds|1", "error", "printed nothing"},
	} {
		id := cronAdd(t, fmt.Sprint("n", i), strings.Split("--every|1h|--to|42|"+tt.flags, "|")...)
		res := t.CLI("cron", "run", id, "--wait")
		said := res.Get("run.summary").Str + res.Get("run.error").Str
		t.That(res.Get("status").Str == tt.status && (res.Code == 0) == (tt.status == "ok") && strings.Contains(said, tt.want), tt.status+" with "+tt.want, res)
	}
	t.First(check.Send, "tea &lt;is&gt; ready")
	t.First(check.Send, "env in workspace")
	t.That(len(t.Seen("model", ""))+len(t.Seen(check.Send, "no_reply"))+len(t.Seen(check.Send, "noise")) == 0, "no model call, and nothing else sent")
}

func TestCronThatIsOffSavesJobsAndFiresNone(test *testing.T) {
	test.Parallel()
	for _, off := range [][2]string{{`{"cron":{"enabled":false}}`, "UNUSED=1"}, {`{}`, "OPENCLAW_SKIP_CRON=1"}} {
		t := check.Home(test, off[0])
		t.AddEnv(off[1])
		t.Must(t.Start())
		added := t.OK("cron", "add", "--name", "x", "--at", time.Now().UTC().Format(time.RFC3339), "--text", "due", "--to", "42")
		t.That(strings.Contains(added.Stderr, "scheduler is disabled"), "a warning", added)
		t.Count(check.Send, "due", 0)
		t.OK("cron", "run", "x", "--due", "--wait")
		t.First(check.Send, "due")
	}
}

func TestCronTakesThePortAndPrintsTheFieldsOfTheNewestOpenClaw(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	cronAdd(t, "bad", "--every", "1h", "--command", "exit 3", "--no-deliver")
	runJob(t, "bad")
	listed := t.OK("cron", "list", "--json", "--port", strconv.Itoa(t.Port))
	t.Has(listed.Stdout, map[string]string{
		"jobs.0.lastRunStatus": "error", "jobs.0.lastRunError": "the command exited with code 3", "jobs.0.nextRunAtMs": listed.Get("jobs.0.state.nextRunAtMs").Raw,
	})
	t.Has(currentJob(t, "bad").Raw, map[string]string{"lastRunStatus": "error", "effectiveAgentId": "main"})
	t.Has(t.RPC("cron.list", `{"compact":true}`).Raw, map[string]string{"jobs.0.scheduleKind": "every", "jobs.0.lastRunStatus": "error", "jobs.0.payload": ""})
	entry := t.OK("cron", "runs", "bad").Get("entries.0")
	t.That(entry.Get("runAtIso").Time().UnixMilli() == entry.Get("runAtMs").Int() && entry.Get("cause").Str == entry.Get("errorReason").Str, "readable times", entry.Raw)
	t.Fails("--url or --port", "cron", "list", "--port", strconv.Itoa(t.Port), "--url", "ws://127.0.0.1:"+strconv.Itoa(t.Port))
}
