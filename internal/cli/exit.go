package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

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
	exitConfig      = 78
	exitInterrupted = 130
	exitTerminated  = 143
)

func (e *env) exitCode(err error) int {
	stopped, signalled := errors.AsType[signalError](err)
	switch {
	case signalled && stopped.signal == os.Interrupt:
		return exitInterrupted
	case signalled:
		return exitTerminated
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

// signalError is the end of a command that a signal stopped.
type signalError struct{ signal os.Signal }

func (e signalError) Error() string {
	if e.signal == os.Interrupt {
		return "aborted by SIGINT"
	}
	return "aborted by SIGTERM"
}

// untilSignalled runs work with a context that the first SIGINT or SIGTERM cancels.
// At the second it returns without waiting, since the process is about to end.
func untilSignalled[T any](ctx context.Context, e *env, work func(context.Context) (T, error)) (T, error) {
	signals := make(chan os.Signal, 2)
	e.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var result, nothing T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work(ctx)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return result, err
		case signal := <-signals:
			if ctx.Err() != nil {
				return nothing, signalError{signal}
			}
			cancel(signalError{signal})
		}
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
