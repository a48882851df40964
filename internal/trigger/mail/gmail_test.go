//go:build unix

package mail

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

func TestTheWatchIsRenewedAtItsInterval(t *testing.T) {
	dir := t.TempDir()
	calls := filepath.Join(dir, "calls")
	for name, content := range map[string]string{
		"gog":           "#!/bin/sh\necho \"$*\" >>'" + calls + "'\n",
		"openclaw.json": `{hooks: {enabled: true, token: "hook-token-1", gmail: {account: "me@example.com", topic: "t", renewEveryMinutes: 60}}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	cfg, err := config.LoadResolved(t.Context(), config.Paths{Home: dir, State: dir, Config: filepath.Join(dir, "openclaw.json")})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		procs := proc.NewScope(nil)
		defer procs.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Minute)
		defer cancel()
		if err := NewGmail(cfg, &net.TCPAddr{}).keepRenewed(ctx, procs, slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
	})
	// The first comes once Pub/Sub has caught up, and the others an hour apart.
	if made, _ := os.ReadFile(calls); strings.Count(string(made), "gmail watch start --account me@example.com") != 3 {
		t.Errorf("want three renewals in 150 minutes, got:\n%s", made)
	}
}
