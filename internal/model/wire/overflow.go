package wire

import (
	"net/http"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// overflows reports whether a request did not fit into the model's window.
func (p problem) overflows(status int) bool {
	if p.is(
		"context_length_exceeded",   // OpenAI, OpenRouter, Groq, Cerebras
		"exceed_context_size_error", // llama.cpp
		"request_too_large",         // Anthropic, in bytes
	) {
		return true
	}
	if kind := run.KindOfStatus(status); kind != run.Invalid && kind != run.ServerError || p.is("rate_limit_exceeded") {
		return false
	}
	return status == http.StatusRequestEntityTooLarge || p.says(
		"prompt is too long",                   // Anthropic
		"exceed context limit",                 // Anthropic, with max_tokens
		"input is too long",                    // Bedrock behind a proxy
		"exceeds the context window",           // OpenAI behind a proxy
		"exceeds the maximum number of tokens", // Gemini
		"maximum context length",               // OpenRouter, vLLM, DeepSeek, Mistral, LiteLLM
		"maximum model length",                 // vLLM
		"model's context length",               // vLLM, Together
		"maximum prompt length",                // xAI
		"than the context length",              // LM Studio, Ollama
		"context the overflows",                // LM Studio, as it spells it
		"exceeds the available context size",   // llama.cpp within LM Studio and Ollama
		"context size has been exceeded",       // llama.cpp, while it writes
		"exceeds the context length",           // Ollama
		"prompt too long",                      // Ollama
		"context window exceeds limit",         // MiniMax
		"exceeded model token limit",           // Moonshot
		"prompt exceeds max length",            // Z.AI
		"range of input length should be",      // Alibaba's Qwen
	)
}

func overflowAdvice(target model.Target) string {
	if target.API == model.Ollama {
		return "raise models.providers." + target.Provider + ".contextTokens or the model's params.num_ctx, or start a new session"
	}
	return "set the model's true contextWindow in models.providers." + target.Provider + ".models, or start a new session"
}

// WindowFull is the failure of a reply that ran into the end of the window.
func WindowFull(target model.Target) error {
	return run.Fail(run.Overflow, "the context window filled up before the reply was complete (%s)", overflowAdvice(target))
}
