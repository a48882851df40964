package payload

import (
	"cmp"
	"context"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/agent"
	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/spending"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// Turns executes agent turns.
type Turns struct {
	DB     *store.DB
	Models *model.Client
	Tools  []tool.Tool
	// MoreTools supplies those that are only known when a turn starts.
	MoreTools tool.Source
	// Release frees what drivers keep for a session that will not go on as it was.
	Release func(sessionKey string)
	// Keep copies a file of a reply for the chat that it is to be sent to.
	Keep func(ctx context.Context, want run.Delivery, attachment channel.Attachment) ([]run.File, error)
}

// Execute is an Executor.
func (t *Turns) Execute(ctx context.Context, attempt *Attempt) Result {
	plan, err := t.plan(ctx, attempt)
	if err != nil {
		return Result{Err: err}
	}
	attempt.Preparing("workspace files")
	turn := &agent.Turn{
		Plan: plan, DB: t.DB, System: plan.SystemPrompt(t.Tools), Models: t.Models, AllTools: t.Tools,
		Procs: attempt.Procs, Held: attempt.Held, Observer: attempt.Observer, Phase: attempt.Working,
	}
	attempt.Preparing("tool servers")
	turn.AllTools = append(slices.Clip(t.Tools), t.MoreTools(ctx, turn.Scope())...)
	attempt.Preparing("session")
	var s *session.Session
	err = attempt.Commit(ctx, func(tx *store.Tx) (err error) {
		s, err = session.Begin(tx, attempt.Config, &attempt.Run, func(events []session.Event) string { return plan.Prompt(events, tx.Now()) })
		if err == nil && attempt.Run.Payload.Turn.Inbox != "" {
			err = cmp.Or(narrow(tx, turn), markReminder(tx, turn))
		}
		if err != nil || attempt.Run.Epoch == 1 {
			return err
		}
		return addResults(tx, s, attempt.Run.ID)
	})
	if err == nil {
		turn.History, err = agent.LoadHistory(t.DB, s, plan.Chain, tool.Narrow(tool.Names(turn.AllTools), turn.Request.Payload.Turn.Tools))
	}
	if err != nil {
		return Result{Err: err}
	}
	journal := journal{attempt, s.Transcript}
	turn.Journal, turn.Afford = journal, t.afford(turn)
	outcome, err := turn.Run(ctx)
	// A subagent's reply is for its parent, which attaches what it wants to.
	if err == nil && attempt.Run.Parent == nil {
		t.attachMedia(ctx, turn.Scope(), &outcome)
	}
	if err != nil || attempt.Run.Payload.Turn.Isolated {
		t.Release(attempt.Run.SessionKey)
	}
	return Result{Outcome: outcome, Err: err, Store: journal.append(turn.Unstored())}
}

// narrow leaves a turn only the tools that the events which it is shown allow.
func narrow(q store.Querier, turn *agent.Turn) error {
	limits, err := session.ToolLimits(q, turn.Request.ID)
	if len(limits) == 0 {
		return err
	}
	narrowed := *turn.Request.Payload.Turn
	narrowed.Tools = tool.Narrow(tool.Names(turn.AllTools), narrowed.Tools)
	for _, limit := range limits {
		narrowed.Tools = tool.Narrow(narrowed.Tools, limit)
	}
	turn.Request.Payload.Turn = &narrowed
	return nil
}

// markReminder notes on a heartbeat's turn that it is shown a job's words.
func markReminder(q store.Querier, turn *agent.Turn) (err error) {
	if turn.Request.Source == run.Heartbeat {
		marked := *turn.Request.Payload.Turn
		marked.Reminder, err = session.Reminded(q, turn.Request.ID)
		turn.Request.Payload.Turn = &marked
	}
	return err
}

// addResults gives a turn that has been woken the results that it waited for. Only
// such a turn has an answer as its last stored message.
func addResults(tx *store.Tx, s *session.Session, runID string) error {
	for last, err := range session.Backward(tx, s.Transcript) {
		if err != nil || last.Role != transcript.Assistant || len(last.ToolCalls()) > 0 {
			return err
		}
		break
	}
	children, err := queue.Unreported(tx, runID)
	if err != nil {
		return err
	}
	results := transcript.Say(transcript.User, agent.Results(children))
	results.Timestamp = tx.Now().UnixMilli()
	if err := session.Append(tx, s.Transcript, runID, results); err != nil {
		return err
	}
	return queue.MarkReported(tx, runID)
}

func (t *Turns) plan(ctx context.Context, attempt *Attempt) (agent.Plan, error) {
	attempt.Preparing("model selection")
	r := attempt.Run
	plan, err := agent.NewPlan(t.DB, attempt.Config, r.Request)
	// A turn that has already had effects is past being skipped.
	if err != nil || !r.Payload.Turn.Preflight || r.Effects {
		return plan, err
	}
	attempt.Preparing("provider check")
	if r.Slot.IsZero() || r.Retry > 0 {
		// Whoever runs a job by hand, or again, hopes that something has changed.
		t.Models.Forget()
	}
	if plan.Chain, err = t.Models.Reachable(ctx, plan.Chain); err != nil && ctx.Err() == nil {
		err = &run.Skip{Reason: run.ProviderDown, Detail: err.Error(), Count: 1}
	}
	return plan, err
}

// journal stores a turn's messages in its transcript.
type journal struct {
	attempt    *Attempt
	transcript int64
}

func (j journal) append(messages []transcript.Message) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		if err := spending.Charge(tx, j.attempt.Config, j.attempt.Run.Payer, messages); err != nil {
			return err
		}
		return session.Append(tx, j.transcript, j.attempt.Run.ID, messages...)
	}
}

func (j journal) BeforeEffect(ctx context.Context, messages []transcript.Message) error {
	return j.attempt.CommitBeforeEffect(ctx, j.append(messages))
}

// AfterEffect need not wait for the disk. If a power cut loses the result, the
// call counts as interrupted, as it would have a moment earlier.
func (j journal) AfterEffect(ctx context.Context, messages []transcript.Message) error {
	return j.attempt.Commit(ctx, j.append(messages))
}
