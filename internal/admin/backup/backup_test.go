//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func home(t *testing.T) config.Paths {
	dir := t.TempDir()
	return config.Paths{Home: dir, State: filepath.Join(dir, "state"), Config: filepath.Join(dir, "state", "openclaw.json")}
}

func open(t *testing.T, paths config.Paths) *store.DB {
	db, err := store.Open(paths.Database())
	must(t, err)
	return db
}

func create(t *testing.T, paths config.Paths) string {
	created, err := Create(t.Context(), paths, Options{Output: t.TempDir()})
	must(t, err)
	return created.ArchivePath
}

func TestABackupBesideAWriterHoldsWholeTransactions(t *testing.T) {
	from, to := home(t), home(t)
	db := open(t, from)
	write := func(n int) error {
		return db.Write(func(tx *store.Tx) error { return errors.Join(store.SetFact(tx, "a", n), store.SetFact(tx, "b", n)) })
	}
	must(t, write(1))
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 2; ctx.Err() == nil; n++ {
			if err := write(n); err != nil {
				t.Error(err)
			}
		}
	})
	archive := create(t, from)
	stop()
	writer.Wait()
	_, err := Restore(t.Context(), to, archive, false)
	must(t, errors.Join(err, db.Close()))
	db = open(t, to)
	defer db.Close()
	a, _ := store.Fact[int](db, "a")
	if b, _ := store.Fact[int](db, "b"); a == 0 || a != b {
		t.Errorf("restored %d and %d", a, b)
	}
}

func TestAPluginsOpenDatabaseIsSavedWhole(t *testing.T) {
	from, to := home(t), home(t)
	db, err := store.Open(from.Private("plugins", "p", "device.db"))
	must(t, err)
	defer db.Close()
	must(t, db.Write(func(tx *store.Tx) error { return store.SetFact(tx, "login", "remembered") }))
	_, err = Restore(t.Context(), to, create(t, from), false)
	must(t, err)
	if restored := to.Private("plugins", "p", "device.db"); !strings.Contains(read(restored), "remembered") || exists(restored+"-wal") {
		t.Error("the database is not whole in its one file")
	}
}

func TestARestoreDeletesNothingAndStaysInTheStateDirectory(t *testing.T) {
	paths := home(t)
	linked := filepath.Join(paths.Home, "dotfiles", "openclaw.json")
	put(t, linked, `{agents: {defaults: {workspace: "~/work"}}}`)
	put(t, filepath.Join(paths.Home, "work", "MEMORY.md"), "then")
	put(t, filepath.Join(paths.State, "notes"), "then")
	must(t, os.Symlink(linked, paths.Config))
	archive := create(t, paths)
	put(t, filepath.Join(paths.Home, "work", "MEMORY.md"), "now")
	put(t, filepath.Join(paths.State, "notes"), "now")
	must(t, os.Remove(linked))

	if _, err := Restore(t.Context(), paths, archive, false); err == nil || read(paths.State, "notes") != "now" {
		t.Fatalf("without force: %v", err)
	}
	done, err := Restore(t.Context(), paths, archive, true)
	must(t, err)
	got := fmt.Sprint([]string{read(paths.State, "notes"), read(done.KeptIn, "notes"), read(done.Elsewhere, "1-work", "MEMORY.md"), read(paths.Home, "work", "MEMORY.md")})
	if got != "[then now then now]" || !strings.Contains(read(paths.Config), "~/work") {
		t.Errorf("got %s and the config %q", got, read(paths.Config))
	}
}

func TestWhatTheGatewayReadsThroughALinkIsSavedAndOtherLinksStayLinks(t *testing.T) {
	from, to := home(t), home(t)
	put(t, from.Config, "{}")
	kept := []string{"skills/mine/SKILL.md", "credentials/telegram-allowFrom.json", "hooks/transforms/a.mjs", "exec-approvals.json"}
	for _, name := range kept {
		top, _, _ := strings.Cut(name, "/")
		put(t, filepath.Join(from.Home, "dotfiles", name), name)
		must(t, os.Symlink(filepath.Join(from.Home, "dotfiles", top), filepath.Join(from.State, top)))
	}
	// Its name starts as that of the database's folder does.
	must(t, os.Symlink("../checkout", filepath.Join(from.State, "openclaw")))
	archive := create(t, from)
	must(t, os.RemoveAll(from.Home))
	_, err := Restore(t.Context(), to, archive, false)
	must(t, err)
	for _, name := range kept {
		if read(to.State, name) != name {
			t.Errorf("%s is lost", name)
		}
	}
	if target, err := os.Readlink(filepath.Join(to.State, "openclaw")); target != "../checkout" {
		t.Errorf("the link leads to %q: %v", target, err)
	}
}

// pack makes an archive from names and contents. A content that starts with "->" is a link.
func pack(t *testing.T, entries ...string) string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	entries = append([]string{manifestName, `{"program":"openclaw-go","format":1}`}, entries...)
	for i := 0; i < len(entries); i += 2 {
		if target, ok := strings.CutPrefix(entries[i+1], "->"); ok {
			must(t, archive.WriteHeader(&tar.Header{Name: entries[i], Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		must(t, archive.WriteHeader(&tar.Header{Name: entries[i], Size: int64(len(entries[i+1]))}))
		_, err := archive.Write([]byte(entries[i+1]))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	path := filepath.Join(t.TempDir(), "b.tar.gz")
	put(t, path, out.String())
	return path
}

func TestABadArchiveChangesNothing(t *testing.T) {
	paths := home(t)
	put(t, paths.Config, "mine")
	cut := pack(t, "state/openclaw.json", "theirs")
	put(t, cut, read(cut)[:len(read(cut))-4])
	for name, archive := range map[string]string{
		"cut short":      cut,
		"not an archive": paths.Config,
		"a way out":      pack(t, "state/../../escaped", "x"),
		"a link out":     pack(t, "state/link", "->"+paths.Home, "state/link/escaped", "x"),
		"a linked root":  pack(t, "state", "->"+paths.Home),
		"a linked store": pack(t, "state/openclaw-go", "->"+paths.Home),
		"no database":    pack(t, "state/openclaw.json", "theirs", "state/openclaw-go/state.db", strings.Repeat("junk", 999)),
	} {
		_, err := Restore(t.Context(), paths, archive, true)
		if err == nil || read(paths.Config) != "mine" || exists(filepath.Join(paths.Home, "escaped")) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	newer, paths := home(t), home(t)
	db := open(t, newer)
	must(t, errors.Join(db.Write(func(tx *store.Tx) error { return tx.Do("PRAGMA user_version = 999") }), db.Close()))
	before := read(newer.Database())
	if _, err := Create(t.Context(), newer, Options{Output: t.TempDir()}); !errors.Is(err, store.ErrNewer) || read(newer.Database()) != before {
		t.Errorf("create: %v", err)
	}
	if _, err := Restore(t.Context(), paths, pack(t, "state/openclaw-go/state.db", before), true); !errors.Is(err, store.ErrNewer) || exists(paths.Database()) {
		t.Errorf("restore: %v", err)
	}
}
