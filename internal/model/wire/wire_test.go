package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"3": 3 * time.Second, "Fri, 01 Jan 2027 00:01:00 GMT": time.Minute, "-1": 0, "NaN": 0, "soon": 0, "1e99": maxRetryAfter,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
	if got := retryAfter(http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1500"}}, now); got != 1500*time.Millisecond {
		t.Errorf("got %v", got)
	}
}

func TestKindsOfErrors(t *testing.T) {
	tests := []struct {
		name   string
		status int
		body   string
		kind   run.FailureKind
		want   string
	}{
		{"Gemini's bad key", 400, `[{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}]`, run.Auth, "apiKey"},
		{"Anthropic's billing", 400, `{"type":"error","error":{"type":"billing_error"}}`, run.Auth, "credit"},
		{"Anthropic's empty account", 400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low to access the Anthropic API."}}`, run.Auth, "the credit"},
		{"Anthropic's spending limit", 400, `{"error":{"type":"invalid_request_error","message":"You have reached your specified workspace API usage limits."}}`, run.Auth, "the credit"},
		{"xAI's bad key", 400, `{"code":"invalid-argument","error":"Incorrect API key provided: xa***zz."}`, run.Auth, "apiKey"},
		{"Z.AI's window", 400, `{"error":{"code":"1261","message":"Prompt exceeds max length"}}`, run.Overflow, "contextWindow"},
		{"Qwen's window", 400, `{"error":{"code":"InvalidParameter","message":"Range of input length should be [1, 8192]"}}`, run.Overflow, "contextWindow"},
		{"too many bytes", 413, "<html>", run.Overflow, "contextWindow"},
		{"Groq's tokens for each minute", 413, `{"error":{"code":"rate_limit_exceeded"}}`, run.Invalid, "HTTP 413"},
		{"a rate limit that speaks of the window", 429, `{"error":"maximum context length for each minute"}`, run.RateLimit, "HTTP 429"},
		{"OpenRouter's type", 400, `{"error":{"code":400,"metadata":{"error_type":"context_length_exceeded"}}}`, run.Overflow, "contextWindow"},
		{
			"the provider behind OpenRouter", 400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`,
			run.Overflow, "error: prompt is too long",
		},
		{"OpenRouter's requests in flight", 402, `{"error":{"code":402,"metadata":{"limit_source":"openrouter_in_flight_budget"}}}`, run.RateLimit, "HTTP 402"},
		{"OpenRouter's credit", 402, `{"error":{"code":402,"metadata":{"limit_source":"openrouter_credits"}}}`, run.Auth, "credit"},
		{"OpenRouter's budget", 403, `{"error":{"code":403,"metadata":{"limit_source":"openrouter_workspace_budget"}}}`, run.Auth, "limits"},
		{"OpenRouter's moderation", 403, `{"error":{"code":403,"metadata":{"reasons":["x"],"flagged_input":"y"}}}`, run.Denied, "reword"},
		{"OpenRouter's guardrail", 403, `{"error":{"code":403,"metadata":{"patterns":["x"]}}}`, run.Denied, "reword"},
		{"a refusal behind OpenRouter", 403, `{"error":{"code":403,"metadata":{"error_type":"refusal"}}}`, run.Denied, "reword"},
		{"Azure's filter", 400, `{"error":{"code":"content_filter"}}`, run.Denied, "reword"},
		{"any other bad request", 400, `{"error":{"message":"max_tokens is too large"}}`, run.Invalid, "max_tokens"},
	}
	for _, tt := range tests {
		resp := &http.Response{StatusCode: tt.status, Body: io.NopCloser(strings.NewReader(tt.body))}
		if got := run.FailureOf(statusFailure(model.Target{Provider: "p"}, resp)); got.Kind != tt.kind || !strings.Contains(got.Message, tt.want) {
			t.Errorf("%s: got %#v", tt.name, got)
		}
	}
}

func TestOnlyTheNewestImagesAreSent(t *testing.T) {
	for size, want := range map[int]int{4: maxImages, 5 << 20: 3, 6 << 20: 0} {
		image := transcript.Block{Type: transcript.ImageBlock, MimeType: "image/png", Data: strings.Repeat("A", size)}
		var messages []transcript.Message
		for range 30 {
			messages = append(messages, transcript.Message{Role: transcript.User, Content: []transcript.Block{image}})
		}
		for i, message := range History(model.Target{Vision: true}, messages, Rules{}) {
			if (message.Text() == "") != (i >= len(messages)-want) {
				t.Errorf("of %d bytes each, image %d became %q", size, i, message.Text())
			}
		}
	}
}

func TestSchemas(t *testing.T) {
	const clean = `{"type":"object","properties":{"z":{"type":"string","format":"uri"},"id":{"$ref":"#/$defs/a"}},"required":["z"],"$defs":{"a":{"type":"integer"}}}`
	tests := []struct {
		name         string
		dialect      Dialect
		schema, want string
	}{
		{"a clean one keeps its order and its keywords", Claude, clean, clean},
		{"Gemini has references inlined", Gemini, clean, `{"type":"object","properties":{"z":{"type":"string"},"id":{"type":"integer"}},"required":["z"]}`},
		{
			"alternatives require what all of them do", Standard,
			`{"anyOf":[{"properties":{"a":{"const":1}},"required":["a"]},{"properties":{"a":{"const":2},"b":{}},"required":["a","b"]},{"properties":{"a":{"const":3}},"required":["a"]}]}`,
			`{"properties":{"a":{"anyOf":[{"const":1},{"const":2},{"const":3}]},"b":{}},"required":["a"],"type":"object"}`,
		},
		{"Gemini is told of numbers in words", Gemini, `{"properties":{"n":{"enum":[1,2]}}}`, `{"properties":{"n":{"type":"number","description":"One of [1,2]."}},"type":"object"}`},
		{"what is not JSON takes anything", Standard, "{", `{"type":"object","properties":{}}`},
	}
	for _, tt := range tests {
		if got := Schema(json.RawMessage(tt.schema), tt.dialect); string(got) != tt.want {
			t.Errorf("%s:\ngot  %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

func TestReferencesCannotBlowASchemaUp(t *testing.T) {
	defs := make([]string, 40)
	for i := range defs {
		defs[i] = fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"},"c":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1)
	}
	if got := Schema(json.RawMessage(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(defs, ",")+"}}"), Gemini); len(got) > 2*maxInlinedBytes {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestAnyJSONBecomesAnObjectSchema(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	keys := strings.Fields(`type properties items anyOf oneOf allOf $ref $defs enum const required description additionalProperties a"b`)
	leaves := []any{nil, true, 1, "", "array", "object", "null", "#", "#/properties", "#/anyOf/0", "#/$defs/type"}
	var value func(depth int) any
	value = func(depth int) any {
		if depth == 0 || random.IntN(4) == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		if random.IntN(3) == 0 {
			return []any{value(depth - 1), value(depth - 1)}[:random.IntN(3)]
		}
		node := map[string]any{}
		for range random.IntN(5) {
			node[keys[random.IntN(len(keys))]] = value(depth - 1)
		}
		return node
	}
	for i := range 3000 {
		schema, _ := json.Marshal(value(5))
		var got struct {
			Type       string
			Properties map[string]map[string]any
		}
		rewritten := Schema(schema, Dialect(i%3))
		if err := json.Unmarshal(rewritten, &got); err != nil || got.Type != "object" || got.Properties == nil {
			t.Fatalf("%s became %s: %v", schema, rewritten, err)
		}
	}
}
