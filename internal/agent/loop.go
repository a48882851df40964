package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	// maxSteps is how often one turn may call a model. It stops one that goes in circles.
	maxSteps = 200
	// maxHeld bounds the bytes of a turn's messages, which stay in memory until it ends.
	maxHeld = 96 << 20
	// maxSwitches is how often a turn goes on with a model that was chosen meanwhile.
	maxSwitches = 2
)

// Turn is one execution of a plan.
type Turn struct {
	Plan
	DB store.Querier
	// System is the system prompt.
	System  string
	History History
	Models  *model.Client
	// AllTools are the tools that exist, of which the plan picks some.
	AllTools []tool.Tool
	Procs    *proc.Scope
	Held     *tool.Held
	Journal  Journal
	Observer Observer
	// Phase is told what the turn is waiting for.
	Phase func(string)
	// Afford, if set, may refuse a model call. The journal has all earlier ones by then.
	Afford func() error

	walk *model.Walk
	// earlier are the attempts before the last switch of model.
	earlier  []run.Attempt
	switches int
	// tools are those of the model toolsOf, and so of the last request.
	tools   []tool.Tool
	toolsOf [2]string
	// stored is how many of the turn's messages the journal has.
	stored int
	// held is how many bytes of messages this execution has added.
	held int
	// limits are the sizes to which providers have forced requests, by model.
	limits    map[string]int
	shrinks   int
	noSummary bool
}

// Run continues the turn until the model has answered. The outcome says how far
// it got, with an error too.
func (t *Turn) Run(ctx context.Context) (run.Outcome, error) {
	t.walk, t.stored = t.Models.Walk(t.Chain), len(t.History.turn())
	answer, err := t.loop(ctx)
	outcome := t.outcome()
	if err != nil {
		return outcome, err
	}
	outcome.Text, outcome.StopReason = reply.Visible(answer.Answer()), answer.StopReason
	if outcome.Text == "" && answer.StopReason == transcript.StopLength {
		return outcome, run.Fail(run.Other, "model %s reached its limit of output tokens before it had said anything: "+
			"raise its maxTokens in the config, or choose a lower thinking level", t.walk.Current())
	}
	return outcome, t.refusal()
}

// Unstored returns the turn's messages that the journal has not had.
func (t *Turn) Unstored() []transcript.Message { return t.History.turn()[t.stored:] }

func (t *Turn) loop(ctx context.Context) (answer transcript.Message, err error) {
	for t.count(transcript.Assistant) < maxSteps {
		if answer, err = t.ask(ctx); err != nil {
			return answer, err
		}
		t.add(answer)
		if calls := answer.ToolCalls(); len(calls) > 0 {
			if err := t.callAll(ctx, calls); err != nil {
				return answer, err
			}
			continue
		}
		prompt, err := t.followUp(answer)
		if prompt == "" || err != nil {
			return answer, err
		}
		t.add(transcript.Say(transcript.User, prompt))
	}
	return answer, run.Fail(run.Other, "stopped at the limit of %d model calls in one turn: the model kept calling tools without answering", maxSteps)
}

func (t *Turn) callAll(ctx context.Context, calls []transcript.Block) error {
	for _, call := range calls {
		if err := t.call(ctx, call); err != nil {
			return err
		}
		if t.held > maxHeld {
			return run.Fail(run.Other, "stopped at the limit of %d MiB of tool calls and results in one turn: split the task, or have a command sum the data up", maxHeld>>20)
		}
	}
	// What was only read is stored too, or a crash would have it all fetched and paid for again.
	if len(t.Unstored()) > 0 {
		if err := t.store(ctx, t.Journal.AfterEffect); err != nil {
			return err
		}
	}
	switched, err := t.Switched(t.DB)
	if switched == nil || err != nil {
		return err
	}
	if t.switches++; t.switches > maxSwitches {
		return run.Fail(run.Other, "the model was switched more than %d times in one turn; the last choice holds for the next", maxSwitches)
	}
	t.Plan, t.earlier, t.walk = *switched, append(t.earlier, t.walk.Attempts()...), t.Models.Walk(switched.Chain)
	return nil
}

func (t *Turn) ask(ctx context.Context) (transcript.Message, error) {
	if t.Afford != nil {
		if err := cmp.Or(t.store(ctx, t.Journal.AfterEffect), t.Afford()); err != nil {
			return transcript.Message{}, err
		}
	}
	if target := t.walk.Current(); t.crowded(target) {
		t.compact(ctx, target)
	}
	t.walk.OnOverflow = func(target model.Target) bool { return t.shrink(ctx, target) }
	stream := stream{observer: t.Observer}
	answer, err := t.walk.Complete(ctx, t.request, stream.add, stream.restart)
	if err == nil {
		stream.end()
	}
	return answer, err
}

func (t *Turn) request(target model.Target) model.Request {
	t.Phase("model call")
	tools := t.toolsFor(target)
	specs := make([]model.ToolSpec, len(tools))
	for i, offered := range tools {
		specs[i] = model.ToolSpec{Name: offered.Name, Description: offered.Description, Parameters: offered.Parameters}
	}
	return model.Request{
		System: t.System, Messages: t.History.live().fit(t.room(target)), Tools: specs,
		Thinking: t.Thinking, Fast: t.Fast, CacheKey: t.Request.SessionKey,
	}
}

func (t *Turn) toolsFor(target model.Target) []tool.Tool {
	if name := [2]string{target.Provider, target.ID}; name != t.toolsOf {
		t.tools, t.toolsOf = t.Tools(t.AllTools, target), name
	}
	return t.tools
}

func (t *Turn) add(message transcript.Message) {
	message.Timestamp = time.Now().UnixMilli()
	for _, block := range message.Content {
		t.held += len(block.Text) + len(block.Arguments) + len(block.Thinking) + len(block.Data)
	}
	t.History.messages = append(t.History.messages, message)
}

func (t *Turn) count(role transcript.Role) (n int) {
	for _, message := range t.History.turn() {
		if message.Role == role {
			n++
		}
	}
	return n
}
