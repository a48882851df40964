package agent

import (
	"slices"

	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	askToWork  = "That only acknowledged the task, and nobody will prompt you again. Do it now and reply with the result."
	askToSpeak = "Your last message had no text, and nobody will prompt you again. Reply with the result, or with NO_REPLY if there is nothing to say."
)

// followUp returns the prompt with which to ask once more, if a turn that nobody
// watches would end without a result. To say nothing after that is a failure: it
// cannot be told from a model that is broken, and would otherwise go unnoticed.
func (t *Turn) followUp(answer transcript.Message) (prompt string, err error) {
	switch text := reply.Visible(answer.Answer()); {
	case !t.Request.Payload.Turn.Unattended:
		return "", nil
	case reply.IsAcknowledgement(text):
		prompt = askToWork
	case text == "" && answer.StopReason != transcript.StopLength && t.Request.Source != run.Heartbeat && !slices.ContainsFunc(t.History.turn(), isSentMessage):
		prompt = askToSpeak
	default:
		return "", nil
	}
	if children, err := queue.Unreported(t.DB, t.Request.ID); len(children) > 0 || err != nil {
		return "", err
	}
	switch {
	case !slices.ContainsFunc(t.History.turn(), isFollowUp):
		return prompt, nil
	case prompt == askToWork:
		return "", nil
	default:
		return "", run.Fail(run.Other, "the model gave no reply, also when asked again: try another model, or have it answer NO_REPLY when there is nothing to say")
	}
}

func isSentMessage(message transcript.Message) bool {
	return message.Role == transcript.ToolResult && message.ToolName == "message" && !message.IsError
}

func isFollowUp(message transcript.Message) bool {
	return message.Role == transcript.User && slices.Contains([]string{askToWork, askToSpeak}, message.Text())
}
