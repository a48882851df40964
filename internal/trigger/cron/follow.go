package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const (
	// watching is the cause of a job that has a command to keep running.
	watching = "watch"
	// afterPrefix starts the cause of a job that follows another.
	afterPrefix = "after:"
	// maxChain is how many jobs may follow one another.
	maxChain = 100
)

// cause is the event that an enabled job waits for, as the jobs table has it.
func (r *Record) cause() string {
	switch schedule := r.Job.Schedule; {
	case !r.Job.Enabled || r.Invalid != "" || r.removed || schedule.Timed():
		return ""
	case schedule.Watches():
		return watching
	default:
		return followerOf(schedule.Job)
	}
}

func followerOf(ref string) string { return afterPrefix + searchable(ref) }

// Leader returns the job that a job follows. Its error says why there is none, or
// that the jobs form a circle.
func (s *Service) Leader(r *Record) (*Record, error) { return leader(s.DB, r) }

func leader(q store.Querier, r *Record) (first *Record, err error) {
	names := []string{r.Job.Name}
	for link := r; link.Job.Schedule.Kind == job.After; {
		ref := link.Job.Schedule.Job
		if link, err = findWhole(q, ref); errors.Is(err, ErrNotFound) && first != nil {
			return first, nil
		} else if errors.Is(err, ErrNotFound) {
			return nil, run.Fail(run.Invalid, "schedule.job (--after): there is no job %q. To see them all: openclaw cron list --all", ref)
		} else if err != nil {
			return nil, err
		}
		if names = append(names, link.Job.Name); link.ID == r.ID {
			return nil, run.Fail(run.Invalid, "schedule.job (--after) makes a cycle: %s", strings.Join(names, " after "))
		} else if len(names) > maxChain {
			return nil, run.Fail(run.Invalid, "schedule.job (--after) makes a chain of more than %d jobs, which is the limit", maxChain)
		}
		if first == nil {
			first = link
		}
	}
	return first, nil
}

// bindLeader has a job follow its leader by id, which outlasts a change of name.
func bindLeader(q store.Querier, j, old *job.Job) error {
	ref := j.Schedule.Job
	if ref == "" || j.Err() != nil || old != nil && old.Schedule.Job == ref {
		return nil
	}
	led, err := find(q, ref)
	if errors.Is(err, ErrNotFound) {
		// check says so.
		return nil
	} else if err == nil {
		j.Schedule.Job = led.ID
	}
	return err
}

// keepFollowers binds to a job's id those that jobs.json has follow it by a name or key
// which it is about to lose.
func (c *edits) keepFollowers(tx *store.Tx, before *Record, next *job.Job) error {
	if before == nil || before.Job.Name == next.Name && before.Job.DeclarationKey == next.DeclarationKey {
		return nil
	}
	followers, err := followersOf(tx, before)
	for i := 0; err == nil && i < len(followers); i++ {
		r, bound := followers[i], *followers[i].Job
		if led, _ := findWhole(tx, bound.Schedule.Job); led != nil && led.ID == before.ID && bound.Schedule.Job != led.ID {
			bound.Schedule.Job = led.ID
			r.define(&bound, tx.Now())
			err = c.save(tx, job.Updated, r)
		}
	}
	return err
}

// followersOf returns the enabled jobs that name one as their leader. jobs.json may do
// that by more than its id.
func followersOf(q store.Querier, led *Record) ([]*Record, error) {
	return store.All(q, scan, `SELECT `+columns+` FROM jobs WHERE cause <> '' AND cause IN ($1, $2, $3) AND id <> $4`,
		followerOf(led.ID), followerOf(led.Job.Name), followerOf(led.Job.DeclarationKey), led.ID)
}

// startFollowers starts the jobs that follow one whose run has succeeded.
func (s *Service) startFollowers(tx *store.Tx, led *Record, ended *run.Run) error {
	if led == nil || ended.State != run.OK || !s.Config().Cron.On() {
		return nil
	}
	followers, err := followersOf(tx, led)
	for i := 0; err == nil && i < len(followers); i++ {
		err = s.follow(tx, followers[i], ended)
	}
	return err
}

func (s *Service) follow(tx *store.Tx, r *Record, ended *run.Run) error {
	led, err := leader(tx, r)
	if fault, ok := errors.AsType[*run.Failure](err); ok {
		// Only an edit of the file gets this far.
		return s.halt(tx, r, fault.Message)
	}
	if err != nil || led == nil || led.ID != ended.JobID {
		return err
	}
	input := run.Input{From: fmt.Sprintf("the result of the job %q", ended.Label), Text: reply.Spoken(ended.Outcome.Text)}
	return s.fireFor(tx, r, fmt.Sprintf("after:%s:%d:%d", r.ID, ended.EndedAt.UnixMilli(), ended.Seq), input)
}

// fireFor starts a run for an event, whose time is the run's slot. It waits its turn
// behind the job's open runs, since no later event would make up for it.
func (s *Service) fireFor(tx *store.Tx, r *Record, runID string, input run.Input) error {
	open, err := queue.OpenOfJob(tx, r.ID)
	if err != nil || r.Invalid != "" || r.Job.Over(tx.Now()) {
		return err
	}
	now := tx.Now().Truncate(time.Millisecond)
	if len(open) >= maxCatchUp {
		return s.recordSkip(tx, r, series{now, run.Skip{Reason: run.Overlap, Detail: "100 runs were waiting already", Count: 1, Last: now}}, true)
	}
	request := s.Request(r)
	request.ID, request.Slot, request.Input = runID, now, &input
	if len(open) > 0 {
		// An edit may have moved the job, and a run in another session would not wait.
		request.SessionKey = open[len(open)-1].SessionKey
	}
	_, err = s.Queue.Submit(tx, request)
	return err
}

// halt turns off a job whose source of events cannot work, with an entry and an alert.
func (s *Service) halt(tx *store.Tx, r *Record, why string) error {
	now := tx.Now()
	failed := &run.Run{
		ID: fmt.Sprintf("halt:%s:%d", r.ID, now.UnixMilli()), Source: run.Cron, JobID: r.ID, AgentID: s.agentOf(r.Job), Label: r.Job.Name,
		State: run.Error, CreatedAt: now, StartedAt: now, EndedAt: now, Outcome: run.Outcome{Failure: run.Fail(run.Other, "%s", s.Config().Redact(why))},
	}
	if _, err := queue.Record(tx, failed); err != nil {
		return err
	}
	r.noteRun(failed, s.Config().Cron)
	r.disable(failed.Outcome.Failure.Message, now)
	return errors.Join(s.alarmDisabled(tx, r, failed), s.ping(tx, r, failed, run.PingFail), s.mirror.Log(tx, failed, false), s.save(tx, r))
}
