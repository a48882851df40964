package payload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/agent"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	// defaultMaxOutput keeps a talkative command from flooding a chat.
	defaultMaxOutput = 64 << 10
	// errorTail is how many characters of a failed command's output its error quotes.
	errorTail = 500
)

// Command is the Executor of a command, which is started at most once.
func Command(ctx context.Context, attempt *Attempt) Result {
	interrupted := run.Fail(run.Other, "the command was interrupted by a gateway restart, and is not run again since it may have taken effect")
	if attempt.Run.Effects {
		return Result{Err: interrupted}
	}
	attempt.Preparing("command set-up")
	spec, err := CommandSpec(attempt.Config, attempt.Run.AgentID, *attempt.Run.Payload.Command)
	if err == nil {
		err = attempt.CommitBeforeEffect(ctx, func(*store.Tx) error { return nil })
	}
	if err != nil {
		return Result{Err: err}
	}
	attempt.Working("command")
	output, err := attempt.Procs.Run(ctx, spec)
	stdout, stderr := strings.TrimSpace(output.Stdout), strings.TrimSpace(output.Stderr)
	switch {
	case errors.Is(err, run.ErrShutdown):
		err = interrupted
	case errors.Is(err, proc.ErrQuiet):
		err = run.Fail(run.Timeout, "the command timed out: it printed nothing for %s", duration.Format(spec.QuietLimit))
	case err == nil && output.ExitCode != 0:
		err = exited(attempt, "command", output)
	}
	return Result{Outcome: run.Outcome{Text: cmp.Or(stdout, stderr), Report: run.Report{ExitCode: max(output.ExitCode, 0)}}, Err: err}
}

// CommandSpec sets up a job's command in its agent's workspace, without the gateway's credentials.
func CommandSpec(cfg *config.Config, agentID string, command run.Command) (proc.Spec, error) {
	owner, err := agent.Find(cfg, agentID)
	if err != nil {
		return proc.Spec{}, err
	}
	spec := proc.Spec{
		Argv: command.Argv, Dir: filepath.Join(owner.Workspace, command.Dir), Env: cfg.ToolEnv(), Input: command.Input,
		QuietLimit: command.QuietLimit, MaxOutput: cmp.Or(command.MaxOutput, defaultMaxOutput),
	}
	for name, value := range command.Env {
		spec.Env = append(spec.Env, name+"="+value)
	}
	keepPath(&spec)
	if filepath.IsAbs(command.Dir) || strings.HasPrefix(command.Dir, "~") {
		spec.Dir = cfg.Paths.Expand(command.Dir)
	} else if err := os.MkdirAll(owner.Workspace, 0o700); err != nil {
		return spec, fmt.Errorf("make the workspace: %w", err)
	}
	return spec, nil
}

// keepPath has a login shell find the programs on the PATH that it is given, which
// Debian's /etc/profile replaces. What the profile's own PATH has still comes first.
func keepPath(spec *proc.Spec) {
	if runtime.GOOS == "windows" || len(spec.Argv) != 3 || spec.Argv[0] != "sh" || spec.Argv[1] != "-lc" {
		return
	}
	var given string
	for _, entry := range spec.Env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			given = value
		}
	}
	if given != "" {
		spec.Env = append(spec.Env, "OPENCLAW_GIVEN_PATH="+given)
		// On the same line, so that the shell's errors name the lines as they are written.
		spec.Argv = []string{"sh", "-lc", `PATH="${PATH:+$PATH:}$OPENCLAW_GIVEN_PATH"; ` + spec.Argv[2]}
	}
}

// exitError is the failure of a command that ended by itself.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func exited(attempt *Attempt, what string, output proc.Result) error {
	printed := cmp.Or(strings.TrimSpace(output.Stderr), strings.TrimSpace(output.Stdout))
	return exitError{run.Fail(run.Other, "the %s exited with code %d%s", what, output.ExitCode, quoteEnd(attempt.Config.Redact(printed))), output.ExitCode}
}

// exitCode is the code with which a command has failed, or zero for any other error.
func exitCode(err error) int {
	exit, _ := errors.AsType[exitError](err)
	return exit.code
}

func quoteEnd(output string) string {
	if characters := []rune(output); len(characters) > errorTail {
		return ": …" + string(characters[len(characters)-errorTail:])
	} else if output != "" {
		return ": " + output
	}
	return ""
}
