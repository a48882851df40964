package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/runlog"
)

// unlogged is a run whose line in its job's log is missing or out of date.
type unlogged struct {
	runID, jobID string
	rewrite      bool
	revision     int64
}

// LogDir is the folder of the jobs' logs.
func (m *Mirror) LogDir() string { return filepath.Join(filepath.Dir(m.jobsPath), "runs") }

// LogPath is where a job's log is.
func (m *Mirror) LogPath(jobID string) string { return filepath.Join(m.LogDir(), jobID+".jsonl") }

// Log has a run written to its job's log. again means that the
// log may hold an earlier version of it.
func (m *Mirror) Log(tx *store.Tx, r *run.Run, again bool) error {
	tx.AfterCommit(m.changed.Ring)
	return tx.Do(`INSERT INTO unlogged_runs (run_id, job_id, rewrite, revision) VALUES ($1, $2, $3, 0) ON CONFLICT (run_id)
		DO UPDATE SET rewrite = (unlogged_runs.rewrite OR $3), revision = unlogged_runs.revision + 1`, r.ID, r.JobID, again)
}

// writeLogs brings the files under runs/ up to date.
func (m *Mirror) writeLogs() error {
	if m.db.Shared() {
		return m.pruneMarked()
	}
	if !m.owned.Load() {
		return nil
	}
	marks, err := store.All(m.db, func(row store.Row) (mark unlogged, err error) {
		err = row.Scan(&mark.runID, &mark.jobID, &mark.rewrite, &mark.revision)
		return mark, err
	}, `SELECT run_id, job_id, rewrite, revision FROM unlogged_runs`)
	if err != nil || len(marks) == 0 {
		return err
	}
	byJob := map[string][]unlogged{}
	for _, mark := range marks {
		byJob[mark.jobID] = append(byJob[mark.jobID], mark)
	}
	var done []unlogged
	var suspect []string
	var problems []error
	for jobID, marks := range byJob {
		logged, rewritten, err := m.writeLog(jobID, marks)
		if err != nil {
			problems, logged = append(problems, fmt.Errorf("write the log of job %s: %w", jobID, err)), nil
		}
		if done = append(done, logged...); rewritten || err != nil {
			suspect = append(suspect, jobID)
		}
	}
	return errors.Join(append(problems, m.db.WriteUnsynced(func(tx *store.Tx) error { return markLogged(tx, done, suspect) }))...)
}

// markLogged clears marks. The log of a suspect job may hold runs that are still
// marked: those that ended while it was rewritten, or part of a failed append.
func markLogged(tx *store.Tx, done []unlogged, suspect []string) error {
	for _, mark := range done {
		if err := tx.Do(`DELETE FROM unlogged_runs WHERE run_id = $1 AND revision = $2`, mark.runID, mark.revision); err != nil {
			return err
		}
	}
	for _, jobID := range suspect {
		if err := tx.Do(`UPDATE unlogged_runs SET rewrite = TRUE WHERE job_id = $1`, jobID); err != nil {
			return err
		}
	}
	return nil
}

// writeLog logs those of a job's marked runs whose first try at delivery is over,
// and prunes the job's history if its log has grown too large.
func (m *Mirror) writeLog(jobID string, marks []unlogged) (logged []unlogged, rewritten bool, err error) {
	var runs []*run.Run
	for _, mark := range marks {
		r, err := queue.Get(m.db, mark.runID)
		if err != nil {
			return nil, false, err
		}
		if r != nil && r.Sent.Status == run.Pending {
			continue
		}
		if logged, rewritten = append(logged, mark), rewritten || mark.rewrite; r != nil {
			runs = append(runs, r)
		}
	}
	path := m.LogPath(jobID)
	if !rewritten && len(runs) > 0 {
		slices.SortFunc(runs, func(a, b *run.Run) int { return cmp.Or(a.EndedAt.Compare(b.EndedAt), cmp.Compare(a.Seq, b.Seq)) })
		if err := runlog.Append(path, runs); err != nil {
			return nil, false, err
		}
	}
	pruned, err := m.prune(jobID, jobsfile.StampOf(path).Size)
	if rewritten = rewritten || pruned; rewritten && err == nil {
		err = runlog.Rewrite(path, m.db, jobID)
	}
	return logged, rewritten, err
}

// prune cuts a job's history to cron.runLog.keepLines once its log is over maxBytes.
func (m *Mirror) prune(jobID string, logSize int64) (bool, error) {
	limits := m.config().Cron.RunLog
	if logSize <= int64(limits.MaxBytes) {
		return false, nil
	}
	count, err := queue.History{JobID: jobID}.Count(m.db)
	// A slack of 100 in each full 1,000 spares a large log a rewrite after every run.
	if err != nil || count <= limits.KeepLines+limits.KeepLines/1000*100 {
		return false, err
	}
	return true, m.db.WriteUnsynced(func(tx *store.Tx) error { return queue.PruneJob(tx, jobID, count-limits.KeepLines) })
}

// pruneMarked is writeLogs where there are no files: it prunes the history of the jobs that have run.
func (m *Mirror) pruneMarked() error {
	if some, err := store.One(m.db, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM unlogged_runs)`); !some {
		return err
	}
	var ran []string
	err := m.db.Write(func(tx *store.Tx) (err error) {
		ran, err = store.All(tx, store.Column[string], `WITH marks AS (DELETE FROM unlogged_runs RETURNING job_id) SELECT DISTINCT job_id FROM marks`)
		return err
	})
	for i := 0; err == nil && i < len(ran); i++ {
		_, err = m.prune(ran[i], math.MaxInt64)
	}
	return err
}

// LogAll has the log of every job that has run written afresh.
func LogAll(tx *store.Tx) error {
	return tx.Do(`INSERT INTO unlogged_runs (run_id, job_id, rewrite, revision)
		SELECT max(id), job_id, TRUE, 0 FROM runs WHERE job_id IS NOT NULL AND ended_at IS NOT NULL GROUP BY job_id
		ON CONFLICT (run_id) DO UPDATE SET rewrite = TRUE`)
}
