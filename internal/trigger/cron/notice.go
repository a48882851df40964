package cron

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

// notify posts a notice about a run to where the job's failures go, if anywhere.
func (s *Service) notify(tx *store.Tx, r *Record, about *run.Run, sort, text string) error {
	route, err := s.AlertRoute(tx, r)
	if unsent, ok := delivery.Undeliverable(err); ok {
		tx.AfterCommit(func() { s.Log.Warn("a notice about a job has nowhere to go", "job", r.Job.Name, "err", unsent.Error) })
		return nil
	}
	if err != nil || route == (run.Route{}) {
		return err
	}
	return s.post(tx, r, about, route, fmt.Sprintf("%s:%s:%d", sort, about.ID, about.EndedAt.UnixMilli()), text)
}

// alarm is notify for news that a job has stopped running, which no setting silences.
// For want of another route it goes to the user's last chat, or else to the agent.
func (s *Service) alarm(tx *store.Tx, r *Record, about *run.Run, id, text string) error {
	tx.AfterCommit(func() { s.Log.Warn("a job has stopped running", "job", r.Job.Name, "why", withoutSymbol(text)) })
	main := session.MainKey(s.Config(), s.agentOf(r.Job))
	route, err := s.AlertRoute(tx, r)
	if _, unroutable := delivery.Undeliverable(err); unroutable || err == nil && route == (run.Route{}) {
		agent, _ := s.Config().Agent(s.agentOf(r.Job))
		want := run.Delivery{Sessions: []string{main}, Sender: agent.ID, Automatic: true}
		want.Else, _ = agent.Heartbeat.Route()
		route, _, err = s.Outbox.Channels().Resolve(tx, want)
	}
	if _, unroutable := delivery.Undeliverable(err); unroutable {
		if err = session.Post(tx, main, text, true); errors.As(err, new(*run.Failure)) {
			// The inbox is full, and the log has it.
			return nil
		}
		return err
	} else if err != nil {
		return err
	}
	return s.post(tx, r, about, route, id+":"+run.Fingerprint(route.Channel+route.To+route.Thread), text)
}

// alarmDisabled tells the user that the scheduler has turned a job off.
func (s *Service) alarmDisabled(tx *store.Tx, r *Record, about *run.Run) error {
	r.State.Incident, r.State.LastFailureAlertAtMs = failing, tx.Now().UnixMilli()
	text := fmt.Sprintf("⚠️ Cron job \"%s\" is now disabled: %s", r.Job.Name, clip.Chars(r.State.DisabledReason, maxQuoted))
	if last := about.Outcome.Failure.Message; last != r.State.DisabledReason {
		text += "\nLast error: " + clip.Chars(last, maxQuoted)
	}
	return s.alarm(tx, r, about, "disabled:"+about.ID, text+"\nOnce that is mended: openclaw cron enable "+r.ID)
}

func (s *Service) post(tx *store.Tx, r *Record, about *run.Run, route run.Route, id, text string) (err error) {
	if route.Channel == run.WebhookChannel {
		entry := runlog.EntryOf(about)
		text, err = encode(map[string]any{
			"jobId": r.ID, "jobName": r.Job.Name, "message": withoutSymbol(text), "status": entry.Status, "error": cmp.Or(entry.Error, entry.DeliveryError),
			"runId": entry.RunID, "runAtMs": entry.RunAtMs, "durationMs": entry.DurationMs, "nextRunAtMs": entry.NextRunAtMs,
		})
		if err != nil {
			return err
		}
	}
	_, err = s.Outbox.Post(tx, delivery.Letter{
		ID: id, RunID: about.ID, Purpose: delivery.Notice,
		Route: route, Message: channel.Message{Text: text, Verbatim: true},
	})
	return err
}

func withoutSymbol(notice string) string {
	_, rest, _ := strings.Cut(notice, " ")
	return rest
}

// AlertRoute is where word of a valid job's failures goes: the first destination
// that the job or the config names, else its own chat. It is zero for a job that
// has neither.
func (s *Service) AlertRoute(q store.Querier, r *Record) (run.Route, error) {
	cfg, j, want := s.Config().Cron, r.Job, s.Request(r).Delivery
	own := alertDestinations(j)
	all := own
	for _, d := range []config.Destination{cfg.FailureAlert.Destination, cfg.FailureDestination} {
		all = append(all, job.Destination{Mode: d.Mode, Channel: d.Channel, To: string(d.To), AccountID: d.AccountID})
	}
	// A job that sends no results has a chat for failures only if it asks for alerts.
	wanted := want.Announce || j.FailureAlert != nil
	for i, d := range all {
		if d.Mode == job.Webhook && d.To != "" {
			return webhookRoute(d.To, i < len(own) && j.ModelAuthored), nil
		}
		if d.Mode != job.Webhook && (d.To != "" || d.Channel != "" && d.Channel != want.Route.Channel) {
			if i >= len(own) {
				// The config's destination is for jobs on any channel.
				want.Route = run.Route{}
			}
			want.Route, wanted = s.beside(want.Route, d), true
			break
		}
	}
	if !wanted {
		return run.Route{}, nil
	}
	route, _, err := s.Outbox.Channels().Resolve(q, want)
	return route, err
}

// alertDestinations are those that a job, which may be nil, names itself.
func alertDestinations(j *job.Job) (own []job.Destination) {
	if j != nil && j.FailureAlert != nil {
		own = append(own, j.FailureAlert.Destination)
	}
	if j != nil && j.Delivery != nil && j.Delivery.FailureDestination != nil {
		own = append(own, *j.Delivery.FailureDestination)
	}
	return own
}

// beside is the route to a destination, which is on the channel of the job's results unless it names one.
func (s *Service) beside(results run.Route, d job.Destination) run.Route {
	route := run.Route{Channel: d.Channel, To: d.To, Account: d.AccountID}
	named, _ := route.Normalize() // Resolve refuses what this does.
	prefix, _, _ := strings.Cut(d.To, ":")
	if _, prefixed := s.Config().Chats()[prefix]; d.Channel == "" && named.Channel == "" && !prefixed {
		results, _ = results.Normalize()
		route.Channel, route.Account = results.Channel, cmp.Or(d.AccountID, results.Account)
	}
	return route
}
