package cron

import (
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/filesync"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// adoptAll stores jobs as jobs.json has them.
func (s *Service) adoptAll(tx *store.Tx, found []filesync.Found) (err error) {
	// Before OpenClaw had a state file, it kept each job's state in the job.
	inline := jobsfile.StampOf(s.mirror.StatePath()) == jobsfile.Stamp{}
	for _, one := range found {
		r := &Record{ID: one.Key}
		if one.Stored {
			if r, err = store.One(tx, scan, `SELECT `+columns+` FROM jobs WHERE id = $1`, one.Key); err != nil {
				return err
			}
		}
		if err := s.adopt(tx, r, one.Doc, inline && !one.Stored); err != nil {
			return err
		}
	}
	return nil
}

// adopt stores a job as the file has it. withState also takes the state written in it.
func (s *Service) adopt(tx *store.Tx, r *Record, doc []byte, withState bool) error {
	key := r.ID
	r.synced, r.dirty, r.removed = jobsfile.Checksum(doc), false, false
	written := jobsfile.IDOf(doc)
	j, _ := job.Parse(doc)
	if written == "" && gjson.ParseBytes(doc).IsObject() {
		// A job that lacks only an id is given one, which goes back into the file.
		withID, _ := sjson.SetBytes(doc, "id", key)
		j, _ = job.Parse(withID)
		r.dirty = j.Err() == nil
	}
	if r.Job == nil || string(j.Doc()) != string(r.doc) {
		r.define(j, tx.Now())
	}
	if written != "" && written != key {
		r.Invalid = fmt.Sprintf("an earlier job in the file has the id %q: give this one an id of its own", written)
	}
	if r.Invalid != "" {
		tx.AfterCommit(func() { s.Log.Warn("a job in jobs.json cannot run", "job", key, "name", j.Name, "reason", r.Invalid) })
	} else if state := gjson.GetBytes(doc, "state"); withState && state.IsObject() {
		return s.importState(tx, r, storedState{State: []byte(state.Raw)})
	}
	return s.save(tx, r)
}

// dropped returns those of the jobs that have left jobs.json against their user's
// will. OpenClaw 2026.5 cannot load a job of a newer kind, and leaves it out when it
// next writes that file and the state file.
func (s *Service) dropped(q store.Querier, gone []string) (ids []string, err error) {
	if foreign, err := s.mirror.Foreign(q); err != nil || !foreign {
		return nil, err
	}
	// Without a state file OpenClaw has not been here.
	text, _ := smallfile.Read(s.mirror.StatePath(), jobsfile.MaxBytes)
	states := gjson.GetBytes(text, "jobs")
	if !states.IsObject() {
		return nil, nil
	}
	loaded := states.Map()
	for _, id := range gone {
		r, err := load(q, id)
		if err != nil {
			return nil, err
		}
		if r == nil || loaded[id].Exists() {
			continue
		}
		if kind := r.Job.Payload.Kind; !r.Job.Schedule.Timed() || kind != job.AgentTurn && kind != job.SystemEvent {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
