package session

import (
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/fence"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	// maxEvent is the longest system event, in bytes.
	maxEvent = 64 << 10
	// maxInbox is how many events may wait in one session.
	maxInbox = 1000
	// maxShown is how many of them one turn is shown; the rest wait for the next.
	maxShown = 50

	withheld = "(An event from outside was here. Its text is kept from turns that have more tools than it allows.)"
)

// Event is a note for an agent, which leads its session's next turn.
type Event struct {
	At   time.Time
	Text string
	// Outside is set if strangers wrote the text.
	Outside *Outside
}

// Outside is what follows from an event that strangers wrote.
type Outside struct {
	// Source labels the fence around the text. Without one there is no fence.
	Source string `json:"source"`
	// Tools are all that a turn which is shown the event may have.
	Tools []string `json:"tools"`
}

// Shown is the text as a model gets it.
func (e Event) Shown() string {
	if e.Outside == nil || e.Outside.Source == "" {
		return e.Text
	}
	return fence.Wrap(e.Outside.Source, e.Text)
}

// outsideOf returns what a prompt needs beside it, if any of its events is from outside.
func outsideOf(events []Event, prompt func([]Event) string) *transcript.Outside {
	var limits [][]string
	events = slices.Clone(events)
	for i, event := range events {
		if event.Outside != nil {
			limits, events[i].Text = append(limits, event.Outside.Tools), withheld
		}
	}
	if limits == nil {
		return nil
	}
	return &transcript.Outside{Limits: slices.CompactFunc(limits, slices.Equal), Without: prompt(events)}
}

// Posted is what came of an event.
type Posted struct {
	// Fresh is false if the same event was waiting already.
	Fresh bool
	// Turns is how many it takes to be shown all that waits.
	Turns int
}

// Post leaves an event in a session's inbox, unless the same text waits there
// already. A reminder is one that the user is meant to hear of. A refusal
// is a *run.Failure.
func Post(tx *store.Tx, key, text string, reminder bool) error {
	_, err := PostEvent(tx, key, Event{Text: text}, reminder)
	return err
}

// PostEvent is Post for an event that may come from outside.
func PostEvent(tx *store.Tx, key string, event Event, reminder bool) (Posted, error) {
	if len(event.Text) > maxEvent {
		return Posted{}, run.Fail(run.Invalid, "the event has %d bytes and the limit is %d: save it as a file in the workspace and name that file", len(event.Text), maxEvent)
	}
	waiting, err := store.One(tx, store.Column[int], `SELECT count(*) FROM inbox WHERE session_key = $1`, key)
	if err != nil {
		return Posted{}, err
	}
	if waiting >= maxInbox {
		return Posted{}, run.Fail(run.Overloaded, "%d events are waiting in %s, which is the limit: run a turn there, or turn heartbeats on", waiting, key)
	}
	added, err := tx.Exec(`INSERT INTO inbox (session_key, created_at, body, reminder, outside)
		SELECT CAST($1 AS TEXT), CAST($2 AS BIGINT), CAST($3 AS TEXT), CAST($4 AS BOOLEAN), CAST($5 AS TEXT)
		WHERE NOT EXISTS (SELECT 1 FROM inbox WHERE session_key = $1 AND body = $3 AND outside = $5 AND run_id IS NULL)`,
		key, tx.Now().UnixMilli(), event.Text, reminder, store.JSON(event.Outside))
	return Posted{Fresh: added > 0, Turns: waiting/maxShown + 1}, err
}

// ToolLimits returns the Tools of the outside events that a run has been shown.
func ToolLimits(q store.Querier, runID string) ([][]string, error) {
	return store.All(q, func(row store.Row) ([]string, error) {
		var outside Outside
		err := row.Scan(store.JSON(&outside))
		return outside.Tools, err
	}, `SELECT DISTINCT outside FROM inbox WHERE run_id = $1 AND outside <> 'null'`, runID)
}

// Reminded reports whether a job has left any of the events that a run has been shown.
func Reminded(q store.Querier, runID string) (bool, error) {
	return store.One(q, store.Column[bool], `SELECT TRUE FROM inbox WHERE run_id = $1 AND reminder LIMIT 1`, runID)
}

// Waiting returns the oldest events of a session that no run has been shown.
func Waiting(q store.Querier, key string) ([]Event, error) {
	return store.All(q, func(row store.Row) (event Event, err error) {
		err = row.Scan(store.Time(&event.At), &event.Text, store.JSON(&event.Outside))
		return event, err
	}, `SELECT created_at, body, outside FROM inbox WHERE session_key = $1 AND run_id IS NULL ORDER BY seq LIMIT $2`, key, maxShown)
}

// takeEvents returns Waiting as a model is to see it, and binds those events to a run.
func takeEvents(tx *store.Tx, key, runID string) ([]Event, error) {
	events, err := Waiting(tx, key)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	for i, event := range events {
		events[i].Text = event.Shown()
	}
	return events, tx.Do(`UPDATE inbox SET run_id = $3 WHERE seq IN
		(SELECT seq FROM inbox WHERE session_key = $1 AND run_id IS NULL ORDER BY seq LIMIT $2)`, key, maxShown, runID)
}

// settleEvents drops the events that a run has dealt with, and notes them in its
// outcome. If it failed, they wait for the next turn.
func settleEvents(tx *store.Tx, r *run.Run) error {
	if r.Payload.Turn.Inbox == "" {
		return nil
	}
	if r.State != run.OK {
		return tx.Do(`UPDATE inbox SET run_id = NULL WHERE run_id = $1`, r.ID)
	}
	reminders, err := store.All(tx, store.Column[bool], `SELECT reminder FROM inbox WHERE run_id = $1`, r.ID)
	r.Outcome.Events, r.Outcome.Reminded = len(reminders), slices.Contains(reminders, true)
	if err != nil || len(reminders) == 0 {
		return err
	}
	return tx.Do(`DELETE FROM inbox WHERE run_id = $1`, r.ID)
}

// WithReminders returns the keys of the sessions, but for one, in which a reminder waits.
func WithReminders(q store.Querier, except string) ([]string, error) {
	return store.All(q, store.Column[string], `SELECT DISTINCT session_key FROM inbox WHERE reminder AND run_id IS NULL AND session_key <> $1`, except)
}
