package cron

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

func TestAStreamThatKeepsEndingIsGivenUpWithAnAlert(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, starts := alertService(t, ""), 0
		s.Publish, s.file.LockPath = func(Event) {}, filepath.Join(t.TempDir(), "lock")
		s.Command = func(*config.Config, string, run.Command) (proc.Spec, error) {
			starts++
			return proc.Spec{}, errors.New("no such program")
		}
		r, _, err := s.Add([]byte(`{"schedule":{"command":["x"]},"payload":{"kind":"text","text":"x"},"failureAlert":false}`))
		if err != nil {
			t.Fatal(err)
		}
		var watching sync.WaitGroup
		t.Cleanup(watching.Wait)
		watching.Go(func() { s.RunWatches(t.Context()) })
		time.Sleep(24 * time.Hour)
		synctest.Wait()
		alerts, _ := store.One(s.DB, store.Column[int], `SELECT count(*) FROM outbox`)
		if r, err = load(s.DB, r.ID); err != nil || r.Job.Enabled || !strings.Contains(r.State.DisabledReason, "no such program") || starts != maxShortLives || alerts != 1 {
			t.Errorf("after %d starts and %d alerts the job is %+v, %v", starts, alerts, r, err)
		}
	})
}
