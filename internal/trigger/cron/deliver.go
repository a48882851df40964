package cron

import (
	"fmt"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// postWebhook sends the record of a run that failed or has something new to say.
func (s *Service) postWebhook(tx *store.Tx, r *Record, ended *run.Run) error {
	route := ended.Delivery.Webhook
	if route.To == "" || ended.State == run.Skipped {
		return nil
	}
	if text := reply.Spoken(ended.Outcome.Text); ended.State == run.OK && (text == "" || r.known(route, ended) == run.Fingerprint(text)) {
		if !ended.Delivery.Announce {
			if ended.Sent = (run.Sent{Status: run.Suppressed, Reason: run.NoVisiblePayload}); text != "" {
				ended.Sent.Reason = run.Unchanged
			}
		}
		return nil
	}
	body, err := webhookBody(r, ended)
	if err != nil {
		return err
	}
	if ended.Delivery.Announce {
		// The run's delivery status is that of its chat message.
		_, err = s.Outbox.Post(tx, delivery.Letter{ID: "webhook:" + ended.ID, RunID: ended.ID, Purpose: delivery.Notice, Route: route, Message: channel.Message{Text: body}})
		return err
	}
	ended.Sent, err = s.Outbox.PostResult(tx, ended, route, body)
	return err
}

func webhookBody(r *Record, ended *run.Run) (string, error) {
	event := finishedEvent(r, ended)
	event.Summary = reply.Spoken(event.Summary)
	return encode(event)
}

// Redeliver returns how the result of a job's run would be sent now, so that a target
// that has been mended since is used. body is what a webhook would get.
func (s *Service) Redeliver(q store.Querier, ended *run.Run) (want run.Delivery, body string, err error) {
	r, err := load(q, ended.JobID)
	if err != nil {
		return want, "", err
	}
	if want = ended.Delivery; r != nil && r.Invalid == "" {
		if now := s.Request(r).Delivery; now.Announce || now.Webhook.To != "" {
			want = now
		}
	}
	fresh := *ended
	fresh.Sent = run.Sent{}
	body, err = webhookBody(r, &fresh)
	return want, body, err
}

// postCopies sends a result to the further chats that its job names, each once.
func (s *Service) postCopies(tx *store.Tx, r *Record, ended *run.Run) (err error) {
	if ended.State != run.OK {
		return nil
	}
	served := []run.Route{ended.Sent.Route}
	for i, target := range ended.Delivery.Also {
		// What cannot be resolved is reported by PostCopy.
		if route, _, err := s.Outbox.Channels().Resolve(tx, ended.Delivery.CopyTo(target)); err == nil {
			if slices.Contains(served, route) {
				continue
			}
			served = append(served, route)
		}
		extra := run.Copy{Target: target, Letter: fmt.Sprintf("copy:%s:%d:%d", ended.ID, ended.CreatedAt.UnixMilli(), i)}
		own := *ended
		own.Delivery.Known = r.known(target, ended)
		if extra.Sent, err = s.Outbox.PostCopy(tx, &own, extra); err != nil {
			return err
		}
		ended.Outcome.Report.Copies = append(ended.Outcome.Report.Copies, extra)
		if err := s.reportCopy(tx, r, ended, extra); err != nil {
			return err
		}
	}
	return nil
}

// Copied follows the delivery of a copy of a run's result. It is the outbox's OnCopy.
func (s *Service) Copied(tx *store.Tx, runID, letter string, sent run.Sent) error {
	ended, err := queue.Get(tx, runID)
	if ended == nil || err != nil {
		return err
	}
	copies := ended.Outcome.Report.Copies
	at := slices.IndexFunc(copies, func(c run.Copy) bool { return c.Letter == letter })
	if at < 0 {
		return nil
	}
	if copies[at].Sent = sent; !sent.Status.Open() {
		if err := s.settleCopy(tx, ended, copies[at]); err != nil {
			return err
		}
	}
	return s.Amend(tx, ended)
}

// settleCopy acts on a copy that has arrived or was given up.
func (s *Service) settleCopy(tx *store.Tx, ended *run.Run, extra run.Copy) error {
	r, err := load(tx, ended.JobID)
	if err != nil || r == nil {
		return err
	}
	if err := s.reportCopy(tx, r, ended, extra); err != nil {
		return err
	}
	r.forgetUnsent(ended)
	s.retire(tx, r, ended)
	return s.save(tx, r)
}

// Amend stores a change to the copies of a run that has ended.
func (s *Service) Amend(tx *store.Tx, ended *run.Run) error {
	if err := s.mirror.Log(tx, ended, true); err != nil {
		return err
	}
	return s.Queue.Amend(tx, ended)
}

// reportCopy alerts of a copy that was given up. It has a cooldown of its own, so
// that one dead chat neither floods the user nor hides a failure of the job.
func (s *Service) reportCopy(tx *store.Tx, r *Record, about *run.Run, extra run.Copy) error {
	if r == nil || r.Invalid != "" || !extra.Sent.Status.Undelivered() {
		return nil
	}
	policy := policyOf(s.Config().Cron, r.Job)
	if policy.off || tx.Now().Sub(time.UnixMilli(r.State.CopyAlertAtMs)) < policy.cooldown {
		return nil
	}
	r.State.CopyAlertAtMs = tx.Now().UnixMilli()
	return s.notify(tx, r, about, "alert:"+extra.Letter, fmt.Sprintf("⚠️ Cron job \"%s\" failed to deliver its result to %s: %s\nTo send it again: openclaw tasks retry %s",
		r.Job.Name, extra.Target, clip.Chars(extra.Sent.Error, maxQuoted), about.ID))
}
