package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/owner"
)

// Purpose is why a message is sent.
type Purpose string

// The purposes.
const (
	// Result is a run's reply. How it goes is the run's delivery status.
	Result Purpose = "result"
	// ByAgent is a message that a run sends with the message tool.
	ByAgent Purpose = "tool"
	// Notice is an alert about a job, or the news that it has recovered.
	Notice Purpose = "notice"
	// ByUser is a message from `openclaw message send`.
	ByUser Purpose = "user"
	// Answer is the gateway's own reply to something written in a chat.
	Answer Purpose = "answer"
)

// Letter is a message for the outbox.
type Letter struct {
	// ID is the idempotency key: a second letter with it is not sent.
	ID      string
	RunID   string
	Purpose Purpose
	// Route is resolved, or is a webhook's.
	Route   run.Route
	Message channel.Message
	// Attachments are fetched by Send, and join the message's Files.
	Attachments []channel.Attachment
	// Own, for Send, is where the result of the letter's run goes.
	Own *run.Delivery
	// Awaited means that a caller waits for the result, so tries are few.
	Awaited bool
	// inTurn marks the reply to a turn of the chat itself.
	inTurn bool
}

// Outbox stores messages and sends them, in order for each target.
type Outbox struct {
	db       *store.DB
	self     *owner.Owner
	channels func() Channels
	log      *slog.Logger
	board    bell.Board
	senders  senders
	pacer    pacer

	// Spool is the folder for the copies of files. It is set before the outbox is used.
	Spool string

	// Fence, if set, fails once this process may no longer send for the gateways.
	Fence func(store.Querier) error

	// OnResult is told of each change to the delivery of a run's Result, within
	// the transaction that stores it. It is set before the outbox is used.
	OnResult func(tx *store.Tx, runID string, sent run.Sent) error
	// OnCopy is OnResult for a Copy, which is named by the id of its letter.
	OnCopy func(tx *store.Tx, runID, letter string, sent run.Sent) error
	// OnEnd, if set, is told of each message that has arrived or was given up.
	OnEnd func(run.Sent)
}

// NewOutbox returns an outbox, which sends nothing until Start.
func NewOutbox(db *store.DB, self *owner.Owner, channels func() Channels, log *slog.Logger) *Outbox {
	return &Outbox{db: db, self: self, channels: channels, log: log}
}

// Channels is what can be sent to now.
func (o *Outbox) Channels() Channels { return o.channels() }

// Post stores a letter, to be sent once tx commits, and returns where it stands.
// Every path to a chat leads through here, and so through the silence rule.
func (o *Outbox) Post(tx *store.Tx, letter Letter) (run.Sent, error) {
	stored := false
	tx.AfterCommit(func() {
		if stored {
			o.wake(targetOf(letter.Route))
		} else {
			discard(letter.Message.Files)
		}
	})
	if earlier, err := load(tx, `id = $1`, letter.ID); earlier != nil || err != nil {
		return earlier.state(), err
	}
	channels := o.channels()
	driver, err := channels.driver(letter.Route)
	if sent, ok := Undeliverable(err); ok {
		return sent, nil
	}
	parts := split(driver, letter.Route, &letter.Message)
	if len(parts) == 0 {
		return run.Sent{Status: run.Suppressed, Reason: run.NoVisiblePayload}, nil
	}
	var kept *draft
	if letter.Route.Channel != run.WebhookChannel {
		kept = &draft{letter.Message, !letter.inTurn && letter.Purpose != Answer}
		if channels.Hook != nil {
			parts = nil
		}
	}
	m := &message{
		id: letter.ID, runID: letter.RunID, purpose: letter.Purpose, awaited: letter.Awaited, parts: len(parts),
		target: targetOf(letter.Route), sent: run.Sent{Status: run.Pending, Route: letter.Route},
	}
	m.renew(tx.Now())
	if err = m.insert(tx, o.self.Pin()); err == nil {
		err = m.fill(tx, kept, parts)
	}
	if err != nil {
		return run.Sent{}, fmt.Errorf("store a message for %s: %w", letter.Route, err)
	}
	stored = true
	return m.sent, nil
}

// split applies the silence rule to a message, and returns the parts of what is left.
func split(driver channel.Driver, route run.Route, message *channel.Message) []channel.Part {
	if route.Channel != run.WebhookChannel {
		message.Text = reply.Spoken(message.Text)
	}
	if message.Text == "" && len(message.Files) == 0 {
		return nil
	}
	return driver.Split(*message)
}

// Send posts an awaited letter to the chat that want resolves to, and returns how
// it finally went. An empty letter only has its route resolved.
func (o *Outbox) Send(ctx context.Context, want run.Delivery, letter Letter) (sent run.Sent, err error) {
	letter.Awaited = true
	channels := o.channels()
	letter.Route, _, err = channels.Resolve(o.db, want)
	if failed, ok := Undeliverable(err); ok {
		return failed, nil
	}
	if err != nil || letter.Message.Text == "" && len(letter.Message.Files)+len(letter.Attachments) == 0 {
		return run.Sent{Status: run.Suppressed, Reason: run.NoVisiblePayload, Route: letter.Route}, err
	}
	if letter.Own != nil {
		letter.Route = channels.respell(ctx, o.db, letter.Route, *letter.Own)
	}
	files, err := o.Keep(ctx, channels.Chats[letter.Route.Channel].Accounts[letter.Route.Account].MaxFileBytes, letter.Attachments...)
	if err != nil {
		return sent, err
	}
	letter.Message.Files = slices.Concat(letter.Message.Files, files)
	err = o.db.Write(func(tx *store.Tx) (err error) {
		sent, err = o.Post(tx, letter)
		return err
	})
	if err != nil || !sent.Status.Open() {
		return sent, err
	}
	if err := o.adopt(`id = $1`, letter.ID); err != nil {
		return sent, err
	}
	err = o.board.Until(ctx, letter.ID, func() (bool, error) {
		m, err := load(o.db, `id = $1`, letter.ID)
		if errors.Is(err, store.ErrUnwritable) {
			// The server is away, and its return is news that has everyone look again.
			return false, nil
		}
		sent = m.state()
		return !sent.Status.Open(), err
	})
	return sent, err
}

// Announce posts text as the result of a run that is ending, to the chat that the
// run asked for, and sets r.Sent.
func (o *Outbox) Announce(tx *store.Tx, r *run.Run, text string) (err error) {
	r.Sent, err = o.announce(tx, r, text)
	if sent, ok := Undeliverable(err); ok {
		r.Sent, err = sent, nil
	}
	return err
}

func (o *Outbox) announce(tx *store.Tx, r *run.Run, text string) (run.Sent, error) {
	route, _, err := o.channels().Resolve(tx, r.Delivery)
	if err == nil {
		if done, err := sentByAgent(tx, r, route, text); err != nil {
			return run.Sent{}, err
		} else if done {
			return run.Sent{Status: run.Suppressed, Reason: run.SentByAgent, Route: route}, nil
		}
	}
	// Having nothing to say is no failure, even with nowhere to say it.
	if reply.Spoken(text) == "" {
		return run.Sent{Status: run.Suppressed, Reason: run.NoVisiblePayload}, nil
	}
	if r.Delivery.Repeats(reply.Spoken(text)) {
		return run.Sent{Status: run.Suppressed, Reason: run.Unchanged}, nil
	}
	if err != nil {
		return run.Sent{}, err
	}
	return o.PostResult(tx, r, route, text)
}

// sentByAgent reports whether a run's own message to a chat takes the place of its reply.
// In a conversation only the same words do: a person who got an update still waits for the answer.
func sentByAgent(q store.Querier, r *run.Run, route run.Route, text string) (bool, error) {
	if r.Source == run.Chat {
		return store.One(q, store.Column[bool], `SELECT TRUE FROM said WHERE target = $1 AND run_id = $2 AND body = $3`,
			targetOf(route), r.ID, clip.Chars(reply.Spoken(text), maxSaidChars))
	}
	written, err := store.All(q, scan, `SELECT `+columns+` FROM outbox WHERE run_id = $1 AND purpose = $2 AND target = $3`, r.ID, ByAgent, targetOf(route))
	return slices.ContainsFunc(written, func(m *message) bool { return m.sent.Status == run.Delivered }), err
}

// PostResult posts the one result of a run.
func (o *Outbox) PostResult(tx *store.Tx, r *run.Run, route run.Route, text string) (run.Sent, error) {
	// A run's id may be used again once the run is pruned, which its start tells apart.
	id := fmt.Sprintf("result:%s:%d", r.ID, r.CreatedAt.UnixMilli())
	return o.Post(tx, Letter{ID: id, RunID: r.ID, Purpose: Result, Route: route, Message: resultMessage(r, route, text), Awaited: r.Delivery.Awaited, inTurn: r.Source == run.Chat})
}

// Withdraw gives up the messages that a run's tools have left unsent, so that
// nothing of a run that was stopped arrives late.
func (o *Outbox) Withdraw(tx *store.Tx, runID string) error {
	return o.withdraw(tx, runID, ByAgent, "the run ended before this was sent")
}

// Recall gives up what is unsent of a result whose caller no longer wants it.
func (o *Outbox) Recall(runID string) error {
	return o.db.Write(func(tx *store.Tx) error { return o.withdraw(tx, runID, Result, "aborted before this was sent") })
}

func (o *Outbox) withdraw(tx *store.Tx, runID string, purpose Purpose, why string) error {
	open, err := store.All(tx, scan, `SELECT `+columns+` FROM outbox WHERE run_id = $1 AND purpose = $2 AND ended_at IS NULL`, runID, purpose)
	if err != nil {
		return err
	}
	for _, m := range open {
		m.giveUp(why)
		if err := o.save(tx, m); err != nil {
			return err
		}
	}
	return nil
}

// save stores a message's progress, and passes the news on.
func (o *Outbox) save(tx *store.Tx, m *message) error {
	open, err := m.update(tx)
	if err != nil || !open {
		return err
	}
	tx.AfterCommit(func() { o.board.Ring(m.id) })
	if sent := m.sent; o.OnEnd != nil && !sent.Status.Open() {
		tx.AfterCommit(func() { o.OnEnd(sent) })
	}
	if m.purpose == Copy {
		return o.OnCopy(tx, m.runID, m.id, m.sent)
	}
	if m.purpose != Result {
		return nil
	}
	return o.OnResult(tx, m.runID, m.sent)
}
