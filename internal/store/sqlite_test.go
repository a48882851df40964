package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

func tempPath(t *testing.T) string { return filepath.Join(t.TempDir(), "test.db") }

func limitPages(t *testing.T, db *store.DB, pages int) {
	must(t, db.Write(func(tx *store.Tx) error { return tx.Do(fmt.Sprint("PRAGMA max_page_count = ", pages)) }))
}

func overflow(tx *store.Tx) error { return store.SetFact(tx, "big", strings.Repeat("x", 1<<20)) }

func TestOnAFullDiskEachChangeIsKeptOrToldItIsNot(t *testing.T) {
	db := storetest.OpenAt(t, tempPath(t))
	limitPages(t, db, 1)
	var log []string
	errs := inOneBatch(t, db, noting(&log, "a", succeed), noting(&log, "b", overflow), noting(&log, "c", succeed))
	for i, name := range []string{"a", "b", "c"} {
		kept := strings.Contains(names(t, db), name)
		if kept != (errs[i] == nil) || kept != slices.Contains(log, "kept "+name) || !kept && !errors.Is(errs[i], store.ErrUnwritable) {
			t.Errorf("%s: kept %v, with the error %v and the hooks %q", name, kept, errs[i], log)
		}
	}
	if errs[1] == nil {
		t.Error("a change that does not fit was kept")
	}
	limitPages(t, db, 1<<20)
	must(t, errors.Join(db.Write(overflow), db.Writable()))
}

func TestAFileThatCannotBeUsedIsLeftAsItIs(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"install a newer openclaw": func(path string) error {
			db, err := store.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(db.SetFormat(9999), db.Close())
		},
		"not a database": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("text\n"), 1000), 0o600) },
	} {
		path := tempPath(t)
		must(t, spoil(path))
		before, _ := os.ReadFile(path)
		_, err := store.Open(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || !bytes.Equal(before, after) {
			t.Errorf("want %q and no change; got %v, unchanged: %v", want, err, bytes.Equal(before, after))
		}
	}
}

func TestQuickQueriesShareAConnectionAndASlowOneHoldsUpNone(t *testing.T) {
	path := tempPath(t)
	synctest.Test(t, func(t *testing.T) {
		db := storetest.OpenAt(t, path)
		var queries sync.WaitGroup
		ask := func() {
			for range 20 {
				queries.Go(func() { names(t, db) })
			}
			queries.Wait()
		}
		if ask(); db.Readers() != 1 {
			t.Errorf("quick queries opened %d connections", db.Readers())
		}
		for _, err := range store.Each(db, store.Column[int], `SELECT 1`) {
			must(t, err)
			began := time.Now()
			if ask(); time.Since(began) > time.Millisecond {
				t.Errorf("beside an open query, others waited %s", time.Since(began))
			}
		}
	})
}

func TestAClosedDatabaseIsWholeWithoutItsSideFiles(t *testing.T) {
	path, copied := tempPath(t), tempPath(t)
	db, err := store.Open(path)
	must(t, err)
	must(t, db.Write(func(tx *store.Tx) error { return store.SetFact(tx, "kept", 1) }))
	names(t, db)
	must(t, errors.Join(db.Close(), os.Rename(path, copied)))
	if got := names(t, storetest.OpenAt(t, copied)); got != "kept" {
		t.Errorf("the file alone holds %q", got)
	}
}
