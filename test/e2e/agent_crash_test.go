//go:build unix

package e2e

import (
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/fake"
)

// endlessCommand is a tool call that leaves a line in the file tally, and then waits.
const endlessCommand = `@tool(exec {"command":"echo once >> tally; sleep 600"})@`

func awaitTally(t check.T) {
	t.Helper()
	t.Soon("the command to start", func() bool { return t.Read("workspace/tally") != "" })
}

func TestAgentFallsBackWhenTheGatewayIsDown(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	res := t.OK(turnIn("down", "said offline", "--json", "--run-id", "offline")...)
	t.Has(res.Stdout, jsonFields{"payloads.0.text": "pong", "meta.transport": "embedded", "meta.fallbackFrom": "gateway", "meta.fallbackReason": ""})
	t.That(strings.Contains(res.Stderr, "EMBEDDED FALLBACK"), "a note", res)

	t.Must(t.Start())
	t.OK(turnIn("down", "repeated", "--run-id", "offline")...)
	t.OK(turnIn("down", "said online")...)
	t.That(modelsAskedFor(t, "said offline") == "echo echo" && modelsAskedFor(t, "repeated") == "", "the gateway to know the turn and its id")
}

func TestAgentDoesNotFallBackFromARefusal(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.AddEnv("OPENCLAW_GATEWAY_TOKEN=not-the-token")
	res := t.Fails("token mismatch", turnIn("refused", "hi", "--json")...)
	t.Has(res.Stdout, jsonFields{"error.type": "refused"})
	t.That(modelsAskedFor(t, "") == "", "no turn")
}

func TestAgentAbortsOnASignal(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	tests := []struct {
		name   string
		signal syscall.Signal
		flag   string
		code   int
	}{
		{"term", syscall.SIGTERM, "--json", 143},
		{"int", syscall.SIGINT, "--json", 130},
		{"local-term", syscall.SIGTERM, "--local", 143},
		{"local-int", syscall.SIGINT, "--local", 130},
	}
	for _, tt := range tests {
		t.Case(tt.name, func(t check.T) {
			t.World.Reset()
			turn := t.Spawn(turnIn(tt.name, "@hold(ever)@", "--json", "--run-id", tt.name, tt.flag)...)
			t.First("model", "")
			res := turn.Stop(tt.signal)
			t.That(res.Code == tt.code && modelsAskedFor(t, "") == "echo", "the signal's exit code and no second try", res)
			t.Has(res.Stdout, jsonFields{"error.type": "aborted"})
			t.Has(t.RPC("agent.wait", `{"runId":%q}`, tt.name).Raw, jsonFields{"error": "aborted"})
		})
	}
}

func TestAgentStopsItsCommandsWhenItsTerminalCloses(test *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		test.Skip("under nohup, the program ignores a hangup too")
	}
	test.Parallel()
	t := check.Home(test)
	turn := t.Spawn(turnIn("hangup", `@tool(exec {"command":"echo $$ > tally; exec sleep 600"})@`, "--local")...)
	awaitTally(t)
	res := turn.Stop(syscall.SIGHUP)
	command, err := strconv.Atoi(strings.TrimSpace(t.Read("workspace/tally")))
	t.Must(err)
	t.That(res.Code == 129 && syscall.Kill(command, 0) != nil, "the signal's exit code, and no command left", res)
}

func TestAgentAbortedDuringDeliverySendsNothingLater(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.World.Inject(fake.Fault{Kind: check.Send, Status: 429, Times: 99})
	for _, mode := range []string{"--local", "--local=false"} {
		args := turnIn("recall", "@say(for"+mode+")@", mode, "--run-id", "for"+mode, "--deliver", "--to", "42", "--json")
		turn := t.Spawn(args...)
		t.First(check.Send, "for"+mode)
		t.Has(turn.Stop(syscall.SIGTERM).Stdout, jsonFields{"deliveryStatus.status": "failed"})
		t.Has(t.Fails("not delivered", args...).Stdout, jsonFields{"deliveryStatus.status": "failed"})
	}
}

func TestAgentPairsAnAbortedToolCallWithAResult(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	turn := t.Spawn(turnIn("orphan", endlessCommand)...)
	awaitTally(t)
	turn.Stop(syscall.SIGTERM)
	t.OK(turnIn("orphan", "carry on @say(fine)@")...)
	sent := t.First("model", "carry on").Raw
	calls, results := gjson.Get(sent, "messages.#.tool_calls|@flatten|#.id").Raw, gjson.Get(sent, "messages.#.tool_call_id").Raw
	t.That(calls == results && calls != "[]", "one result for each call", calls, results)
}

func TestAgentRunIDHoldsAcrossRestarts(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	args := turnIn("once", "@hold(answer)@ @say(only once)@", "--run-id", "nightly-1")
	first := t.Spawn(args...)
	t.First("model", "only once")
	t.Has(t.OK(append(args, "--json")...).Stdout, jsonFields{"status": "in_flight", "runId": "nightly-1"})
	res := t.OK(append(args, "--local")...)
	t.That(res.Stdout == "" && strings.Contains(res.Stderr, "in flight"), "a note alone", res)
	t.World.Release("answer")
	t.That(first.Wait().Stdout == "only once\n", "the reply")

	t.Stop(syscall.SIGKILL)
	t.That(t.OK(args...).Stdout == "only once\n", "the stored reply without a gateway")
	t.Must(t.Start())
	t.That(t.OK(args...).Stdout == "only once\n", "the stored reply from the next gateway")
	t.That(modelsAskedFor(t, "") == "echo", "one model call", modelsAskedFor(t, ""))
}

func TestAgentLocalAndGatewayTurnsShareASessionsLine(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.RPC("agent", `{"sessionKey":"line","message":"first @hold(first)@ @say(answer-1)@","idempotencyKey":"1"}`)
	t.First("model", "first")
	local := t.Spawn(turnIn("line", "second @hold(second)@ @say(answer-2)@", "--local")...)
	t.OK(turnIn("elsewhere", "beside", "--local")...)
	t.Count("model", "second", 0)
	t.World.Release("first")
	t.First("model", "second")
	t.RPC("agent", `{"sessionKey":"line","message":"third @say(answer-3)@","idempotencyKey":"3"}`)
	t.Count("model", "third", 0)
	t.World.Release("second")
	t.That(local.Wait().Stdout == "answer-2\n", "the local reply")
	t.RPC("agent.wait", `{"runId":"3"}`)
	t.Has(t.RPC("chat.history", `{"sessionKey":"line"}`).Raw, jsonFields{
		"messages.#": "6", "messages.1.content.0.text": "answer-1", "messages.3.content.0.text": "answer-2", "messages.5.content.0.text": "answer-3",
	})
}

func TestAgentSessionIsFreeOnceALocalRunIsKilled(test *testing.T) {
	test.Parallel()
	for name, home := range map[string]func(*testing.T, ...string) check.T{"with a gateway": check.Gateway, "without": check.Home} {
		test.Run(name, func(test *testing.T) {
			test.Parallel()
			t := home(test)
			turn := t.Spawn(turnIn("killed", endlessCommand, "--local", "--run-id", "victim")...)
			awaitTally(t)
			turn.Stop(syscall.SIGKILL)
			t.That(t.OK(turnIn("killed", "@say(free)@")...).Stdout == "free\n", "the next turn to run")
			t.Fails("aborted", turnIn("killed", "again", "--run-id", "victim")...)
			t.That(t.Read("workspace/tally") == "once\n", "one run of the command")
		})
	}
}

func TestAgentTakesOverFromAKilledGateway(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	turn := t.Spawn(turnIn("over", endlessCommand+" @say(resumed)@", "--json", "--deliver", "--reply-to", "42")...)
	awaitTally(t)
	t.Stop(syscall.SIGKILL)
	t.Has(turn.Wait().Stdout, jsonFields{"payloads.0.text": "resumed", "meta.fallbackFrom": "gateway", "deliveryStatus.status": "sent"})
	t.Must(t.Start())
	t.Count(check.Send, "resumed", 1)
	t.That(t.Read("workspace/tally") == "once\n" && modelsAskedFor(t, "") == "echo echo", "nothing done twice", modelsAskedFor(t, ""))
}

func TestAgentWaitsThroughARestartOfTheGateway(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	turn := t.Spawn(turnIn("restart", endlessCommand+" @say(resumed)@")...)
	awaitTally(t)
	t.Stop(syscall.SIGKILL)
	t.Must(t.Start())
	res := turn.Wait()
	t.That(res.Code == 0 && res.Stdout == "resumed\n" && t.Read("workspace/tally") == "once\n", "the reply of the same run", res)
}

func TestAgentRepeatSendsWhatAKilledLocalRunLeftUnsent(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	t.World.Inject(fake.Fault{Kind: check.Send, Status: 429, Times: 3})
	args := turnIn("unsent", "@say(left behind)@", "--local", "--run-id", "unsent", "--deliver", "--reply-to", "42", "--json")
	turn := t.Spawn(args...)
	t.First(check.Send, "left behind")
	turn.Stop(syscall.SIGKILL)
	t.World.Reset()
	t.Has(t.Spawn(args...).Wait().Stdout, jsonFields{"deliveryStatus.status": "sent"})
	t.That(modelsAskedFor(t, "") == "", "no second turn")
}
