package ollama

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// ask has a server answer a request with a status and a body, and returns what it was sent.
func ask(t *testing.T, req model.Request, status int, body string) (reply transcript.Message, sent gjson.Result, err error) {
	asked := make(chan []byte, 1)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		asked <- data
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	target := model.Target{Provider: "ollama", ID: "qwen3", API: model.Ollama, BaseURL: server.URL, LoadWindow: 8192, Reasoning: true, Vision: true}
	reply, err = model.NewClient(map[string]model.Driver{model.Ollama: New()}).Complete(t.Context(), target, req, nil)
	if len(asked) == 0 {
		t.Fatalf("no request came: %v", err)
	}
	return reply, gjson.ParseBytes(<-asked), err
}

func TestAToolCallGoesThereAndBack(t *testing.T) {
	req := model.Request{
		System: "Be brief.", Messages: []transcript.Message{transcript.Say(transcript.User, "Go.")}, Thinking: "xhigh",
		Tools: []model.ToolSpec{{Name: "read", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}},
	}
	reply, _, err := ask(t, req, http.StatusOK, `{"message":{"role":"assistant","content":"","thinking":"Hm."},"done":false}
{"message":{"role":"assistant","content":"Look"},"done":false}
{"message":{"role":"assistant","content":"ing.","tool_calls":[{"function":{"index":0,"name":"read","arguments":{"path":"a"}}}]},"done":false}
{"message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","prompt_eval_count":90,"prompt_eval_cached_count":60,"eval_count":7}
`)
	if err != nil || reply.StopReason != transcript.StopToolUse || reply.Usage != (transcript.Usage{Input: 30, CacheRead: 60, Output: 7}) {
		t.Fatalf("got %+v, %v", reply, err)
	}
	result := transcript.Say(transcript.ToolResult, "text")
	result.ToolCallID, result.ToolName = reply.ToolCalls()[0].ID, "read"
	result.Content = append(result.Content, transcript.Block{Type: transcript.ImageBlock, MimeType: "image/png", Data: "AAAA"})
	req.Messages = append(req.Messages, reply, result)
	reply, sent, err := ask(t, req, http.StatusOK, `{"message":{"content":"Once"},"done":true,"done_reason":"length"}`)
	if err != nil || reply.StopReason != transcript.StopLength {
		t.Errorf("got %+v, %v", reply, err)
	}
	for path, want := range map[string]string{
		"truncate": "false", "shift": "false", "options": `{"num_ctx":8192}`, "think": `"high"`, "tools.0.function.parameters.properties.path.type": `"string"`,
		"messages.#.role": `["system","user","assistant","tool"]`, "messages.2.thinking": `"Hm."`, "messages.2.content": `"Looking."`,
		"messages.2.tool_calls.0.function": `{"name":"read","arguments":{"path":"a"}}`, "messages.3.tool_name": `"read"`, "messages.3.images": `["AAAA"]`,
	} {
		if got := sent.Get(path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestFailuresHaveTheirKinds(t *testing.T) {
	const begun = `{"message":{"content":"Once"},"done":false}` + "\n"
	for _, tt := range []struct {
		status int
		body   string
		want   run.FailureKind
	}{
		{http.StatusBadRequest, `{"error":"the input length exceeds the context length"}`, run.Overflow},
		{http.StatusBadRequest, `{"error":"the prompt is longer than the context length currently available to the model"}`, run.Overflow},
		{http.StatusNotFound, `{"error":"model 'qwen3' not found"}`, run.Invalid},
		{http.StatusOK, begun + `{"error":"the runner has stopped"}`, run.ServerError},
		{http.StatusOK, begun, run.Network},
		{http.StatusOK, "", run.Network},
	} {
		if _, _, err := ask(t, model.Request{}, tt.status, tt.body); err == nil || run.FailureOf(err).Kind != tt.want {
			t.Errorf("%s: got %#v, want %s", tt.body, err, tt.want)
		}
	}
}

func TestABlankLineAndABareEndAreNoFailure(t *testing.T) {
	reply, _, err := ask(t, model.Request{}, http.StatusOK, `{"message":{"content":"Once"}}`+"\r\n\n"+`{"done":true,"eval_count":3}`)
	if err != nil || reply.Text() != "Once" || reply.Usage.Output != 3 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAModelWithoutToolsNamesTheSetting(t *testing.T) {
	_, _, err := ask(t, model.Request{}, http.StatusBadRequest, `{"error":"registry.ollama.ai/library/gemma3:1b does not support tools"}`)
	if err == nil || !strings.Contains(err.Error(), "compat.supportsTools") {
		t.Errorf("got %v", err)
	}
}
