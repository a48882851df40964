package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/cli/turn"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// turnReport is the one document that `agent --json` prints. A gateway's result is
// under "result"; that of this process is at the top.
type turnReport struct {
	OK         *bool                 `json:"ok,omitempty"`
	RunID      string                `json:"runId,omitempty"`
	SessionKey string                `json:"sessionKey,omitempty"`
	Status     string                `json:"status,omitempty"`
	Summary    string                `json:"summary,omitempty"`
	StopReason string                `json:"stopReason,omitempty"`
	Error      *turnError            `json:"error,omitempty"`
	Result     *protocol.AgentResult `json:"result,omitempty"`
	protocol.Interruption
	*protocol.AgentResult
	DeliveryStatus *protocol.DeliveryStatus `json:"deliveryStatus,omitempty"`
}

// turnError is a failure with a stable type for scripts.
type turnError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (e *turnError) Error() string { return e.Message }

func newTurnReport(outcome turn.Outcome, deliver bool, err error) turnReport {
	var report turnReport
	if err != nil || !outcome.Embedded || outcome.Status != protocol.StatusOK {
		report = turnReport{
			RunID: outcome.RunID, SessionKey: outcome.SessionKey, Status: cmp.Or(outcome.Status, protocol.StatusError),
			Summary: outcome.Summary, StopReason: outcome.StopReason, Interruption: outcome.Interruption,
		}
	}
	if err != nil {
		report.OK, report.Error = new(false), &turnError{errorType(outcome.AgentReply, err), err.Error()}
	}
	if deliver {
		report.DeliveryStatus = deliveryOf(outcome.AgentReply)
	}
	if outcome.Result == nil {
		return report
	}
	result := *outcome.Result
	if result.Payloads == nil {
		result.Payloads = []protocol.Payload{}
	}
	result.DeliveryStatus = cmp.Or(result.DeliveryStatus, report.DeliveryStatus)
	report.DeliveryStatus = result.DeliveryStatus
	if outcome.Embedded {
		report.AgentResult = &result
	} else {
		report.Result = &result
	}
	return report
}

// deliveryOf is the status of a requested delivery, also if the run never got that far.
func deliveryOf(reply protocol.AgentReply) *protocol.DeliveryStatus {
	switch {
	case reply.Result != nil && reply.Result.DeliveryStatus != nil:
		return reply.Result.DeliveryStatus
	case reply.Status == protocol.StatusInFlight:
		return &protocol.DeliveryStatus{Requested: true, Status: run.Pending, Succeeded: false}
	default:
		return &protocol.DeliveryStatus{Requested: true, Status: run.Failed, Succeeded: false, Error: true, Reason: run.NoVisibleResult}
	}
}

// turnFailure is the failure in a reply that came without an error, or nil.
func turnFailure(reply protocol.AgentReply) error {
	switch reply.Status {
	case protocol.StatusOK, protocol.StatusInFlight:
	case protocol.StatusTimeout:
		message := "run " + reply.RunID + " timed out or was aborted"
		if reply.Result != nil && len(reply.Result.Payloads) > 0 {
			message += ": " + reply.Result.Payloads[0].Text
		}
		return &turnError{"timeout", message}
	default:
		return &turnError{"run_failed", fmt.Sprintf("run %s failed: %s", reply.RunID, cmp.Or(reply.Summary, reply.Status))}
	}
	if reply.Result == nil || reply.Result.DeliveryStatus == nil || !reply.Result.DeliveryStatus.Status.Undelivered() {
		return nil
	}
	delivery, what := reply.Result.DeliveryStatus, "the reply was not delivered: "
	if delivery.Status == run.PartialFailed {
		what = "only a part of the reply was delivered: "
	}
	return &turnError{"delivery_failed", what + cmp.Or(delivery.ErrorMessage, string(delivery.Reason))}
}

// routeFailure explains a turn that was refused because its reply could go nowhere, or is nil.
func routeFailure(reply protocol.AgentReply) error {
	if reply.Result == nil || reply.Result.DeliveryStatus == nil || reply.Result.DeliveryStatus.Status != run.Failed {
		return nil
	}
	message := "the turn was not run, as its reply could not be delivered: " + reply.Summary
	if reply.Result.DeliveryStatus.Reason == run.NoTarget {
		message += "; name the chat with --reply-to"
	}
	return &turnError{"delivery_failed", message}
}

// badParams words a refusal of the turn's params for the command line, as OpenClaw does, or is nil.
func badParams(refusal *protocol.Error) error {
	why, ok := refusal.ParamsFault("agent")
	if !ok {
		return nil
	}
	return &turnError{"refused", usage.Sentence(strings.Replace(why, "invalid session key", "invalid --session-key", 1))}
}

func errorType(reply protocol.AgentReply, err error) string {
	typed, isTyped := errors.AsType[*turnError](err)
	refusal, isRefusal := errors.AsType[*protocol.Error](err)
	switch {
	case isTyped:
		return typed.Type
	case is[*usage.Error](err):
		return "usage"
	case is[signalError](err):
		return "aborted"
	case errors.Is(err, turn.ErrWaitTimeout):
		return "gateway_timeout"
	case errors.Is(err, protocol.ErrClosed):
		return "connection_lost"
	case isRefusal && refusal.Code == protocol.Unavailable && reply.Status == protocol.StatusError:
		return "run_failed"
	case isRefusal:
		return "refused"
	default:
		return "error"
	}
}

// reportAgentUsage prints the document for a failure before the turn began. It reads
// args itself, as parsing may have stopped short of --json.
func (e *env) reportAgentUsage(args []string, err error) {
	has := func(flag string) bool { return slices.Contains(args, flag) || slices.Contains(args, flag+"=true") }
	if has("--json") {
		e.printReport(newTurnReport(turn.Outcome{}, has("--deliver"), err), has("--stream"))
	}
}

func (e *env) printReport(report turnReport, oneLine bool) {
	e.reported = true
	// A report always encodes, and the stream remembers a failed write.
	if oneLine {
		_ = e.Stdout.JSONLine(report)
	} else {
		_ = e.Stdout.JSON(report)
	}
}
