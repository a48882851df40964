package model

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// install loads a config from a new state directory with further files, given as name and content.
func install(t *testing.T, text string, files ...string) *config.Config {
	t.Helper()
	clearKeys(t)
	state := t.TempDir()
	t.Chdir(state)
	files = append(files, "openclaw.json", text)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(state, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.LoadResolved(t.Context(), config.Paths{Home: state, State: state, Config: filepath.Join(state, "openclaw.json")})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func mainOf(cfg *config.Config) config.Agent {
	agent, _ := cfg.Agent("main")
	return agent
}

func choose(t *testing.T, cfg *config.Config, name string) Target {
	t.Helper()
	chain, err := Chain(cfg, mainOf(cfg), Choice{Model: name})
	if err != nil {
		t.Fatal(err)
	}
	return chain[0]
}

func TestAKeyAloneGivesAModel(t *testing.T) {
	for variable, want := range map[string]string{
		"OPENAI_API_KEY":     "openai/gpt-5.5 openai-responses https://api.openai.com/v1 272000 false",
		"ANTHROPIC_API_KEY":  "anthropic/claude-opus-5 anthropic-messages https://api.anthropic.com 1000000 false",
		"GOOGLE_API_KEY":     "google/gemini-3.1-pro-preview openai-completions https://generativelanguage.googleapis.com/v1beta/openai 1048576 false",
		"OPENROUTER_API_KEY": "openrouter/auto openai-completions https://openrouter.ai/api/v1 200000 false",
		"MINIMAX_API_KEY":    "minimax/MiniMax-M2.7 anthropic-messages https://api.minimax.io/anthropic 204800 true",
	} {
		target := choose(t, install(t, "{}", ".env", variable+"=the-key-1"), "")
		got := fmt.Sprint(target, " ", target.API, " ", target.BaseURL, " ", target.ContextWindow, target.SendsBearer())
		if got != want || target.Key.Value() != "the-key-1" || !target.PriceKnown() {
			t.Errorf("%s: got %s, want %s with its key and a price", variable, got, want)
		}
	}
}

func TestWellKnownProvidersNeedNoEntry(t *testing.T) {
	cfg := install(t, "{}", ".env", "ZAI_API_KEY=z\nOPENROUTER_API_KEY=o\nANTHROPIC_API_KEY=a\nOPENAI_API_KEY=k\nOPENAI_BASE_URL=http://proxy.test/v1")
	for name, want := range map[string]string{
		"ollama/qwen3:8b":                        "ollama/qwen3:8b ollama http://127.0.0.1:11434 32768 false true",
		"llama.cpp/m":                            "llama-cpp/m openai-completions http://127.0.0.1:8080/v1 200000 false true",
		"lmstudio/qwen@q4_k_m":                   "lmstudio/qwen@q4_k_m openai-completions http://localhost:1234/v1 200000 false true",
		"vllm/deepseek-v4-pro":                   "vllm/deepseek-v4-pro openai-completions http://127.0.0.1:8000/v1 200000 false true",
		"Z.AI/glm-5":                             "zai/glm-5 openai-completions https://api.z.ai/api/paas/v4 202800 true false",
		"openrouter/anthropic/claude-sonnet-4.6": "openrouter/anthropic/claude-sonnet-4.6 openai-completions https://openrouter.ai/api/v1 1000000 true true",
		"openai/gpt-4o":                          "openai/gpt-4o openai-completions http://proxy.test/v1 128000 false true",
		"claude-haiku-4-5-20251001":              "anthropic/claude-haiku-4-5-20251001 anthropic-messages https://api.anthropic.com 200000 true true",
		"claude-cli/sonnet":                      "claude-cli/sonnet claude-cli  200000 false true",
	} {
		m := choose(t, cfg, name)
		if got := fmt.Sprint(m, " ", m.API, " ", m.BaseURL, " ", m.ContextWindow, m.Reasoning, m.Vision); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for name, want := range map[string]string{"groq/x": "GROQ_API_KEY", "amazon-bedrock/x": "is not supported"} {
		_, err := Chain(cfg, mainOf(cfg), Choice{Model: name})
		wantFailure(t, err, run.Invalid, want)
	}
}

func TestOllamaIsAskedForTheWindowThatIsUsed(t *testing.T) {
	cfg := install(t, `{models: {providers: {ollama: {baseUrl: "http://box.test:11434/v1", api: "ollama", models: [
		{id: "plain"}, {id: "longest", contextWindow: 131072}, {id: "capped", contextWindow: 131072, contextTokens: 16384},
		{id: "pinned", contextWindow: 131072, params: {num_ctx: 8192, top_k: 5}}, {id: "big:cloud"},
	]}}}}`)
	for id, want := range map[string]string{
		"plain": "32768 32768", "longest": "0 131072", "capped": "16384 16384", "pinned": "8192 8192", "big:cloud": "0 200000",
	} {
		m := choose(t, cfg, "ollama/"+id)
		if got := fmt.Sprint(m.LoadWindow, m.ContextWindow); got != want || m.BaseURL != "http://box.test:11434" {
			t.Errorf("%s: got %s at %s, want %s", id, got, m.BaseURL, want)
		}
	}
}

func TestAgentRuntimePutsAModelOnTheClaudeProgram(t *testing.T) {
	cfg := install(t, `{agents: {defaults: {
		cliBackends: {"claude-cli": {env: {CLAUDE_CODE_OAUTH_TOKEN: {source: "env", id: "LOGIN"}}}},
		models: {"anthropic/*": {agentRuntime: {id: "claude-cli"}}, "anthropic/claude-sonnet-4-6": {agentRuntime: {id: "pi"}}},
	}}}`, ".env", "ANTHROPIC_API_KEY=metered-1\nLOGIN=login-12345")
	if m := choose(t, cfg, "anthropic/claude-opus-4-7"); m.API != ClaudeCLI || m.Key.IsSet() || m.PriceKnown() {
		t.Errorf("got %#v", m)
	}
	if m := choose(t, cfg, "sonnet"); m.API != AnthropicMessages || m.ID != "claude-sonnet-4-6" {
		t.Errorf("got %#v", m)
	}
	login := cfg.Agents.Defaults.CLIBackends[ClaudeCLI].Env["CLAUDE_CODE_OAUTH_TOKEN"].Value()
	if login != "login-12345" || cfg.Redact(login) == login || len(cfg.Warnings) > 0 {
		t.Errorf("got %q and the warnings %q", login, cfg.Warnings)
	}
}

func TestTheClaudeProgramIsLookedForOnItsBackendsPath(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for dir, found := range map[string]bool{filepath.Dir(self): true, t.TempDir(): false} {
		cfg := install(t, fmt.Sprintf(`{agents: {defaults: {cliBackends: {"claude-cli": {command: %q, env: {PATH: %q}}}}}}`, filepath.Base(self), dir))
		if err := (catalog{cfg: cfg}).findClaude(); (err == nil) != found {
			t.Errorf("in %s: got %v", dir, err)
		}
	}
}

func TestAnAgentsOwnModelsFileIsItsAlone(t *testing.T) {
	cfg := install(t, `{agents: {list: [{id: "main"}, {id: "ops"}]}, models: {providers: {p: {baseUrl: "http://p.test"}}}}`,
		"agents/main/agent/models.json", `{providers: {p: {apiKey: "mains"}, shared: {baseUrl: "http://shared.test"}}}`,
		"agents/ops/agent/models.json", `{providers: {p: {apiKey: "own"}, private: {baseUrl: "http://private.test"}}}`)
	ops, _ := cfg.Agent("ops")
	chain, err := Chain(cfg, ops, Choice{Model: "p/m", Fallbacks: []string{"shared/m", "private/m"}})
	if len(chain) != 3 || chain[0].Key.Value() != "own" || choose(t, cfg, "p/m").Key.Value() != "mains" {
		t.Errorf("got %v, %v", chain, err)
	}
	_, err = Chain(cfg, mainOf(cfg), Choice{Model: "private/m"})
	wantFailure(t, err, run.Invalid, "not configured")
}

func TestCost(t *testing.T) {
	const zeros = `cost: {input: 0, output: 0, cacheRead: 0, cacheWrite: 0}`
	cfg := install(t, `{models: {providers: {
		far: {baseUrl: "https://far.test", models: [{id: "zeros", `+zeros+`}, {id: "gpt-5.5"}, {id: "router", cost: {input: -1000000, output: -1000000}},
			{id: "priced", cost: {input: 1, output: 10}},
			{id: "tiered", cost: {tieredPricing: [{range: [0, 500], input: 1, output: 1}, {range: [500], input: 2, output: 2}]}}]},
		near: {baseUrl: "http://127.0.0.1:1", models: [{id: "zeros", `+zeros+`}, {id: "proxied"}]},
		anthropic: {models: [{id: "claude-haiku-4-5", `+zeros+`}, {id: "claude-opus-5", cost: {input: 1, output: 1, cacheRead: 0, cacheWrite: 0}}]},
	}}}`, ".env", "OPENAI_API_KEY=k\nANTHROPIC_API_KEY=k\nGEMINI_API_KEY=k")
	const unknown = -1
	usual := transcript.Usage{Input: 1000, Output: 100, CacheRead: 10_000, CacheWrite: 2000}
	tests := []struct {
		name, model string
		usage       transcript.Usage
		fast        bool
		microUSD    float64
	}{
		{"cache reads and writes have their prices", "anthropic/claude-sonnet-4-5-20250929", usual, false, 3000 + 1500 + 3000 + 7500},
		{"the config beats the table", "anthropic/claude-opus-5", usual, false, 1100},
		{"zeros do not beat the table", "anthropic/claude-haiku-4-5", usual, false, 1000 + 500 + 1000 + 2500},
		{"cached tokens without a price cost as input", "far/priced", usual, false, 14_000},
		{"a tier by the size of the prompt", "far/tiered", usual, false, 26_200},
		{"a long prompt costs more", "google/gemini-2.5-pro", transcript.Usage{Input: 200_001, Output: 10}, false, 200_001*2.5 + 150},
		{"fast mode costs more", "openai/gpt-5.4", transcript.Usage{Input: 10}, true, 50},
		{"a local model is free", "ollama/qwen", usual, false, 0},
		{"zeros on one's own network are free", "near/zeros", transcript.Usage{}, false, 0},
		{"Ollama's cloud is not", "ollama/kimi:cloud", usual, false, unknown},
		{"nor is any server on this machine", "near/proxied", usual, false, unknown},
		{"zeros elsewhere are a placeholder", "far/zeros", usual, false, unknown},
		{"so is a negative price", "far/router", usual, false, unknown},
		{"another seller has other prices", "far/gpt-5.5", usual, false, unknown},
		{"a relative has another price", "openai/gpt-5.5-turbo", usual, false, unknown},
		{"a call that was not counted", "far/priced", transcript.Usage{}, false, unknown},
	}
	for _, tt := range tests {
		got := float64(unknown)
		if cost := finish(transcript.Message{Usage: tt.usage}, choose(t, cfg, tt.model), Request{Fast: &tt.fast}).CostUSD; cost != nil {
			got = *cost * 1e6
		}
		if math.Abs(got-tt.microUSD) > 1e-3 {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.microUSD)
		}
	}
	if got := finish(transcript.Message{Usage: usual, CostUSD: new(7.0)}, choose(t, cfg, "far/priced"), Request{}); *got.CostUSD != 7 {
		t.Errorf("the provider's own cost became %v", *got.CostUSD)
	}
}

func TestOnlyKeysThatARunCouldUseAreKeptFromCommands(t *testing.T) {
	const keys = "ANTHROPIC_API_KEY=anthropic-1\nGEMINI_API_KEY=gemini-1\nHF_TOKEN=hugging-1\nANTHROPIC_API_KEY_2=anthropic-2"
	for text, want := range map[string]string{
		`{}`: "hugging-1",
		`{agents: {defaults: {models: {"anthropic/*": {}, "huggingface/x": {}}}}}`: "gemini-1",
	} {
		env := strings.Join(install(t, text, ".env", keys).ToolEnv(), " ")
		for _, key := range []string{"anthropic-1", "anthropic-2", "gemini-1", "hugging-1"} {
			if strings.Contains(env, key) != (key == want) {
				t.Errorf("with %s, only %s should reach commands; wrong for %s", text, want, key)
			}
		}
	}
}
