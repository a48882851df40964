package e2e

import (
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

func TestJobsThatFollowByAHandWrittenNameOutlastItsChange(test *testing.T) {
	storetest.OneMachine(test)
	test.Parallel()
	t := check.Gateway(test)
	t.Must(t.Write(jobsFile, `{jobs: [
		{id: "second", name: "second", schedule: {kind: "after", job: "größe"}, payload: {kind: "text", text: "followed"}, delivery: {mode: "announce", to: "42"}},
		{id: "first", name: "Größe", schedule: `+check.Yearly+`, payload: {kind: "text", text: "x"}, delivery: {mode: "none"}}]}`))
	t.OK("cron", "edit", "first", "--name", "size")
	runJob(t, "size")
	t.Count(check.Send, "followed", 1)
	saysAll(t, t.Read(jobsFile), `"job": "first"`)
}

func TestJobsWhoseLeaderIsGoneNeedAttention(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	const rest = `payload: {kind: "text", text: "x"}, delivery: {mode: "none"}}`
	saysAll(t, applyJobs(t, `{jobs: [
		{id: "Step-1", name: "one", schedule: `+check.Yearly+`, `+rest+`,
		{id: "Step-10", name: "ten", schedule: `+check.Yearly+`, `+rest+`,
		{name: "next", schedule: {kind: "after", job: "one"}, `+rest+`]}`).Stdout, "3 added")
	t.That(!strings.Contains(t.OK("status").Stdout, "attention"), "no concern while it has a leader")
	// An id that starts as the leader's did does not take its place.
	t.OK("cron", "rm", "one")
	for _, command := range [][]string{{"status"}, {"doctor", "--only", "jobs"}, {"cron", "why", "next"}} {
		saysAll(t, t.OK(command...).Stdout, "Nothing starts it")
	}
}
