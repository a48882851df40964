package cron

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	// watchRest lets changes that come together share one look at the watched jobs.
	watchRest = 50 * time.Millisecond
	// watchRetry is the pause after a look that failed.
	watchRetry = 5 * time.Second
	// stopSpread is how long a signal to a whole service may take from its command to the gateway.
	stopSpread = time.Second
)

// watch is the command of one on-exit or stream job, as the job was when that began.
type watch struct {
	*Service
	record *Record
	stop   context.CancelFunc
	done   chan struct{}
}

// RunWatches keeps the command of every on-exit and stream job running until ctx ends.
// Of several gateways, only one calls it at a time.
func (s *Service) RunWatches(ctx context.Context) {
	watches := map[string]*watch{}
	var group sync.WaitGroup
	defer group.Wait()
	for ctx.Err() == nil {
		pause := time.Duration(math.MaxInt64)
		if wanted, err := s.watched(); err != nil {
			s.Log.Error("the commands of jobs cannot be started", "err", err)
			pause = watchRetry
		} else {
			s.reconcile(ctx, &group, watches, wanted)
		}
		s.watcher.Wait(ctx, pause)
		bell.Sleep(ctx, watchRest)
	}
}

// watched returns the jobs whose command should be running, by id.
func (s *Service) watched() (map[string]*Record, error) {
	cfg, wanted := s.Config().Cron, map[string]*Record{}
	records, err := store.All(s.DB, scan, `SELECT `+columns+` FROM jobs WHERE cause <> '' AND cause = $1`, watching)
	for _, r := range records {
		if cfg.On() && r.Invalid == "" && !r.State.Exited && (r.Job.Schedule.Kind == job.OnExit || cfg.TriggersOn()) {
			wanted[r.ID] = r
		}
	}
	return wanted, err
}

func (s *Service) reconcile(ctx context.Context, group *sync.WaitGroup, watches map[string]*watch, wanted map[string]*Record) {
	for id, w := range watches {
		select {
		case <-w.done:
			delete(watches, id)
		default:
			// Its successor starts once it is gone, so the two never run side by side.
			if !w.serves(wanted[id]) {
				w.stop()
			}
		}
	}
	for id, r := range wanted {
		if watches[id] != nil {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		w := &watch{Service: s, record: r, stop: stop, done: make(chan struct{})}
		watches[id] = w
		group.Go(func() {
			defer s.watcher.Ring()
			defer close(w.done)
			defer stop()
			if r.Job.Schedule.Kind == job.Stream {
				w.stream(ctx)
			} else {
				w.awaitExit(ctx)
			}
		})
	}
}

// serves reports whether a job, as it is now, still wants this command. Another
// gateway may have seen it end, if this one was taken for dead.
func (w *watch) serves(r *Record) bool {
	return r != nil && !r.State.Exited && r.identity == w.record.identity && r.Invalid == "" && r.Job.AgentID == w.record.Job.AgentID
}

// write changes the job if the watch still serves it. It waits for a database that
// cannot be written to, since an event does not come again.
func (w *watch) write(ctx context.Context, change func(*store.Tx, *Record) error) {
	for tries := 0; ; tries++ {
		err := w.DB.Write(func(tx *store.Tx) error {
			r, err := load(tx, w.record.ID)
			if err != nil || !w.serves(r) {
				return err
			}
			return change(tx, r)
		})
		if err != nil && tries == 0 {
			w.Log.Error("news of a job's command cannot be stored yet", "job", w.record.Job.Name, "err", err)
		}
		if err == nil || !bell.Sleep(ctx, time.Second) {
			return
		}
	}
}

func (w *watch) spec(argv []string) (proc.Spec, error) {
	spec, err := w.Command(w.Config(), w.agentOf(w.record.Job), run.Command{Argv: argv, Dir: w.record.Job.Schedule.Cwd})
	spec.Combined = true
	return spec, err
}

// awaitExit runs the command of an on-exit job, and fires the job when it ends by itself.
func (w *watch) awaitExit(ctx context.Context) {
	const signalled = 128
	var output proc.Result
	spec, err := w.spec([]string{"sh", "-lc", w.record.Job.Schedule.Command})
	if err == nil {
		output, err = w.Procs.Run(ctx, spec)
	}
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, proc.ErrClosed)):
	case err != nil:
		w.write(ctx, func(tx *store.Tx, r *Record) error {
			return w.halt(tx, r, "its command cannot be started: "+err.Error())
		})
	case output.ExitCode > signalled && !bell.Sleep(ctx, stopSpread):
		// A service manager has stopped it along with the gateway.
	default:
		text := fmt.Sprintf("Watched command finished.\nExit code: %d", output.ExitCode)
		if printed := strings.TrimSpace(output.Stdout); printed != "" {
			text += "\n\nOutput:\n" + w.Config().Redact(printed)
		}
		w.write(ctx, func(tx *store.Tx, r *Record) error {
			r.State.Exited = true
			if err := w.save(tx, r); err != nil {
				return err
			}
			return w.fireFor(tx, r, fmt.Sprintf("exit:%s:%d", r.ID, tx.Now().UnixMilli()), run.Input{From: "the watched command", Text: text})
		})
	}
}
