package fake

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The newest user message that holds directives scripts the model's answer:
//
//	@say(TEXT)@        answer TEXT; the default is "pong"
//	@long(N)@          answer N characters of words
//	@sleep(MS)@        wait first
//	@hold(NAME)@       wait first, until World.Release(NAME)
//	@note(TEXT)@       say TEXT beside a tool call
//	@tool(NAME JSON)@  call a tool, then answer once its result is back
//
// A model named fail-STATUS always answers with that HTTP status, one named
// hang never answers, and one named mute answers without a text.
var directive = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)@(say|long|sleep|hold|note|tool)\((.*?)\)@`)
})

// Message is one message of a model request, with its content as plain text.
type Message struct{ Role, Text string }

// Messages returns the conversation in a recorded model request.
func (r Request) Messages() []Message {
	var out []Message
	list, _ := r.Body["messages"].([]any)
	for _, item := range list {
		m, _ := item.(map[string]any)
		text, _ := m["content"].(string)
		parts, _ := m["content"].([]any)
		for _, part := range parts {
			fields, _ := part.(map[string]any)
			s, _ := fields["text"].(string)
			text += s
		}
		role, _ := m["role"].(string)
		out = append(out, Message{role, text})
	}
	return out
}

func script(messages []Message) (steps [][]string, toolAnswered bool) {
	for _, m := range slices.Backward(messages) {
		switch {
		case m.Role == "tool":
			toolAnswered = true
		case m.Role == "assistant" && !toolAnswered:
			return nil, false
		case m.Role == "user":
			if steps = directive().FindAllStringSubmatch(m.Text, -1); steps != nil {
				return steps, toolAnswered
			}
		}
	}
	return nil, toolAnswered
}

func (w *World) complete(rw http.ResponseWriter, r *http.Request) {
	req, n := w.record("model", r)
	model, _ := req.Body["model"].(string)
	if code, ok := strings.CutPrefix(model, "fail-"); ok {
		req.Status, _ = strconv.Atoi(code)
	}
	if req.Status != 0 {
		reply(rw, req.Status, map[string]any{"error": map[string]any{"message": http.StatusText(req.Status), "type": "injected"}})
		return
	}

	if model == "hang" {
		<-r.Context().Done()
		return
	}
	message, finish, ok := w.compose(r.Context(), req, n)
	if ok {
		if model == "mute" {
			message["content"] = ""
		}
		answer(rw, req, n, message, finish)
	}
}

// gate is done once its name is released.
type gate struct {
	context.Context
	open context.CancelFunc
}

func (w *World) gate(name string) gate {
	ctx, open := context.WithCancel(context.Background())
	first, _ := w.gates.LoadOrStore(name, gate{ctx, open})
	return first.(gate)
}

// Release lets the answers that hold for a name go, now and from now on.
func (w *World) Release(name string) { w.gate(name).open() }

// compose follows the script. It gives up when the caller does.
func (w *World) compose(ctx context.Context, req Request, n int) (message map[string]any, finish string, ok bool) {
	message, finish = map[string]any{"role": "assistant", "content": "pong"}, "stop"
	steps, toolAnswered := script(req.Messages())
	var note string
	for _, step := range steps {
		number, _ := strconv.Atoi(step[2])
		switch step[1] {
		case "say":
			message["content"] = step[2]
		case "long":
			message["content"] = strings.Repeat("word ", number/5+1)[:number]
		case "sleep":
			select {
			case <-time.After(time.Duration(number) * time.Millisecond):
			case <-ctx.Done():
				return nil, "", false
			}
		case "hold":
			select {
			case <-w.gate(step[2]).Done():
			case <-ctx.Done():
				return nil, "", false
			}
		case "note":
			note = step[2]
		case "tool":
			if name, args, _ := strings.Cut(step[2], " "); !toolAnswered {
				finish = "tool_calls"
				message["tool_calls"] = []any{map[string]any{
					"index": 0, "id": fmt.Sprint("call_", n), "type": "function",
					"function": map[string]any{"name": name, "arguments": args},
				}}
			}
		}
	}
	if finish == "tool_calls" {
		if message["content"] = note; note == "" {
			delete(message, "content")
		}
	}
	return message, finish, true
}

func answer(rw http.ResponseWriter, req Request, n int, message map[string]any, finish string) {
	out := map[string]any{"id": fmt.Sprint("chatcmpl-", n), "model": req.Field("model"), "created": req.At.Unix()}
	usage := map[string]any{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
	if stream, _ := req.Body["stream"].(bool); !stream {
		out["object"], out["usage"] = "chat.completion", usage
		out["choices"] = []any{map[string]any{"index": 0, "message": message, "finish_reason": finish}}
		reply(rw, 200, out)
		return
	}
	rw.Header().Set("Content-Type", "text/event-stream")
	out["object"] = "chat.completion.chunk"
	send := func(choices ...any) {
		out["choices"] = append([]any{}, choices...)
		chunk, _ := json.Marshal(out)
		fmt.Fprintf(rw, "data: %s\n\n", chunk)
	}
	send(map[string]any{"index": 0, "delta": message, "finish_reason": nil})
	send(map[string]any{"index": 0, "delta": map[string]any{}, "finish_reason": finish})
	out["usage"] = usage
	send()
	fmt.Fprint(rw, "data: [DONE]\n\n")
}
