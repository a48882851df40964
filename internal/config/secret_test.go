package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func withKey(apiKey, secrets string) string {
	return `{models: {providers: {p: {baseUrl: "http://models.test", apiKey: ` + apiKey + `}}}, secrets: {providers: {` + secrets + `}}}`
}

func TestAKeyIsFoundWhereverItIsKept(t *testing.T) {
	const files = `f: {source: "file", path: "~/.openclaw/s.json"}, one: {source: "file", path: "~/.openclaw/one", mode: "singleValue"},
		quoted: {source: "file", path: "~/.openclaw/quoted.json"}`
	for apiKey, want := range map[string]string{
		`" literal\n"`:                  "literal",
		`"${MY_KEY}"`:                   "from-env",
		`"$MY_KEY"`:                     "from-env",
		`"MY_KEY"`:                      "from-env",
		`"NO_KEY"`:                      "NO_KEY",
		`{source: "env", id: "MY_KEY"}`: "from-env",

		`{source: "file", provider: "f", id: "/a~1b/0"}`:    "from-json",
		`{source: "file", provider: "one", id: "value"}`:    "from-file",
		`{source: "file", provider: "quoted", id: "value"}`: "from-text",
	} {
		c := resolved(t, install(t, withKey(apiKey, files), "quoted.json", `"from-text"`, ".env", "MY_KEY=from-env\nP_API_KEY=usual",
			"s.json", `{"a/b": ["from-json"]}`, "one", "\uFEFFfrom-file\r\n"))
		equal(t, c.Models.Providers["p"].APIKey.Value(), want)
	}
	equal(t, resolved(t, install(t, withKey("null", ""), ".env", "P_API_KEY=usual")).Credentials("main", "p")[0].Key.Value(), "usual")
}

func TestAnUnresolvedKeyStopsOnlyLoadResolved(t *testing.T) {
	const providers = `e: {source: "env", allowlist: []}, f: {source: "file", path: "~/.openclaw/s.json"}`
	for apiKey, want := range map[string]string{
		`"sk-${NOWHERE}"`:                            "NOWHERE is not set",
		`{source: "env", id: "NOWHERE"}`:             "NOWHERE is not set",
		`{source: "env", provider: "e", id: "HOME"}`: "allowlist",
		`{source: "file", provider: "f", id: "/x"}`:  `no text at "/x"`,
		`{source: "exec", provider: "f", id: "x"}`:   "make them agree",
		`{source: "exec", provider: "v", id: "x"}`:   "add it to secrets.providers",
	} {
		paths := install(t, withKey(apiKey, providers), "s.json", "{}")
		_, err := Load(paths)
		must(t, err)
		_, err = LoadResolved(t.Context(), paths)
		fails(t, err, "models.providers.p.apiKey", want)
	}
}

func vault(t *testing.T, options, script string) Paths {
	if runtime.GOOS == "windows" {
		t.Skip("the command is a shell script")
	}
	return install(t, `{
		gateway: {auth: {token: {source: "exec", provider: "v", id: "b"}}},
		cron: {webhookToken: {source: "exec", provider: "v", id: "a"}},
		secrets: {providers: {v: {source: "exec", command: "~/.openclaw/vault", passEnv: ["PATH"], `+options+`}}},
	}`, "vault", "#!/bin/sh\n"+script)
}

func TestACommandIsAskedOnceForAllItsSecrets(t *testing.T) {
	paths := vault(t, `env: {GIVEN: "yes"}`, `cat >> asked; echo '{"protocolVersion":1,"values":{"a":"'$GIVEN$WITHHELD'","b":"B"}}'`)
	t.Setenv("WITHHELD", "no")
	c := resolved(t, paths)
	credential, err := c.GatewayCredential(t.Context())
	must(t, err)
	equal(t, credential+c.Cron.WebhookToken.Value(), "Byes")
	equal(t, read(t, filepath.Join(paths.State, "asked")), `{"protocolVersion":1,"provider":"v","ids":["a","b"]}`)
}

func TestAClientResolvesOnlyTheGatewayCredential(t *testing.T) {
	c, err := Load(vault(t, "jsonOnly: false", "echo bare"))
	must(t, err)
	credential, err := c.GatewayCredential(t.Context())
	must(t, err)
	equal(t, credential, "bare")
}

func TestAFailingCommandIsExplainedAndNotQuoted(t *testing.T) {
	for _, test := range []struct{ options, script, want string }{
		{"", "echo hunter2; echo hunter2 >&2; exit 3", "exit status 3"},
		{"", "echo hunter2", "must print"},
		{"", `echo '{"protocolVersion":1,"errors":{"b":{"message":"sealed"}}}'`, "sealed"},
		{"timeoutMs: 20", "exec sleep 60", "raise timeoutMs"},
		{"maxOutputBytes: 100", "exec yes hunter2", "raise maxOutputBytes"},
		{`trustedDirs: ["~/bin"]`, "", "outside trustedDirs"},
	} {
		_, err := LoadResolved(t.Context(), vault(t, test.options, test.script))
		fails(t, err, "gateway.auth.token", test.want)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
	paths := vault(t, "", "")
	must(t, os.Chmod(filepath.Join(paths.State, "vault"), 0o777))
	_, err := LoadResolved(t.Context(), paths)
	fails(t, err, "chmod go-w")
}

func TestTheGatewayCredentialHasAnOrder(t *testing.T) {
	for _, test := range []struct{ gateway, env, want string }{
		{`auth: {token: "auth"}`, "OPENCLAW_GATEWAY_TOKEN=env", "env"},
		{`auth: {token: "auth"}, remote: {token: "remote"}`, "", "auth"},
		{`mode: "remote", remote: {token: "remote"}`, "OPENCLAW_GATEWAY_TOKEN=env", "remote"},
		{`auth: {password: "word"}`, "", "word"},
		{`auth: {mode: "password", token: "auth"}`, "OPENCLAW_GATEWAY_PASSWORD=env", "env"},
		{`auth: {mode: "none"}`, "", "file"},
	} {
		c, err := Load(install(t, "{gateway: {"+test.gateway+"}}", ".env", test.env, "openclaw-go/gateway-token", "file\n"))
		must(t, err)
		got, err := c.GatewayCredential(t.Context())
		must(t, err)
		equal(t, got, test.want)
	}
}

func TestEnsureTokenMakesOneTokenAndLeavesAConfigAlone(t *testing.T) {
	for _, config := range []string{"", "{/* mine */}"} {
		paths := install(t, config)
		var tokens []string
		for start := range 2 {
			first, err := EnsureToken(t.Context(), paths)
			must(t, err)
			equal(t, first, config == "" && start == 0)
			token, err := resolved(t, paths).GatewayCredential(t.Context())
			must(t, err)
			tokens = append(tokens, token)
		}
		equal(t, len(tokens[0]), 2*tokenBytes)
		equal(t, tokens[1], tokens[0])
		equal(t, resolved(t, paths).Redact(tokens[0]), redacted)
		now := read(t, paths.Config)
		equal(t, now == config || config == "" && json.Valid([]byte(now)), true)
	}
}

func TestTelegramAccountsMergeOverTheTopLevel(t *testing.T) {
	c := resolved(t, install(t, `{channels: {telegram: {allowFrom: [42], linkPreview: true, defaultAccount: "Work", accounts: {
		Work: {tokenFile: "~/.openclaw/token", linkPreview: false},
		off: {enabled: false, botToken: "${NOWHERE}"},
		tokenless: {},
	}}}}`, "token", "2:work\n", ".env", "TELEGRAM_BOT_TOKEN=1:env"))
	accounts, id := c.Chats()["telegram"].Accounts, c.Chats()["telegram"].Default
	equal(t, id, "work")
	equal(t, len(accounts), 2)
	work, plain := accounts["work"].(*TelegramAccount), accounts["default"].(*TelegramAccount)
	equal(t, fmt.Sprintln(work.BotToken.Value(), work.AllowFrom, *work.LinkPreview), "2:work [42] false\n")
	equal(t, fmt.Sprintln(plain.BotToken.Value(), *plain.LinkPreview), "1:env true\n")
}

const (
	secretConfig = `{
		env: {IN_CONFIG: "kept"},
		gateway: {auth: {token: "${SHORT}"}},
		hooks: {token: "hush-hook-1"},
		channels: {telegram: {botToken: "1000:hush/bot", proxy: "http://me:hush-proxy-1@proxy.test"}},
		models: {providers: {
			a: {baseUrl: "http://a.test", apiKey: "${A_KEY}", models: [{id: "m", headers: {"X-Api-Key": "hush-model-1"}}],
				headers: {Authorization: "Bearer hush-header-1", "X-Ref": {source: "env", id: "REF"}, "X-Title": "my-app-1"}},
			b: {baseUrl: "http://b.test?key=hush-url-1", apiKey: "hush-literal-1", request: {auth: {value: "hush-request-1"}}},
			c: {apiKey: "ollama"},
		}},
	}`
	secretEnv = "SHORT=abc\nA_KEY=hush-env-1\nREF=hush-ref-1\nCOPY=x hush-literal-1\nGITHUB_TOKEN=mine-123456\nRUNNER=ollama"
)

func TestCredentialsNeverShow(t *testing.T) {
	c := resolved(t, install(t, secretConfig, ".env", secretEnv))
	equal(t, c.Redact("/bot1000%3Ahush%2Fbot/x hush-header-1 hush-hook-1 hush-ref-1 hush-url-1 hush-proxy-1 ollama my-app-1"),
		"/bot[redacted]/x [redacted] [redacted] [redacted] [redacted] [redacted] ollama my-app-1")

	key := c.Models.Providers["a"].APIKey
	encoded, err := json.Marshal(key)
	must(t, err)
	shown := fmt.Sprintf("%v %#v %x %+v %s", key, key, key, struct{ hidden Secret }{key}, encoded)
	equal(t, strings.Contains(shown, "hush"), false)

	var names []string
	for _, entry := range c.ToolEnv() {
		if name, _, _ := strings.Cut(entry, "="); c.env.added[name] != "" {
			names = append(names, name)
		}
	}
	equal(t, names, []string{"GITHUB_TOKEN", "IN_CONFIG", "RUNNER"})
	equal(t, slices.Contains(c.ToolEnv(), "PATH="+os.Getenv("PATH")), true)
}

func TestAProvidersKeyReachesCommandsOnlyIfNoAgentMayCallIt(t *testing.T) {
	const listed = `defaults: {models: {"openai/gpt-5.5": {alias: "big"}}`
	for agents, reaches := range map[string]bool{
		``:                                     false,
		listed + `}`:                           true,
		listed + `, model: "big"}`:             true,
		listed + `, model: "opus"}`:            false,
		listed + `, modelPolicy: {allow: []}}`: false,
		`defaults: {model: "openai/x", modelPolicy: {allow: ["openai/*"]}}`:               true,
		listed + `}, list: [{id: "a"}, {id: "b", modelPolicy: {allow: ["anthropic/*"]}}]`: false,
	} {
		c := resolved(t, install(t, "{agents: {"+agents+"}}", ".env", "ANTHROPIC_OAUTH_TOKEN=hush-key-1"))
		if got := strings.Contains(strings.Join(c.ToolEnv(), "\n"), "ANTHROPIC_OAUTH_TOKEN="); got != reaches {
			t.Errorf("with the agents {%s} the key reaches commands: %v", agents, got)
		}
	}
}

func TestModelsFileHoldsMarkersAndIsWrittenOnce(t *testing.T) {
	paths := install(t, secretConfig, ".env", secretEnv)
	path := filepath.Join(paths.State, "agents", "main", "agent", "models.json")
	must(t, resolved(t, paths).WriteModelsFiles())
	written := read(t, path)
	contains(t, written, `"apiKey": "A_KEY"`, `"apiKey": "secretref-managed"`, `"X-Ref": "secretref-env:REF"`, "http://a.test")
	equal(t, strings.Contains(written, "hush"), false)
	before, _ := os.Stat(path)
	must(t, resolved(t, paths).WriteModelsFiles())
	after, _ := os.Stat(path)
	equal(t, os.SameFile(before, after), true)
}

func TestModelsFileKeepsWhatWasWrittenByHandOnly(t *testing.T) {
	const name = "agents/main/agent/models.json"
	paths := install(t, withKey(`"k"`, ""), name, `{providers: {
		mine: {baseUrl: "http://mine.test", apiKey: "my-key-1"}, stale: {apiKey: "GONE_API_KEY"}}}`)
	must(t, resolved(t, paths).WriteModelsFiles())
	put(t, paths.Config, "{}")
	c := resolved(t, paths)
	equal(t, c.Models.Providers["mine"].APIKey.Value(), "my-key-1")
	equal(t, c.Models.Providers["stale"].APIKey.IsSet(), false)
	equal(t, c.Models.Providers["p"], nil)

	paths = install(t, withKey(`"k"`, ""), name, "{broken")
	c = resolved(t, paths)
	must(t, c.WriteModelsFiles())
	contains(t, c.Warnings[0], "models.json: line 1:8")
	equal(t, read(t, filepath.Join(paths.State, name)), "{broken")
}
