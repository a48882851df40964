package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// Messages yields the messages of a transcript's active branch, in order. The
// latest compaction is a transcript.Summary that follows the messages it stands
// for. Damaged lines are skipped; an error is one of reading, and comes last.
//
// The file is read twice, so that memory holds an index and one entry.
func Messages(path string) iter.Seq2[transcript.Message, error] {
	return func(yield func(transcript.Message, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(transcript.Message{}, fmt.Errorf("read the transcript: %w", err))
			return
		}
		defer file.Close()
		messagesIn(file)(yield)
	}
}

func messagesIn(file io.ReaderAt) iter.Seq2[transcript.Message, error] {
	return func(yield func(transcript.Message, error) bool) {
		if err := eachMessage(file, func(message transcript.Message) bool { return yield(message, nil) }); err != nil {
			yield(transcript.Message{}, fmt.Errorf("read the transcript: %w", err))
		}
	}
}

func eachMessage(file io.ReaderAt, yield func(transcript.Message) bool) error {
	branch, err := activeBranch(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	var data []byte
	for _, place := range branch {
		data = slices.Grow(data[:0], place.size)[:place.size]
		if _, err := file.ReadAt(data, place.offset); err != nil {
			return err
		}
		entry := fieldsOf(gjson.Parse(strings.ToValidUTF8(string(data), "\uFFFD")))
		if message, ok := parseEntry(entry); ok && !yield(message) {
			break
		}
	}
	return nil
}

// parseEntry returns false for an entry that is no part of the conversation.
func parseEntry(entry fields) (message transcript.Message, ok bool) {
	switch entry["type"].Str {
	case "message":
		message, ok = parseMessage(fieldsOf(entry["message"]))
	case "custom_message":
		message = transcript.Message{Role: transcript.User, Content: parseContent(entry["content"])}
		ok = len(message.Content) > 0
	case "branch_summary":
		message, ok = transcript.Say(transcript.User, entry["summary"].Str), entry["summary"].Str != ""
	case "compaction":
		message, ok = transcript.Say(transcript.Summary, entry["summary"].Str), true
	}
	if message.Timestamp == 0 {
		message.Timestamp = run.Millis(parseTime(entry["timestamp"]))
	}
	return message, ok
}

func parseMessage(raw fields) (transcript.Message, bool) {
	message := transcript.Message{
		Role:      transcript.Role(raw["role"].Str),
		Content:   parseContent(raw["content"]),
		Timestamp: run.Millis(parseTime(raw["timestamp"])),
	}
	switch message.Role {
	case transcript.User:
	case transcript.Assistant:
		usage := fieldsOf(raw["usage"])
		message.API, message.Provider, message.Model = raw["api"].Str, raw["provider"].Str, raw["model"].Str
		if message.API == "google-generative-ai" {
			// Signatures go back only to the api that made them, and Gemini's hold for both of its own.
			message.API = model.OpenAICompletions
		}
		if cost := usage["cost"].Get("total").Num; cost > 0 {
			message.CostUSD = &cost
		}
		message.StopReason = raw["stopReason"].Str
		message.Usage = transcript.Usage{
			Input: usage["input"].Int(), Output: usage["output"].Int(),
			CacheRead: usage["cacheRead"].Int(), CacheWrite: usage["cacheWrite"].Int(),
		}
	case transcript.ToolResult:
		message.ToolCallID, message.ToolName = raw["toolCallId"].Str, raw["toolName"].Str
		message.IsError = raw["isError"].Bool()
	default:
		return message, false
	}
	return message, !raw["excludeFromContext"].Bool()
}

// parseContent reads a string, or a list of blocks.
func parseContent(content gjson.Result) []transcript.Block {
	blocks := []transcript.Block{}
	for _, item := range content.Array() {
		if item.Type == gjson.String {
			blocks = append(blocks, transcript.Block{Type: transcript.TextBlock, Text: item.Str})
		} else if raw := fieldsOf(item); raw["type"].Str != "" {
			blocks = append(blocks, parseBlock(raw))
		}
	}
	return blocks
}

func parseBlock(raw fields) transcript.Block {
	block := transcript.Block{
		Type: raw["type"].Str, Text: raw["text"].Str,
		Thinking: raw["thinking"].Str, Data: raw["data"].Str, MimeType: raw["mimeType"].Str,
		TextSignature: raw["textSignature"].Str, ThoughtSignature: raw["thoughtSignature"].Str,
		ThinkingSignature: raw["thinkingSignature"].Str, Redacted: raw["redacted"].Bool(),
	}
	if block.Type == transcript.ToolCallBlock {
		block.ID, block.Name = raw["id"].Str, raw["name"].Str
		block.Arguments = parseArguments(raw["arguments"])
	}
	return block
}

// parseArguments returns an object as it is, and anything else as a JSON string.
func parseArguments(arguments gjson.Result) json.RawMessage {
	if arguments.IsObject() {
		return json.RawMessage(arguments.Raw)
	}
	text := cmp.Or(arguments.String(), "{}")
	if json.Valid([]byte(text)) && gjson.Parse(text).IsObject() {
		return json.RawMessage(text)
	}
	return gjson.AppendJSONString(nil, text)
}
