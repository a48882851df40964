package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

// hugeSize is several times the memory that capped allows. Such a file is sparse, and takes no room.
const hugeSize = 4 << 30

// capped returns a home whose processes die beyond 512 MiB of memory or 20 seconds of CPU.
func capped(test *testing.T, patches ...string) check.T {
	t := check.Home(test, patches...)
	wrapper := filepath.Join(t.Home, "capped")
	t.Must(os.WriteFile(wrapper, fmt.Appendf(nil, "#!/bin/sh\nulimit -d 524288 && ulimit -t 20 && exec %q \"$@\"\n", t.Bin), 0o700))
	t.Bin = wrapper
	return t
}

// huge makes a file of the state directory that starts with text and is far too large.
func huge(t check.T, name, text string) string {
	t.Must(t.Write(name, text))
	t.Must(os.Truncate(t.Path(name), hugeSize))
	return t.Path(name)
}

func TestAHugeInputIsRefusedWithItsLimit(test *testing.T) {
	test.Parallel()
	t := capped(test)
	t.OK("cron", "add", "--name", "notes", "--every", "1h", "--message", "x")
	file := huge(t, "huge.png", "")
	for command, limit := range map[string]string{
		"agent --local --agent main --message-file": "4 MiB",
		"cron apply -f":                                             "20 MiB",
		"cron scratch notes --file":                                 "256 KiB",
		"cron add --name s --every 1h --script":                     "1 MiB",
		"cron add --name s --every 1h --message x --trigger-script": "1 MiB",
		"config patch --file":                                       "2 MiB",
		"config set --batch-file":                                   "2 MiB",
		"webhooks test agent --file":                                "MiB",
		"message send --channel telegram --target 42 --media":       "MB",
	} {
		t.Case(command, func(t check.T) {
			t.Fails(limit, append(strings.Fields(command), file)...)
			// This one has no size to go by, and no end.
			if !strings.HasSuffix(command, "--media") {
				t.Fails(limit, append(strings.Fields(command), "/dev/zero")...)
			}
		})
	}
}

func TestAHugeFileOfTheConfigIsRefusedWithItsLimit(test *testing.T) {
	test.Parallel()
	for _, tt := range []struct{ file, patch, limit string }{
		{"openclaw.json", `{}`, "2 MiB"},
		{"part.json", `{"session":{"$include":"./part.json"}}`, "2 MiB"},
		{".env", `{}`, "2 MiB"},
		{"agents/main/agent/models.json", `{}`, "2 MiB"},
		{"agents/main/agent/auth-profiles.json", `{}`, "2 MiB"},
		{"token", `{"channels":{"telegram":{"botToken":null,"tokenFile":"$HOME/.openclaw/token"}}}`, "1 MiB"},
		{jobsFile, `{}`, "256 MiB"},
	} {
		test.Run(tt.file, func(test *testing.T) {
			if tt.file == jobsFile {
				storetest.OneMachine(test)
			}
			t := capped(test, tt.patch)
			huge(t, tt.file, "{")
			res := t.CLI("doctor")
			t.That(strings.Contains(res.Stdout, tt.limit), "the limit of "+tt.limit, res)
		})
	}
}

func TestHugeFilesInTheStateDirectoryStopNoJob(test *testing.T) {
	test.Parallel()
	for _, file := range []string{
		"cron/jobs-state.json", "cron/runs/old.jsonl", "agents/main/sessions/sessions.json", "credentials/telegram-allowFrom.json", "exec-approvals.json",
		"workspace/AGENTS.md", "workspace/HEARTBEAT.md", "workspace/MEMORY.md", "workspace/skills/big/SKILL.md",
	} {
		test.Run(file, func(test *testing.T) {
			t := capped(test)
			huge(t, file, "")
			t.Must(t.Start())
			entry := t.Fire(t.Add(check.Job{Message: "hi"}))
			t.That(entry.Get("status").Str == "ok", "a run that succeeds", entry.Raw)
			t.World.Inbound(42, "hello")
			t.First(check.Send, "pong")
		})
	}
}

func TestToolsSurviveAHugeFile(test *testing.T) {
	test.Parallel()
	t := capped(test)
	huge(t, "workspace/memory/big.md", "text\n")
	t.Must(t.Start())
	for i, call := range []string{
		`read {"path":"memory/big.md"}`, `edit {"path":"memory/big.md","edits":[{"oldText":"text","newText":"x"}]}`,
		`memory_search {"query":"text"}`, `memory_get {"path":"memory/big.md"}`,
	} {
		t.World.Reset()
		_, err := t.Turn(fmt.Sprint("agent:main:tool", i), "@tool("+call+")@")
		t.Must(err)
		messages := t.World.Requests("model")[1].Messages()
		answer := messages[len(messages)-1].Text
		t.That(answer != "" && len(answer) < 60<<10, "a short answer to "+call, len(answer))
	}
}

func TestValuesBeyondTheirLimitsAreRefused(test *testing.T) {
	test.Parallel()
	t := capped(test)
	t.Must(t.Start())
	job := "cron add --name j --every 1h --message x "
	for command, want := range map[string]string{
		"agent -m x --session-key " + strings.Repeat("k", 513): "512",
		"cron next --every 1h --count 10001":                   "10",
		job + "--retry 21":                                     "20",
		job + strings.Repeat("--also-to telegram:1 ", 21):      "20",
		"config set " + strings.Repeat("a.", 32) + "a 1":       "32 steps",
		"system event --text " + strings.Repeat("e", 64<<10+1): "limit is 65536",
		"cron add --name j --at 3700d --message x":             "limit is 10",
	} {
		t.Case(command[:20], func(t check.T) { t.Fails(want, strings.Fields(command)...) })
	}
	_, err := t.Call("cron.add", check.Job{Message: strings.Repeat("m", 1<<20)}.JSON())
	t.That(err != nil && strings.Contains(err.Error(), "1 MiB"), "a job's limit", err)
	deep := strings.Repeat("[", 1<<19)
	status, _ := t.Hook("agent", deep[:256<<10])
	t.That(status == 400, "400 for a body nested without end", status)
	status, _ = t.Hook("agent", deep)
	t.That(status == 413, "413 for a body that is too large", status)
}

func TestSmallInputsThatWouldTakeMuchMemoryAreRefused(test *testing.T) {
	test.Parallel()
	t := capped(test, `{"hooks":{"mappings":[{"match":{"path":"each"},"forEach":"list","messageTemplate":"{{rest}}"}]}}`)
	t.Must(t.Start())
	list := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }

	_, err := t.Call("agent", `{"message":"x","idempotencyKey":"k","attachments":`+list(250_001)+`}`)
	t.That(err != nil && strings.Contains(err.Error(), "limit is 250000"), "the limit of a list", err)
	status, answer := t.Hook("each", fmt.Sprintf(`{"list":%s,"rest":%q}`, list(1000), strings.Repeat("x", 250_000)))
	t.That(status == 413, "413 for items that each repeat the rest", status, answer)

	t.Must(t.Write("part.json", `{"a":`+list(150_000)+`}`))
	for _, config := range []string{`{"a":` + list(1_000_000) + `}`, `{"$include":["./part.json","./part.json","./part.json"]}`} {
		t.Must(t.Write("openclaw.json", config))
		t.Fails("400000", "config", "validate")
	}
}
