package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// signalError is the end of a command that a signal stopped.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string {
	return "aborted by " + map[syscall.Signal]string{syscall.SIGHUP: "SIGHUP", syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM"}[e.signal]
}

// untilSignalled runs work with a context that the first SIGINT or SIGTERM cancels.
// At the second it returns without waiting, since the process is about to end.
func untilSignalled[T any](ctx context.Context, e *env, work func(context.Context) (T, error)) (T, error) {
	e.signals = make(chan os.Signal, 2)
	e.Notify(e.signals, os.Interrupt, syscall.SIGTERM)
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
		case received := <-e.signals:
			number, _ := received.(syscall.Signal)
			// A terminal that closes hangs up twice: through the kernel, and through the shell.
			if ctx.Err() != nil && number != syscall.SIGHUP {
				return nothing, signalError{number}
			}
			cancel(signalError{number})
		}
	}
}

// guardChildren is for work under untilSignalled that starts programs, which a sudden
// death would leave running. A terminal that closes then stops the work as SIGTERM
// does, except under nohup, and a pipe that closes only fails the writes to it.
func (e *env) guardChildren() {
	if !signal.Ignored(syscall.SIGHUP) {
		e.Notify(e.signals, syscall.SIGHUP)
	}
	// Children would inherit an ignored signal, so it is caught and dropped.
	e.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// embedTurn returns the way to start a core in this process that runs a turn.
func (e *env) embedTurn(paths config.Paths) func(context.Context) (protocol.Caller, error) {
	return func(ctx context.Context) (protocol.Caller, error) {
		e.guardChildren()
		return e.Embed(ctx, paths, true, e.Stderr)
	}
}
