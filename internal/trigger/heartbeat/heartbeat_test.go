package heartbeat

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
	"github.com/openclawgo/openclaw-go/internal/payload"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/runner"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/sys/owner"
)

// world is heartbeats with a real store and runner. It starts at midnight UTC.
type world struct {
	*Service
	t    *testing.T
	dir  string
	cfg  atomic.Pointer[config.Config]
	stop func()
	// jumps is how far the wall clock is from the one that timers go by.
	jumps atomic.Int64

	mu sync.Mutex
	// turns holds "15:04 message" for each turn, and slow is how long one takes.
	turns []string
	slow  time.Duration
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func newWorld(t *testing.T, settings, checklist string) *world {
	w := &world{t: t, dir: t.TempDir()}
	self, err := owner.Join(filepath.Join(w.dir, "owners"), true)
	w.must(err)
	db, log := storetest.Open(t), slog.New(slog.DiscardHandler)
	db.Now = func() time.Time { return time.Now().Add(time.Duration(w.jumps.Load())) }
	outbox := delivery.NewOutbox(db, self, func() delivery.Channels { return delivery.Channels{} }, log)
	w.Service = New(Options{DB: db, Queue: queue.New(db, self), Outbox: outbox, Config: w.cfg.Load, Publish: func(Event) {}, Log: log})
	w.configure(settings)
	if checklist != "" {
		w.must(os.WriteFile(filepath.Join(w.dir, "HEARTBEAT.md"), []byte(checklist), 0o600))
	}
	runs := &runner.Runner{
		DB: db, Self: self, Queue: w.Queue, Outbox: outbox, Config: w.cfg.Load, Log: log,
		Executors: map[run.Kind]payload.Executor{run.TurnKind: w.turn}, Triggers: map[run.Source]runner.Trigger{run.Heartbeat: w.Service},
		Watch: func(*run.Run) runner.Watcher { return unwatched{} },
	}
	w.must(runs.Start())
	w.start()
	t.Cleanup(func() {
		w.stop()
		runs.Stop(t.Context())
		self.Leave()
	})
	return w
}

type unwatched struct{ runner.Watcher }

func (unwatched) Ended(*run.Run) {}

func (w *world) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var loop sync.WaitGroup
	loop.Go(func() { w.Run(ctx) })
	w.stop = func() { cancel(); loop.Wait() }
}

func (w *world) configure(settings string) {
	paths := config.Paths{Home: w.dir, State: w.dir, Config: filepath.Join(w.dir, "openclaw.json")}
	written := os.WriteFile(paths.Config, []byte(`{agents: {defaults: {workspace: "~", userTimezone: "UTC", heartbeat: {`+settings+`}}}}`), 0o600)
	cfg, err := config.Load(paths)
	w.must(errors.Join(written, err))
	w.cfg.Store(cfg)
	w.Rouse()
}

func (w *world) turn(ctx context.Context, attempt *payload.Attempt) payload.Result {
	attempt.Working("model")
	lines := []string{attempt.Run.Payload.Turn.Message}
	err := attempt.Commit(ctx, func(tx *store.Tx) error {
		_, err := session.Begin(tx, attempt.Config, &attempt.Run, func(events []session.Event) string {
			for _, event := range events {
				lines = append(lines, event.Text)
			}
			return strings.Join(lines, "\n")
		})
		return err
	})
	if err != nil {
		return payload.Result{Err: err}
	}
	w.mu.Lock()
	w.turns = append(w.turns, time.Now().UTC().Format("15:04 ")+strings.Join(lines, "\n"))
	slow := w.slow
	w.mu.Unlock()
	time.Sleep(slow)
	return payload.Result{Outcome: run.Outcome{Text: "HEARTBEAT_OK"}}
}

// wantTurns checks the times of the turns whose message holds text.
func (w *world) wantTurns(text string, want ...string) {
	w.t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []string
	for _, turn := range w.turns {
		if strings.Contains(turn, text) {
			got = append(got, turn[:5])
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("turns with %q at %v, want %v", text, got, want)
	}
}

func (w *world) wantLast(status, reason string) {
	w.t.Helper()
	last, err := w.Last()
	if w.must(err); last == nil || last.Status != status || last.Reason != reason {
		w.t.Errorf("the last beat is %+v, want %s %s", last, status, reason)
	}
}

func TestWhenBeatsCallTheModel(t *testing.T) {
	const chores = "- check the mail"
	for _, tt := range []struct {
		name, settings, checklist string
		span                      time.Duration
		want                      []string
		lastSkip                  string
	}{
		{"every half hour by default", "", chores, 90 * time.Minute, []string{"00:30", "01:00", "01:30"}, ""},
		{"a bare number is minutes", `every: "45"`, chores, 90 * time.Minute, []string{"00:45", "01:30"}, ""},
		{"zero is never", `every: "0m"`, chores, 3 * time.Hour, nil, ""},
		{"a year is not early", `every: "365d"`, chores, 3 * time.Hour, nil, ""},
		{"no checklist", "", "", time.Hour, nil, "empty-heartbeat-file"},
		{"an empty checklist", "", "\ufeff# Chores\r\n- [ ]\r\n", time.Hour, nil, "empty-heartbeat-file"},
		{
			"hours over midnight in another zone", `every: "2h", activeHours: {start: "22:00", end: "06:00", timezone: "Asia/Tokyo"}`, chores,
			22 * time.Hour, []string{"14:00", "16:00", "18:00", "20:00"}, "quiet-hours",
		},
		{"the start is in and the end is out", `every: "1h", activeHours: {start: "02:00", end: "04:00"}`, chores, 5 * time.Hour, []string{"02:00", "03:00"}, "quiet-hours"},
		{"hours that end at 24:00", `every: "1h", activeHours: {start: "23:00", end: "24:00"}`, chores, 24 * time.Hour, []string{"23:00"}, "quiet-hours"},
		{"equal times are never", `activeHours: {start: "01:00", end: "01:00"}`, chores, 2 * time.Hour, nil, "quiet-hours"},
		{"a daily beat finds its hours", `every: "24h", activeHours: {start: "09:00", end: "17:00"}`, chores, 58 * time.Hour, []string{"09:00", "09:00"}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, tt.settings, tt.checklist)
				time.Sleep(tt.span)
				if w.wantTurns("", tt.want...); tt.lastSkip != "" {
					w.wantLast("skipped", tt.lastSkip)
				}
			})
		})
	}
}

func TestReloadsRestartsAndSlowTurnsKeepTheRhythm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "", "- chores")
		w.mu.Lock()
		w.slow = 5 * time.Minute
		w.mu.Unlock()
		for range 10 {
			time.Sleep(7 * time.Minute)
			w.configure("")
			w.stop()
			w.start()
		}
		w.stop()
		time.Sleep(2 * time.Hour)
		w.start()
		time.Sleep(30 * time.Minute)
		w.configure(`every: "1h"`)
		time.Sleep(time.Hour)
		w.wantTurns("", "00:30", "01:00", "03:10", "03:30", "04:30")
	})
}

func TestBeatsGoOnAfterASleepAndAClockThatStepsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "", "- chores")
		time.Sleep(40*time.Minute + time.Second)
		w.jumps.Add(int64(5 * time.Hour))
		time.Sleep(30 * time.Minute)
		w.jumps.Add(int64(-3 * time.Hour))
		time.Sleep(35 * time.Minute)
		w.wantTurns("", "00:30", "00:40", "01:00", "01:40")
	})
}

func TestOnlyDueTasksRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "", "tasks:\n- name: a\n  interval: 1h\n  prompt: read mail\n- name: b\n  interval: 2h\n  prompt: check disk\n")
		time.Sleep(3 * time.Hour)
		w.wantTurns("read mail", "00:30", "01:30", "02:30")
		w.wantTurns("check disk", "00:30", "02:30")
		w.wantLast("skipped", "no-tasks-due")
	})
}

func TestAnEventReachesTheModelOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, `activeHours: {start: "01:00", end: "09:00"}`, "")
		w.must(w.Wake("", "urgent", true))
		synctest.Wait()
		w.must(w.Wake("", "later", false))
		w.must(w.DB.Write(func(tx *store.Tx) error { return session.Post(tx, "agent:main:project", "elsewhere", true) }))
		time.Sleep(2 * time.Hour)
		w.wantTurns("urgent", "00:00")
		w.wantTurns("later", "01:00")
		w.wantTurns("elsewhere", "01:00")
	})
}

func TestPausedBeatsResumeInRhythm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "", "- chores")
		if err := w.SetEnabled(false); err != nil {
			t.Fatal(err)
		}
		time.Sleep(70 * time.Minute)
		w.wantLast("skipped", "disabled")
		if err := w.SetEnabled(true); err != nil {
			t.Fatal(err)
		}
		time.Sleep(25 * time.Minute)
		w.wantTurns("", "01:30")
		w.wantLast("ok-token", "")
	})
}
