//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

func TestJobsOfTheCookbookWorkAsWritten(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, pricedModels)
	bin := t.Path("bin")
	t.Must(os.MkdirAll(bin, 0o700))
	t.Must(os.Symlink(t.Bin, filepath.Join(bin, "openclaw")))
	for name, body := range map[string]string{
		"curl": "exit 22", "restic": "true", "git": "true", "uptime": "echo up 9 days",
		"gh": `echo '[{"number":1,"title":"It crashes"}]'`, "himalaya": `echo '[{"subject":"Your invoice"}]'`,
	} {
		t.Must(os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700)) //nolint:gosec // They are programs.
	}
	// A job's shell is a login shell, which sets a PATH of its own.
	t.Must(os.WriteFile(filepath.Join(t.Home, ".profile"), []byte(`PATH="`+bin+`:$PATH"`+"\n"), 0o600))

	page, err := os.ReadFile("../../docs/cookbook.md")
	t.Must(err)
	var printed string
	for _, block := range strings.Split(string(page), "```sh\n")[1:] {
		commands, _, _ := strings.Cut(block, "```")
		shell := exec.Command("sh", "-lec", commands)
		shell.Dir, shell.Env = t.Home, t.Command().Env
		shell.Env = append(shell.Env, "CHAT=telegram:42", "PING_URL="+t.WorldURL+"/sink/ping")
		output, err := shell.CombinedOutput()
		t.That(err == nil, "success from "+commands, err, string(output[max(0, len(output)-800):]))
		printed += string(output)
	}
	for _, prompt := range []string{"morning brief", "It crashes", "Your invoice", "up 9 days"} {
		t.First("model", prompt)
	}
	t.Count(check.Send, "example.com is DOWN", 1)
	t.Count(check.Send, "pong", 4)
	t.Count("sink", "", 2)
	t.First(check.Send, "Jobs in the last")
	t.Has(runJob(t, "issues").Raw, map[string]string{"reason": "gate"})
	saysAll(t, printed, `schedule.expr: "45 7 * * 1-5" -> "30 7 * * 1-5"`, "0 added, 1 updated, 0 removed, 7 unchanged")
}

func TestJobsFindTheGatewaysProgramsThoughTheProfileReplacesThePath(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	for _, name := range []string{"gateway/only", "gateway/both", "login/both"} {
		t.Must(os.MkdirAll(filepath.Dir(t.Path(name)), 0o700))
		t.Must(os.WriteFile(t.Path(name), []byte("#!/bin/sh\necho "+name+"\n"), 0o700)) //nolint:gosec // They are programs.
	}
	t.Must(os.WriteFile(filepath.Join(t.Home, ".profile"), []byte(`PATH="`+t.Path("login")+`"`+"\n"), 0o600))
	t.AddEnv("PATH=" + t.Path("gateway") + ":" + os.Getenv("PATH"))
	t.Must(t.Start())
	cronAdd(t, "found", "--on-exit", "only", "--command", "only; both", "--to", "42")
	t.First(check.Send, "gateway/only\nlogin/both")
	cronAdd(t, "gated", "--every", "1h", "--if", "only", "--text", "x", "--no-deliver")
	t.Has(runJob(t, "gated").Raw, map[string]string{"status": "ok"})
}
