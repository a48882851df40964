package cron

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

const (
	// maxLogLine is the longest line of a run log that is imported.
	maxLogLine = 16 << 20
	// stateBatch is how many jobs' states are imported in one transaction.
	stateBatch = 256
)

// storedState is one job's entry in the state file.
type storedState struct {
	UpdatedAtMs int64           `json:"updatedAtMs"`
	Identity    string          `json:"scheduleIdentity"`
	State       json.RawMessage `json:"state"`
}

// importFiles takes over the state and history that another program has written:
// OpenClaw, before the first start or since the last.
func (s *Service) importFiles() error {
	ran := map[string]int64{}
	if err := errors.Join(s.importLogs(ran), s.importStates(), s.passSlots(ran)); err != nil {
		return fmt.Errorf("import the state and history of jobs: %w", err)
	}
	return nil
}

func (s *Service) importStates() error {
	var file struct {
		Jobs map[string]json.RawMessage `json:"jobs"`
	}
	data, err := smallfile.Read(s.mirror.StatePath(), jobsfile.MaxBytes)
	if err == nil {
		err = json5.Decode(data, &file)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.Log.Warn("the state file cannot be read, and will be written afresh", "file", s.mirror.StatePath(), "err", err)
		}
		return nil
	}
	// An import that is cut short is done again, so it need not hold up all other writes.
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(file.Jobs)), stateBatch) {
		if err := s.DB.WriteUnsynced(func(tx *store.Tx) error { return s.importSomeStates(tx, ids, file.Jobs) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) importSomeStates(tx *store.Tx, ids []string, entries map[string]json.RawMessage) error {
	for _, id := range ids {
		var stored storedState
		r, err := load(tx, id)
		if err == nil && r != nil && json.Unmarshal(entries[id], &stored) == nil {
			err = s.importState(tx, r, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// importState saves a job with the stored state, if that knows of a later run than
// the database does, or if neither knows of any.
func (s *Service) importState(tx *store.Tx, r *Record, stored storedState) error {
	var theirs job.State
	// A field of the wrong type is left out, and the rest is read.
	_ = json.Unmarshal(stored.State, &theirs)
	latest := func(state job.State) int64 { return max(state.LastRunAtMs, state.RunningAtMs) }
	if latest(r.State) > 0 && latest(theirs) <= latest(r.State) {
		return s.save(tx, r)
	}
	theirs.LastRunStatus = cmp.Or(theirs.LastRunStatus, theirs.LastStatus)
	if theirs.LastFailureAlertAtMs > 0 && theirs.ConsecutiveErrors > 0 {
		theirs.Incident = failing
	}
	r.State = theirs
	if stored.UpdatedAtMs > 0 {
		r.UpdatedAt = time.UnixMilli(stored.UpdatedAtMs)
	}
	if r.Invalid == "" && r.Job.Enabled && cmp.Or(stored.Identity, r.identity) == r.identity {
		r.importSlot()
	}
	if theirs.RunningAtMs > 0 {
		return s.importRunning(tx, r)
	}
	return s.save(tx, r)
}

func (r *Record) importSlot() {
	switch at, oneShot := r.Job.AtTime(); {
	case oneShot && r.State.LastRunStatus == job.StatusOK && r.State.LastRunAtMs >= at.UnixMilli():
		r.Slot = time.Time{}
	case oneShot:
		// OpenClaw notes a retry as the next run.
		if r.State.NextRunAtMs > at.UnixMilli() {
			r.State.BackoffUntilMs = r.State.NextRunAtMs
		}
	case r.State.NextRunAtMs > 0:
		r.Slot = time.UnixMilli(r.State.NextRunAtMs)
	case !r.Slot.After(time.UnixMilli(r.State.LastRunAtMs)):
		r.Slot, _ = r.Job.Next(time.UnixMilli(r.State.LastRunAtMs))
	}
}

// importRunning ends the run that OpenClaw was stopped in, unless its log has the end.
// It cannot resume, and to start it again could repeat what it had done.
func (s *Service) importRunning(tx *store.Tx, r *Record) error {
	began := time.UnixMilli(r.State.RunningAtMs)
	logged, err := queue.LastOfJob(tx, r.ID)
	if err != nil {
		return err
	}
	if logged != nil && !logged.StartedAt.Before(began) {
		r.State.RunningAtMs = 0
		r.noteRun(logged, s.Config().Cron)
		return s.save(tx, r)
	}
	stopped := runlog.RunOf(job.Entry{
		TS: tx.Now().UnixMilli(), JobID: r.ID, JobName: r.Job.Name, RunAtMs: began.UnixMilli(),
		Status: job.StatusError, Error: "cron: job interrupted by gateway restart",
	})
	if !r.Slot.IsZero() && !r.Slot.After(began) {
		stopped.Slot = r.Slot
		r.Slot, _ = r.Job.Next(began)
	}
	if _, err := queue.Record(tx, stopped); err != nil {
		return err
	}
	r.noteRun(stopped, s.Config().Cron)
	return s.update(tx, r, stopped, run.Pending)
}

// importLogs notes in ran when OpenClaw last began a run of each job that used up a slot.
func (s *Service) importLogs(ran map[string]int64) error {
	entries, err := os.ReadDir(s.mirror.LogDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if jobID, ok := strings.CutSuffix(entries[i].Name(), ".jsonl"); ok {
			err = s.DB.WriteUnsynced(func(tx *store.Tx) error { return s.importLog(tx, jobID, ran) })
		}
	}
	return err
}

// importLog records the runs of a log that the database lacks. A line that is not
// a finished run is passed over, and so is a file that cannot be read.
func (s *Service) importLog(tx *store.Tx, jobID string, ran map[string]int64) error {
	file, err := os.Open(s.mirror.LogPath(jobID))
	if err != nil {
		s.Log.Warn("a job's history cannot be imported", "err", err)
		return nil
	}
	defer file.Close()
	r, err := load(tx, jobID)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLogLine)
	for lines.Scan() {
		var entry job.Entry
		// A field of the wrong type is left out, and the rest is read.
		if _ = json5.Decode(lines.Bytes(), &entry); entry.Action != "finished" || entry.TS == 0 {
			continue
		}
		if entry.JobID = jobID; r != nil {
			entry.JobName = cmp.Or(entry.JobName, r.Job.Name)
		}
		// Our own entries name their slot, and a one-shot that failed may be tried again.
		if r != nil && entry.SlotAtMs == 0 && !strings.HasPrefix(entry.RunID, "manual:") && (entry.Status == job.StatusOK || !r.Job.OneShot()) {
			ran[jobID] = max(ran[jobID], entry.RunAtMs)
		}
		if _, err := queue.Record(tx, runlog.RunOf(entry)); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		s.Log.Warn("only part of a job's history was imported", "file", file.Name(), "err", err)
	}
	return nil
}
