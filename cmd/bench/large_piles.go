package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/fake"
)

// manySessions are what a day of a hook each second leaves behind.
func (t trial) manySessions() error {
	now := time.Now().UnixMilli()
	err := t.fill(100_000,
		fmt.Sprintf(`INSERT INTO transcripts SELECT i + 10, 'agent:main:hook:' || i, 'id-' || i, %d - i FROM n`, now),
		`INSERT INTO messages (transcript, run_id, message) SELECT i + 10, 'run-' || i, message FROM n CROSS JOIN (SELECT message FROM messages LIMIT 2)`,
		fmt.Sprintf(`INSERT INTO sessions SELECT 'agent:main:hook:' || i, 'main', 'id-' || i, '', '', i + 10, %d - i, session
			FROM (SELECT session FROM sessions LIMIT 1) CROSS JOIN n`, now))
	if err := errors.Join(err, t.restart("start")); err != nil {
		return err
	}
	return errors.Join(t.methods("health", "overview"), t.step("a turn", func() error { return t.turn("one") }),
		t.commands("health", "status", "sessions", "sessions --limit all", "sessions history agent:main:hook:7", "sessions cleanup --dry-run", "doctor",
			"backup create --output "+t.Path("../backups")+"/"),
		t.tools(`sessions_list {}`, `sessions_list {"search":"absent"}`, `session_status {}`, `subagents {}`))
}

// longBacklog fills the queue to its limit behind a slow model, and then the outbox behind a chat service that is down.
func (t trial) longBacklog() error {
	const hooks = 10_000
	t.World.Inject(fake.Fault{Kind: "sendMessage", Status: http.StatusBadGateway, Times: 1 << 30})
	err := t.step("accepting them", func() error {
		for i := range hooks {
			if code, body := t.Hook("agent", fmt.Sprintf(`{"message":"@hold(backlog)@ %d","channel":"telegram","to":"42"}`, i)); code != http.StatusOK {
				return fmt.Errorf("a hook was answered with %d: %s", code, body.Raw)
			}
		}
		return nil
	})
	look := func(state string) error {
		t := t.labelled(state)
		return errors.Join(t.methods("health", "overview", "runs.list"), t.step("a turn", func() error { return t.turn("one") }),
			t.commands("status", "tasks", "tasks audit", "tasks maintenance", "webhooks list", "logs", "doctor"))
	}
	err = errors.Join(err, look("queued"))
	t.Stop(syscall.SIGKILL)
	err = errors.Join(err, t.restart("a start after a kill"))
	t.World.Release("backlog")
	return errors.Join(err, t.step("running them", func() error {
		return await("the runs", func() bool { return len(t.World.Requests("model")) >= hooks })
	}), look("unsent"), t.restart("a start with all unsent"))
}

// manyAgents is a config with many of everything.
func manyAgents() string {
	var agents, mappings []string
	for i := range 500 {
		agents = append(agents, fmt.Sprintf(`{"id":"agent-%d"}`, i))
		mappings = append(mappings, fmt.Sprintf(`{"match":{"path":"path-%d"},"action":"agent","messageTemplate":"{{text}}","deliver":false}`, i))
	}
	return `{"agents":{"list":[{"id":"main","default":true},` + strings.Join(agents, ",") + `]},"hooks":{"mappings":[` + strings.Join(mappings, ",") + `]}}`
}

func (t trial) largeConfig() error {
	return errors.Join(t.restart("start"), t.methods("health", "overview", "agents.list"), t.step("a turn", func() error { return t.turn("one") }),
		t.step("a mapped hook", func() error {
			if code, body := t.Hook("path-499", `{"text":"hi"}`); code != http.StatusOK {
				return fmt.Errorf("answered with %d: %s", code, body.Raw)
			}
			return nil
		}),
		t.commands("cron list", "agent --agent main -m hi --local", "status", "doctor", "models list", "models status", "channels status", "skills list",
			"config validate", "config get agents.list", "config set cron.maxConcurrentRuns 4"))
}

// largeWorkspace has each file tool work at its limit.
func (t trial) largeWorkspace() error {
	const line = "a line of notes about the weather, the garden and the price of tea\n\n"
	lines := func(megabytes int) string { return strings.Repeat(line, megabytes<<20/len(line)) }
	err := errors.Join(t.Write("workspace/huge.txt", lines(500)), t.Write("workspace/large.txt", lines(15)+"the end\n"))
	for i := range 10_000 {
		err = errors.Join(err, t.Write(fmt.Sprintf("workspace/memory/%d.md", i), strings.Repeat(line, 90)+fmt.Sprint("note", i)))
	}
	for i := range 1000 {
		err = errors.Join(err, t.Write(fmt.Sprintf("workspace/skills/skill-%d/SKILL.md", i), fmt.Sprintf("---\nname: skill-%d\ndescription: What it is for\n---\n%s", i, line)))
	}
	return errors.Join(err, t.putSample("a turn, ms", func() error { return t.turn("one") }), t.commands("skills list"), t.tools(
		`read {"path":"huge.txt"}`, `read {"path":"huge.txt","offset":15000000}`, `read {"path":"memory"}`,
		`edit {"path":"large.txt","edits":[{"oldText":"the end","newText":"the close"}]}`,
		`apply_patch {"input":"*** Begin Patch\n*** Update File: large.txt\n@@\n-the close\n+the last\n*** End Patch"}`,
		`memory_search {"query":"price of tea note77"}`, `memory_get {"path":"memory/77.md"}`))
}

// tools times a turn for each call, given as a tool and its arguments.
func (t trial) tools(calls ...string) (err error) {
	for i, call := range calls {
		err = errors.Join(err, t.step(fmt.Sprintf("the tool %.60s", call), func() error {
			result, err := t.Turn(fmt.Sprint("agent:main:tool-", i), "@tool("+call+")@")
			if summary := result.Get("result.meta.toolSummary"); err == nil && (summary.Get("calls").Int() != 1 || summary.Get("failures").Int() != 0) {
				return fmt.Errorf("the call failed: %s", summary.Raw)
			}
			return err
		}))
	}
	return err
}
