package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/turn"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/reply"
)

const thinkingLabel = "Thinking"

// turnView shows a turn while it runs, and its result.
type turnView struct {
	*env
	options *agentOptions
	spinner *term.Spinner

	mu sync.Mutex
	// streamed is as much of the assistant's latest message as has been printed.
	streamed string
	finished bool
}

func (e *env) newTurnView(o *agentOptions) *turnView {
	return &turnView{env: e, options: o, spinner: e.Stderr.Spin(thinkingLabel)}
}

func (v *turnView) event(event protocol.AgentEvent, raw json.RawMessage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.finished:
	case v.options.stream && v.json:
		v.spinner.Show("")
		_ = v.Stdout.JSONLine(raw) // The stream remembers a failed write.
	case v.options.stream && event.Stream == "assistant":
		v.spinner.Show("")
		v.streamText(event.Data)
	case event.Stream == "tool" && event.Data.Phase == "start":
		v.Stdout.EndLine()
		v.spinner.Show("Running " + event.Data.Name)
	case event.Stream == "tool":
		v.spinner.Show(thinkingLabel)
	}
}

func (v *turnView) streamText(data protocol.AgentEventData) {
	if data.Text == data.Delta {
		v.Stdout.EndLine()
		v.streamed = ""
	}
	v.catchUp(data.Text)
}

// catchUp prints what text adds to the stream, which also covers events that a
// reconnect missed.
func (v *turnView) catchUp(text string) {
	rest, continues := strings.CutPrefix(text, v.streamed)
	if !continues {
		v.Stdout.EndLine()
	}
	v.Stdout.Text(rest)
	v.streamed = text
}

// finish prints the outcome, and returns the error that the command ends with.
func (v *turnView) finish(outcome turn.Outcome, err error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.finished = true
	v.spinner.Stop()
	if err == nil {
		err = turnFailure(outcome.AgentReply)
	} else if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		err = cmp.Or(routeFailure(outcome.AgentReply), badParams(refusal), err)
	}
	if v.json {
		v.printReport(newTurnReport(outcome, v.options.params.Deliver, err), v.options.stream)
		return err
	}
	if outcome.Status == protocol.StatusInFlight {
		v.note("Run " + outcome.RunID + " is already in flight. Repeat the command once it has ended to get its result.")
	}
	if outcome.Status == protocol.StatusOK && outcome.Result != nil {
		v.printPayloads(outcome.Result.Payloads)
	}
	v.Stdout.EndLine()
	return err
}

func (v *turnView) printPayloads(payloads []protocol.Payload) {
	for _, payload := range payloads {
		shown, files := reply.Media(v.streamed)
		if strings.TrimSpace(payload.Text) != strings.TrimSpace(shown) {
			files = nil
			v.catchUp(payload.Text)
		}
		v.Stdout.EndLine()
		v.streamed = ""
		if payload.MediaURL != nil && len(payload.MediaURLs) == 0 {
			payload.MediaURLs = []string{*payload.MediaURL}
		}
		// The stream has shown its files as the model named them.
		for _, source := range payload.MediaURLs[min(len(files), len(payload.MediaURLs)):] {
			v.Stdout.Text(reply.MediaPrefix + source + "\n")
		}
	}
}
