package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/chats"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

// findings is the messages and fixes of one check.
func findings(r check.T, id string, flags ...string) string {
	return r.OK(append([]string{"doctor", "--json", "--only", id}, flags...)...).Get("findings.#.[severity,message,fixHint]|@ugly").Raw
}

func TestDoctorAndTheOverviewTellOfAChatAndAMailboxThatFail(t *testing.T) {
	t.Parallel()
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			_ = conn.Close()
		}
	}()
	r := check.Home(t, fmt.Sprintf(`{"channels":{"discord":{"token":"not-the-token","apiRoot":%q}},
		"plugins":{"entries":{"imap":{"enabled":true,"config":{"accounts":{"work":
			{"host":"127.0.0.1","port":%d,"secure":false,"user":"me","password":"mail-password","allowedSenders":["@example.org"]}}}}}}}`,
		chats.NewDiscord(t).URL, rude.Addr().(*net.TCPAddr).Port))
	says(r, findings(r, "channels"), "untried", "doctor --deep")
	says(r, findings(r, "channels", "--deep"), `"error","The discord account \"default\" cannot connect`, "channels.discord")
	r.Must(r.Start())
	r.Soon("both on the overview", func() bool {
		return r.RPC("overview", `{}`).Get("attention.#.code").Raw == `["channel_down","mail_unwatched"]`
	})
	says(r, findings(r, "channels"), `"error","The discord account \"default\" is not connected`)
	says(r, findings(r, "hooks"), `"warning","The mail watcher imap/work`)
	says(r, r.OK("status").Stdout, "2 things need attention", "doctor --only channels", "doctor --only hooks")
}

func TestDoctorFindsWhatHooksLack(t *testing.T) {
	t.Parallel()
	r := check.Home(t, `{"hooks":{"token":"short","gmail":{"account":"me@example.org"},
		"mappings":[{"id":"ci","match":{"path":"ci"},"action":"agent","messageTemplate":"x","transform":{"module":"gone.mjs"}}]}}`)
	r.AddEnv("PATH=" + t.TempDir())
	says(r, findings(r, "hooks"), "short enough to be guessed", "needs node", "needs gog", "gone.mjs")
	r.OK("config", "set", "hooks.enabled", "false")
	says(r, findings(r, "hooks"), "no mail is watched")
}

func TestDoctorFindsJobsThatWouldFailBeforeTheyRun(t *testing.T) {
	t.Parallel()
	r := check.Home(t)
	cronAdd(r, "brief", "--every", "1h", "--message", "hi", "--no-deliver")
	cronAdd(r, "gated", "--every", "1h", "--if", "true", "--text", "hi", "--no-deliver")
	r.Must(r.Write("stricter.json5", `{cron: {budget: "1/day", triggers: {enabled: false}}}`))
	r.That(findings(r, "jobs") == "[]", "nothing at first")
	r.OK("config", "patch", "--file", r.Path("stricter.json5"))
	says(r, findings(r, "jobs"), `\"brief\" cannot run`, "price of the model", `\"gated\" cannot run`, "cron.triggers.enabled")
	r.OK("config", "unset", "cron.triggers")
	r.Must(r.Write("count.js", "return {}"))
	cronAdd(r, "count", "--every", "1h", "--script", r.Path("count.js"), "--no-deliver")
	r.AddEnv("PATH=" + t.TempDir())
	says(r, findings(r, "jobs"), `\"count\" needs node`)
}

func TestDoctorTellsHowTheServiceStands(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is for systemd")
	}
	r := check.Home(t)
	bin, unit := t.TempDir(), filepath.Join("..", ".config", "systemd", "user", "openclaw-gateway.service")
	r.AddEnv("PATH=" + bin)
	says(r, findings(r, "service"), "not installed")
	const ours = "# Written by openclaw-go"
	for _, c := range []struct{ unit, state, want string }{
		{ours, "ActiveState=failed ExecMainStatus=78", "not running (failed: exit status 78)"},
		{ours, "ActiveState=active UnitFileState=disabled", "does not start at login"},
		{ours, "ActiveState=active UnitFileState=enabled", "lacks FAKE_API_KEY"},
		{"[Unit]", "ActiveState=active UnitFileState=enabled", "OpenClaw's own service is on"},
	} {
		r.Must(r.Write(unit, c.unit))
		r.Must(os.WriteFile(filepath.Join(bin, "systemctl"), []byte("#!/bin/sh\nprintf '%s\\n' "+c.state), 0o700))
		says(r, findings(r, "service"), `"warning"`, c.want)
	}
}

func TestDoctorFindsEachFaultWithItsFix(t *testing.T) {
	t.Parallel()
	r := check.Home(t, `{"cron":{"enabeld":true},"talk":{},"mcp":{"servers":{"files":{"command":"no-such-server"}}},
		"plugins":{"entries":{"voice-call":{}}},"agents":{"defaults":{"userTimezone":"Asia/Kathmandu"}}}`)
	r.OK("cron", "add", "--name", "lost", "--cron", "0 7 * * *", "--text", "hi", "--channel", "slack", "--to", "C1")
	r.Must(r.Write("workspace/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: d\nmetadata: {\"openclaw\":{\"requires\":{\"bins\":[\"no-such-tool\"]}}}\n---\n"))
	res := r.CLI("doctor", "--lint", "--json", "--severity-min", "info")
	r.That(res.Code == 1, "findings", res)
	for id, text := range map[string]string{
		"config": "enabeld", "ignored": "talk", "mcp": "no-such-server", "plugins": "voice-call", "jobs": "cannot deliver",
		"clock": "Asia/Kathmandu", "gateway": "not running", "tools": "web_search", "skills": "no-such-tool",
	} {
		says(r, res.Get(`findings.#(checkId=="`+id+`")#`).Raw, text)
	}
	r.That(res.Get(`findings.#(fixHint=="")#|#`).Int() == 0, "a fix for each", res)
	r.That(r.CLI("doctor", "--lint", "--only", "nothing").Code == 2, "exit 2")
}

func TestDoctorMendsPermissionsAndNoticesADamagedDatabase(t *testing.T) {
	storetest.OneMachine(t)
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	r := check.Home(t)
	r.Must(os.Chmod(r.Path("openclaw.json"), 0o644))
	r.Fails("findings", "doctor", "--lint", "--only", "permissions")
	r.OK("doctor", "--fix", "--only", "permissions")
	r.OK("doctor", "--lint", "--only", "permissions")
	r.Must(r.Write("openclaw-go/state.db", strings.Repeat("not a database", 999)))
	says(r, r.OK("doctor").Stdout, "not a database", "backup restore", "Not checked")
}
