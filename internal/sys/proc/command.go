package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// linger is how long output is awaited from a descendant that holds the pipes
	// after the command has exited, as tee does in `cmd > >(tee log)`.
	linger = 50 * time.Millisecond
	// killWait bounds the wait for a killed process, which may be stuck in the kernel.
	killWait = 5 * time.Second
)

// command is a started process with its pipes.
type command struct {
	family *family
	group  Group
	// outputs is standard output, then standard error unless they are combined.
	outputs []*stream
	input   *os.File
	copying sync.WaitGroup

	exited   chan struct{}
	exitCode int
}

// connector makes a command's pipes and returns the child's ends.
type connector func(c *command, cmd *exec.Cmd, spec Spec) (childEnds []*os.File, err error)

func (s *Scope) start(spec Spec, connect connector) (*command, error) {
	cmd, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	c := &command{family: newFamily(cmd), exited: make(chan struct{})}
	// A crash may fall between the start and the record of the process's ID.
	if group := c.family.foreseen(); s.record != nil && group != (Group{}) {
		if err := s.record(group); err != nil {
			return nil, fmt.Errorf("record the command's process group: %w", err)
		}
	}
	childEnds, err := connect(c, cmd, spec)
	if err == nil {
		err = cmd.Start()
	}
	for _, end := range childEnds {
		end.Close()
	}
	if err != nil {
		c.release()
		return nil, startError(spec, err)
	}
	// The process is identified before the wait, while its ID cannot be reused.
	c.group = c.family.adopt(cmd.Process.Pid)
	go func() {
		defer close(c.exited)
		c.exitCode = -1
		if state, err := cmd.Process.Wait(); err == nil {
			c.exitCode = exitCode(state)
		}
	}()
	return c, nil
}

func prepare(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 || spec.Argv[0] == "" {
		return nil, errors.New("the command names no program")
	}
	path, err := FindProgram(spec.Argv[0], spec.Env)
	if err != nil {
		return nil, err
	}
	env := append(make([]string, 0, len(spec.Env)+2), spec.Env...)
	if filepath.IsAbs(spec.Dir) {
		env = append(env, "PWD="+spec.Dir)
	}
	return &exec.Cmd{Path: path, Args: spec.Argv, Dir: spec.Dir, Env: env}, nil
}

// FindProgram searches a command's PATH, where os/exec would search ours. A name
// with a directory is returned as it is.
func FindProgram(name string, env []string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	path := Getenv(env, "PATH")
	if path == "" {
		path = os.Getenv("PATH")
	}
	if found := SearchPath(filepath.SplitList(path), name); found != "" {
		return found, nil
	}
	return "", fmt.Errorf("start %s: %w (%s); install it or give its full path", name, exec.ErrNotFound, path)
}

// SearchPath returns the program of that name in the first of the absolute dirs that has one, or "".
func SearchPath(dirs []string, name string) string {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found
		}
	}
	return ""
}

// Getenv returns the value that a command started with env has for a variable.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}

// startError names a bad directory, which the system reports as a missing program.
func startError(spec Spec, err error) error {
	if spec.Dir != "" {
		if info, statErr := os.Stat(spec.Dir); statErr != nil || !info.IsDir() {
			return fmt.Errorf("start %s: there is no directory %s to run in", spec.Argv[0], spec.Dir)
		}
	}
	return fmt.Errorf("start %s: %w", spec.Argv[0], err)
}

// connect makes the pipes and returns the child's ends. They are ours rather
// than os/exec's, which would close them under a child left in the background.
func (c *command) connect(cmd *exec.Cmd, spec Spec) (childEnds []*os.File, err error) {
	limit := min(spec.MaxOutput, largestMaxOutput)
	if limit <= 0 {
		limit = defaultMaxOutput
	}
	for _, target := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if spec.Combined && cmd.Stdout != nil {
			*target = cmd.Stdout
			break
		}
		w, err := c.collect(limit)
		if err != nil {
			return childEnds, err
		}
		*target, childEnds = w, append(childEnds, w)
	}
	if spec.Input != "" {
		r, w, err := os.Pipe()
		if err != nil {
			return childEnds, err
		}
		cmd.Stdin, childEnds, c.input = r, append(childEnds, r), w
		c.copying.Go(func() {
			_, _ = w.WriteString(spec.Input) // A command need not read its input.
			w.Close()
		})
	}
	return childEnds, nil
}

// collect adds an output that keeps limit bytes, and returns the child's end of it.
func (c *command) collect(limit int) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output := newStream(r, limit)
	c.outputs = append(c.outputs, output)
	c.copying.Go(output.copy)
	return w, nil
}

// quietFor is the time since the command last printed, or else since it started.
func (c *command) quietFor() time.Duration {
	quiet := c.outputs[0].quietFor()
	for _, output := range c.outputs[1:] {
		quiet = min(quiet, output.quietFor())
	}
	return quiet
}

// finish returns the result of a command that has exited, and whether a
// descendant lives on. If none does, the command is released.
func (c *command) finish() (result Result, lingers bool) {
	result, held := c.output()
	result.ExitCode = c.exitCode
	if c.family.lingers(held) {
		return result, true
	}
	c.release()
	return result, false
}

// interrupt stops and releases a running command, and returns its output so far.
func (c *command) interrupt() Result {
	c.halt()
	result, _ := c.output()
	result.ExitCode = -1
	c.release()
	return result
}

// halt stops a running command and returns its exit code, or -1 if it would not end.
func (c *command) halt() int {
	c.family.interrupt()
	select {
	case <-c.exited:
		return c.exitCode
	case <-time.After(killWait):
		return -1
	}
}

// output returns what was printed, and whether some process still holds a pipe.
func (c *command) output() (result Result, held bool) {
	until := time.Now().Add(linger)
	texts := []*string{&result.Stdout, &result.Stderr}
	for i, output := range c.outputs {
		text, cut, open := output.settle(until)
		*texts[i] = text
		result.Truncated = result.Truncated || cut
		held = held || open
	}
	return result, held
}

func (c *command) release() {
	for _, output := range c.outputs {
		output.pipe.Close()
	}
	if c.input != nil {
		c.input.Close()
	}
	c.copying.Wait()
	c.family.release()
}
