package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
)

// largeScenarios are some ten times what a large installation has. They read this
// program's own database and commands, and so run on no other.
func largeScenarios() []scenario {
	return []scenario{
		{name: "jobs", run: named("100,000 jobs", trial.manyJobs)},
		{name: "history", stored: historyJobs, run: named("a million runs", trial.longHistory)},
		{name: "session", run: named("10,000 messages", trial.longSession)},
		{name: "import", run: named("1 GB of transcripts", trial.largeImport)},
		{name: "message", config: wideContext, run: named("a 4 MiB message", trial.largeMessage)},
		{name: "output", run: named("1 GB of output", trial.largeOutput)},
		{name: "waiting", config: `{"agents":{"defaults":{"maxConcurrent":1000}}}`, run: named("1,000 waiting runs", trial.manyWaiting)},
		{name: "clients", run: named("500 clients", trial.manyClients)},
		{name: "sessions", run: named("100,000 sessions", trial.manySessions)},
		{name: "backlog", run: named("10,000 hooks", trial.longBacklog)},
		{name: "agents", config: manyAgents(), run: named("500 agents and mappings", trial.largeConfig)},
		{name: "workspace", run: named("a large workspace", trial.largeWorkspace)},
	}
}

// named puts a label before a scenario's figures, and adds those of its memory.
func named(label string, run func(trial) error) func(trial) error {
	return func(t trial) error {
		t = t.labelled(label)
		err := run(t)
		t.put("peak memory, MB", *t.peak)
		time.Sleep(settling)
		t.put(fmt.Sprintf("memory %s later, MB", settling), t.memory("VmRSS"))
		return err
	}
}

// labelled is the same trial, with a label before its figures.
func (t trial) labelled(label string) trial {
	put := t.put
	t.put = func(figure string, value float64) { put(label+": "+figure, value) }
	return t
}

// step times f once. It logs what that cost the gateway, which a busy machine distorts less.
func (t trial) step(figure string, f func() error) error {
	const resetPeak = "5"
	pid := t.Pid()
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte(resetPeak), 0o600)
	_, before := usage(pid)
	took, err := timed(f)
	if err != nil {
		return fmt.Errorf("%s: %w", figure, err)
	}
	if t.Pid() != pid {
		before = 0
	}
	_, after := usage(t.Pid())
	peak := t.memory("VmHWM")
	*t.peak = max(*t.peak, peak)
	t.put(figure+", ms", took)
	log.Printf("    the gateway took %.0f ms of CPU and up to %.0f MB", after-before, peak)
	return nil
}

// commands times each command line, whose words have no spaces.
func (t trial) commands(lines ...string) (err error) {
	for _, line := range lines {
		err = errors.Join(err, t.step("`"+line+"`", func() error { return t.command(nil, strings.Fields(line)...) }))
	}
	return err
}

func (t trial) command(stdin io.Reader, args ...string) error {
	var stderr strings.Builder
	cmd := t.Command(args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	// A report that finds a problem exits with 1, and writes nothing to standard error.
	if err := cmd.Run(); err != nil && (stderr.Len() > 0 || cmd.ProcessState.ExitCode() != 1) {
		return fmt.Errorf("%w: %s", err, &stderr)
	}
	return nil
}

// methods times each call, given as a method and its parameters, if any.
func (t trial) methods(calls ...string) (err error) {
	for _, call := range calls {
		method, params, ok := strings.Cut(call, " ")
		if !ok {
			params = "{}"
		}
		err = errors.Join(err, t.step(call, func() error {
			_, err := t.Call(method, params)
			return err
		}))
	}
	return err
}

// restart times a start of the gateway until its scheduler answers.
func (t trial) restart(figure string) error {
	t.Stop(syscall.SIGTERM)
	return t.step(figure, func() error {
		if err := t.Start(); err != nil {
			return err
		}
		_, err := t.Call("cron.status", "{}")
		return err
	})
}

func await(what string, done func() bool) error {
	if !rig.Until(2*time.Minute, done) {
		return fmt.Errorf("waited two minutes for %s", what)
	}
	return nil
}
