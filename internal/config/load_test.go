package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAMissingFileGivesTheDefaults(t *testing.T) {
	paths := install(t, "")
	c := resolved(t, paths)
	equal(t, c.Missing, true)
	equal(t, c.Warnings, nil)
	equal(t, fmt.Sprintln(c.Gateway.Port, c.Gateway.Bind, c.Gateway.Auth.Mode, c.Session.MainKey), "18789 loopback token main\n")
	equal(t, c.Cron.Store, filepath.Join(paths.State, "cron", "jobs.json"))
	equal(t, c.Cron.On(), true)
	equal(t, c.AgentIDs(), []string{"main"})
	equal(t, c.SessionStore("Ops"), filepath.Join(paths.State, "agents", "ops", "sessions", "sessions.json"))
}

func TestARealConfigLoadsWithOneRemark(t *testing.T) {
	c := resolved(t, install(t, read(t, "testdata/openclaw.json")))
	equal(t, len(c.Warnings), 1)
	contains(t, c.Warnings[0], "no effect", "models.pricing")
	ops, _ := c.Agent("OPS")
	equal(t, fmt.Sprint(ops.Model.Primary, " ", ops.Heartbeat.Interval, " ", ops.Heartbeat.To), "fake/echo 30m0s 42")
	equal(t, c.Chats()["telegram"].Accounts["default"].(*TelegramAccount).BotToken.Value(), "1000:fake")
}

func TestBadValuesNameTheFileTheKeyAndTheFix(t *testing.T) {
	for config, want := range map[string]string{
		" \n":                                   "is empty",
		"[]":                                    "expected an object",
		"{\n a 1}":                              "line 2:4",
		`{gateway:{port:"80"}}`:                 "gateway.port: expected a number, found text",
		`{gateway:{port:70000}}`:                "from 1 to 65535",
		`{gateway:{port:1.5}}`:                  "whole number",
		`{gateway:{bind:"all"}}`:                "use one of loopback, lan",
		`{gateway:{bind:"custom"}}`:             "set gateway.customBindHost",
		`{gateway:{auth:{token:123456}}}`:       "gateway.auth.token: expected text",
		`{cron:{enabled:"no"}}`:                 "cron.enabled: expected true or false",
		`{cron:{store:"${NOWHERE}/j"}}`:         "NOWHERE is not set",
		`{cron:{sessionRetention:true}}`:        "or false",
		`{cron:{runLog:{maxBytes:"big"}}}`:      `"2mb"`,
		`{cron:{retry:{backoffMs:[1,1e99]}}}`:   "cron.retry.backoffMs[1]: 1e99 is out of range",
		`{agents:{list:[{name:"x"}]}}`:          `agents.list[0]: "id" is missing`,
		`{agents:{entries:{a:{default:1}}}}`:    "agents.entries.a.default",
		`{tools:{exec:{mode:"yes"}}}`:           "tools.exec.mode",
		`{tools:{deny:"exec"}}`:                 "tools.deny: expected a list",
		`{cron:{webhookToken:{source:"file"}}}`: `"id" is missing`,

		`{agents:{defaults:{userTimezone:"Mars/Base"}}}`:                `userTimezone: unknown time zone "Mars/Base"`,
		`{agents:{defaults:{heartbeat:{every:"soon"}}}}`:                "heartbeat.every: invalid duration",
		`{agents:{defaults:{heartbeat:{activeHours:{start:"24:00"}}}}}`: "activeHours.start",

		"{}" + strings.Repeat(" ", maxFileBytes): "over the limit",
	} {
		paths := install(t, config)
		_, err := Load(paths)
		fails(t, err, paths.Config, want)
	}
}

func TestWhatOpenClawReadsLooselyIsReadTheSame(t *testing.T) {
	c := resolved(t, install(t, `{session: {maintenance: {resetArchiveRetention: "7"}}, agents: {defaults: {
		userTimezone: "PST", subagents: {thinking: "On"}, models: {
			"a/words": {params: {fastMode: "on", max_tokens: 99, temperature: "0.5"}},
			"a/snake": {params: {fast_mode: true}},
			"a/auto": {params: {fastMode: "auto", fastAutoOnSeconds: 30}},
		}}}}`))
	agent, _ := c.Agent("main")
	equal(t, fmt.Sprintln(agent.Zone, agent.Subagents.Thinking, c.Session.Maintenance.ResetAge()), "America/Los_Angeles low 168h0m0s\n")
	models := c.Agents.Defaults.Models
	words := models["a/words"].Params
	equal(t, fmt.Sprint(*words.FastMode, words.MaxTokens, *words.Temperature, *models["a/snake"].Params.FastMode, *models["a/auto"].Params.FastMode), "true 99 0.5 true false")
}

func TestValuesAreReadInEachOfTheirSpellings(t *testing.T) {
	c := resolved(t, install(t, `{
		cron: {sessionRetention: false, runLog: {maxBytes: "1.5MB"}, failureDestination: {to: -1001234567890123}, store: null},
		agents: {defaults: {userTimezone: "america/new_york", model: "a/b"}, entries: {zed: {}, abe: {tools: {exec: {mode: "ask"}}}}},
		tools: {exec: {timeoutSeconds: 9}},
		channels: {defaults: {heartbeatVisibility: {showOk: true}}},
	}`))
	equal(t, c.Warnings, nil)
	equal(t, c.Cron.SessionRetention, 0)
	equal(t, c.Cron.RunLog.MaxBytes, 3<<19)
	equal(t, c.Cron.FailureDestination.To, "-1001234567890123")
	equal(t, c.DefaultAgent(), "zed")
	equal(t, c.Tools.Exec.TimeoutSec, 9)
	equal(t, *c.Channels.Defaults.Heartbeat.ShowOK, true)
	abe, _ := c.Agent("abe")
	equal(t, []string{abe.Zone.String(), abe.Model.Primary, abe.Tools.Exec.Security, abe.Tools.Exec.Ask},
		[]string{"America/New_York", "a/b", "allowlist", "on-miss"})
}

func TestUnknownKeysWarnAndTyposStandOut(t *testing.T) {
	tests := []struct {
		config, warning string
		typos           int
	}{
		{`{gatewya: {}}`, `gatewya: unknown key, ignored; did you mean "gateway"`, 1},
		{`{cron: {max_concurrent_runs: 1}}`, `"maxConcurrentRuns"`, 1},
		{`{gateway: {Port: 1}}`, `"port"`, 1},
		{`{agents: {list: [{id: "a", skils: []}]}}`, `agents.list[0].skils`, 1},
		{`{channels: {dicsord: {}}}`, `did you mean "discord"`, 1},
		{`{gateway: {auth: {rateLimit: {exemptLoopback: true}}}}`, `no effect here: gateway.auth.rateLimit.exemptLoopback`, 0},
		{`{bindings: [{agentId: "main", match: {channel: "x"}, session: {groupScope: "main"}}]}`, `no effect here: bindings[0].session.groupScope`, 0},
		{`{mcp: {apps: {}}}`, `no effect here: mcp.apps`, 0},
		{`{cron: {somethingNew: 1}}`, `the nearest known key is`, 0},
		{`{channels: {telegram: {dm: {}, dms: {}}}}`, `no effect`, 0},
		{`{gateway: {auth: {mode: "none"}}}`, `treated as "token"`, 0},
		{`{agents: {defaults: {sandbox: {mode: "all"}}}}`, `exec and file tools are off`, 0},
		{`{agents: {defaults: {heartbeat: {prompt: "${NOWHERE}"}}}}`, `NOWHERE is not set`, 0},
		{"{meta: 'caf\xe9'}", `not UTF-8`, 0},
	}
	for _, test := range tests {
		c := resolved(t, install(t, test.config))
		contains(t, strings.Join(c.Warnings, "\n"), test.warning)
		equal(t, len(c.NearMisses), test.typos)
	}
}

func TestIncludesMergeInOrderWithSiblingsLast(t *testing.T) {
	c := resolved(t, install(t, `{$include: ["a.json5", "sub/b.json5"], gateway: {port: 3}}`,
		"a.json5", `{gateway: {port: 1, bind: "lan"}, agents: {list: [{id: "a"}]}}`,
		"sub/b.json5", `{gateway: {port: 2}, agents: {list: {$include: "c.json5"}}}`,
		"sub/c.json5", "\uFEFF[{id: 'b'},]\r\n"))
	equal(t, fmt.Sprint(c.Gateway.Port, c.Gateway.Bind, c.AgentIDs()), "3lan[a b]")
}

func TestFaultyIncludesAreRefused(t *testing.T) {
	for want, included := range map[string]string{
		"circle":                 `{$include: "openclaw.json"}`,
		"outside the config's":   `{$include: "../outside.json"}`,
		"restore the file":       `{$include: "gone.json"}`,
		"a.json: gateway.port":   `{port: true}`,
		"more than 500 includes": `{$include: [` + strings.Repeat(`"b.json",`, maxIncludes) + `]}`,
	} {
		_, err := Load(install(t, `{gateway: {$include: "a.json"}}`, "a.json", included, "b.json", "{}", "../outside.json", "{}"))
		fails(t, err, want)
	}
	paths := install(t, `{$include: "../outside.json"}`, "../outside.json", "{gateway: {port: 5}}")
	t.Setenv("OPENCLAW_INCLUDE_ROOTS", paths.Home)
	equal(t, resolved(t, paths).Gateway.Port, 5)
}

func TestTheFirstSourceOfAVariableWins(t *testing.T) {
	paths := install(t, `{
		env: {V_A: "config", V_C: "config", V_E: "${V_D}!", vars: {V_D: "config"}},
		agents: {list: [{id: "a", name: "${V_A} ${V_B} ${V_C} ${V_E} $${V_A} ${lower} ${V_A"}]},
	}`, "../.env", "V_A=local\nV_B=local\nOPENCLAW_GATEWAY_PORT=1", ".env", "V_B=state\nV_C=state\nOPENCLAW_SKIP_CRON=1")
	t.Setenv("V_A", "process")
	c := resolved(t, paths)
	equal(t, c.Agents.List[0].Name, "process local state config! ${V_A} ${lower} ${V_A")
	equal(t, os.Getenv("V_C"), "")
	equal(t, c.Cron.On(), false)
	equal(t, c.Gateway.Port, defaultPort)
	contains(t, c.Warnings[0], "may not set OPENCLAW_GATEWAY_PORT")
	t.Setenv("OPENCLAW_GATEWAY_PORT", "[::1]:77")
	equal(t, resolved(t, paths).Gateway.Port, 77)
}

func TestAgentsInheritTheDefaults(t *testing.T) {
	paths := install(t, `{agents: {
		defaults: {workspace: "~/w", model: {primary: "p/a", fallbacks: ["p/b"]}, heartbeat: {every: "5", lightContext: true, target: "last"}},
		list: [{id: "Night Shift", model: "p/c", heartbeat: {lightContext: false}}, {id: "boss", default: true}],
	}}`)
	c := resolved(t, paths)
	night, _ := c.Agent("night-shift")
	equal(t, night.Workspace, filepath.Join(paths.Home, "w", "night-shift"))
	equal(t, night.Model, ModelChoice{Primary: "p/c"})
	equal(t, night.Heartbeat, Heartbeat{Every: "5", Target: "last", Interval: 5 * time.Minute})
	boss, _ := c.Agent(c.DefaultAgent())
	equal(t, boss.Workspace, filepath.Join(paths.Home, "w"))
	equal(t, boss.Model.Fallbacks, []string{"p/b"})
	equal(t, boss.Heartbeat.Interval, 0)
	_, found := c.Agent("main")
	equal(t, found, false)
}

func TestAgentIDsAreSafeInPaths(t *testing.T) {
	for text, want := range map[string]string{
		"": "main", " Ops ": "ops", "../a b": "a-b", "-x-": "x", "é": "main", strings.Repeat("a", 70): strings.Repeat("a", 64),
	} {
		equal(t, AgentID(text), want)
	}
}

func TestLocateFollowsProfilesAndVariables(t *testing.T) {
	home := install(t, "").Home
	t.Setenv("OPENCLAW_HOME", home)
	paths, err := Locate("dev")
	must(t, err)
	equal(t, paths.Config, filepath.Join(home, ".openclaw-dev", "openclaw.json"))
	equal(t, resolved(t, paths).Gateway.Port, devPort)
	t.Setenv("OPENCLAW_STATE_DIR", "~/s")
	paths, err = Locate("dev")
	must(t, err)
	equal(t, paths.Private("a"), filepath.Join(home, "s", "openclaw-go", "a"))
	_, err = Locate("../x")
	fails(t, err, "invalid profile")
}

func TestAnyValueAnywhereLoadsOrNamesTheFile(t *testing.T) {
	sample := []byte(read(t, "testdata/openclaw.json"))
	paths := install(t, "")
	values := []string{"null", "true", "-1", "1e400", `""`, `"${X"`, "[]", "[null]", "{}", `{"":null}`, `{source:"file",id:"/"}`, `{$include:[]}`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		root, err := parseTree("", sample)
		must(t, err)
		at := root
		for children := at.children(); len(children) > 0 && (at == root || random.IntN(4) > 0); children = at.children() {
			at = children[random.IntN(len(children))]
		}
		*at = node{kind: kindNumber, text: values[random.IntN(len(values))]}
		put(t, paths.Config, string(root.appendJSON(nil)))
		if _, err := LoadResolved(t.Context(), paths); err != nil {
			contains(t, err.Error(), paths.Config)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	paths := install(b, read(b, "testdata/openclaw.json"))
	b.ReportAllocs()
	for b.Loop() {
		_, err := Load(paths)
		must(b, err)
	}
}
