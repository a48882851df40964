package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
)

func applyJobs(t check.T, text string, flags ...string) rig.Result {
	t.Must(t.Write("mine.json5", text))
	return t.CLI(append([]string{"cron", "apply", "-f", t.Path("mine.json5")}, flags...)...)
}

func TestJobsThatAreExportedApplyWithoutChange(test *testing.T) {
	storetest.OneMachine(test)
	test.Parallel()
	t := check.Gateway(test)
	t.Must(t.Write(jobsFile, `{"jobs":[{"id":"by-hand","schedule":"0 * * * *","text":"old","note":"mine"},{"id":"broken","schedule":7}]}`))
	cronAdd(t, "zulu", "--every", "1h", "--command", "true", "--command-env", "A=<1>", "--no-deliver", "--until", "30d")
	cronAdd(t, "alpha", "--after", "zulu", "--text", "x", "--no-deliver")
	cronAdd(t, "twin", "--at", "2h", "--text", "1")
	cronAdd(t, "twin", "--at", "3h", "--text", "2")
	exported := t.OK("cron", "export").Stdout
	runJob(t, "zulu")
	t.That(t.OK("cron", "export").Stdout == exported && !strings.Contains(exported, "state"), "the same text after a run", exported)
	saysAll(t, exported, `"job": "zulu"`)
	file := t.Read(jobsFile)
	saysAll(t, applyJobs(t, exported, "--prune").Stdout, "0 added, 0 updated, 0 removed, 6 unchanged")
	t.That(t.Read(jobsFile) == file, "jobs.json untouched")

	t.OK("cron", "rm", "broken")
	t.OK("cron", "rm", "by-hand")
	exported = t.OK("cron", "export").Stdout
	other := check.Home(test)
	saysAll(t, applyJobs(other, exported).Stdout, "4 added")
	t.That(other.OK("cron", "export").Stdout == exported, "the same jobs on another machine")
}

func TestJobsAreAppliedAllOrNone(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	cronAdd(t, "mine", "--every", "1h", "--text", "not in git")
	taken := cronAdd(t, "gather", "--every", "1h", "--command", "true", "--no-deliver")
	runJob(t, "gather")
	slot := currentJob(t, "gather").Get("state.nextRunAtMs").Raw
	const file = "\ufeff// Comments, a BOM and CRLF.\r\n{jobs: [\r\n" +
		"{name: 'tell', schedule: {kind: 'after', job: 'gather'}, payload: {kind: 'text', text: 'x'}},\r\n" +
		"{declarationKey: 'g', name: 'gather', schedule: {everyMs: 3600000}, payload: {argv: ['date']}, delivery: {mode: 'none'}},\r\n" +
		"{name: 'past', schedule: {at: '2020-01-01T00:00:00Z'}, text: 'x'},\r\n]}"
	before := t.Read(jobsFile)
	saysAll(t, applyJobs(t, file, "--dry-run").Stdout, "+ tell", "~ gather", `payload.argv: ["sh","-lc","true"] -> ["date"]`)
	for bad, want := range map[string]string{
		strings.Replace(file, "argv", "argw", 1):                                   `job 2 (gather): unknown field "payload.argw"`,
		strings.Replace(file, "everyMs: 3600000", "kind: 'after', job: 'tell'", 1): "cycle",
		strings.Replace(file, "2020-01-01T00:00:00Z", "20m", 1):                    "would move with every apply",
		strings.Replace(file, "'past'", "'tell'", 1):                               "same name",
		strings.Replace(file, "jobs:", "job:", 1):                                  "no list of jobs",
		"": "mine.json5",
	} {
		res := applyJobs(t, bad, "--prune")
		t.That(res.Code == 1 && strings.Contains(res.Stderr, want), want, res)
	}
	t.That(t.Read(jobsFile) == before && t.RPC("cron.status", "{}").Get("jobs").Int() == 2, "nothing changed so far")

	saysAll(t, applyJobs(t, file, "--prune").Stdout, "1 added, 1 updated, 0 removed")
	saysAll(t, applyJobs(t, file, "--prune").Stdout, "0 added, 0 updated, 0 removed, 2 unchanged")
	saysAll(t, applyJobs(t, strings.ReplaceAll(file, "'gather'", "'collect'")).Stdout, "0 added, 1 updated")
	t.Has(currentJob(t, "collect").Raw, map[string]string{"id": taken, "state.nextRunAtMs": slot})
	t.That(len(t.Runs("collect")) == 1, "its history")
	saysAll(t, applyJobs(t, "[]").Stdout, "0 removed")
	saysAll(t, applyJobs(t, "[]", "--prune").Stdout, "2 removed")
	t.Has(t.OK("cron", "export").Stdout, map[string]string{"jobs.#.name": `["mine"]`})

	const limited = `[{name: 'once', maxRuns: 1, schedule: {everyMs: 100}, payload: {kind: 'text', text: 'x'}, delivery: {mode: 'none'}}]`
	applyJobs(t, limited)
	awaitDisabled(t, "once")
	saysAll(t, applyJobs(t, limited).Stdout, "1 unchanged")
}

func TestJobsThatFollowOthersAreAppliedAsAWhole(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	apply := func(jobs ...string) []string {
		t.Must(t.Write("jobs.json5", "["+strings.Join(jobs, ",")+"]"))
		return []string{"cron", "apply", "-f", t.Path("jobs.json5"), "--prune"}
	}
	const (
		ahead    = `{name: "first", schedule: {at: "YEAR-01-01T00:00:00Z"}, payload: {kind: "text", text: "x"}}`
		follower = `{name: "second", schedule: {kind: "after", job: "first"}, payload: {kind: "text", text: "x"}}`
	)
	passed := strings.Replace(ahead, "YEAR", "2020", 1)
	saysAll(t, t.OK(apply(follower, passed)...).Stdout, "0 added")
	saysAll(t, t.OK(apply(follower, strings.Replace(ahead, "YEAR", strconv.Itoa(time.Now().Year()+2), 1))...).Stdout, "2 added")
	t.Fails(`follows the job "first", which --prune would remove`, apply(follower)...)
	// This is how things stand once the one-shot has run.
	t.OK("cron", "rm", "first")
	saysAll(t, t.OK(apply(follower, passed)...).Stdout, "0 added, 0 updated, 0 removed, 1 unchanged")
}

func TestJobsOfEarlyOpenClawAreAppliedAsItWroteThem(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	saysAll(t, applyJobs(t, `{"version":1,"jobs":[{"id":"early","name":"early","schedule":`+check.Yearly+`,"sessionTarget":"isolated",
		"payload":{"kind":"agentTurn","message":"hi","deliver":false},"isolation":{"postToMainPrefix":"Cron"},"state":{}}]}`).Stdout, "1 added")
}
