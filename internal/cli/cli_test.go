package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func TestUsageErrorsNameTheFixAndCallNothing(t *testing.T) {
	const add = "cron add --name a "
	for line, want := range map[string]string{
		"corn list --all":                     "Did you mean cron?",
		"validate":                            "Did you mean config validate?",
		"version":                             "Did you mean --version?",
		"message shout":                       "It has: send.",
		"cron lsit":                           "Did you mean list?",
		"cron add list":                       "Unexpected argument",
		"gateway stauts":                      "Did you mean status?",
		"cron list --agnet x":                 `does not recognize option "--agnet". Did you mean --agent?`,
		"agent -message hi --agent a":         "Unexpected argument",
		"cron get":                            "Missing JOB",
		"cron list --url ws://x.test":         "--url needs --token",
		"cron list --timeout 0":               "Invalid --timeout",
		"cron list --container c":             "docker exec",
		"--dev --profile p cron list":         "--dev or --profile",
		"agent -m hi":                         "--session-id",
		"agent --agent a -m ' '":              "Missing message",
		"agent --agent a -m x --timeout -1":   "Invalid --timeout",
		"agent --agent a -m x --thinking no?": "Invalid --thinking",
		"agent --agent a -m x --run-id ''":    "Invalid --run-id",
		"agent -m x --message-file f":         "--message or --message-file",
		"gateway --reset":                     "never wipes",
		"gateway --auth none":                 "always needs a credential",
		"gateway --port 70000":                "1 to 65535",
		"gateway --bind lna":                  "Did you mean lan?",
		"gateway call x --params {":           "not JSON",
		"message send -m hi":                  "Missing --target",
		"message send -t 1":                   "Missing message",
		"system event":                        "Missing --text",
		"cron runs a --id b":                  "Name the job once",
		"cron runs --id ''":                   "blank",
		"cron next":                           "either a JOB or a schedule",
		"cron next a --every 1h":              "either a JOB or a schedule",
		"cron next --cron '0 0 30 2 *'":       "never",
		"cron next --at 2001-01-01":           "Current time",
		"cron add --every 1h --message x":     "Missing --name",

		add + "--message x":                                                    "exactly one schedule",
		add + "--at 1h --every 1h --message x":                                 "exactly one schedule",
		add + "--every 1h":                                                     "exactly one payload",
		add + "--every 1h --message x --text y":                                "exactly one payload",
		add + "--every 5 --message x":                                          "Invalid --every",
		add + "--at soon --message x":                                          "Invalid --at",
		add + "--every 1h --tz UTC --message x":                                "--tz is only valid",
		add + "--every 1h --exact --message x":                                 "only valid for cron",
		add + "--cron @daily --exact --stagger 1m --message x":                 "--stagger or --exact",
		add + "--every 1h --message x --session main":                          "Main jobs require --system-event",
		add + "--every 1h --system-event x --session isolated":                 "require --message",
		add + "--every 1h --system-event x --announce":                         "does not apply to a main job",
		add + "--every 1h --message x --announce --no-deliver":                 "--announce or --no-deliver",
		add + "--every 1h --text x --webhook http://h.test --to 1":             "--to or --webhook",
		add + "--every 1h --command x --model m":                               "only for a job with --message",
		add + "--every 1h --text x --command-cwd /":                            "only for a job with --command",
		add + "--every 1h --command x --command-env A":                         "NAME=VALUE",
		add + "--every 1h --text x --no-failure-alert --failure-alert-after 2": "not both",
	} {
		t.Run(line, func(t *testing.T) {
			r := newRig(t).run(line)
			r.expect(exitFailure, "", want)
			if r.expectLog(); r.stdout != "" {
				t.Errorf("stdout: %s", r.stdout)
			}
		})
	}
}

func TestFlagsBecomeParams(t *testing.T) {
	for _, test := range [][3]string{
		{"cron list --all --agent ops", "cron.list", `{"includeDisabled":true,"agentId":"ops"}`},
		{"cron get a --json", "cron.get", `{"id":"a"}`},
		{"cron delete a", "cron.remove", `{"id":"a"}`},
		{"cron disable a", "cron.update", `{"id":"a","patch":{"enabled":false}}`},
		{"cron runs --id a --run-id r", "cron.runs", `{"id":"a","runId":"r","limit":50}`},
		{"cron runs a --limit 2", "cron.runs", `{"id":"a","limit":2}`},
		{"cron runs --status error", "cron.runs", `{"scope":"all","status":"error","limit":50}`},
		{"cron run a --due", "cron.run", `{"id":"a","mode":"due"}`},
		{"system event --text hi", "wake", `{"mode":"next-heartbeat","text":"hi"}`},
		{"system heartbeat disable", "set-heartbeats", `{"enabled":false}`},
		{"system presence", "system-presence", `{}`},
		{"sessions --active 5 --all-agents", "sessions.list", `{"limit":100,"activeMinutes":5}`},
		{"sessions history k --limit 3", "chat.history", `{"sessionKey":"k","limit":3}`},
		{`gateway call x.y --params {"a":1}`, "x.y", `{"a":1}`},
		{
			"agent -m ' hi ' --run-id r --agent ops --session-id s -t +1 --model m --thinking HIGH --verbose on --timeout 0 --deliver --reply-to 42", "agent",
			`{"message":"hi","idempotencyKey":"r","agentId":"ops","sessionId":"s","to":"+1","model":"m","thinking":"high","verbose":"on","timeout":0,"deliver":true,"replyTo":"42"}`,
		},
	} {
		t.Run(test[0], func(t *testing.T) { newRig(t).run(test[0]).expectParams(test[1], test[2]) })
	}
}

func TestWithTheGatewayDown(t *testing.T) {
	for _, test := range []struct {
		line   string
		code   int
		stderr string
		log    []string
	}{
		{"cron list", 0, "not running", []string{dialed, "embed false", "cron.list"}},
		{"cron rm a", 0, "no job runs until", []string{dialed, "embed false", "cron.remove"}},
		{"cron run a --dry-run", 0, "not running", []string{dialed, "embed false", "cron.preview"}},
		{"message send -t 1 -m hi", 0, "not running", []string{dialed, "embed true", "message.action"}},
		{"cron run a", 1, "openclaw gateway", []string{dialed}},
		{"cron list --url ws://other.test --token given", 1, "cannot reach", []string{"dial ws://other.test given"}},
		{"gateway status", 0, "", []string{dialed}},
		{"gateway status --require-rpc --json", 1, "cannot reach", []string{dialed}},
	} {
		t.Run(test.line, func(t *testing.T) {
			r := newRig(t)
			r.down = true
			r.run(test.line).expect(test.code, "", test.stderr)
			r.expectLog(test.log...)
		})
	}
}

func TestLocalJobsDoNotStandInForARemoteGateways(t *testing.T) {
	r := newRig(t)
	r.down = true
	r.write(".openclaw/openclaw.json", `{gateway: {mode: "remote", remote: {url: "wss://far.test", token: "configured"}}}`)
	r.run("cron rm a").expect(exitFailure, "", "cannot reach")
	r.expectLog(dialed)
}

func TestMessageSendRepeatsUnderTheSameKey(t *testing.T) {
	r := newRig(t)
	var first string
	r.methods["message.action"] = func(context.Context, protocol.Request) (json.RawMessage, error) {
		if r.down {
			return []byte(`{"ok":true,"messageId":"7","channel":"telegram"}`), nil
		}
		r.down, first = true, r.params["message.action"]
		return nil, protocol.ErrClosed
	}
	r.run("message send -t telegram:42 -m hi --json").expectJSON("action=send", "channel=telegram", "messageId=7", "payload.ok=true")
	r.expectParams("message.action", first)
}

func TestGatewayCallStopsAtTheAcceptanceUnlessAsked(t *testing.T) {
	r := newRig(t)
	r.methods["agent"] = func(_ context.Context, request protocol.Request) (json.RawMessage, error) {
		if request.OnAccept != nil {
			request.OnAccept([]byte(`{"status":"accepted"}`))
		}
		return []byte(`{"status":"ok"}`), nil
	}
	r.run("gateway call agent --json").expectJSON("status=accepted")
	r.run("gateway call agent --expect-final").expect(0, "Gateway call: agent\n{\n  \"status\": \"ok\"", "")
}

func TestServe(t *testing.T) {
	t.Run("a signal stops it cleanly", func(t *testing.T) {
		r := newRig(t)
		r.Serve = func(ctx context.Context, o ServeOptions) error {
			if o.Port != 9 || o.Bind != "lan" || o.Token != "t" || o.LogLevel != slog.LevelDebug || filepath.Base(o.Paths.State) != ".openclaw-dev" {
				t.Errorf("got %+v", o)
			}
			<-r.signals <- syscall.SIGTERM
			<-ctx.Done()
			return nil
		}
		r.run("gateway run --dev --port 9 --bind lan --token t --verbose --allow-unconfigured --auth token --ws-log compact").expect(exitOK, "", "")
	})
	t.Run("a second signal does not wait", func(t *testing.T) {
		r := newRig(t)
		r.Serve = func(context.Context, ServeOptions) error {
			signals := <-r.signals
			signals <- os.Interrupt
			signals <- os.Interrupt
			<-t.Context().Done()
			return nil
		}
		r.run("gateway").expect(130, "", "")
	})
	t.Run("a bad config has its own code", func(t *testing.T) {
		r := newRig(t)
		r.Serve = func(context.Context, ServeOptions) error { return fmt.Errorf("line 3: %w", errBadConfig) }
		r.run("gateway").expect(exitConfig, "", "line 3")
	})
}

func TestConfig(t *testing.T) {
	r := newRig(t)
	r.run("config file").expect(0, filepath.Join("~", ".openclaw", "openclaw.json"), "")
	r.run("config validate --json").expectJSON("valid=true")
	r.write(".openclaw/openclaw.json", `{cron: {enabeld: false}}`)
	r.run("config validate").expect(exitFailure, "", "enabled")
	r.write(".openclaw/openclaw.json", `{cron: `)
	r.run("config validate --json").expectJSON("valid=false", "issues.#=1")
	r.run("cron next --every 1h --json").expectJSON("next.#=5")
}

func TestSessions(t *testing.T) {
	r := newRig(t)
	r.answer("sessions.list", `{"sessions":[{"key":"agent:main:main","model":"echo","totalTokens":110,"hasActiveRun":true}]}`)
	r.run("sessions list").expect(0, "agent:main:main  running  echo   110", "")
	r.answer("chat.history", `{"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]},
		{"role":"assistant","content":[{"type":"toolCall","name":"read","arguments":{}}]}]}`)
	r.run("sessions history k").expect(0, "user\nhi\n\nassistant\n-> read {}\n", "")
}

func TestCompletion(t *testing.T) {
	r := newRig(t)
	r.answer("cron.list", `{"jobs":[{"id":"1","name":"brief"},{"id":"2","name":"twin"},{"id":"3","name":"Twin"},{"id":"4","name":"a\nb"}]}`)
	for line, want := range map[string]string{
		"cron run ''":             "2\n3\n4\nbrief\n:4\n",
		"cron runs --id br":       "brief\n:4\n",
		"agent --agent o":         "ops\n:4\n",
		"cron add --catch-up ''":  "once\nall\nnone\n:4\n",
		"cron why brief ''":       ":4\n",
		"cron list --log-level s": "silent\nfatal\nerror\nwarn\ninfo\ndebug\ntrace\n:4\n",
	} {
		if r.run("__complete " + line); r.stdout != want {
			t.Errorf("%s: got %q, want %q", line, r.stdout, want)
		}
	}
}

func TestEveryCommandHasHelpAndIsDocumented(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var docs []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		docs = append(docs, text...)
	}
	r := newRig(t)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		r.run(strings.TrimPrefix(cmd.CommandPath(), "openclaw")+" --help").expect(0, "Usage:\n  "+cmd.CommandPath(), "")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(r.stdout, "--"+flag.Name+" ") || !strings.Contains(string(docs), "--"+flag.Name) {
				t.Errorf("%s --%s is missing from the help or the docs", cmd.CommandPath(), flag.Name)
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&env{Stdout: term.NewStream(nil), Stderr: term.NewStream(nil)}).rootCommand(nil))
}

func TestAnotherMachineInAVariableGetsOnlyACredentialFromOne(t *testing.T) {
	r := newRig(t)
	r.answer("cron.status", `{}`)
	t.Setenv("OPENCLAW_GATEWAY_URL", "ws://gateway.test:1")
	r.run("cron status").expect(1, "", "set OPENCLAW_GATEWAY_TOKEN")
	r.expectLog()

	t.Setenv("OPENCLAW_GATEWAY_TOKEN", "theirs")
	r.run("cron status").expect(0, "", "")
	r.expectLog("dial ws://gateway.test:1 theirs", "cron.status")
}
