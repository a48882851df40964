package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/tool"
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

func TestATurnThatPilesUpResultsEndsBeforeMemoryDoes(t *testing.T) {
	picture, looks := transcript.Block{Type: transcript.ImageBlock, Data: strings.Repeat("A", maxHeld/20)}, 0
	look := tool.Tool{Name: "look", ReadOnly: true, Call: func(_ context.Context, scope *tool.Scope, _ json.RawMessage) (string, error) {
		scope.Images, looks = []transcript.Block{picture}, looks+1
		return "a picture", nil
	}}
	turn := &Turn{Config: &config.Config{}, Chain: []model.Target{{}}, tools: []tool.Tool{look}, Observer: blind{}, Phase: func(string) {}}
	err := turn.callAll(t.Context(), slices.Repeat([]transcript.Block{{Type: transcript.ToolCallBlock, Name: "look"}}, 100))
	if looks != 20 || err == nil || !strings.Contains(err.Error(), "96 MiB") {
		t.Errorf("after %d calls: %v", looks, err)
	}
}
