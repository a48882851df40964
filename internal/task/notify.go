package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const (
	// wishPrefix and a run's id name the fact that holds its wish.
	wishPrefix = "task-notify:"
	// maxTitle is how many characters name a task in a message.
	maxTitle = 80
)

// wish is a task's notify policy.
type wish struct {
	Policy string `json:"policy"`
	// CreatedAt tells the run from a later one that is given the same id.
	CreatedAt int64 `json:"createdAt"`
}

func policyOf(q store.Querier, r *run.Run) (string, error) {
	w, err := store.Fact[wish](q, wishPrefix+r.ID)
	if w.Policy == "" || w.CreatedAt != run.Millis(r.CreatedAt) {
		return protocol.NotifySilent, err
	}
	return w.Policy, err
}

// Notifier tells a task's chat how the task stands, if that was asked for.
type Notifier struct{ Outbox *delivery.Outbox }

// SetPolicy stores what a task's chat is to be told, and says whether it can be.
func (n Notifier) SetPolicy(tx *store.Tx, cfg *config.Config, r *run.Run, policy string) (notice protocol.TaskNotice, err error) {
	if !slices.Contains(protocol.NotifyPolicies(), policy) {
		return notice, run.Fail(run.Invalid, "%.40q is not a notify policy: use one of %s", policy, strings.Join(protocol.NotifyPolicies(), ", "))
	}
	// Each wish clears away those whose runs are gone, so they never pile up.
	err = tx.Do(`DELETE FROM facts WHERE name LIKE '` + wishPrefix + `%'
		AND NOT EXISTS (SELECT 1 FROM runs WHERE id = substr(facts.name, length('` + wishPrefix + `') + 1))`)
	if err == nil {
		err = store.SetFact(tx, wishPrefix+r.ID, wish{policy, run.Millis(r.CreatedAt)})
	}
	if err == nil {
		notice.Task, err = Describe(tx, cfg, r)
	}
	if err != nil || policy == protocol.NotifySilent {
		return notice, err
	}
	route, err := n.chatOf(tx, r)
	switch unsent, unroutable := delivery.Undeliverable(err); {
	case r.State.Ended():
		notice.Problem = "the task has already ended"
	case unroutable:
		notice.Problem = "the task has no chat: " + unsent.Error
	case err != nil:
		return notice, err
	default:
		notice.Chat = route.String()
	}
	return notice, nil
}

// chatOf is where a run's result goes or would go.
func (n Notifier) chatOf(q store.Querier, r *run.Run) (run.Route, error) {
	want := r.Delivery
	want.Sessions, want.Automatic = append(slices.Clip(want.Sessions), r.SessionKey), true
	route, _, err := n.Outbox.Channels().Resolve(q, want)
	return route, err
}

// Changed is told of a run that starts or ends, within the transaction that stores
// that, so the message is as sure as the news.
func (n Notifier) Changed(tx *store.Tx, r *run.Run) error {
	policy, err := policyOf(tx, r)
	if err != nil || policy == protocol.NotifySilent || policy == protocol.NotifyDoneOnly && !r.State.Ended() {
		return err
	}
	route, err := n.chatOf(tx, r)
	if _, unroutable := delivery.Undeliverable(err); unroutable {
		// SetPolicy has said so.
		return nil
	} else if err != nil {
		return err
	}
	_, err = n.Outbox.Post(tx, delivery.Letter{
		ID: fmt.Sprintf("task:%s:%d:%s", r.ID, run.Millis(r.CreatedAt), r.State), RunID: r.ID, Purpose: delivery.Notice,
		Route: route, Message: channel.Message{Text: news(r), Verbatim: true},
	})
	return err
}

func news(r *run.Run) string {
	title := r.Label
	if title == "" {
		title = strings.Join(strings.Fields(clip.Chars(work(r), maxTitle)), " ")
	}
	lead := `Task "` + title + `" `
	switch outcome := r.Outcome; {
	case !r.State.Ended():
		return lead + "has started."
	case r.State == run.Aborted:
		return lead + "was cancelled."
	case outcome.Skip != nil:
		return lead + "was skipped: " + clip.Chars(outcome.Skip.Detail, maxText)
	case outcome.Failure != nil:
		return lead + "failed: " + clip.Chars(outcome.Failure.Message, maxText)
	case r.Delivery.Announce || reply.Spoken(outcome.Text) == "":
		return lead + "is done."
	default:
		return lead + "is done: " + clip.Chars(reply.Spoken(outcome.Text), maxText)
	}
}
