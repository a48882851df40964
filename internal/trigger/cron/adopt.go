package cron

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/filesync"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// adoptAll returns the change that stores jobs as jobs.json has them. The new ones are
// read beforehand, which is most of the work and needs no transaction.
func (s *Service) adoptAll(found []filesync.Found) func(*store.Tx) error {
	records := make([]*Record, len(found))
	for i, one := range found {
		if !one.Stored {
			records[i] = &Record{ID: one.Key}
			records[i].adopt(one.Doc, s.DB.Now())
		}
	}
	// Before OpenClaw had a state file, it kept each job's state in the job.
	inline := jobsfile.StampOf(s.mirror.StatePath()) == jobsfile.Stamp{}
	return func(tx *store.Tx) (err error) {
		for i := 0; err == nil && i < len(found); i++ {
			if one := found[i]; one.Stored {
				err = s.readopt(tx, one)
			} else if state := gjson.GetBytes(one.Doc, "state"); inline && state.IsObject() && records[i].Invalid == "" {
				err = s.importState(tx, records[i], storedState{State: []byte(state.Raw)})
			} else {
				err = s.saveAdopted(tx, records[i])
			}
		}
		return err
	}
}

func (s *Service) readopt(tx *store.Tx, one filesync.Found) error {
	r, err := store.One(tx, scan, `SELECT `+columns+` FROM jobs WHERE id = $1`, one.Key)
	if err != nil {
		return err
	}
	r.adopt(one.Doc, tx.Now())
	return s.saveAdopted(tx, r)
}

func (s *Service) saveAdopted(tx *store.Tx, r *Record) error {
	if r.Invalid != "" {
		tx.AfterCommit(func() {
			s.Log.Warn("a job in jobs.json cannot run", "job", r.ID, "name", r.Job.Name, "reason", r.Invalid)
		})
	}
	return s.save(tx, r)
}

// adopt makes the record what the file has.
func (r *Record) adopt(doc []byte, now time.Time) {
	r.synced, r.dirty, r.removed = jobsfile.Checksum(doc), false, false
	written := jobsfile.IDOf(doc)
	j, _ := job.Parse(doc)
	if written == "" && gjson.ParseBytes(doc).IsObject() {
		// A job that lacks only an id is given one, which goes back into the file.
		withID, _ := sjson.SetBytes(doc, "id", r.ID)
		j, _ = job.Parse(withID)
		r.dirty = j.Err() == nil
	}
	if r.Job == nil || string(j.Doc()) != string(r.doc) {
		r.define(j, now)
	}
	if written != "" && written != r.ID {
		r.Invalid = fmt.Sprintf("an earlier job in the file has the id %q: give this one an id of its own", written)
	}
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
