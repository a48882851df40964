package config

import (
	"slices"
	"strings"
)

// The apis that well-known providers speak, besides Chat Completions.
const (
	anthropicAPI = "anthropic-messages"
	// ClaudeCLI is the provider, the api and the runtime that stand for the claude program.
	ClaudeCLI = "claude-cli"
)

// Known is a provider that needs no entry in models.providers.
type Known struct {
	ID, BaseURL string
	// API is empty for Chat Completions.
	API string
	// Local is a server that users run themselves, which needs no key.
	Local bool
	// Bearer takes its key as a bearer token, though its api has a header for keys.
	Bearer bool

	// aliases are its other names, and variables hold its key; without any, that is ID_API_KEY.
	aliases, variables string
	// model is the default where this provider's key is all that is set up.
	model string
}

// knownProviders is in the order in which a key picks the default model.
var knownProviders = [...]Known{
	{ID: "openai", BaseURL: "https://api.openai.com/v1", API: "openai-responses", model: "gpt-5.5"},
	{ID: "anthropic", BaseURL: "https://api.anthropic.com", API: anthropicAPI, variables: "ANTHROPIC_API_KEY ANTHROPIC_OAUTH_TOKEN", model: "claude-opus-5"},
	{
		ID: "google", BaseURL: "https://generativelanguage.googleapis.com/v1beta", API: "google-generative-ai",
		aliases: "gemini", variables: "GEMINI_API_KEY GOOGLE_API_KEY", model: "gemini-3.1-pro-preview",
	},
	{ID: "openrouter", BaseURL: "https://openrouter.ai/api/v1", model: "auto"},
	{ID: "deepseek", BaseURL: "https://api.deepseek.com", model: "deepseek-v4-flash"},
	{ID: "xai", BaseURL: "https://api.x.ai/v1", aliases: "x-ai", model: "grok-4.3"},
	{ID: "mistral", BaseURL: "https://api.mistral.ai/v1", model: "mistral-large-latest"},
	{ID: "groq", BaseURL: "https://api.groq.com/openai/v1", model: "openai/gpt-oss-120b"},
	{ID: "cerebras", BaseURL: "https://api.cerebras.ai/v1", model: "gpt-oss-120b"},
	{ID: "moonshot", BaseURL: "https://api.moonshot.ai/v1", aliases: "moonshotai moonshot-ai", variables: "MOONSHOT_API_KEY KIMI_API_KEY", model: "kimi-k2.6"},
	{ID: "zai", BaseURL: "https://api.z.ai/api/paas/v4", aliases: "z.ai z-ai", variables: "ZAI_API_KEY Z_AI_API_KEY", model: "glm-5.1"},
	{
		ID: "minimax", BaseURL: "https://api.minimax.io/anthropic", API: anthropicAPI, Bearer: true,
		variables: "MINIMAX_CODE_PLAN_KEY MINIMAX_CODING_API_KEY MINIMAX_API_KEY", model: "MiniMax-M2.7",
	},

	{ID: "arcee", BaseURL: "https://api.arcee.ai/api/v1", variables: "ARCEEAI_API_KEY"},
	{ID: "byteplus", BaseURL: "https://ark.ap-southeast.bytepluses.com/api/v3"},
	{ID: "chutes", BaseURL: "https://llm.chutes.ai/v1"},
	{ID: "deepinfra", BaseURL: "https://api.deepinfra.com/v1/openai"},
	{ID: "fireworks", BaseURL: "https://api.fireworks.ai/inference/v1"},
	{ID: "huggingface", BaseURL: "https://router.huggingface.co/v1", variables: "HUGGINGFACE_HUB_TOKEN HF_TOKEN"},
	{ID: "kilocode", BaseURL: "https://api.kilo.ai/api/gateway"},
	{ID: "kimi", BaseURL: "https://api.kimi.com/coding", API: anthropicAPI, aliases: "kimi-coding", variables: "KIMI_API_KEY KIMICODE_API_KEY"},
	{ID: "litellm", BaseURL: "http://localhost:4000"},
	{ID: "nvidia", BaseURL: "https://integrate.api.nvidia.com/v1"},
	{ID: "ollama-cloud", BaseURL: "https://ollama.com", API: "ollama", variables: "OLLAMA_API_KEY"},
	{ID: "qianfan", BaseURL: "https://qianfan.baidubce.com/v2"},
	{ID: "stepfun", BaseURL: "https://api.stepfun.ai/v1"},
	{ID: "synthetic", BaseURL: "https://api.synthetic.new/anthropic", API: anthropicAPI},
	{ID: "together", BaseURL: "https://api.together.xyz/v1"},
	{ID: "venice", BaseURL: "https://api.venice.ai/api/v1"},
	{ID: "vercel-ai-gateway", BaseURL: "https://ai-gateway.vercel.sh", API: anthropicAPI, variables: "AI_GATEWAY_API_KEY"},
	{ID: "volcengine", BaseURL: "https://ark.cn-beijing.volces.com/api/v3", variables: "VOLCANO_ENGINE_API_KEY"},
	{ID: "xiaomi", BaseURL: "https://api.xiaomimimo.com/v1"},

	{ID: "ollama", BaseURL: "http://127.0.0.1:11434", API: "ollama", Local: true},
	{ID: "vllm", BaseURL: "http://127.0.0.1:8000/v1", Local: true},
	{ID: "lmstudio", BaseURL: "http://localhost:1234/v1", Local: true, variables: "LM_API_TOKEN"},
	{ID: "llama-cpp", BaseURL: "http://127.0.0.1:8080/v1", Local: true, aliases: "llamacpp llama.cpp", variables: "LLAMA_SERVER_API_KEY LLAMA_API_KEY"},
	{ID: "sglang", BaseURL: "http://127.0.0.1:30000/v1", Local: true},

	{ID: ClaudeCLI, API: ClaudeCLI},

	// These are here so that using one is refused for the true reason.
	{ID: "amazon-bedrock", API: "bedrock-converse-stream", aliases: "bedrock aws-bedrock"},
	{ID: codex, API: "openai-codex-responses", aliases: "codex"},
	{ID: "github-copilot", API: "github-copilot"},
	{ID: "google-vertex", API: "google-vertex"},
	{ID: "google-gemini-cli", API: "google-gemini-cli"},
}

// KnownProvider looks a well-known provider up by any of its names, in any case.
// For another it reports false, and only ID is set.
func KnownProvider(name string) (Known, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, known := range &knownProviders {
		if known.ID == name || slices.Contains(strings.Fields(known.aliases), name) {
			return known, true
		}
	}
	return Known{ID: name}, false
}

func canonicalProvider(name string) string {
	known, _ := KnownProvider(name)
	return known.ID
}

// Variables names those that may hold the provider's key, by preference.
func (k Known) Variables() []string {
	if k.variables == "" {
		return []string{k.prefix() + "_API_KEY"}
	}
	return strings.Fields(k.variables)
}

// BaseURLVariable names the variable that moves a well-known provider to another address.
func (k Known) BaseURLVariable() string { return k.prefix() + "_BASE_URL" }

func (k Known) prefix() string { return strings.ToUpper(strings.ReplaceAll(k.ID, "-", "_")) }

// DefaultModel is the provider's usual model, if it has one.
func (k Known) DefaultModel() string { return k.model }
