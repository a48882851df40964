package cron

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

// fileService has a jobs.json that nothing but the test syncs.
func fileService(t *testing.T) *Service {
	storetest.OneMachine(t)
	s := alertService(t, "")
	s.Publish, s.file.LockPath = func(Event) {}, filepath.Join(t.TempDir(), "lock")
	return s
}

func writeJobs(t *testing.T, s *Service, text string, ids ...string) {
	t.Helper()
	var jobs []string
	for _, id := range ids {
		jobs = append(jobs, fmt.Sprintf(`{"id":%q,"schedule":%s,"payload":{"kind":"text","text":%q}}`, id, everyTenMinutes, text))
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.Path()), 0o700), os.WriteFile(s.Path(), []byte("["+strings.Join(jobs, ",")+"]"), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestTheStateFileFollowsSingleJobs(t *testing.T) {
	s, random, whole := fileService(t), rand.New(rand.NewPCG(1, 2)), t.TempDir()
	ids := []string{"a", "ab", `x": {"updatedAtMs": 1},`, "é<", "jobs"}
	read := func(path string) (file any) {
		text, err := os.ReadFile(path)
		if err := errors.Join(err, json.Unmarshal(text, &file)); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		return file
	}
	for round := range 30 {
		random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		writeJobs(t, s, "x", ids[:(round+1)%(len(ids)+1)]...)
		err := errors.Join(s.file.Sync(), s.DB.Write(func(tx *store.Tx) error {
			r, err := load(tx, ids[0])
			if r == nil {
				return err
			}
			r.State.LastError = strings.Repeat("a long\nline,", round*500)
			return s.save(tx, r)
		}))
		if round%7 == 6 {
			err = errors.Join(err, os.WriteFile(s.mirror.StatePath(), []byte("not ours"), 0o600))
		}
		if err := errors.Join(err, s.Flush(), s.mirror.Export(whole)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(read(s.mirror.StatePath()), read(filepath.Join(whole, "jobs-state.json"))) {
			t.Fatalf("in round %d the file is not what the database holds", round)
		}
	}
}
