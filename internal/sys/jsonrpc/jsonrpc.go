// Package jsonrpc talks JSON-RPC 2.0 with a child process, one object a line on
// its standard input and output. Either side may make requests.
package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	maxLineBytes = 16 << 20
	// maxWaiting is how many of the program's requests are read ahead of the handler.
	maxWaiting = 64
	// maxLastWords is how many bytes of standard error explain an exit.
	maxLastWords = 1000
	// farewell is how long a program has to exit once its input is closed.
	farewell = time.Second
)

// The error codes that JSON-RPC defines.
const (
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// ErrNotSent marks the error of a call that the program cannot have seen.
var ErrNotSent = errors.New("the request was not sent")

// Error is an answer that refuses a request.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Handler is given the program's requests and notifications, one at a time and in
// order. Its ctx ends when the program is stopped.
type Handler func(ctx context.Context, method string, params json.RawMessage) error

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Conn is one run of a program. It is safe for concurrent use.
type Conn struct {
	process *proc.Process
	// alive ends, with the reason as its cause, when no more answers can come.
	alive    context.Context
	end      context.CancelCauseFunc
	outgoing chan []byte
	workers  sync.WaitGroup

	mu      sync.Mutex
	lastID  int
	pending map[string]chan message
}

// Start starts a program. The caller must Close the Conn, also after it is Done.
func Start(procs *proc.Scope, spec proc.Spec, handle Handler) (*Conn, error) {
	process, err := procs.Start(spec)
	if err != nil {
		return nil, err
	}
	c := &Conn{process: process, outgoing: make(chan []byte), pending: map[string]chan message{}}
	c.alive, c.end = context.WithCancelCause(context.Background())
	requests := make(chan message, maxWaiting)
	c.workers.Go(func() { c.end(c.read(requests)) })
	c.workers.Go(func() { c.serve(requests, handle) })
	c.workers.Go(c.write)
	c.workers.Go(c.watchExit)
	return c, nil
}

// Done is closed when the program has ended or is being stopped. Err says why.
func (c *Conn) Done() <-chan struct{} { return c.alive.Done() }

// Err is nil until Done.
func (c *Conn) Err() error { return context.Cause(c.alive) }

// Close stops the program, and waits until it is gone and the handler has returned.
// Calls under way fail with the reason. A Handler must not call it.
func (c *Conn) Close(reason error) {
	c.end(reason)
	c.process.Dismiss(farewell)
	c.workers.Wait()
}

// Call makes a request, and decodes the answer into result unless that is nil. A
// refusal is an *Error.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	id, answers := c.expect()
	defer c.take(id)
	if err := c.send(ctx, message{ID: json.RawMessage(id), Method: method, Params: encoded}); err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	select {
	case answer := <-answers:
		return answer.decode(result)
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-c.Done():
		err = c.Err()
	}
	select {
	case answer := <-answers: // The program answered, and then exited.
		return answer.decode(result)
	default:
		return err
	}
}

func (m message) decode(result any) error {
	switch {
	case m.Error != nil:
		return m.Error
	case m.Result == nil:
		return errors.New("its answer has neither a result nor an error")
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		return fmt.Errorf("its answer cannot be read: %w", err)
	}
	return nil
}

func (c *Conn) expect() (id string, answers chan message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id, answers = strconv.Itoa(c.lastID), make(chan message, 1)
	c.pending[id] = answers
	return id, answers
}

func (c *Conn) take(id string) chan message {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.pending, id)
	return c.pending[id]
}

func (c *Conn) send(ctx context.Context, m message) error {
	m.Version = "2.0"
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if err := c.Err(); err != nil {
		return err
	}
	select {
	case c.outgoing <- append(line, '\n'):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.Done():
		return c.Err()
	}
}

// write has a goroutine of its own, so that a program that stops reading blocks no caller.
func (c *Conn) write() {
	for {
		select {
		case line := <-c.outgoing:
			// A broken pipe means an exit, which read explains better.
			_, _ = c.process.Stdin.Write(line)
		case <-c.Done():
			return
		}
	}
}

// read skips lines that are not JSON-RPC, such as a banner from ssh or a stray print.
func (c *Conn) read(requests chan<- message) error {
	lines := bufio.NewScanner(c.process.Stdout)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		var m message
		if json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")), &m) != nil || m.Version != "2.0" {
			continue
		}
		if m.Method != "" {
			select {
			case requests <- m:
			case <-c.Done():
				return nil
			}
		} else if answers := c.take(strings.Trim(string(m.ID), `"`)); answers != nil {
			answers <- m
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it printed a line of more than %d MiB", maxLineBytes>>20)
	}
	return c.explainExit()
}

func (c *Conn) serve(requests <-chan message, handle Handler) {
	for {
		select {
		case request := <-requests:
			answer := message{ID: request.ID, Result: json.RawMessage("{}")}
			if err := handle(c.alive, request.Method, request.Params); err != nil {
				answer.Result, answer.Error = nil, &Error{Code: InternalError, Message: err.Error()}
				errors.As(err, &answer.Error)
			}
			if request.ID != nil {
				_ = c.send(c.alive, answer) // It fails only if the program is gone.
			}
		case <-c.Done():
			return
		}
	}
}

// watchExit notices the exit of a program whose output a descendant holds open.
func (c *Conn) watchExit() {
	select {
	case <-c.process.Done():
	case <-c.Done():
	}
	select {
	case <-time.After(farewell):
		c.end(c.explainExit())
	case <-c.Done():
	}
}

func (c *Conn) explainExit() error {
	how := "it closed its output"
	select {
	case <-c.process.Done():
		how = fmt.Sprintf("it exited with code %d", c.process.ExitCode())
	case <-time.After(farewell):
	}
	if said := strings.TrimSpace(c.process.StderrTail()); said != "" {
		how += ": " + clip.Tail(said, maxLastWords)
	}
	return errors.New(how)
}
