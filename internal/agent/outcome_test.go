package agent

import (
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

func TestOnlyARefusedCommandFailsARunThatNobodyWatches(t *testing.T) {
	for _, tt := range []struct {
		source run.Source
		tool   string
		fails  bool
	}{
		{run.Cron, "exec", true},
		{run.Chat, "exec", false},
		{run.Cron, "web_fetch", false},
		{run.Hook, "browser", false},
	} {
		refused := transcript.Message{Role: transcript.ToolResult, ToolName: tt.tool, IsError: true, Denied: true}
		turn := &Turn{Request: run.Request{Source: tt.source}, History: History{messages: []transcript.Message{refused}}}
		if err := turn.refusal(); (err != nil) != tt.fails {
			t.Errorf("%s refused in a run from %s: got %v", tt.tool, tt.source, err)
		}
	}
}

func TestAReplyThatIsCutOffBeforeItsFirstWordFails(t *testing.T) {
	for text, fails := range map[string]bool{"": true, "<think>first I": true, "3 new ord": false} {
		driver := scripted(func(model.Target, model.Request) (transcript.Message, error) {
			answer := transcript.Say(transcript.Assistant, text)
			answer.StopReason = transcript.StopLength
			return answer, nil
		})
		turn := &Turn{
			Config: &config.Config{}, Request: run.Request{Payload: run.Payload{Turn: &run.Turn{}}},
			Models: model.NewClient(map[string]model.Driver{"scripted": driver}), Observer: blind{}, Phase: func(string) {},
			Chain: []model.Target{{API: "scripted", ContextWindow: smallWindow}},
		}
		if _, err := turn.Run(t.Context()); fails != (err != nil) || fails && !strings.Contains(err.Error(), "maxTokens") {
			t.Errorf("a reply that is cut off at %q gave %v", text, err)
		}
	}
}
