package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

// says ends the test unless text has every part.
func says(r check.T, text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		r.That(strings.Contains(text, part), part, text)
	}
}

func addCommandJob(r check.T, name, command string) {
	r.OK("cron", "add", "--name", name, "--every", "24h", "--command", command, "--no-deliver")
}

func TestStatusTellsWhetherJobsRanWithTheGatewayUpOrDown(t *testing.T) {
	t.Parallel()
	r := check.Gateway(t)
	addCommandJob(r, "good", "true")
	r.OK("cron", "run", "good", "--wait")
	says(r, r.OK("status").Stdout, "All is well.", "running at", "good")
	addCommandJob(r, "wrong", "echo disk is gone >&2; exit 3")
	r.CLI("cron", "run", "wrong", "--wait")
	says(r, r.OK("status").Stdout, "1 thing needs attention.", "2 ended, 1 failed", "disk is gone")
	r.Stop(syscall.SIGTERM)
	says(r, r.OK("status").Stdout, "not running", "disk is gone")
	r.Has(r.OK("status", "--json").Stdout, map[string]string{"gateway.reachable": "false", "jobs.0.name": "wrong", "overview.failed": "1", "heartbeat.defaultAgentId": "main"})
	r.Fails("start it with", "health")
}

func TestLogsAreFollowedAcrossARestartAndSayWhyAStartFailed(t *testing.T) {
	t.Parallel()
	r := check.Gateway(t)
	follower := r.Spawn("logs", "--follow", "--interval", "10")
	r.Soon("the first start", func() bool { return strings.Contains(follower.Stdout(), "listening") })
	r.OK("config", "set", "cron.maxConcurrentRuns", "3")
	r.Soon("the reload", func() bool { return strings.Contains(follower.Stdout(), "config reloaded") })
	says(r, r.RPC("logs.tail", `{}`).Get("lines").Raw, `\"0\":\"config reloaded\"`, `logLevelName`)
	r.Stop(syscall.SIGTERM)
	r.Must(r.Write("openclaw.json", `{gateway: {port: "high"}}`))
	r.That(r.CLI("gateway").Code == 78, "a refused start")
	r.Soon("the reason", func() bool { return strings.Contains(follower.Stdout(), "gateway.port") })
	says(r, r.OK("logs", "--json", "--limit", "1").Stdout, `"type":"meta"`, `"level":"error"`)
	r.Has(r.CLI("config", "validate", "--json").Stdout, map[string]string{"valid": "false", "issues.0.path": "gateway.port"})
}

func TestConfigCommandsReadAndWrite(t *testing.T) {
	t.Parallel()
	r := check.Home(t)
	r.OK("config", "set", "--", "channels.telegram.defaultTo", "-100200")
	r.OK("config", "set", "--batch-json", `[{path: "session.mainKey", value: "home"}]`)
	r.That(r.OK("config", "get", "session.mainKey").Stdout == "home\n", "bare text")
	r.That(r.OK("config", "get", "gateway.auth.token").Stdout == "__OPENCLAW_REDACTED__\n", "a hidden token")
	r.OK("config", "unset", "session.mainKey")
	r.Fails("Config path not found", "config", "get", "session.mainKey")
	res := r.CLI("config", "set", "cron.webhookToken", "--ref-source", "env", "--ref-id", "NOT_SET", "--dry-run", "--json")
	r.Has(res.Stdout, map[string]string{"ok": "false", "errors.0.ref": "env:default:NOT_SET"})
}

func TestCleanupDeletesTheOldestSessionsButNotTheMainOne(t *testing.T) {
	t.Parallel()
	r := check.Gateway(t, `{"session":{"maintenance":{"mode":"warn","maxEntries":2}}}`)
	for _, key := range []string{"agent:main:main", "agent:main:old", "agent:main:new"} {
		_, err := r.Turn(key, "hello")
		r.Must(err)
	}
	r.Has(r.OK("sessions", "cleanup", "--json").Stdout, map[string]string{"applied": "false", "capped": "1"})
	r.Has(r.OK("sessions", "cleanup", "--enforce", "--json").Stdout, map[string]string{"beforeCount": "3", "keys.0": "agent:main:old"})
	r.Has(r.OK("sessions", "--json").Stdout, map[string]string{"totalCount": "2"})
}

func TestABackupOfARunningGatewayBringsBackJobsAndHistory(t *testing.T) {
	storetest.OneMachine(t)
	t.Parallel()
	r := check.Gateway(t)
	addCommandJob(r, "kept", "echo before the backup")
	r.OK("cron", "run", "kept", "--wait")
	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	r.OK("backup", "create", "--output", archive, "--verify")
	r.OK("cron", "rm", "kept")
	addCommandJob(r, "later", "true")
	r.Fails("stop it first", "backup", "restore", archive, "--force")
	says(r, r.OK("--profile", "copy", "backup", "restore", archive).Stderr, "another gateway.port")
	r.Stop(syscall.SIGTERM)
	r.OK("backup", "restore", archive, "--force")
	r.Must(r.Start())
	r.Has(r.OK("cron", "list", "--json").Stdout, map[string]string{"total": "1", "jobs.0.name": "kept"})
	says(r, r.OK("cron", "runs", "kept").Stdout, "before the backup")
}
