package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"uuid"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/turn"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// errExecTimedOut marks the failure that `agent exec` has an exit code of its own for.
var errExecTimedOut = errors.New("timed out")

type execOptions struct {
	params                      protocol.AgentParams
	message                     messageSource
	cwd, stateDir, config       string
	timeout                     int
	isolated, authEnvOnly, lean bool
}

// execReport is what `agent exec --json` prints.
type execReport struct {
	OK             bool               `json:"ok"`
	Status         string             `json:"status"`
	Final          string             `json:"final"`
	Payloads       []protocol.Payload `json:"payloads"`
	Usage          execUsage          `json:"usage,omitzero"`
	CostUSD        *float64           `json:"costUsd,omitempty"`
	AssistantTurns int                `json:"assistantTurns,omitempty"`
	ToolSummary    *run.ToolSummary   `json:"toolSummary,omitempty"`
	Model          *string            `json:"model"`
	Provider       *string            `json:"provider"`
	SessionID      string             `json:"sessionId"`
	Error          *execError         `json:"error,omitempty"`
}

type execUsage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
	Total  int64 `json:"total"`
}

type execError struct {
	Message string `json:"message"`
	Kind    string `json:"kind"`
}

func (e *env) agentExecCommand() *cobra.Command {
	o := &execOptions{timeout: config.DefaultTurnSeconds}
	cmd := &cobra.Command{
		Use:   "exec [MESSAGE]",
		Short: "Run one turn in a folder, with no gateway and no state left behind",
		Long: `Run one turn in a folder, with no gateway and no state left behind.
The exit code is 0 for an answer, 1 for an error and 2 for a timeout.`,
		Example: `  openclaw agent exec "Run the tests and fix what fails"
  openclaw agent exec --message-file task.md --cwd ./repo --isolated --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			outcome, err := e.runExec(cmd, o, args)
			return e.reportExec(outcome, err)
		},
	}
	flags := cmd.Flags()
	o.message.addFlags(cmd)
	flags.StringVar(&o.cwd, "cwd", "", "The `FOLDER` to work in (default: the current one)")
	flags.StringVar(&o.params.Model, "model", "", "The `MODEL`: provider/model, an id or an alias")
	flags.StringArrayVar(&o.params.Fallbacks, "fallback", nil, "A `MODEL` to try next; repeatable")
	usage.Var(cmd, &o.params.Thinking, "thinking", run.ParseThinking, "How hard the model thinks: a `LEVEL` from off to max", run.ThinkingLevels()...)
	usage.Var(cmd, &o.timeout, "timeout", usage.AtLeast(0), "End the turn after `SECONDS`; 0 is never (default 600)")
	flags.BoolVar(&o.lean, "local-model-lean", false, "Offer only the tools for files and commands")
	usage.Choice(cmd, new(string), "code-mode", "Tools are called directly in any `MODE`", "direct", "auto", "code")

	flags.StringVar(&o.config, "config", "", "Use this config `FILE`")
	flags.BoolVar(&o.isolated, "isolated", false, "Use no config file")
	flags.BoolVar(&o.authEnvOnly, "auth-env-only", false, "Use no config file and no stored key, only the environment's")
	flags.StringVar(&o.stateDir, "state-dir", "", "Keep the run and its session in this existing `FOLDER`")
	usage.Section(cmd, "Config and state", "config")
	return cmd
}

func (e *env) runExec(cmd *cobra.Command, o *execOptions, args []string) (outcome turn.Outcome, err error) {
	if len(args) > 0 && o.message == (messageSource{}) {
		o.message.text, args = args[0], args[1:]
	}
	flags := cmd.Flags()
	err = cmp.Or(o.message.check(cmd, args), usage.AtMostOne(flags, "config", "isolated"), usage.AtMostOne(flags, "config", "auth-env-only"))
	if err != nil {
		return outcome, err
	}
	if o.params.Message, err = o.message.read(e); err != nil {
		return outcome, err
	}
	scratch, err := os.MkdirTemp("", "openclaw-exec-")
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	paths, err := e.execPaths(o, scratch)
	if err != nil {
		return outcome, err
	}
	id := uuid.New().String()
	o.params.IdempotencyKey, o.params.SessionID, o.params.Timeout = id, id, &o.timeout
	if o.lean {
		o.params.Tools = []string{"group:fs", "group:runtime"}
	}
	driver := turn.Driver{Embed: e.embedTurn(paths), Notice: e.note}
	defer e.Stderr.Spin(thinkingLabel).Stop()
	return untilSignalled(cmd.Context(), e, func(ctx context.Context) (turn.Outcome, error) { return driver.Run(ctx, o.params) })
}

// execPaths is the installation as far as the flags let the turn use it.
func (e *env) execPaths(o *execOptions, scratch string) (config.Paths, error) {
	paths, err := e.paths()
	if err != nil {
		return paths, err
	}
	paths.Headless = config.Headless{Workspace: paths.Expand(cmp.Or(o.cwd, ".")), State: paths.Expand(cmp.Or(o.stateDir, scratch))}
	for flag, dir := range map[string]string{"cwd": paths.Headless.Workspace, "state-dir": paths.Headless.State} {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return paths, usage.Errorf("Invalid --%s: there is no folder %s.", flag, dir)
		}
	}
	if o.authEnvOnly {
		paths.State = scratch
	}
	if o.isolated || o.authEnvOnly {
		paths.Config = filepath.Join(scratch, "none.json")
	} else if o.config != "" {
		paths.Config = paths.Expand(o.config)
		if _, err := os.Stat(paths.Config); err != nil {
			return paths, usage.Invalid("config", err)
		}
	}
	return paths, nil
}

func (e *env) reportExec(outcome turn.Outcome, err error) error {
	report := execReport{Status: protocol.StatusError, Payloads: []protocol.Payload{}}
	if err == nil {
		err = turnFailure(outcome.AgentReply)
	}
	if result := outcome.Result; result != nil {
		meta := result.Meta.AgentMeta
		report.Usage = execUsage{meta.Usage.Prompt(), meta.Usage.Output, meta.Usage.Prompt() + meta.Usage.Output}
		report.CostUSD, report.AssistantTurns, report.ToolSummary, report.SessionID = meta.CostUSD, meta.AssistantTurns, result.Meta.ToolSummary, meta.SessionID
		if meta.Model != "" {
			report.Model, report.Provider = &meta.Model, &meta.Provider
		}
		if err == nil {
			report.OK, report.Status, report.Payloads = true, protocol.StatusOK, result.Payloads
			report.Final = strings.TrimSpace(result.Meta.FinalAssistantVisibleText)
		}
	}
	if err != nil {
		report.Error = &execError{Message: err.Error(), Kind: errorType(outcome.AgentReply, err)}
	}
	if outcome.Result != nil && outcome.Result.Meta.TimedOut {
		report.Status, err = protocol.StatusTimeout, fmt.Errorf("the turn %w: allow it more with --timeout", errExecTimedOut)
	}
	if e.json {
		return cmp.Or(err, e.Stdout.JSON(report))
	}
	e.Stdout.Text(report.Final)
	e.Stdout.EndLine()
	return err
}
