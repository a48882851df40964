// Package ollama is the driver for Ollama's own chat API. Its Chat Completions cannot
// set the window, which is 4,096 tokens on most machines, and drops the start of a
// longer conversation without a word.
package ollama

import (
	"context"
	"iter"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/model/wire"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// Driver calls Ollama servers over one pool of connections.
type Driver struct {
	client  *http.Client
	schemas wire.Schemas
}

// New returns a driver.
func New() *Driver { return &Driver{client: wire.NewClient()} }

// Stream implements model.Driver.
func (d *Driver) Stream(ctx context.Context, target model.Target, req model.Request, alive func()) iter.Seq2[model.Event, error] {
	call := wire.Call{Target: target, Path: "api/chat", Header: wire.Header(target, ""), Body: d.request(target, req), Draft: &draft{}}
	return call.Stream(ctx, d.client, alive)
}

// draft is a reply that is being put together from its lines.
type draft struct {
	text, thinking strings.Builder
	calls          []transcript.Block
	size           int
	last           gjson.Result
}

// Add implements wire.Draft. Each call comes whole.
func (d *draft) Add(line gjson.Result) (wire.Step, error) {
	message := line.Get("message")
	if !message.IsObject() && !line.Get("done").Bool() {
		return wire.Step{}, nil
	}
	step := wire.Step{State: wire.Writing, Text: message.Get("content").Str}
	d.text.WriteString(step.Text)
	d.thinking.WriteString(message.Get("thinking").Str)
	for _, call := range message.Get("tool_calls").Array() {
		d.size += len(call.Raw)
		d.calls = append(d.calls, transcript.Block{
			Type: transcript.ToolCallBlock, ID: call.Get("id").Str, Name: call.Get("function.name").Str,
			Arguments: wire.Arguments([]byte(call.Get("function.arguments").String()), false),
		})
	}
	if line.Get("done").Bool() {
		d.last, step.State = line, wire.Closed
	}
	return step, wire.CheckSize(d.size+d.text.Len()+d.thinking.Len(), len(d.calls))
}

// Message implements wire.Draft.
func (d *draft) Message() (*transcript.Message, error) {
	if !d.last.Exists() {
		return nil, wire.Unfinished()
	}
	cached := wire.Count(d.last, "prompt_eval_cached_count")
	reply := &transcript.Message{Content: []transcript.Block{}, StopReason: transcript.StopDone, Usage: transcript.Usage{
		Input: max(wire.Count(d.last, "prompt_eval_count")-cached, 0), CacheRead: cached, Output: wire.Count(d.last, "eval_count"),
	}}
	if d.last.Get("done_reason").Str == "length" {
		reply.StopReason = transcript.StopLength
	} else if len(d.calls) > 0 {
		reply.StopReason = transcript.StopToolUse
	}
	if d.thinking.Len() > 0 {
		reply.Content = append(reply.Content, transcript.Block{Type: transcript.ThinkingBlock, Thinking: d.thinking.String()})
	}
	if d.text.Len() > 0 {
		reply.Content = append(reply.Content, transcript.Block{Type: transcript.TextBlock, Text: d.text.String()})
	}
	reply.Content = append(reply.Content, d.calls...)
	return reply, nil
}
