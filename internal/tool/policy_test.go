package tool

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// setup builds a config from the members of its tools object, and an agent from those of its entry.
func setup(t *testing.T, tools, entry string) (*config.Config, config.Agent) {
	t.Helper()
	cfg := &config.Config{Paths: config.Paths{State: t.TempDir(), Config: "openclaw.json"}}
	var agent config.AgentEntry
	if err := cmp.Or(json5.Decode([]byte("{"+tools+"}"), &cfg.Tools), json5.Decode([]byte("{"+entry+"}"), &agent)); err != nil {
		t.Fatal(err)
	}
	return cfg, config.Agent{ID: cmp.Or(agent.ID, "main"), Tools: agent.Tools, Sandbox: agent.Sandbox}
}

func TestSelect(t *testing.T) {
	const every = "read write edit exec message cron git__log"
	var all []Tool
	for name := range strings.FieldsSeq(every) {
		all = append(all, Tool{Name: name})
	}
	tests := []struct {
		name, tools, agent string
		narrow             []string
		want, warning      string
	}{
		{name: "no policy", want: every},
		{name: "coding", tools: `profile: "coding"`, want: "read write edit exec cron git__log"},
		{name: "messaging", tools: `profile: "messaging"`, want: "message git__log"},
		{name: "alsoAllow widens a profile", tools: `profile: "minimal", alsoAllow: ["cron"]`, want: "cron"},
		{name: "alsoAllow alone narrows nothing", tools: `alsoAllow: ["cron"]`, want: every},
		{name: "alsoAllow joins allow", tools: `allow: ["cron"], alsoAllow: ["read"]`, want: "read cron"},
		{name: "allow does not widen a profile", tools: `profile: "coding", allow: ["message", "read"]`, want: "read"},
		{name: "empty allow is no list", tools: `allow: []`, want: every},
		{name: "allowing only unknown tools allows none", tools: `allow: ["canvas"]`},
		{name: "deny wins", tools: `allow: ["group:fs"], alsoAllow: ["write"], deny: ["write"]`, want: "read edit"},
		{name: "case, alias and glob", tools: `deny: [" BASH ", "*IT*", "Group:Automation"]`, want: "read message"},
		{name: "plugins", tools: `allow: ["group:plugins"]`, want: "git__log"},
		{name: "built in", tools: `deny: ["group:openclaw"]`, want: "git__log"},
		{name: "agent's profile replaces", tools: `profile: "minimal"`, agent: `tools: {profile: "full"}`, want: every},
		{name: "agent cannot undo a deny", tools: `deny: ["exec"]`, agent: `tools: {allow: ["exec", "read"]}`, want: "read"},
		{name: "provider", tools: `byProvider: {OpenAI: {profile: "messaging"}, other: {deny: ["*"]}}`, want: "message git__log"},
		{name: "model before provider", tools: `byProvider: {openai: {deny: ["*"]}, "openai/gpt": {allow: ["read"]}}`, want: "read"},
		{name: "agent's provider", agent: `tools: {byProvider: {openai: {allow: ["cron"]}}}`, want: "cron"},
		{name: "narrow keeps order", narrow: []string{"Bash", "read"}, want: "read exec"},
		{name: "narrow to none", narrow: []string{}},
		{name: "narrow cannot widen", tools: `allow: ["read"]`, narrow: []string{"*"}, want: "read"},
		{name: "sandbox", agent: `sandbox: {mode: "non-main"}`, want: "message cron git__log", warning: "sandbox.mode"},
		{name: "no sending", agent: `tools: {message: {actions: {allow: ["react"]}}}`, want: strings.Replace(every, "message ", "", 1), warning: "actions.allow"},
		{name: "sandbox off", agent: `sandbox: {mode: "off"}`, want: every},
		{name: "remote host", tools: `exec: {host: "node"}`, want: "read write edit message cron git__log", warning: "tools.exec.host"},
		{name: "agent's host replaces", tools: `exec: {host: "node"}`, agent: `tools: {exec: {host: "gateway"}}`, want: every},
		{name: "denied exec stays offered", tools: `exec: {security: "deny"}`, want: every, warning: "tools.exec.security"},
		{name: "unknown profile fails closed", tools: `profile: "minimla"`, warning: "minimla"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cfg, agent := setup(t, test.tools, test.agent)
			var names []string
			for _, tool := range Select(all, cfg, agent, "openai", "GPT", test.narrow) {
				names = append(names, tool.Name)
			}
			if got := strings.Join(names, " "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			said := strings.Join(Restrictions(cfg, agent), "\n")
			if !strings.Contains(said, test.warning) || test.warning == "" && said != "" {
				t.Errorf("restrictions are %q, want %q", said, test.warning)
			}
		})
	}
}

func TestCheckExec(t *testing.T) {
	tests := []struct{ name, tools, agent, file, denied string }{
		{name: "default file", file: `{"version":1,"socket":{"path":"s","token":"t"},"defaults":{},"agents":{}}`},
		{name: "on-miss never asks under full", tools: `exec: {ask: "on-miss"}`, file: `{defaults: {askFallback: "deny"}}`},
		{name: "allowlist", tools: `exec: {security: "allowlist"}`, denied: `tools.exec.security is "allowlist"`},
		{name: "always ask", agent: `tools: {exec: {ask: "always"}}`, denied: "the agent's tools.exec.ask"},
		{name: "unknown value", tools: `exec: {security: "denny"}`, denied: "denny"},
		{name: "agent replaces global", tools: `exec: {security: "deny"}`, agent: `tools: {exec: {security: "full"}}`},
		{name: "stricter file", tools: `exec: {security: "full"}`, file: "\uFEFF{defaults: {security: 'deny'},}", denied: "defaults.security"},
		{name: "stricter config", tools: `exec: {security: "deny"}`, file: `{defaults: {security: "full"}}`, denied: "tools.exec.security"},
		{name: "wildcard", file: `{agents: {"*": {ask: "always"}}}`, denied: "agents.*.ask"},
		{name: "own entry before wildcard", file: `{agents: {"*": {security: "deny"}, main: {security: "full"}}}`},
		{name: "old name of main", file: `{agents: {default: {security: "deny"}}}`, denied: "agents.default"},
		{name: "another agent's entry", agent: `id: "ops"`, file: `{agents: {default: {security: "deny"}, main: {security: "deny"}}}`},
		{name: "broken file fails closed", file: `{"defaults": {"sec`, denied: "exec-approvals.json cannot be read"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cfg, agent := setup(t, test.tools, test.agent)
			if err := os.WriteFile(filepath.Join(cfg.Paths.State, "exec-approvals.json"), []byte(test.file), 0o600); err != nil {
				t.Fatal(err)
			}
			err := CheckExec(cfg, agent)
			if (err == nil) != (test.denied == "") ||
				err != nil && (run.FailureOf(err).Kind != run.Denied || !strings.Contains(err.Error(), test.denied)) {
				t.Errorf("got %v, want a denial with %q", err, test.denied)
			}
		})
	}
}

func TestDecode(t *testing.T) {
	tests := []struct{ name, args, want string }{
		{"nothing", ``, `{}`},
		{"null", `null`, `{}`},
		{"unknown argument", `{"count":2,"pty":true}`, `{"count":2}`},
		{"blanks of the wrong type", `{"count":"","items":{ },"text":"a"}`, `{"text":"a"}`},
		{"a blank sets no pointer", `{"text":[]}`, `{}`},
		{"a whole number with a point", `{"count":5.0}`, `{"count":5}`},
		{"values written as text", `{"count":"5","items":"[{\"on\":true}]","text":"7"}`, `{"count":5,"text":"7","items":[{"on":true}]}`},
		{"a fraction", `{"count":1.5}`, `"count" has a JSON number 1.5`},
		{"wrong type", `{"count":"ten"}`, `"count" has a JSON string where its schema has the type integer`},
		{"wrong type inside", `{"items":[{"on":"yes"}]}`, `"items.0.on" has a JSON string where its schema has the type boolean`},
		{"cut off", `"{\"count\":"`, "not one complete JSON object"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var into struct {
				Count int     `json:"count,omitempty"`
				Text  *string `json:"text,omitempty"`
				Items []struct {
					On bool `json:"on"`
				} `json:"items,omitempty"`
			}
			err := Decode(json.RawMessage(test.args), &into)
			got, _ := json.Marshal(into)
			if err == nil && string(got) != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %s, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestApplyPatchFollowsItsSettingsAndWrite(t *testing.T) {
	for tools, want := range map[string]int{
		``:                                     1,
		`exec: {applyPatch: {enabled: false}}`: 0,
		`exec: {applyPatch: {allowModels: ["other"]}}`:      0,
		`exec: {applyPatch: {allowModels: ["OpenAI/gpt"]}}`: 1,
		`deny: ["write"]`: 0,
		`deny: ["write"], alsoAllow: ["apply_patch"]`: 1,
	} {
		cfg, agent := setup(t, tools, "")
		if got := Select([]Tool{{Name: "apply_patch"}}, cfg, agent, "openai", "GPT", nil); len(got) != want {
			t.Errorf("%s: offered %d times", tools, len(got))
		}
	}
}

func TestForSubagentOnlyTakesAway(t *testing.T) {
	for policy, want := range map[string]string{
		``:                        "read exec cron",
		`deny: ["group:runtime"]`: "read cron",
		`allow: ["read", "browser", "cron"], deny: ["cron"]`: "read",
		`allow: ["read"], alsoAllow: ["bash"]`:               "read exec",
		`deny: ["*"]`:                                        "",
	} {
		cfg, _ := setup(t, "subagents: {tools: {"+policy+"}}", "")
		if got := ForSubagent([]string{"read", "exec", "cron"}, cfg); got == nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", policy, got, want)
		}
	}
}
