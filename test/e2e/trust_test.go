//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
)

// eachStateFile visits what is in the state directory.
func eachStateFile(t check.T, visit func(name string, mode fs.FileMode)) {
	t.Helper()
	t.Must(fs.WalkDir(os.DirFS(t.Path("")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			visit(name, info.Mode())
		}
		return nil
	}))
}

func TestTrustSecretsReachNoFileLogModelOrCommand(test *testing.T) {
	test.Parallel()
	const botToken = "1000:bot-token-0123456789abcdef"
	// The fake does not know this path, so every send fails with the token in its URL.
	t := check.Home(test, `{"channels":{"telegram":{"botToken":null,"apiRoot":"$WORLD/astray"}}}`)
	t.AddEnv("TELEGRAM_BOT_TOKEN="+botToken, "OPENCLAW_GATEWAY_TOKEN="+rig.GatewayToken, "GARDEN=ferns", "OPENCLAW_LOG_LEVEL=debug")
	t.Must(t.Start())

	environment := toolAnswer(t, `exec {"command":"env; env > $HOME/.openclaw/from-tool"}`)
	t.That(strings.Contains(environment, "GARDEN=ferns"), "the user's variables in a command", environment)
	toolAnswer(t, `exec {"command":"cat $HOME/.openclaw/openclaw.json"}`)
	seen := map[string]string{
		"agent":   fmt.Sprint(t.Fails("not delivered", turnIn("leak", `@tool(exec {"command":"env > $HOME/.openclaw/from-local"})@`, "--local", "--deliver", "--to", "42", "--json")...)),
		"message": fmt.Sprint(t.Fails("not sent", "message", "send", "-t", "42", "-m", "hi")),
	}
	t.OK("cron", "add", "--name", "env", "--every", "1h", "--command", "env | tee $HOME/.openclaw/from-job", "--to", "42")
	seen["job"] = fmt.Sprint(t.CLI("cron", "run", "env", "--wait"))
	t.Stop(syscall.SIGTERM)

	for i, request := range t.World.Requests("model") {
		seen[fmt.Sprint("model request ", i)] = request.Raw
	}
	eachStateFile(t, func(name string, _ fs.FileMode) { seen[name] = t.Read(name) })
	delete(seen, "openclaw.json")
	t.That(seen["from-job"] != "" && seen["from-local"] != "", "every command to have run")
	for place, text := range seen {
		for _, secret := range []string{botToken, rig.APIKey, rig.GatewayToken, rig.HookToken, rig.WebhookToken} {
			t.That(!strings.Contains(text, secret), "no secret in "+place, secret)
		}
	}
}

func TestTrustACredentialInAPromptIsNotShownAgain(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	t.OK(turnIn("typed", "post with "+rig.HookToken, "--local", "--run-id", "typed")...)
	t.First("model", rig.HookToken)
	for _, command := range []string{"tasks list", "tasks show typed", "sessions history agent:main:typed"} {
		shown := t.OK(strings.Fields(command)...).Stdout
		t.That(strings.Contains(shown, "post with [redacted]"), command+" to hide it", shown)
	}
}

func TestTrustStateIsReadableByItsOwnerOnly(test *testing.T) {
	test.Parallel()
	t := emptyHome(test)
	t.AddEnv("OPENAI_API_KEY=sk-modes-0123456789", "OPENAI_BASE_URL="+t.WorldURL+"/v1")
	serveOn(t, t.Port)
	t.OK(turnIn("modes", `@tool(write {"path":"notes/a.txt","content":"x"})@`)...)
	id := t.OK("cron", "add", "--name", "note", "--every", "1h", "--text", "hi", "--no-deliver").Get("id").Str
	t.OK("cron", "run", id, "--wait")
	t.Soon("the job's history", func() bool { return t.Read("cron/runs/"+id+".jsonl") != "" })
	eachStateFile(t, func(name string, mode fs.FileMode) {
		t.That(mode.Perm()&0o077 == 0 || strings.HasPrefix(name, "workspace/"), name+" to be private", mode)
	})
}

func TestTrustFileToolsStayInTheWorkspaceUnlessLifted(test *testing.T) {
	test.Parallel()
	for _, only := range []bool{true, false} {
		patch := `{}`
		if !only {
			patch = `{"tools":{"fs":{"workspaceOnly":false}}}`
		}
		t := check.Gateway(test, patch)
		t.Must(t.Write("diary.txt", "private words"))
		t.Must(t.Write("workspace/README", ""))
		t.Must(os.Symlink(t.Path("diary.txt"), t.Path("workspace/link")))
		for _, path := range []string{filepath.Join("..", "diary.txt"), t.Path("diary.txt"), "link"} {
			answer := toolAnswer(t, fmt.Sprintf(`read {"path":%q}`, path))
			t.That(strings.Contains(answer, "private words") != only, fmt.Sprint("workspaceOnly ", only, " to decide on ", path), answer)
		}
	}
}

func TestTrustToolOutputIsLimited(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	answer := toolAnswer(t, `exec {"command":"seq 1000000"}`)
	t.That(len(answer) < 200_000 && strings.Contains(answer, "1000000"), "an excerpt with the end", len(answer))
}

func TestTrustGatewayRefusesForeignOriginsAndGuessing(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://elsewhere.example"}}}
	_, res, err := websocket.Dial(t.Context(), fmt.Sprint("ws://127.0.0.1:", t.Port), options) //nolint:bodyclose // Dial closes it.
	t.That(err != nil && res != nil && res.StatusCode == http.StatusForbidden, "403 for another site's page", err)

	for range 11 {
		_, err = rig.Dial(t.Port, "a-wrong-token")
	}
	t.That(err != nil && strings.Contains(err.Error(), "AUTH_RATE_LIMITED"), "a lockout", err)
	t.OK("gateway", "health")
}
