package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclawgo/openclaw-go/internal/tool"
)

var (
	errForgotten = errors.New("did not take the call, so nothing was done")
	// errNoAnswer is followed by a cancellation, whose refusal says nothing of the call.
	errNoAnswer = errors.New("no answer")
)

// call sends a tool call once, whatever becomes of it: it may have had its effect. Only
// one that was turned away with its session goes again, in a new session.
func (l *link) call(ctx context.Context, scope *tool.Scope, name string, args json.RawMessage) (string, error) {
	if args = bytes.TrimSpace(args); len(args) == 0 {
		args = json.RawMessage("{}")
	}
	if args[0] != '{' || !json.Valid(args) {
		return "", errors.New("the arguments are not one complete JSON object; send the call again")
	}
	text, err := l.try(ctx, scope, name, args)
	if errors.Is(err, errForgotten) {
		return l.try(ctx, scope, name, args)
	}
	return text, err
}

func (l *link) try(ctx context.Context, scope *tool.Scope, name string, args json.RawMessage) (string, error) {
	s := l.server
	c, err := l.acquire(ctx)
	if err != nil {
		return "", fmt.Errorf("the MCP server %q is not available, so nothing was done; do without it, and tell the user why: %w", s.name, err)
	}
	defer c.release()
	var forgotten atomic.Bool
	result, err := c.send(context.WithValue(ctx, forgottenKey{}, &forgotten), &sdk.CallToolParams{Name: name, Arguments: args})
	if err != nil && forgotten.Load() && !errors.Is(err, errNoAnswer) && ctx.Err() == nil {
		c.drop()
		return "", fmt.Errorf("the MCP server %q %w: %s", s.name, errForgotten, s.reason(err))
	}
	if err != nil {
		return "", c.callError(ctx, err)
	}
	s.pool.mu.Lock()
	s.logged = ""
	s.pool.mu.Unlock()
	text := render(result, scope)
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// send returns when ctx ends, even if the server has stopped reading its input.
func (c *connection) send(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	limit := c.link.server.callLimit()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w in %v, which is its requestTimeoutMs", errNoAnswer, limit))
	defer cancel()
	var result *sdk.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.session.CallTool(ctx, params)
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func (c *connection) callError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s := c.link.server
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	if answered && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound) {
		return fmt.Errorf("the MCP server %q refused the call: %s", s.name, s.reason(answer))
	}
	if !answered {
		err = c.wire.explain(err)
		s.report("an MCP server went away, and is started again when it is needed", errors.New(s.reason(err)))
		c.drop()
	}
	return fmt.Errorf("the call to the MCP server %q failed, and may or may not have taken effect; check before you repeat it: %s", s.name, s.reason(err))
}
