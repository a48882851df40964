// Package cron keeps the jobs and fires them.
//
// The database holds the working copy of every job. Each has one pending slot: the
// first that is not yet on record. A single transaction moves that on and stores
// what became of the slots it passed, a run or a skip, so none is lost or doubled.
// Package filesync keeps jobs.json in step, and package mirror OpenClaw's other files.
//
// A job is added in manage.go, apply.go or adopt.go, and stored as in record.go. Its run starts in
// timer.go, follow.go or watch.go, is described in request.go, and is accounted for in
// result.go, which leads to deliver.go and incident.go.
package cron

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/filewatch"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/filesync"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/mirror"
)

// Options are what a Service is made of.
type Options struct {
	DB     *store.DB
	Queue  *queue.Queue
	Outbox *delivery.Outbox
	Config func() *config.Config
	// Connecting, if set, reports whether the chat channels are still coming up.
	Connecting func() bool
	// Publish is told of each change to a job, after its commit. It must not wait.
	Publish func(Event)
	// Procs runs the commands of on-exit and stream jobs, as Command sets them up.
	Procs   *proc.Scope
	Command func(cfg *config.Config, agentID string, command run.Command) (proc.Spec, error)
	// Enforceable refuses a request under a budget that cannot be enforced.
	Enforceable func(store.Querier, run.Request) error
	Log         *slog.Logger
}

// Service is the jobs as one process works on them. Any process can read and
// change them; only the gateway calls Run.
type Service struct {
	Options
	// OnSkip, if set, is told of slots for which no run is started.
	OnSkip func(reason run.SkipReason, slots int64)
	file   *filesync.Syncer
	mirror *mirror.Mirror
	// timer and watcher wake RunTimer and RunWatches.
	timer, watcher bell.Bell
}

// New returns the service. It touches nothing until it is used.
func New(options Options) *Service {
	cfg := options.Config()
	s := &Service{Options: options, mirror: mirror.New(options.DB, options.Config, options.Log), timer: bell.New(), watcher: bell.New()}
	s.file = &filesync.Syncer{
		DB: s.DB, Log: s.Log, Path: cfg.Cron.Store, LockPath: cfg.Paths.Private("jobs.lock"),
		Adopt: s.adoptAll, Spare: s.dropped, Erase: s.erase, Known: func() error { return s.mirror.TakeOver(s.importFiles) },
	}
	return s
}

// Path is where jobs.json is. It is fixed for the life of the process.
func (s *Service) Path() string { return s.file.Path }

// Problem says what is wrong with jobs.json and how to put it right, or is empty.
func (s *Service) Problem() string { return s.file.Problem() }

// Run fires jobs and keeps their files in step until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	// What is wrong with the file is logged, and the last good jobs run meanwhile.
	_ = s.file.Refresh()
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { s.RunTimer(ctx) })
	loops.Go(func() { s.mirror.Run(ctx, s.file.CatchUp) })
	return filewatch.Watch(ctx, []string{s.file.Path}, filesync.Settle, func() {
		_ = s.file.Sync()
		s.timer.Ring()
	})
}

// Rouse has Run look again, after a reload or a change by another process.
func (s *Service) Rouse() {
	s.timer.Ring()
	s.watcher.Ring()
	s.mirror.TouchAll()
}

// Reread has the next use look at the files again, after another program has had them.
func (s *Service) Reread() {
	s.mirror.Release()
	s.file.Forget()
}

// Flush writes the files that are behind the database, for a process that is leaving.
func (s *Service) Flush() (err error) {
	if s.mirror.Stale() && s.file.Refresh() == nil {
		err = s.file.CatchUp()
	}
	return errors.Join(err, s.mirror.Flush())
}
