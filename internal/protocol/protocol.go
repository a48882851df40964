// Package protocol is OpenClaw's gateway protocol, version 4: its frames, the
// params and results of its methods, and a client. Times are Unix milliseconds.
package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// The error codes.
const (
	InvalidRequest = "INVALID_REQUEST"
	Unavailable    = "UNAVAILABLE"
	NotPaired      = "NOT_PAIRED"
)

// Error is a gateway's refusal of a request, or the failure of what it asked for.
type Error struct {
	Code         string `json:"code"`
	Message      string `json:"message"`
	Details      any    `json:"details,omitempty"`
	Retryable    bool   `json:"retryable,omitempty"`
	RetryAfterMs int64  `json:"retryAfterMs,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Invalid returns an InvalidRequest error.
func Invalid(format string, args ...any) *Error {
	return &Error{Code: InvalidRequest, Message: fmt.Sprintf(format, args...)}
}

// InvalidParams refuses the params of a method.
func InvalidParams(method, format string, args ...any) *Error {
	return Invalid("%s%s", paramsLead(method), fmt.Sprintf(format, args...))
}

// ParamsFault reads back what InvalidParams was given. The protocol has no code of its
// own for this refusal: OpenClaw's gateway, too, marks it only by how its message starts.
func (e *Error) ParamsFault(method string) (fault string, ok bool) {
	fault, ok = strings.CutPrefix(e.Message, paramsLead(method))
	return fault, ok && e.Code == InvalidRequest
}

func paramsLead(method string) string { return "invalid " + method + " params: " }

// Scope is what a connection may do. Each includes those before it.
type Scope string

// The scopes.
const (
	ScopeRead  Scope = "operator.read"
	ScopeWrite Scope = "operator.write"
	ScopeAdmin Scope = "operator.admin"
)

// Request is one call of a method.
type Request struct {
	Method string
	Params any
	// OnAccept gets the first of two responses, of a method that has two.
	OnAccept func(payload json.RawMessage)
	// OnEvent gets the events that arrive while the call is pending, in order.
	OnEvent func(event string, payload json.RawMessage)
}

// Caller reaches the gateway's methods, over a socket or in this process.
type Caller interface {
	// Call returns the payload of the final response. A refusal is an *Error, and
	// may come with a payload. Calls may overlap.
	Call(ctx context.Context, request Request) (json.RawMessage, error)
	Close() error
}

// OK is the result of a method that has nothing more to say.
type OK struct {
	OK bool `json:"ok"`
}
