package delivery

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// Copy is the purpose of a run's reply that goes to one more chat.
const Copy Purpose = "copy"

// PostCopy posts a run's reply to the target of a copy, by the rules of Announce.
// A copy that was given up before goes on as in PostAgain.
func (o *Outbox) PostCopy(tx *store.Tx, r *run.Run, extra run.Copy) (run.Sent, error) {
	text := reply.Spoken(r.Outcome.Text)
	route, _, err := o.channels().Resolve(tx, r.Delivery.CopyTo(extra.Target))
	switch unsent, unroutable := Undeliverable(err); {
	case text == "":
		return run.Sent{Status: run.Suppressed, Reason: run.NoVisiblePayload}, nil
	case r.Delivery.Repeats(text):
		return run.Sent{Status: run.Suppressed, Reason: run.Unchanged}, nil
	case unroutable:
		return unsent, nil
	case err != nil:
		return run.Sent{}, err
	}
	if written, err := sentByAgent(tx, r, route, text); written || err != nil {
		return run.Sent{Status: run.Suppressed, Reason: run.SentByAgent, Route: route}, err
	}
	letter := Letter{ID: extra.Letter, RunID: r.ID, Purpose: Copy, Route: route}
	if letter.Message, err = Duplicate(tx, r); err != nil {
		return run.Sent{}, err
	}
	if extra.Sent.Status == "" {
		return o.Post(tx, letter)
	}
	return o.PostAgain(tx, letter, extra.Sent)
}

// Duplicate returns a run's reply as one more message. Each message deletes its own
// files, so this one gets links to those of the run, or of a message that has not arrived.
func Duplicate(tx *store.Tx, r *run.Run) (message channel.Message, err error) {
	files := r.Outcome.Files
	if len(files) == 0 && len(r.Outcome.Media) > 0 {
		if files, err = unsentFiles(tx, r.ID); err != nil {
			return message, err
		}
	}
	var missing []string
	if len(files) == 0 {
		missing = r.Outcome.Media
	}
	for _, file := range files {
		link := filepath.Join(filepath.Dir(file.Path), strings.ToLower(rand.Text())+"-copy"+filepath.Ext(file.Path))
		if os.Link(file.Path, link) != nil {
			missing = append(missing, file.Name)
			continue
		}
		file.Path = link
		message.Files = append(message.Files, file)
	}
	message.Text = reply.WithoutMedia(r.Outcome.Text, r.Outcome.Media)
	for _, name := range missing {
		message.Text += "\n(Not attached: no copy of " + name + " was kept.)"
	}
	tx.OnRollback(func() { discard(message.Files) })
	return message, nil
}

// unsentFiles returns the files of a run's reply, if a message still holds them.
func unsentFiles(q store.Querier, runID string) ([]channel.File, error) {
	messages, err := store.All(q, scan, `SELECT `+columns+` FROM outbox WHERE run_id = $1 AND purpose IN ($2, $3) ORDER BY seq`, runID, Result, Copy)
	for _, m := range messages {
		if d, err := m.draft(q); err != nil || len(d.Files) > 0 {
			return d.Files, err
		}
	}
	return nil, err
}

// PostAgain posts a letter that takes the place of a delivery that was given up.
// The parts that have reached the same chat are not sent twice.
func (o *Outbox) PostAgain(tx *store.Tx, letter Letter, before run.Sent) (run.Sent, error) {
	sent, err := o.Post(tx, letter)
	if err != nil || !sent.Status.Open() {
		return sent, err
	}
	m, err := load(tx, `id = $1`, letter.ID)
	if err != nil {
		return sent, err
	}
	if m.sent.Status = run.Retrying; before.Route == letter.Route && len(before.MessageIDs) < m.parts {
		m.sent.MessageIDs = before.MessageIDs
	}
	_, err = m.update(tx)
	return m.sent, err
}

// Dismiss ends the tries at sending a run's result and its copies.
func (o *Outbox) Dismiss(tx *store.Tx, runID string) error {
	open, err := store.All(tx, scan, `SELECT `+columns+` FROM outbox WHERE run_id = $1 AND purpose IN ($2, $3) AND ended_at IS NULL`, runID, Result, Copy)
	for i := 0; err == nil && i < len(open); i++ {
		open[i].sent.Status, open[i].sent.Reason = run.Suppressed, run.Dismissed
		err = o.save(tx, open[i])
	}
	return err
}
