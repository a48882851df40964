// Package transcript defines the messages of a conversation, independent of any
// model provider. Their JSON is OpenClaw's, so a stored message, an imported one
// and one sent to a client are the same thing.
package transcript

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "toolResult"
	// Summary stands for the messages before it, which a model is no longer sent.
	Summary Role = "compactionSummary"
)

// The block types. Blocks of any other type are kept, and not sent to a model.
const (
	TextBlock     = "text"
	ToolCallBlock = "toolCall"
	ImageBlock    = "image"
	ThinkingBlock = "thinking"
)

// Why an assistant message ended.
const (
	StopDone    = "stop"
	StopToolUse = "toolUse"
	StopLength  = "length"
)

// Message is one entry of a conversation.
type Message struct {
	Role    Role    `json:"role"`
	Content []Block `json:"content"`
	// Timestamp is in Unix milliseconds.
	Timestamp int64 `json:"timestamp"`

	// Of an assistant message.
	API        string `json:"api,omitempty"`
	Provider   string `json:"provider,omitempty"`
	Model      string `json:"model,omitempty"`
	Usage      Usage  `json:"usage,omitzero"`
	StopReason string `json:"stopReason,omitempty"`
	// CostUSD is nil if the model's price is not known.
	CostUSD *float64 `json:"costUsd,omitempty"`

	// Outside is set on a prompt that holds what strangers wrote.
	Outside *Outside `json:"outside,omitempty"`

	// Kept is how many of the messages just before a summary are still sent.
	Kept int `json:"kept,omitempty"`

	// Of a tool result.
	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	IsError    bool   `json:"isError,omitempty"`
	// Denied marks a call that policy refused.
	Denied bool `json:"denied,omitempty"`
}

// Outside keeps the strangers' part of a prompt from later turns that could do harm with it.
type Outside struct {
	// Limits are lists of tools. A turn is shown the prompt only if each covers all that it has.
	Limits [][]string `json:"limits"`
	// Without is the text that any other turn is shown.
	Without string `json:"without"`
}

// Block is one piece of a message.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// TextSignature, like the other signatures, is state that a provider wants
	// back. It means nothing to any model but the one that wrote the message.
	TextSignature string `json:"textSignature,omitempty"`

	// Of a tool call. Arguments is always valid JSON: what the model sent if that
	// was an object, else that text as a JSON string.
	ID               string          `json:"id,omitempty"`
	Name             string          `json:"name,omitempty"`
	Arguments        json.RawMessage `json:"arguments,omitempty"`
	ThoughtSignature string          `json:"thoughtSignature,omitempty"`

	// Of a thinking block. A redacted one is all in its signature.
	Thinking          string `json:"thinking,omitempty"`
	ThinkingSignature string `json:"thinkingSignature,omitempty"`
	Redacted          bool   `json:"redacted,omitempty"`

	// Of an image block. Data is base64.
	Data     string `json:"data,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
}

// Usage counts tokens. Input leaves out those read from or written to a cache.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
}

// Prompt is the size of the request, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Plus is the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Say returns a message of one text block.
func Say(role Role, text string) Message {
	return Message{Role: role, Content: []Block{{Type: TextBlock, Text: text}}}
}

// Text joins the text blocks.
func (m Message) Text() string {
	var parts []string
	for _, block := range m.Content {
		if block.Type == TextBlock {
			parts = append(parts, block.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// Answer is Text without the blocks that a provider has marked as notes on the way, unless there are no others.
func (m Message) Answer() string {
	final := Message{Content: slices.DeleteFunc(slices.Clone(m.Content), func(block Block) bool {
		return gjson.Get(block.TextSignature, "phase").Str == "commentary"
	})}
	if text := final.Text(); text != "" {
		return text
	}
	return m.Text()
}

// ToolCalls returns the tool call blocks.
func (m Message) ToolCalls() []Block {
	var calls []Block
	for _, block := range m.Content {
		if block.Type == ToolCallBlock {
			calls = append(calls, block)
		}
	}
	return calls
}
