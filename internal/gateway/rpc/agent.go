package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/gateway"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/chat"
)

const (
	defaultWait = 30 * time.Second
	// maxRunID is the longest idempotency key, in bytes.
	maxRunID = 256
	// greeting stands in for a message that is only /new or /reset.
	greeting = "The user has started a new conversation. Greet them in a sentence or two, and ask what they would like to do."
)

func (a *API) addAgent(m methods) {
	m["agent"] = gateway.Method{Scope: protocol.ScopeWrite, Handle: a.agent, Order: a.sessionLine}
	add(m, "agent.wait", protocol.ScopeWrite, a.agentWait)
}

// sessionLine keeps the turns that one client sends to a session in their order.
func (a *API) sessionLine(params json.RawMessage) string {
	fields := gjson.GetManyBytes(params, "agentId", "sessionKey")
	// A request with a bad key is refused, in whichever line it stands.
	ref, _ := session.ParseKey(a.Config.Get(), fields[0].Str, fields[1].Str)
	return ref.Key
}

func (a *API) agent(ctx context.Context, call gateway.Call) (any, error) {
	p, err := gateway.Decode[protocol.AgentParams]("agent", call.Params)
	if err != nil {
		return nil, err
	}
	r, fresh, err := a.submitTurn("agent", p)
	if unsent, ok := delivery.Undeliverable(err); ok {
		refused := protocol.AgentReply{RunID: p.IdempotencyKey, Status: protocol.StatusError, Summary: unsent.Error, Result: &protocol.AgentResult{Payloads: []protocol.Payload{}}}
		addDelivery(refused.Result, unsent)
		return refused, protocol.Invalid("Error: %s", unsent.Error)
	} else if err != nil {
		return answer(r, err)
	}
	if !r.State.Ended() || r.Sent.Status.Open() {
		if !fresh && !p.Attach && a.Runner.Tended(r) {
			return protocol.AgentReply{RunID: r.ID, Status: protocol.StatusInFlight, SessionKey: r.SessionKey}, nil
		}
		call.Accept(protocol.AgentReply{RunID: r.ID, Status: protocol.StatusAccepted, SessionKey: r.SessionKey, AcceptedAt: r.CreatedAt.UnixMilli()})
		if r, err = a.Runner.Await(ctx, r.ID); err != nil || r == nil {
			return nil, cmp.Or(err, errors.New("the run is no longer on record"))
		}
	}
	return finalReply(r)
}

// submitTurn stores a turn, unless a run has its idempotency key: then it returns
// that run, whatever the params say.
func (a *API) submitTurn(method string, p protocol.AgentParams) (r *run.Run, fresh bool, err error) {
	if r, err = queue.Get(a.DB, p.IdempotencyKey); r != nil || err != nil {
		return r, false, err
	}
	request, err := a.turnRequest(p)
	_, refused := errors.AsType[*protocol.Error](err)
	if _, unroutable := delivery.Undeliverable(err); err != nil && !unroutable && !refused {
		return nil, false, protocol.InvalidParams(method, "%v", err)
	} else if err != nil {
		return nil, false, err
	}
	err = a.DB.Write(func(tx *store.Tx) (err error) {
		r = &run.Run{Request: request, State: run.Queued, CreatedAt: tx.Now()}
		if fresh, err = a.Queue.SubmitOwn(tx, request); err == nil && !fresh {
			r, err = queue.Get(tx, request.ID)
		}
		return err
	})
	return r, fresh, err
}

func (a *API) turnRequest(p protocol.AgentParams) (run.Request, error) {
	cfg := a.Config.Get()
	timeout := *cmp.Or(p.Timeout, new(cfg.TurnSeconds()))
	if err := checkTurn(p, timeout); err != nil {
		return run.Request{}, err
	}
	thinking, err := run.ParseThinking(p.Thinking)
	if err != nil {
		return run.Request{}, err
	}
	images, err := imagesOf(p.Attachments)
	if err != nil {
		return run.Request{}, err
	}
	p.SessionID = strings.TrimSpace(p.SessionID)
	ref, err := session.Resolve(a.DB, cfg, p.AgentID, p.SessionKey, p.SessionID)
	if err != nil {
		return run.Request{}, err
	}
	if p.Provider != "" && p.Model != "" && !strings.HasPrefix(p.Model, p.Provider+"/") {
		p.Model = p.Provider + "/" + p.Model
	}
	request := run.Request{
		ID: p.IdempotencyKey, Source: run.CLI, SessionKey: ref.Key, AgentID: ref.AgentID, Label: p.Label, Timeout: span(timeout, time.Second),
		Payload: run.Payload{Kind: run.TurnKind, Turn: &run.Turn{
			Message: strings.TrimSpace(p.Message), Images: images, SessionID: p.SessionID, SessionLabel: p.Label, Inbox: ref.Key,
			Model: p.Model, Fallbacks: p.Fallbacks, Tools: p.Tools, Thinking: thinking, Verbose: p.Verbose, ExtraSystem: p.ExtraSystemPrompt,
		}},
		Delivery: run.Delivery{
			Announce: p.Deliver, Awaited: true, Sessions: []string{ref.Key, session.MainKey(cfg, ref.AgentID)},
			Route: run.Route{
				Channel: cmp.Or(p.ReplyChannel, p.Channel), To: cmp.Or(p.ReplyTo, p.To),
				Thread: string(p.ThreadID), Account: cmp.Or(p.ReplyAccountID, p.AccountID),
			},
		},
	}
	if rest, reset := chat.CutReset(cfg, p.Message); reset {
		turn := request.Payload.Turn
		turn.Reset, turn.SessionID, turn.Message = true, "", cmp.Or(rest, greeting)
	}
	if p.Deliver {
		err = a.settleRoute(&request, p.BestEffortDeliver)
	}
	return request, err
}

// settleRoute refuses a turn whose reply may not be sent, or could go nowhere: that is
// not worth a model call. A best effort leaves the route open.
func (a *API) settleRoute(request *run.Request, bestEffort bool) error {
	route, _, err := a.Outbox.Channels().Resolve(a.DB, request.Delivery)
	if !session.MaySend(a.Config.Get().Session.SendPolicy, request.SessionKey, route.Channel) {
		return protocol.Invalid("send blocked by session policy: change session.sendPolicy, or do not ask for delivery")
	}
	if bestEffort {
		return nil
	}
	request.Delivery.Route = route
	return err
}

func checkTurn(p protocol.AgentParams, timeout int) error {
	switch {
	case strings.TrimSpace(p.Message) == "" && len(p.Attachments) == 0:
		return errors.New("the message is blank")
	case strings.TrimSpace(p.IdempotencyKey) == "":
		return errors.New("idempotencyKey is blank: give each run an id of its own, such as a UUID")
	case len(p.Message)+len(p.ExtraSystemPrompt) > protocol.MaxMessage:
		return errors.New("the message is over the limit of 4 MiB: save it as a file in the workspace and name that file")
	case len(p.IdempotencyKey) > maxRunID || len(p.Label) > maxRunID:
		return errors.New("the run id (idempotencyKey) and the label may each have 256 bytes at most")
	case timeout < 0:
		return errors.New("timeout must be 0, for no limit, or a number of seconds")
	case p.Verbose != "" && p.Verbose != "on" && p.Verbose != "off" && p.Verbose != "full":
		return errors.New("verbose must be on or off")
	}
	return nil
}

func (a *API) agentWait(ctx context.Context, p protocol.WaitParams) (protocol.WaitResult, error) {
	limit := defaultWait
	if p.TimeoutMs != nil {
		limit = span(*p.TimeoutMs, time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result := protocol.WaitResult{RunID: p.RunID, Status: protocol.StatusTimeout}
	r, err := a.Queue.Await(ctx, p.RunID, func(r *run.Run) bool { return r != nil && r.State.Ended() })
	if errors.Is(err, context.DeadlineExceeded) {
		return result, nil
	} else if err != nil {
		return result, err
	}
	// To a client of this method, a timeout is a reason to wait again.
	if result.Status, result.StopReason = statusOf(r); r.State == run.TimedOut {
		result.Status = protocol.StatusError
	}
	result.StartedAt, result.EndedAt, result.Interruption = r.StartedAt.UnixMilli(), r.EndedAt.UnixMilli(), interruptionOf(r)
	if r.Outcome.Failure != nil {
		result.Error = r.Outcome.Failure.Message
	}
	return result, nil
}
