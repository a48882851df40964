package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

// beatingGateway has a user who last wrote from the Telegram chat 42.
func beatingGateway(test *testing.T, settings string) check.T {
	t := check.Home(test, `{"agents":{"list":[{"id":"main"}],"defaults":{"heartbeat":{`+settings+`}}}}`)
	t.Must(t.Write("agents/main/sessions/sessions.json", fmt.Sprintf(`{"agent:main:main":{"sessionId":"chat",
		"updatedAt":%d,"sessionStartedAt":%[1]d,"lastInteractionAt":%[1]d,"lastChannel":"telegram","lastTo":"42"}}`, time.Now().UnixMilli())))
	t.Must(t.Start())
	return t
}

func awaitBeat(t check.T, outcome string) {
	t.Helper()
	t.Soon("a beat that is "+outcome, func() bool {
		last := t.RPC("last-heartbeat", `{}`)
		return strings.TrimSpace(last.Get("status").Str+" "+last.Get("reason").Str) == outcome
	})
}

func TestHeartbeatSendsAnAlertOnceAndNeverItsToken(test *testing.T) {
	test.Parallel()
	t := beatingGateway(test, `"every":"300ms","target":"telegram","to":"42","model":"fake/other"`)
	task := func(prompt string) {
		t.Must(t.Write("workspace/HEARTBEAT.md", "tasks:\n- name: look\n  interval: 1ms\n  prompt: "+prompt))
	}
	awaitBeat(t, "skipped empty-heartbeat-file")
	t.That(len(t.Seen("model", "")) == 0, "no model call without a checklist")
	task("@say(**HEARTBEAT_OK** all fine)@")
	awaitBeat(t, "ok-token")
	t.Soon("an indicator", func() bool { return t.RPC("last-heartbeat", `{}`).Get("indicatorType").Str == "ok" })
	task("@say(disk is full)@")
	awaitBeat(t, "skipped duplicate")
	t.Count(check.Send, "", 1)
	t.That(t.First(check.Send, "disk is full").Field("chat_id") == "42" && t.First("model", "").Field("model") == "other", "the beat's own target and model")

	t.OK("system", "heartbeat", "disable")
	awaitBeat(t, "skipped disabled")
	t.That(t.OK("system", "heartbeat", "last").Get("status").Str == "skipped", "the last beat")
	t.OK("agent", "--agent", "main", "-m", "a chat turn")
	t.That(t.First("model", "a chat turn").Field("model") == "echo", "the default model in chat")
}

func TestHeartbeatWithNoTargetSendsNothing(test *testing.T) {
	test.Parallel()
	t := beatingGateway(test, ``)
	t.OK("system", "event", "--text", "@say(worth knowing)@", "--mode", "now")
	awaitBeat(t, "skipped no-target")
	t.That(len(t.Seen("model", "worth knowing")) == 1 && len(t.Seen(check.Send, "")) == 0, "a turn and no message")
	t.OK("system", "event", "--text", "sweep the yard")
	t.OK("agent", "--agent", "main", "-m", "good morning")
	t.That(len(t.Seen("model", "sweep the yard")) == 1 && strings.Contains(t.First("model", "good morning").Raw, "sweep the yard"), "a waiting event to lead the next turn")
}

func TestHeartbeatSettingsNeverSwallowAReminder(test *testing.T) {
	test.Parallel()
	for name, tt := range map[string]struct{ settings, flags string }{
		"heartbeats off":           {`"every":"0m"`, "--wake now"},
		"quiet hours":              {`"activeHours":{"start":"01:00","end":"01:00"}`, "--wake now"},
		"the next beat":            {`"every":"300ms"`, "--wake next-heartbeat"},
		"beats in another session": {`"every":"300ms","session":"beats"`, "--wake next-heartbeat"},
		"a job of another session": {`"every":"300ms"`, "--wake next-heartbeat --session-key agent:main:project"},
	} {
		test.Run(name, func(test *testing.T) {
			test.Parallel()
			t := beatingGateway(test, tt.settings)
			const clocks = `sessions.#(key=="agent:main:main").[sessionId,sessionStartedAt,lastInteractionAt]`
			before := t.RPC("sessions.list", `{}`).Get(clocks).Raw
			cronAdd(t, "fern", append(strings.Fields(tt.flags), "--at", "1ms", "--system-event", "@say(water the fern)@")...)
			t.Count(check.Send, "water the fern", 1)
			t.That(len(t.Seen("model", "water the fern")) == 1, "one model call")
			t.That(before != "" && t.RPC("sessions.list", `{}`).Get(clocks).Raw == before, "the chat's session as it was", before)
		})
	}
}

func TestHeartbeatWithAReminderAndNoRouteFails(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"agents":{"list":[{"id":"main"}],"defaults":{"heartbeat":{"every":"300ms"}}}}`)
	cronAdd(t, "fern", "--at", "1ms", "--wake", "next-heartbeat", "--system-event", "water the fern")
	t.Soon("a warning in the log", func() bool { return strings.Contains(t.Read("gateway.out"), "nowhere to go") })
}

func TestHeartbeatsTokenSilencesAJobButNotAReminder(test *testing.T) {
	test.Parallel()
	t := beatingGateway(test, `"every":"0m","ackMaxChars":20`)
	for name, flags := range map[string][]string{
		"quiet":    {"--message", "@say(No new mail. HEARTBEAT_OK)@"},
		"long":     {"--message", "@say(HEARTBEAT_OK but the disk is nearly full)@"},
		"reminder": {"--system-event", "@say(Water the fern. HEARTBEAT_OK)@"},
	} {
		cronAdd(t, name, append(flags, "--every", "1h")...)
		t.Has(runJob(t, name).Raw, map[string]string{"status": "ok", "completionStatus": "succeeded"})
	}
	t.First(check.Send, "nearly full")
	t.First(check.Send, "Water the fern")
	t.That(len(t.Seen(check.Send, "")) == 2 && len(t.Seen(check.Send, "HEARTBEAT_OK")) == 0, "two messages, without the token")
}

func TestHeartbeatSetsOffNoMoreOfItsKind(test *testing.T) {
	test.Parallel()
	const add = `@tool(cron {"action":"add","job":{"name":"more","schedule":{"kind":"every","everyMs":3600000},"payload":{"kind":"text","text":"fern"}}})@`
	t := beatingGateway(test, `"every":"300ms"`)
	t.OK("system", "event", "--mode", "now", "--text", `@tool(cron {"action":"wake","mode":"now","text":"again"})@`)
	t.First("model", "this turn is a heartbeat already")

	cronAdd(t, "fern", "--at", "1ms", "--wake", "next-heartbeat", "--system-event", "remind me every hour "+add)
	t.First("model", "The schedule exists already")
	t.Fails("more", "cron", "get", "more")

	t.OK("system", "event", "--mode", "now", "--text", add)
	t.Soon("the job that an event has asked for", func() bool { return t.CLI("cron", "get", "more").Code == 0 })
}

func TestAReminderForABeatThatNeverComesGetsAWarning(test *testing.T) {
	test.Parallel()
	t := beatingGateway(test, `"every":"0m"`)
	res := t.OK("cron", "add", "--name", "fern", "--at", "1h", "--system-event", "water the fern", "--wake", "next-heartbeat")
	t.That(strings.Contains(res.Stderr, "waits for a heartbeat"), "a warning", res)
}
