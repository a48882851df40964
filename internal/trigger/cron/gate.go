package cron

import (
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

func quiet(r *run.Run) bool { return r.Outcome.Skip != nil && r.Outcome.Skip.Reason == run.Quiet }

// ownsGate reports whether a run had the gate that the job has now.
func (r *Record) ownsGate(ended *run.Run) bool {
	gate, trigger := ended.Gate, r.Job.Trigger
	if gate == nil || trigger == nil {
		return false
	}
	return gate.Script == nil && gate.Command == trigger.Command || gate.Script != nil && gate.Script.Source == trigger.Script
}

// noteGate counts a look by the job's gate, and keeps what a script has left for its
// next run. After a failure the old state stays, so that the gate fires again.
func (r *Record) noteGate(ended *run.Run) {
	state, report := &r.State, ended.Outcome.Report
	failed := ended.Outcome.Failure != nil && ended.Outcome.Phase == run.GatePhase
	// A retry has the verdict of the try before it, if that gave one.
	asked := ended.Gate != nil && (ended.Retry == 0 || state.GateFailed)
	if asked && (report.Fired || quiet(ended) || failed) {
		state.TriggerEvalCount++
		if state.LastTriggerEvalAtMs = ended.StartedAt.UnixMilli(); report.Fired {
			state.LastTriggerFireAtMs = state.LastTriggerEvalAtMs
		}
	}
	if ended.State != run.Skipped {
		state.GateFailed = failed
	}
	script := ended.Payload.Script
	current := r.ownsGate(ended) || script != nil && script.Source == r.Job.Payload.Script
	if report.State != nil && current && (ended.State == run.OK || quiet(ended)) {
		state.TriggerState = report.State
	}
}

// endQuietly ends a run whose gate found nothing to do. A gate may be asked every
// few seconds, so its job counts such runs and history is spared them.
func (s *Service) endQuietly(tx *store.Tx, r *Record, ended *run.Run) error {
	ended.Sent = run.Sent{}
	keep := queue.Forget
	if ended.Gate.ByHand {
		keep = func(tx *store.Tx, ended *run.Run) error { return s.mirror.Log(tx, ended, false) }
	}
	if err := keep(tx, ended); err != nil || r == nil {
		return err
	}
	r.noteGate(ended)
	state := &r.State
	state.RunningAtMs, state.ConsecutiveErrors, state.BackoffUntilMs, state.Told = 0, 0, 0, nil
	if state.GateFailed && state.Incident == failing {
		if err := s.recover(tx, r, ended); err != nil {
			return err
		}
	}
	state.GateFailed = false
	s.publish(tx, finishedEvent(r, ended))
	if err := s.ping(tx, r, ended, run.PingSuccess); err != nil {
		return err
	}
	return s.save(tx, r)
}
