// Package proc runs child processes so that none outlives its owner.
//
// On Unix a command starts in a session, and so a process group, of its own,
// with a variable in its environment that no other command has. Its descendants
// are found by session, by parent and by that variable, so only one that sheds
// all three escapes. On Windows they are held in a job object.
package proc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// How many bytes of each stream are kept when a Spec does not say, and at most.
const (
	defaultMaxOutput = 1 << 20
	largestMaxOutput = 4 << 20
)

var (
	// ErrQuiet ends a command that printed nothing for its QuietLimit.
	ErrQuiet = errors.New("the command printed nothing for too long")
	// ErrClosed ends or refuses a command whose scope is closed.
	ErrClosed = errors.New("the run that owns the command has ended")
)

// Group identifies a command's processes to Reap. Stamp tells them from later
// ones with the same ID, in this boot or another.
type Group struct {
	ID    int
	Stamp string
}

// Spec describes a command.
type Spec struct {
	// Argv names the program, which is looked for in Env's PATH, and its arguments.
	Argv []string
	Dir  string
	// Env is the whole environment; nothing is inherited. A name's last value wins.
	Env   []string
	Input string
	// QuietLimit ends a command that prints nothing for this long; zero is no limit.
	QuietLimit time.Duration
	// MaxOutput is how many bytes of each stream are kept; zero is defaultMaxOutput.
	MaxOutput int
	// Combined sends standard error to Stdout too, in the order written.
	Combined bool
}

// Result is what a command printed, as valid UTF-8 without NULs, and how it ended.
type Result struct {
	Stdout, Stderr string
	// ExitCode is 128 plus the signal's number for a command that a signal
	// ended, and -1 when Run returns an error.
	ExitCode int
	// Truncated means that the middle of a stream was cut.
	Truncated bool
}

// Scope owns the processes of one run. It is safe for concurrent use.
type Scope struct {
	record  func(Group) error
	closing chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
	// left holds the commands that have exited while a descendant lives on.
	left []*command
}

// NewScope returns a scope that passes each command's group to record, if that
// is not nil: without an ID before the command starts, and with it while it runs.
// An error from record ends the command, since a crash would leave it running unseen.
func NewScope(record func(Group) error) *Scope {
	return &Scope{record: record, closing: make(chan struct{})}
}

// Run runs a command until it exits. A non-zero exit is not an error, and what
// the command leaves in the background lives until Close.
//
// When ctx ends or the quiet limit passes, Run stops the command and its
// descendants, waits until they are gone, and returns the output so far with
// ctx's cause or ErrQuiet.
func (s *Scope) Run(ctx context.Context, spec Spec) (Result, error) {
	if err := s.admit(ctx); err != nil {
		return Result{ExitCode: -1}, err
	}
	defer s.running.Done()

	cmd, err := s.start(spec, (*command).connect)
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var recording sync.WaitGroup
	defer recording.Wait()
	if s.record != nil {
		recording.Go(func() {
			if err := s.record(cmd.group); err != nil {
				cancel(fmt.Errorf("record the command's process group: %w", err))
			}
		})
	}

	if err := s.await(ctx, cmd, spec.QuietLimit); err != nil {
		return cmd.interrupt(), err
	}
	result, lingers := cmd.finish()
	if lingers {
		s.keep(cmd)
	}
	return result, nil
}

// keep holds a command whose descendant lives on, and lets go of those whose
// descendants have ended since.
func (s *Scope) keep(cmd *command) {
	s.mu.Lock()
	left := s.left
	s.left = nil
	s.mu.Unlock()
	kept := []*command{cmd}
	for _, earlier := range left {
		if earlier.family.alive() {
			kept = append(kept, earlier)
		} else {
			earlier.release()
		}
	}
	s.mu.Lock()
	s.left = append(s.left, kept...)
	s.mu.Unlock()
}

func (s *Scope) admit(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	s.running.Add(1)
	return nil
}

// await returns nil once the command has exited, or else the reason to stop it.
func (s *Scope) await(ctx context.Context, cmd *command, quietLimit time.Duration) error {
	var quiet <-chan time.Time
	if quietLimit > 0 {
		quiet = time.After(quietLimit)
	}
	for {
		select {
		case <-cmd.exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.closing:
			return ErrClosed
		case <-quiet:
			remaining := quietLimit - cmd.quietFor()
			if remaining <= 0 {
				return ErrQuiet
			}
			quiet = time.After(remaining)
		}
	}
}

// Close stops every process that the scope still has, and waits until they are gone.
func (s *Scope) Close() {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		close(s.closing)
	}
	s.mu.Unlock()
	s.running.Wait()

	s.mu.Lock()
	left := s.left
	s.left = nil
	s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, cmd := range left {
		stopping.Go(func() {
			cmd.family.stop()
			cmd.release()
		})
	}
	stopping.Wait()
}
