package cron

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// Record is a job and what the scheduler knows about it.
type Record struct {
	// ID is the job's own, unless that is missing, unusable or another job's.
	ID        string
	Job       *job.Job
	State     job.State
	UpdatedAt time.Time
	// Invalid is why the job cannot run as it is written.
	Invalid string
	// Slot is the pending slot, and zero if there is none.
	Slot time.Time

	// seq is the place of a record that was read from the table.
	seq int64
	doc []byte
	// identity is that of the schedule to which Slot belongs.
	identity string
	// synced, dirty and removed are as in the jobs table.
	synced         int64
	dirty, removed bool
}

const columns = `seq, id, job, state, updated_at, invalid, slot_at, identity, synced, dirty, removed`

func scan(row store.Row) (*Record, error) {
	var r Record
	err := row.Scan(&r.seq, &r.ID, &r.doc, store.JSON(&r.State), store.Time(&r.UpdatedAt), &r.Invalid, store.Time(&r.Slot), &r.identity, &r.synced, &r.dirty, &r.removed)
	if err != nil {
		return nil, err
	}
	// The host may have lost a time zone, or this release may be stricter than the last.
	if r.Job, err = job.Parse(r.doc); err != nil {
		r.Invalid = cmp.Or(r.Invalid, err.Error())
	}
	return &r, nil
}

// load returns the job with an id, or nil.
func load(q store.Querier, id string) (*Record, error) {
	return store.One(q, scan, `SELECT `+columns+` FROM jobs WHERE id = $1 AND NOT removed`, id)
}

// define gives the record a new definition. If that has another schedule, the
// pending slot gives way to the first one after now.
func (r *Record) define(j *job.Job, now time.Time) {
	wasEnabled := r.Job != nil && r.Job.Enabled
	sameTime := r.Job != nil && r.Job.OneShot() && r.Job.Schedule.At == j.Schedule.At
	old := cmp.Or(r.Job, &job.Job{})
	r.Job, r.doc, r.UpdatedAt, r.Invalid = j, j.Doc(), now, ""
	if err := j.Err(); err != nil {
		// The slot stays, so that it is on record once the job is repaired.
		r.Invalid = err.Error()
		return
	}
	r.forget(old)
	identity := j.Identity()
	if identity == r.identity {
		r.followEnd(old, now)
		return
	}
	r.State.Retry, r.State.Exited, r.State.StreamStatus, r.State.StreamError = nil, false, "", ""
	r.identity, r.Slot, r.State.BackoffUntilMs = identity, time.Time{}, 0
	switch {
	case !sameTime:
		r.State.Retries = 0
	case j.Enabled && !wasEnabled && r.State.DisabledReason != "":
		// Enabling a one-shot that was given up asks for one more try.
		r.State.Retries++
	}
	if !j.Enabled {
		return
	}
	r.revive()
	if at, ok := j.AtTime(); ok {
		r.Slot = at
	} else {
		r.Slot, _ = j.Next(now)
	}
}

// forget drops what was remembered for a script or a rule that the job no longer has.
func (r *Record) forget(old *job.Job) {
	script := func(j *job.Job) string { return cmp.Or(j.Payload.Script, cmp.Or(j.Trigger, &job.Trigger{}).Script) }
	if script(old) != script(r.Job) {
		r.State.TriggerState = nil
	}
	if !r.Job.OnlyChanges() {
		r.State.Told = nil
	}
}

// followEnd keeps the pending slot within an until that has changed.
func (r *Record) followEnd(old *job.Job, now time.Time) {
	switch j := r.Job; {
	case j.Until == old.Until || !j.Enabled || !j.Schedule.Recurs():
	case r.Slot.IsZero():
		r.Slot, _ = j.Next(now)
	case j.Over(r.Slot):
		r.Slot = time.Time{}
	}
}

// revive clears the counts for which the scheduler turned off a job that is now enabled.
func (r *Record) revive() {
	state := &r.State
	if state.AutoDisabled != nil {
		state.ConsecutiveErrors = 0
	}
	if state.Finished != "" && state.Runs >= r.Job.MaxRuns {
		state.Runs = 0
	}
	state.DisabledReason, state.Finished, state.AutoDisabled = "", "", nil
}

// disable turns the job off on the scheduler's own account.
func (r *Record) disable(reason string, now time.Time) {
	off := *r.Job
	off.Enabled = false
	r.define(&off, now)
	r.dirty, r.State.DisabledReason = true, reason
}

// hold is the end of a backoff, or the distant past.
func (r *Record) hold() time.Time { return time.UnixMilli(r.State.BackoffUntilMs) }

// times returns when the job runs next, and when the timer must look at it.
func (r *Record) times() (next, wake time.Time) {
	switch retry := r.State.Retry; {
	case r.Invalid != "" || r.removed || !r.Job.Enabled:
		return time.Time{}, time.Time{}
	case retry != nil && (r.Slot.IsZero() || retry.AtMs < r.Slot.UnixMilli()):
		return time.UnixMilli(retry.AtMs), time.UnixMilli(retry.AtMs)
	case r.Slot.IsZero():
		return time.Time{}, r.Job.End()
	default:
		return r.slotTimes()
	}
}

// slotTimes is times for the pending slot. They differ in a backoff, during which
// each new slot turns the one before into a skip.
func (r *Record) slotTimes() (next, wake time.Time) {
	if !r.Slot.Before(r.hold()) {
		return r.Slot, r.Slot
	}
	if following, ok := r.following(r.Slot); ok && following.Before(r.hold()) {
		return r.hold(), following
	}
	return r.hold(), r.hold()
}

// following is the slot after one. OpenClaw counts an interval from the last run,
// so a slot that it set may lie just before one of ours, which is then left out.
func (r *Record) following(slot time.Time) (time.Time, bool) {
	return r.Job.Next(slot.Add(time.Duration(r.Job.Schedule.EveryMs/2) * time.Millisecond))
}

// save stores the record, and has the timer and the files follow.
func (s *Service) save(tx *store.Tx, r *Record) error {
	next, wake := r.times()
	r.State.NextRunAtMs = run.Millis(next)
	err := tx.Do(`INSERT INTO jobs (id, name, about, agent_id, enabled, invalid, synced, dirty, removed, slot_at, wake_at, next_at, updated_at, identity, state, job, declared, cause, sign)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
		ON CONFLICT (id) DO UPDATE SET name = $2, about = $3, agent_id = $4, enabled = $5, invalid = $6, synced = $7, dirty = $8, removed = $9,
			slot_at = $10, wake_at = $11, next_at = $12, updated_at = $13, identity = $14, state = $15, job = $16, declared = $17, cause = $18, sign = $19`,
		r.ID, searchable(r.Job.Name), searchable(r.Job.Description), namedAgent(r.Job), r.Job.Enabled, r.Invalid, r.synced, r.dirty, r.removed,
		store.Time(&r.Slot), store.Time(&wake), store.Time(&next), r.UpdatedAt.UnixMilli(), r.identity, store.JSON(&r.State), string(r.doc), r.Job.DeclarationKey, r.cause(), int64(r.sign()))
	if err != nil {
		return fmt.Errorf("store job %s: %w", r.ID, err)
	}
	s.noteChange(tx, r.ID)
	return nil
}

func (s *Service) noteChange(tx *store.Tx, id string) {
	tx.AfterCommit(func() {
		s.timer.Ring()
		s.watcher.Ring()
		s.mirror.Touch(id)
	})
}

// erase deletes a job for good, with its notes and the lines of its stream.
func (s *Service) erase(tx *store.Tx, id string) error {
	s.noteChange(tx, id)
	return errors.Join(tx.Do(`DELETE FROM jobs WHERE id = $1`, id), tx.Do(`DELETE FROM job_scratch WHERE job_id = $1`, id), forgetLines(tx, id))
}

func searchable(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// namedAgent is the agent that a job names, by id or in a session key, or "".
func namedAgent(j *job.Job) string {
	return session.AgentIn(j.AgentID, strings.TrimPrefix(j.SessionTarget, job.SessionPrefix), j.SessionKey)
}

// MarshalJSON gives the job as the protocol has it: its definition with its state.
func (r *Record) MarshalJSON() ([]byte, error) {
	doc := r.doc
	if r.Invalid != "" {
		doc = r.listable()
	}
	state, err := store.JSON(&r.State).Value()
	return fmt.Appendf(doc[:len(doc)-1:len(doc)-1], `,"updatedAtMs":%d,"state":%s}`, r.UpdatedAt.UnixMilli(), state), err
}

// listable is an invalid job with what a list needs of every job, and its reason.
func (r *Record) listable() []byte {
	doc := []byte("{}")
	if gjson.ParseBytes(r.doc).IsObject() {
		doc = r.doc
	}
	for _, member := range []struct {
		name  string
		value any
	}{{"id", r.ID}, {"name", r.Job.Name}, {"enabled", r.Job.Enabled}, {"invalid", r.Invalid}} {
		// Setting a plain member of an object cannot fail.
		doc, _ = sjson.SetBytes(doc, member.name, member.value)
	}
	return doc
}
