package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// stderrTail is how many bytes of a long-lived process's standard error are kept.
	stderrTail = 4 << 10
	// leftPoll is the pause between looks at what an exited process has left behind.
	leftPoll = time.Minute
)

// Process is a long-lived child that its owner talks to.
type Process struct {
	// Stdin is closed when the process has exited.
	Stdin io.WriteCloser
	// Stdout must be read, or the process blocks once the pipe is full. What a
	// process printed stays readable after it exits by itself, until Stop.
	Stdout io.ReadCloser

	cmd  *command
	stop func()
	// done is closed when the process has exited, and gone when its descendants have too.
	done, gone chan struct{}
	exitCode   int
}

// Start starts a process that lives until it exits, Stop is called or the scope
// closes. Of spec it uses Argv, Dir, Env and Combined. The scope keeps nothing
// of a process that has ended.
func (s *Scope) Start(spec Spec) (*Process, error) {
	if err := s.admit(context.Background()); err != nil {
		return nil, err
	}
	stopping := make(chan struct{})
	p := &Process{done: make(chan struct{}), gone: make(chan struct{}), stop: sync.OnceFunc(func() { close(stopping) })}
	var err error
	if p.cmd, err = s.start(spec, p.connect); err != nil {
		if p.Stdout != nil {
			p.Stdout.Close()
		}
		s.running.Done()
		return nil, err
	}
	go func() {
		defer s.running.Done()
		p.supervise(stopping, s.closing)
	}()
	if s.record != nil {
		if err := s.record(p.cmd.group); err != nil {
			p.Stop()
			return nil, fmt.Errorf("record the command's process group: %w", err)
		}
	}
	return p, nil
}

// Done is closed when the process has exited. Its descendants live until Stop.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode is -1 until Done, and 128 plus the signal's number if a signal ended the process.
func (p *Process) ExitCode() int {
	select {
	case <-p.done:
		return p.exitCode
	default:
		return -1
	}
}

// StderrTail returns the end of standard error so far, or "" if that is combined with Stdout.
func (p *Process) StderrTail() string {
	if len(p.cmd.outputs) == 0 {
		return ""
	}
	return p.cmd.outputs[0].tail()
}

// Stop ends the process and its descendants, by SIGTERM and then SIGKILL, waits
// until they are gone, and closes Stdout. It may be called again, and after Done.
func (p *Process) Stop() {
	p.stop()
	<-p.gone
	p.Stdout.Close()
}

func (p *Process) connect(c *command, cmd *exec.Cmd, spec Spec) (childEnds []*os.File, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdin, childEnds, c.input, p.Stdin = r, append(childEnds, r), w, w
	if r, w, err = os.Pipe(); err != nil {
		return childEnds, err
	}
	cmd.Stdout, cmd.Stderr, childEnds, p.Stdout = w, w, append(childEnds, w), output{r}
	if spec.Combined {
		return childEnds, nil
	}
	if w, err = c.collect(stderrTail); err != nil {
		return childEnds, err
	}
	cmd.Stderr = w
	return append(childEnds, w), nil
}

// Dismiss closes the process's input, which asks it to exit, and stops it once it has or after grace.
func (p *Process) Dismiss(grace time.Duration) {
	_ = p.Stdin.Close()
	select {
	case <-p.Done():
	case <-time.After(grace):
	}
	p.Stop()
}

// supervise returns once the process and all that it started are gone.
func (p *Process) supervise(stopping, closing <-chan struct{}) {
	defer close(p.gone)
	defer p.cmd.release()
	select {
	case <-p.cmd.exited:
		_, held := p.cmd.output()
		lingers := p.cmd.family.lingers(held)
		p.cmd.input.Close()
		p.exitCode = p.cmd.exitCode
		close(p.done)
		if !lingers || p.outlast(stopping, closing) {
			return
		}
		p.cmd.family.stop()
		p.Stdout.Close()
		return
	case <-stopping:
	case <-closing:
	}
	p.exitCode = p.cmd.halt()
	p.cmd.output()
	p.Stdout.Close()
	close(p.done)
}

// outlast reports whether the descendants ended by themselves before they had to be stopped.
func (p *Process) outlast(stopping, closing <-chan struct{}) bool {
	for {
		select {
		case <-stopping:
			return false
		case <-closing:
			return false
		case <-time.After(leftPoll):
			if !p.cmd.family.alive() {
				return true
			}
		}
	}
}

// output is a pipe that closes itself at its end, and whose closing reads as its end.
type output struct{ pipe *os.File }

func (o output) Read(buf []byte) (int, error) {
	n, err := o.pipe.Read(buf)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
		o.pipe.Close()
		err = io.EOF
	}
	return n, err
}

func (o output) Close() error {
	o.pipe.Close() // Only a second close can fail, and that is allowed.
	return nil
}
