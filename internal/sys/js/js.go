// Package js runs users' JavaScript in one long-lived node process, which starts
// when it is first needed.
//
// Each call has a worker thread to itself, so one that loops for ever or runs out of
// memory is stopped without harm to the others. This is containment of mistakes and
// no sandbox: the code can do whatever the user can.
package js

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	// memoryLimitMB is what one call may hold, on the heap and again in buffers.
	memoryLimitMB = 256
	// maxMessage is the size of a result, or of a host function's arguments, as JSON.
	maxMessage = 64 << 20
	// How many calls of each kind run at once; the rest wait. The kinds are apart so
	// that a flood of one never delays the other.
	maxModuleCalls = 8
	maxScripts     = 32
)

var (
	// errTimeLimit ends a call that ran for longer than its Limit.
	errTimeLimit = errors.New("the script ran for longer than its time limit")
	// ErrClosed refuses a call to a runtime that is closed.
	ErrClosed = errors.New("JavaScript is not run while the program is stopping")
)

// Error is a failure of the code itself: it did not parse, threw, exited or ran out of memory.
type Error struct {
	Message string `json:"message"`
	// Stack holds the frames in the user's code, and may be empty.
	Stack string `json:"stack"`
}

func (e *Error) Error() string { return e.Message }

// Module is a call of a function that a file exports. The file may be an ES module,
// CommonJS, or TypeScript whose types can be stripped. It stays loaded until it, or a
// file that it imports from outside node_modules, changes. Calls that overlap each get
// a copy of the module.
type Module struct {
	// Path is absolute.
	Path string
	// Exports are the names to try; the first that is a function is called.
	Exports []string
	// Argument is passed as JSON. If it is an object, its fields named in URLs become URL objects.
	Argument any
	URLs     []string
	// Limit is the time that the call may take once it has started; zero is no limit.
	Limit time.Duration
}

// Script is the body of an async function. It starts afresh each time, with the
// language's own globals, console, timers, URL and the like, but no modules.
//
// Its result is what it returns or, if that is undefined, what it last gave to json().
type Script struct {
	// Name stands for the script in stack traces and in the log.
	Name   string
	Source string
	// Globals are passed as JSON, and deeply frozen.
	Globals map[string]any
	// Functions become async globals. A name such as "tools.call" is a method of a global object.
	Functions map[string]Function
}

// Function is Go code that a script calls, perhaps several times at once. The script
// gets its result as JSON, or its error as an exception. ctx ends with the script,
// and Run waits for the function.
type Function func(ctx context.Context, args []json.RawMessage) (any, error)

// Runtime is safe for concurrent use.
type Runtime struct {
	procs            *proc.Scope
	env              func() []string
	log              *slog.Logger
	modules, scripts chan struct{}

	mu     sync.Mutex
	node   *node
	closed bool
}

// New returns a runtime that has started nothing yet. env gives node's whole
// environment, in whose PATH it is looked for. What the code prints goes to log.
func New(procs *proc.Scope, env func() []string, log *slog.Logger) *Runtime {
	return &Runtime{procs: procs, env: env, log: log, modules: make(chan struct{}, maxModuleCalls), scripts: make(chan struct{}, maxScripts)}
}

// Call calls a module's function and returns its awaited result as JSON, or nil for undefined.
// The error is an *Error, errTimeLimit, ctx's cause, or says why node is not running.
func (r *Runtime) Call(ctx context.Context, m Module) (json.RawMessage, error) {
	task := task{Name: m.Path, Path: m.Path, Exports: m.Exports, Argument: m.Argument, URLs: m.URLs}
	return r.do(ctx, r.modules, m.Limit, task, nil)
}

// Run runs a script for as long as ctx lasts. Its result and errors are those of Call.
func (r *Runtime) Run(ctx context.Context, s Script) (json.RawMessage, error) {
	task := task{Name: s.Name, Source: s.Source, Globals: s.Globals, Functions: slices.Sorted(maps.Keys(s.Functions))}
	return r.do(ctx, r.scripts, 0, task, s.Functions)
}

func (r *Runtime) do(ctx context.Context, slots chan struct{}, limit time.Duration, task task, functions map[string]Function) (json.RawMessage, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	node, err := r.running()
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w of %s", errTimeLimit, limit))
		defer cancel()
	}
	return node.perform(ctx, task, functions)
}

// running returns the node process, and starts one if there is none or it has died.
func (r *Runtime) running() (*node, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, ErrClosed
	}
	if r.node == nil || r.node.ended() {
		node, err := startNode(r.procs, r.env(), r.log)
		if err != nil {
			return nil, err
		}
		r.node = node
	}
	return r.node, nil
}

// Close ends node, and with it the calls under way.
func (r *Runtime) Close() {
	r.mu.Lock()
	node := r.node
	r.closed = true
	r.mu.Unlock()
	if node != nil {
		node.process.Stop()
		<-node.gone
	}
}
