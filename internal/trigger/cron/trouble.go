package cron

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/store"
)

// Sign is a sign of trouble in a job's state.
type Sign int

// The signs, the worst first. What is only hinted at may be over, or harmless.
const (
	Stopped Sign = iota + 1
	Failing
	Overdue
	Hinted
)

// Suspect is a job that has a sign of trouble.
type Suspect struct {
	ID   string
	Sign Sign
}

// sign is stored with the job, so that the few in trouble are found without
// decoding the many. It is never Overdue, which comes with time alone.
func (r *Record) sign() Sign {
	switch state := r.State; {
	case r.Invalid != "", state.DisabledReason != "":
		return Stopped
	case !r.Job.Enabled:
		return 0
	case state.ConsecutiveErrors > 0, state.ConsecutiveUndelivered > 0, state.StreamError != "":
		return Failing
	case state.ConsecutiveSkipped > 0, state.BudgetAlert != "":
		return Hinted
	case state.LastError != "", state.LastDeliveryError != "":
		// A state that OpenClaw wrote may lack the counts.
		return Hinted
	default:
		return 0
	}
}

// Suspects returns the jobs in trouble, the worst first. Those that should have run
// before dueBy are Overdue, and none is if that is zero.
func (s *Service) Suspects(dueBy time.Time) ([]Suspect, error) {
	_ = s.file.Refresh()
	suspects, err := store.All(s.DB, func(row store.Row) (suspect Suspect, err error) {
		err = row.Scan(&suspect.ID, &suspect.Sign)
		return suspect, err
	}, `SELECT id, CASE WHEN next_at < $1 AND (sign = 0 OR sign > $2) THEN $2 ELSE sign END AS worst
		FROM jobs WHERE NOT removed AND (sign <> 0 OR next_at < $1) ORDER BY worst, seq`, store.Time(&dueBy), int64(Overdue))
	if err != nil {
		return nil, err
	}
	orphans, err := s.orphans(suspects)
	at, _ := slices.BinarySearchFunc(suspects, Overdue, func(suspect Suspect, sign Sign) int { return cmp.Compare(suspect.Sign, sign) })
	return slices.Insert(suspects, at, orphans...), err
}

// orphans returns the jobs, other than those known, that follow one which is not there.
// They are never due, so nothing in their own state shows it.
func (s *Service) orphans(known []Suspect) (found []Suspect, err error) {
	// The query rules out nearly all. It leaves those that name an id with capitals, or a key.
	doubtful, err := store.All(s.DB, scan, someJobs+`cause <> '' AND cause <> $1 AND NOT EXISTS (
		SELECT 1 FROM jobs led WHERE NOT led.removed AND (led.id = substr(jobs.cause, $2) OR led.name = substr(jobs.cause, $2))) ORDER BY seq`,
		watching, len(afterPrefix)+1)
	for _, r := range doubtful {
		_, missing := findWhole(s.DB, r.Job.Schedule.Job)
		if errors.Is(missing, ErrNotFound) && !slices.ContainsFunc(known, func(suspect Suspect) bool { return suspect.ID == r.ID }) {
			found = append(found, Suspect{r.ID, Failing})
		}
	}
	return found, err
}
