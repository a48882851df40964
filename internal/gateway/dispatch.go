package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// The limits on the unanswered requests of one connection.
const (
	maxPending      = 8192
	maxPendingBytes = 128 << 20
)

// maxItems bounds a list or an object in params, which is decoded before its method can refuse it.
const maxItems = 250_000

// responder takes the responses to one request. Neither function may block.
type responder struct {
	accept func(payload json.RawMessage)
	finish func(payload json.RawMessage, failure *protocol.Error)
}

// dispatcher runs the requests of one caller, on a socket or in this process.
type dispatcher struct {
	methods  map[string]Method
	scopes   []protocol.Scope
	log      *slog.Logger
	handlers sync.WaitGroup

	mu           sync.Mutex
	pending      int
	pendingBytes int
	// lines holds, for each line, the channel that its last request closes on leaving.
	lines map[string]chan struct{}
}

func newDispatcher(methods map[string]Method, scopes []protocol.Scope, log *slog.Logger) *dispatcher {
	return &dispatcher{methods: methods, scopes: scopes, log: log, lines: map[string]chan struct{}{}}
}

// start answers a request in the background.
func (d *dispatcher) start(ctx context.Context, name string, params json.RawMessage, to responder) {
	if err := d.tryStart(ctx, name, params, to); err != nil {
		to.finish(nil, wireError(err))
	}
}

func (d *dispatcher) tryStart(ctx context.Context, name string, params json.RawMessage, to responder) (err error) {
	defer d.contain(name, &err)
	method, ok := d.methods[name]
	if !ok {
		return protocol.Invalid("unknown method: %s", brief(name))
	}
	if !allows(d.scopes, method.Scope) {
		return protocol.Invalid("missing scope: %s", method.Scope)
	}
	if params, err = objectParams(name, params); err != nil {
		return err
	}
	var line string
	if method.Order != nil {
		line = method.Order(params)
	}
	if err := d.reserve(len(params)); err != nil {
		return err
	}
	var ahead <-chan struct{}
	leave := func() {}
	if method.Order != nil {
		ahead, leave = d.join(line)
	}
	d.handlers.Go(func() {
		defer leave()
		if ahead != nil {
			<-ahead
		}
		payload, err := d.handle(ctx, name, params, func(payload json.RawMessage) {
			to.accept(payload)
			leave()
		})
		d.release(len(params))
		if err != nil && string(payload) == "null" {
			payload = nil
		}
		to.finish(payload, wireError(err))
	})
	return nil
}

// handle calls a method and encodes its result.
func (d *dispatcher) handle(ctx context.Context, name string, params json.RawMessage, accept func(json.RawMessage)) (_ json.RawMessage, err error) {
	defer d.contain(name, &err)
	// Spending first at the end keeps a late acceptance from following the answer.
	var first sync.Once
	defer first.Do(func() {})
	result, err := d.methods[name].Handle(ctx, Call{Params: params, Accept: func(payload any) {
		first.Do(func() {
			if raw, err := protocol.Marshal(payload); err != nil {
				d.log.Error("cannot encode an acceptance", "method", name, "err", err)
			} else {
				accept(raw)
			}
		})
	}})
	payload, encodeErr := protocol.Marshal(result)
	if err == nil && encodeErr != nil {
		return nil, fmt.Errorf("encode the result of %s: %w", name, encodeErr)
	}
	return payload, err
}

// contain turns a panic into an error. It must be deferred.
func (d *dispatcher) contain(method string, err *error) {
	if cause := recover(); cause != nil {
		d.log.Error("method panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error in %s: %v", method, cause)
	}
}

func (d *dispatcher) reserve(size int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pending >= maxPending || d.pendingBytes+size > maxPendingBytes {
		return &protocol.Error{
			Code: protocol.Unavailable, Retryable: true, RetryAfterMs: 1000,
			Message: fmt.Sprintf("too many pending requests: a connection may have %d, of %d MiB in all; wait for some to be answered", maxPending, maxPendingBytes>>20),
		}
	}
	d.pending++
	d.pendingBytes += size
	return nil
}

func (d *dispatcher) release(size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending--
	d.pendingBytes -= size
}

// join puts a request at the end of a line. ahead is nil if the line is empty, and
// otherwise closes when it is the request's turn.
func (d *dispatcher) join(line string) (ahead <-chan struct{}, leave func()) {
	left := make(chan struct{})
	d.mu.Lock()
	defer d.mu.Unlock()
	ahead, d.lines[line] = d.lines[line], left
	return ahead, sync.OnceFunc(func() {
		close(left)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.lines[line] == left {
			delete(d.lines, line)
		}
	})
}

func objectParams(method string, params json.RawMessage) (json.RawMessage, error) {
	switch params = bytes.TrimSpace(params); {
	case len(params) == 0 || string(params) == "null":
		return json.RawMessage("{}"), nil
	case params[0] != '{':
		return nil, protocol.InvalidParams(method, "must be object")
	case len(params) > maxItems:
		if _, longest := plainjson.Measure(params); longest > maxItems {
			return nil, protocol.InvalidParams(method, "a list or an object is too long, as the limit is %d keys and values: send it in parts", maxItems)
		}
	}
	return params, nil
}

// allows reports whether one of the granted scopes includes the needed one.
func allows(granted []protocol.Scope, needed protocol.Scope) bool {
	return needed == "" || slices.Contains(granted, needed) || slices.Contains(granted, protocol.ScopeAdmin) ||
		needed == protocol.ScopeRead && slices.Contains(granted, protocol.ScopeWrite)
}

// wireError gives an error a code and a message, without which OpenClaw's clients
// ignore the response.
func wireError(err error) *protocol.Error {
	if err == nil {
		return nil
	}
	failure := protocol.Error{Message: err.Error()}
	if known, ok := errors.AsType[*protocol.Error](err); ok {
		failure = *known
	}
	failure.Code = cmp.Or(failure.Code, protocol.Unavailable)
	failure.Message = cmp.Or(failure.Message, "the request failed")
	return &failure
}

// brief cuts a caller's text short enough to be quoted.
func brief(text string) string { return fmt.Sprintf("%.100s", text) }
