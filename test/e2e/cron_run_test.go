package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/fake"
)

func TestJobChoosesItsModels(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"agents":{"list":[{"id":"main"},{"id":"ops","model":"fake/echo"}],"defaults":{
		"model":{"fallbacks":["fake/other"]},"models":{"fake/echo":{},"fake/other":{"alias":"small"},"fake/fail-401":{}}}}}`)
	for i, tt := range []struct{ name, payload, extra, status, models string }{
		{"an alias", `,"model":"small"`, "", "ok", "other"},
		{"the default after an override", "", "", "ok", "echo"},
		{"the configured fallbacks", `,"model":"fake/fail-401"`, "", "ok", "fail-401 other"},
		{"its own fallbacks", `,"model":"fake/fail-401","fallbacks":["fake/echo"]`, "", "ok", "fail-401 echo"},
		{"no fallbacks", `,"model":"fake/fail-401","fallbacks":[]`, "", "error", "fail-401"},
		{"none for an agent with its own model", `,"model":"fake/fail-401"`, `,"agentId":"ops"`, "error", "fail-401"},
		{"a model that is not allowed", `,"model":"fake/fail-500"`, "", "error", ""},
	} {
		word := fmt.Sprintf("case-%d.", i)
		run := t.Fire(t.Add(check.Job{Message: word, Payload: tt.payload, Extra: tt.extra}))
		var models []string
		for _, req := range t.Seen("model", word) {
			models = append(models, req.Field("model"))
		}
		t.That(run.Get("status").Str == tt.status && strings.Join(models, " ") == tt.models, tt.name, models, run.Raw)
	}
}

func TestJobSessionsAndContext(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.Must(t.Write("workspace/AGENTS.md", "house rules"))
	_, err := t.Turn("agent:main:chat", "said before")
	t.Must(err)
	for i, tt := range []struct {
		job                 check.Job
		mentions            int
		chat, workspaceRead bool
	}{
		{check.Job{}, 1, false, true},
		{check.Job{Payload: `,"lightContext":true`}, 1, false, false},
		{check.Job{Session: "session:standup"}, 2, false, true},
		{check.Job{Session: "current", Extra: `,"sessionKey":"agent:main:chat"`}, 2, true, true},
	} {
		tt.job.Message = fmt.Sprintf("case-%d.", i)
		id := t.Add(tt.job)
		t.Fire(id)
		t.Fire(id)
		second := t.Seen("model", tt.job.Message)[1].Raw
		t.That(strings.Count(second, tt.job.Message) == tt.mentions && strings.Contains(second, "said before") == tt.chat &&
			strings.Contains(second, "house rules") == tt.workspaceRead, fmt.Sprintf("%+v", tt), second)
	}
}

func TestJobWhoseModelSaysNothingIsAskedAgainAndThenFails(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"models":{"providers":{"odd":{"baseUrl":"$WORLD/v1","api":"openai-completions","models":[{"id":"mute"}]}}}}`)
	fire := func(message, payload string) string {
		return t.Fire(t.Add(check.Job{Message: message, Payload: payload, Delivery: check.Announce})).Raw
	}
	t.Has(fire("@say(<think>hm</think>)@", ""), jsonFields{"status": "ok", "summary": "pong"})

	t.Has(fire(`has written @tool(message {"action":"send","message":"by hand"})@ @say()@`, ""), jsonFields{"status": "ok"})
	t.Count("model", "has written", 2)

	t.Has(fire("never speaks", `,"model":"odd/mute"`), jsonFields{"status": "error"})
	t.Count("model", "never speaks", 2)
	t.First(check.Send, "gave no reply")
}

func TestJobStatusFollowsFactsAndNotProse(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	recovers := t.Fire(t.Add(check.Job{Message: `@tool(exec {"command":"exit 1"})@ @say(0 failed, permission denied)@`, Delivery: check.Announce}))
	t.That(recovers.Get("status").Str == "ok" && recovers.Get("delivered").Bool(), "ok and delivered", recovers.Raw)

	t.Fire(t.Add(check.Job{Message: "slow-start @say(On it.)@", Delivery: check.Announce}))
	t.That(len(t.Seen("model", "slow-start")) == 2 && len(t.Seen(check.Send, "On it")) == 0, "one more ask after a bare acknowledgement")

	t.World.Inject(fake.Fault{Kind: "model", Status: 403, Times: 1})
	id := t.Add(check.Job{Message: "@say(NO_REPLY)@", Delivery: check.Announce, Schedule: `{"kind":"every","everyMs":1000}`})
	t.First(check.Send, "failed: ")
	state := jobOf(t, id).Get("state")
	t.That(state.Get("consecutiveErrors").Int() == 1 && state.Get("nextRunAtMs").Int() >= state.Get("lastRunAtMs").Int()+30_000, "an error and a backoff", state.Raw)
	t.RPC("cron.run", `{"id":%q}`, id)
	t.First(check.Send, "has recovered")
}

func TestJobThatRunsOnceIsRetriedOnlyForPassingErrors(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"cron":{"retry":{"maxAttempts":2,"backoffMs":[10]}}}`)
	for model, tries := range map[string]int{"fail-401": 1, "fail-500": 3} {
		id := t.Add(check.Job{Message: "x", Schedule: check.In(0), Delivery: check.Announce, Payload: `,"model":"fake/` + model + `"`})
		alert := t.First(check.Send, id).Field("text")
		t.That(len(t.Runs(id)) == tries && !jobOf(t, id).Get("enabled").Bool() && strings.Contains(alert, "disabled"), fmt.Sprint("given up after ", tries), alert, t.Runs(id))
	}
}

func TestJobWaitsItsTurnAndBlocksNothingElse(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"cron":{"maxConcurrentRuns":1}}`)
	slow := t.Add(check.Job{Message: `slow-job @tool(exec {"command":"until [ -e ~/go ]; do sleep 0.05; done"})@`})
	waiting := t.Add(check.Job{Message: "waiting-job", Payload: `,"timeoutSeconds":3`})
	t.RPC("cron.run", `{"id":%q}`, slow)
	t.First("model", "slow-job")
	t.RPC("cron.run", `{"id":%q}`, waiting)
	queued := time.Now()
	t.That(t.CLI("cron", "run", slow).Get("reason").Str == "already-running", "no overlap")
	t.That(strings.Contains(t.OK("cron", "list").Stdout, "running"), "a list meanwhile")
	t.OK("agent", "--agent", "main", "-m", "hi")
	time.Sleep(time.Until(queued.Add(3100 * time.Millisecond)))
	t.That(len(t.Seen("model", "waiting-job")) == 0, "one job at a time")
	t.Must(os.WriteFile(t.Home+"/go", nil, 0o600))
	t.Soon("the second job's run", func() bool { return len(t.Runs(waiting)) == 1 })
	t.That(t.Runs(waiting)[0].Get("status").Str == "ok", "time in the queue not to count", t.Runs(waiting))
}

func TestJobThatTimesOutLeavesNoChild(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	id := t.Add(check.Job{Message: `@tool(exec {"command":"while :; do echo >> ~/.openclaw/pulse; sleep 0.05; done & wait"})@`, Payload: `,"timeoutSeconds":3`})
	run := t.Fire(id)
	t.That(strings.Contains(run.Get("error").Str, "timed out") && !jobOf(t, id).Get("state.runningAtMs").Exists(), "a timeout, and no marker", run.Raw)
	pulse := t.Read("pulse")
	t.Settle()
	t.That(pulse != "" && t.Read("pulse") == pulse, "the child to have run and ended")
}

func TestJobResumesAfterAKill(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	id := t.Add(check.Job{Message: "@sleep(1000)@ @say(survived)@", Schedule: check.In(0), Delivery: check.Announce})
	t.First("model", "survived")
	t.Stop(syscall.SIGKILL)
	t.Must(t.Start())
	t.Count(check.Send, "survived", 1)
	t.That(len(t.Runs(id)) == 1, "one run", t.Runs(id))
}

func TestJobThatResumesDoesNotReadAgainWhatItHasRead(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.Must(t.Write("workspace/orders.txt", "before the kill"))
	// The first call gets its answer, and the one with the tool's result waits for a retry.
	t.World.Inject(fake.Fault{Kind: "model", Status: 503, Skip: 1, Times: 2})
	t.Add(check.Job{Message: `@tool(read {"path":"orders.txt"})@ @say(survived)@`, Schedule: check.In(0), Delivery: check.Announce})
	t.First("model", "before the kill")
	t.Stop(syscall.SIGKILL)
	t.Must(t.Write("workspace/orders.txt", "after the kill"))
	t.Must(t.Start())
	t.Count(check.Send, "survived", 1)
	t.That(len(t.Seen("model", "after the kill")) == 0, "the file to be read once")
}

func TestJobKeepsTheModelChosenOnItsSessionAndNotItsRoute(test *testing.T) {
	storetest.OneMachine(test)
	test.Parallel()
	t := check.Home(test)
	t.Must(t.Write(jobsFile, handFile(check.Job{Message: "x", Delivery: `{"mode":"announce"}`, Extra: `,"id":"a"`}.JSON())))
	t.Must(t.Write("agents/main/sessions/sessions.json", fmt.Sprintf(`{"agent:main:cron:a":{"sessionId":"old","updatedAt":%d,
		"providerOverride":"fake","modelOverride":"other","modelOverrideSource":"user","lastChannel":"telegram","lastTo":"42"}}`, time.Now().UnixMilli())))
	t.Must(t.Start())
	for range 2 {
		run := t.Fire("a")
		t.That(run.Get("model").Str == "other" && run.Get("sessionId").Str != "old" && !run.Get("delivered").Bool(), "the choice, a new transcript and no route", run.Raw)
	}
	t.OK("cron", "edit", "a", "--model", "fake/echo")
	t.That(t.Fire("a").Get("model").Str == "echo", "the job's model first")
}

func TestJobKeepsTheSettingsOfItsSessionThroughNewTranscripts(test *testing.T) {
	storetest.OneMachine(test)
	test.Parallel()
	t := check.Home(test)
	t.Must(t.Write(jobsFile, handFile(check.Job{Message: "x", Extra: `,"id":"a"`}.JSON())))
	t.Must(t.Write("agents/main/sessions/sessions.json", fmt.Sprintf(`{"agent:main:cron:a":{"sessionId":"old","updatedAt":%d,
		"thinkingLevel":"high","verboseLevel":"on","fastMode":false,"label":"Mine"}}`, time.Now().UnixMilli())))
	t.Must(t.Start())
	first, second := t.Fire("a"), t.Fire("a")
	t.That(first.Get("sessionId").Str != second.Get("sessionId").Str, "a transcript for each run")
	t.Has(t.OK("sessions", "--json").Get("sessions.0").Raw, jsonFields{"thinkingLevel": "high", "verboseLevel": "on", "fastMode": "false", "label": "Mine"})
}

func TestJobWhoseCommandIsRefusedByPolicyFails(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"tools":{"exec":{"security":"deny"}}}`)
	run := t.Fire(t.Add(check.Job{Message: `@tool(exec {"command":"true"})@ @say(All done.)@`}))
	t.That(run.Get("status").Str == "error" && strings.Contains(run.Get("error").Str, "exec"), "an error, whatever the model says", run.Raw)
}

func jobProviderAt(url string) string {
	return `{"models":{"providers":{"own":{"baseUrl":"` + url + `/v1","apiKey":"k","api":"openai-completions","models":[{"id":"m","name":"m"}]}}}}`
}

func TestJobIsSkippedWhileItsLocalProviderIsDown(test *testing.T) {
	test.Parallel()
	// A rig that is not started holds a port on which nothing listens.
	t := check.Gateway(test, jobProviderAt(fmt.Sprint("http://127.0.0.1:", check.Home(test).Port)))
	id := t.Add(check.Job{Message: "x", Payload: `,"model":"own/m"`})
	run, state := t.Fire(id), jobOf(t, id).Get("state")
	t.That(run.Get("status").Str == "skipped" && run.Get("error").Str != "", "a skip with its reason", run.Raw)
	t.That(state.Get("consecutiveSkipped").Int() == 1 && state.Get("consecutiveErrors").Int() == 0, "a counter of its own", state.Raw)
	t.OK("cron", "edit", id, "--fallbacks", "fake/other")
	t.That(t.Fire(id).Get("model").Str == "other", "a run on the model that is up")
}

func TestJobThatGoesInCirclesEndsAtTheStepLimit(test *testing.T) {
	test.Parallel()
	stubborn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"call_%d","function":{"name":"read","arguments":"{\"path\":\"x\"}"}}]},`+
			`"finish_reason":"tool_calls"}]}`+"\n\ndata: [DONE]\n\n", time.Now().UnixNano())
	}))
	defer stubborn.Close()
	t := check.Gateway(test, jobProviderAt(stubborn.URL))
	res := t.CLI("cron", "run", t.Add(check.Job{Message: "x", Payload: `,"model":"own/m"`}), "--wait")
	t.That(res.Code == 1 && strings.Contains(res.Get("run.error").Str, "limit"), "an error that names the limit", res)
}
