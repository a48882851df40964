package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
)

// The exit codes.
const (
	exitOK      = 0
	exitFailure = 1
	// exitTimeout is that of `agent exec` alone.
	exitTimeout = 2
	// exitUnchecked is for `doctor --lint`, whose 1 means findings.
	exitUnchecked = 2
	// exitConfig is EX_CONFIG, on which a service manager does not restart the gateway.
	exitConfig = 78
	// exitSignalled is added to the number of the signal, as shells do.
	exitSignalled = 128
)

func (e *env) exitCode(err error) int {
	stopped, signalled := errors.AsType[signalError](err)
	switch {
	case signalled:
		return exitSignalled + int(stopped.signal)
	case errors.Is(err, errExecTimedOut):
		return exitTimeout
	case errors.Is(err, errUnchecked):
		return exitUnchecked
	case errors.Is(err, e.ErrConfig):
		return exitConfig
	default:
		return exitFailure
	}
}

func (e *env) printError(cmd *cobra.Command, err error) {
	// Some of the protocol's messages bring the word along.
	e.Stderr.Linef("%s %s", e.Stderr.Paint(term.Red, "Error:"), term.CleanLines(strings.TrimPrefix(err.Error(), "Error: ")))
	if is[*usage.Error](err) {
		e.note("Run '" + cmd.CommandPath() + " --help' for usage.")
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
