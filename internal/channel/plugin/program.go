// Package plugin runs the programs that supply a channel or a message-sending hook.
// docs/plugins.md has the protocol that they speak.
package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/backoff"
	"github.com/openclawgo/openclaw-go/internal/sys/jsonrpc"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	protocolVersion = 1

	// The time between two starts doubles from firstBackoff, until a process lasts for steady.
	firstBackoff = time.Second
	maxBackoff   = time.Minute
	steady       = 5 * time.Minute
	// drainFor is how long calls under way may delay a stop.
	drainFor = 3 * time.Second
)

var errStopped = errors.New("it was stopped")

// Launcher is what programs are started with.
type Launcher struct {
	Procs  *proc.Scope
	Config func() *config.Config
	Log    *slog.Logger
}

// program is a plugin's process for one account, or for its hook. It starts when it
// is called, and again after it has ended.
type program struct {
	Launcher
	id, account string
	entry       *config.Plugin
	// settings are the account's.
	settings json.RawMessage
	// install says how to get a program that is missing.
	install string
	handle  jsonrpc.Handler

	// turn is a lock for the fields below it. A caller can give up waiting for it.
	turn    chan struct{}
	current *process
	started time.Time
	// backoff is the least time from the last start to the next.
	backoff  time.Duration
	closed   bool
	watchers sync.WaitGroup
}

// process is one life of a program.
type process struct {
	*jsonrpc.Conn
	// calls is held for reading during a call.
	calls sync.RWMutex
}

func (l Launcher) program(id string, entry *config.Plugin) *program {
	return &program{Launcher: l, id: id, entry: entry, install: "check plugins.entries." + id + ".command", turn: make(chan struct{}, 1),
		handle: func(_ context.Context, method string, _ json.RawMessage) error { return unknownMethod(method) }}
}

func unknownMethod(method string) error {
	return &jsonrpc.Error{Code: jsonrpc.MethodNotFound, Message: fmt.Sprintf("unknown method %.80q", method)}
}

// running returns the process, and starts one if need be.
func (p *program) running(ctx context.Context) (*process, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, p.fail(run.Network, "has not started: %v", context.Cause(ctx))
	}
	if p.closed {
		return nil, p.fail(run.Network, "is no longer in use")
	}
	if last := p.current; last != nil {
		age := time.Since(p.started)
		switch {
		case last.Err() == nil:
			return last, nil
		case age >= steady || errors.Is(last.Err(), errStopped):
			p.backoff = 0
		case age < p.backoff:
			failure := p.fail(run.Network, "is down (%v), and will be started again", last.Err())
			failure.RetryAfter = p.backoff - age
			return nil, failure
		default:
			p.backoff = backoff.Next(p.backoff, firstBackoff, maxBackoff)
		}
		last.Close(errStopped)
	}
	err := p.start(ctx)
	return p.current, err
}

func (p *program) start(ctx context.Context) error {
	spec, err := p.spec()
	if err != nil {
		return p.fail(run.Invalid, "has no folder: %v", err)
	}
	conn, err := jsonrpc.Start(p.Procs, spec, p.handle)
	if err != nil {
		return p.fail(run.Invalid, "cannot be started: %v; %s", err, p.install)
	}
	p.current, p.started = &process{Conn: conn}, time.Now()
	p.watchers.Go(func() {
		<-conn.Done()
		if conn.Close(errStopped); !errors.Is(conn.Err(), errStopped) {
			p.Log.Warn("a plugin has ended", "plugin", p.id, "account", p.account, "err", p.Config().Redact(conn.Err().Error()))
		}
	})
	if err := p.greet(ctx); err != nil {
		conn.Close(errors.New("it did not start up"))
		failure := run.FailureOf(err)
		failure.Unsure = false
		return failure
	}
	return nil
}

func (p *program) spec() (proc.Spec, error) {
	cfg := p.Config()
	own := cfg.Paths.Private("plugins", p.id, p.account)
	spec := proc.Spec{Argv: append([]string{p.entry.Command}, p.entry.Args...), Env: cfg.ToolEnv(), Dir: filepath.Dir(cfg.Paths.Config)}
	if p.entry.Cwd != "" {
		spec.Dir = cfg.Paths.Expand(p.entry.Cwd)
	}
	for name, value := range p.entry.Env {
		spec.Env = append(spec.Env, name+"="+value.Value())
	}
	spec.Env = append(spec.Env, "OPENCLAW_PLUGIN_DIR="+own)
	return spec, os.MkdirAll(own, 0o700)
}

func (p *program) greet(ctx context.Context) error {
	params := struct {
		Protocol      int             `json:"protocol"`
		Config        json.RawMessage `json:"config"`
		Account       string          `json:"account,omitempty"`
		AccountConfig json.RawMessage `json:"accountConfig,omitempty"`
	}{protocolVersion, json.RawMessage(cmp.Or(p.entry.Config.Value(), "{}")), p.account, p.settings}
	var answer struct {
		Protocol int `json:"protocol"`
	}
	// A short timeoutMs is meant for answers, not for starting an interpreter.
	if err := p.ask(ctx, p.current, max(p.entry.Timeout(), new(config.Plugin).Timeout()), "initialize", params, &answer); err != nil {
		return err
	}
	if answer.Protocol != protocolVersion {
		return p.fail(run.Invalid, "speaks protocol %d, and this program speaks %d; update one of them", answer.Protocol, protocolVersion)
	}
	return nil
}

// call asks the running process. Its error wraps a *run.Failure.
func (p *program) call(ctx context.Context, limit time.Duration, method string, params, result any) error {
	to, err := p.running(ctx)
	if err != nil {
		return err
	}
	return p.ask(ctx, to, limit, method, params, result)
}

// ask stops a process that takes longer than limit to answer.
func (p *program) ask(ctx context.Context, to *process, limit time.Duration, method string, params, result any) error {
	hung := fmt.Errorf("it did not answer %s within %s", method, limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, hung)
	defer cancel()
	to.calls.RLock()
	err := to.Call(ctx, method, params, result)
	to.calls.RUnlock()
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return p.refused(method, refusal)
	}
	failure := p.fail(run.Network, "failed: %v", err)
	if errors.Is(err, hung) {
		failure.Kind = run.Timeout
		to.Close(hung)
	}
	failure.Unsure = !errors.Is(err, jsonrpc.ErrNotSent)
	return failure
}

// refusal is an error with which the program answered.
type refusal struct {
	*run.Failure
	unknownMethod bool
}

func (r *refusal) Unwrap() error { return r.Failure }

func (p *program) refused(method string, answer *jsonrpc.Error) *refusal {
	if answer.Code == jsonrpc.MethodNotFound {
		return &refusal{p.fail(run.Invalid, "does not support %s", method), true}
	}
	var data struct {
		Kind         run.FailureKind `json:"kind"`
		RetryAfterMs uint32          `json:"retryAfterMs"`
		Unsure       bool            `json:"unsure"`
	}
	_ = json.Unmarshal(answer.Data, &data) // All of it is optional.
	failure := p.fail(cmp.Or(data.Kind, run.Other), "says: %.1000s", answer.Message)
	failure.RetryAfter, failure.Unsure = time.Duration(data.RetryAfterMs)*time.Millisecond, data.Unsure
	return &refusal{Failure: failure}
}

func (p *program) fail(kind run.FailureKind, format string, args ...any) *run.Failure {
	return run.Fail(kind, "the plugin %s %s", p.id, p.Config().Redact(fmt.Sprintf(format, args...)))
}

// stop ends a process once the calls under way have been answered.
func (c *process) stop() {
	defer time.AfterFunc(drainFor, func() { c.Close(errStopped) }).Stop()
	c.calls.Lock()
	defer c.calls.Unlock()
	c.Close(errStopped)
}

// close stops the program for good.
func (p *program) close() {
	p.turn <- struct{}{}
	p.closed = true
	<-p.turn
	if p.current != nil {
		p.current.stop()
	}
	p.watchers.Wait()
}
