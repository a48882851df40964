package config

import (
	"fmt"
	"testing"
)

func TestMCPServersGetTheirValuesAndOnlyCredentialsAreRedacted(t *testing.T) {
	c := resolved(t, install(t, `{mcp: {servers: {
		local: {command: "srv", args: ["postgres://me:hunter-2x@db/x"], codex: {agents: ["main"]},
			env: {PORT: 8080, DEBUG: true, DATA: "/srv/data-1", NOTES_TOKEN: "${NOTES}", OTHER: {source: "env", id: "OTHER"}}},
		remote: {url: "https://example.com/mcp?api_key=in-the-url-1", headers: {Authorization: "Bearer in-header-1"}},
		unset: {command: "srv", env: {A_TOKEN: "${NOBODY_SET_THIS}"}},
		pasted: {disabled: true, command: "srv"},
		off: {enabled: false, command: "srv", env: {A: {source: "env", id: "NOBODY_SET_THIS"}}},
	}}}`, ".env", "NOTES=from-dotenv-1\nOTHER=by-reference-1\n"))

	env := map[string]string{}
	for name, value := range c.MCP.Servers["local"].Env {
		env[name] = value.Value()
	}
	equal(t, env, map[string]string{
		"PORT": "8080", "DEBUG": "true", "DATA": "/srv/data-1", "NOTES_TOKEN": "from-dotenv-1", "OTHER": "by-reference-1",
	})
	for _, secret := range []string{"hunter-2x", "from-dotenv-1", "by-reference-1", "in-the-url-1", "in-header-1"} {
		equal(t, c.Redact(secret), redacted)
	}
	equal(t, c.Redact("/srv/data-1"), "/srv/data-1")
	contains(t, fmt.Sprint(c.MCP.Servers["remote"].Headers), redacted)
	contains(t, c.MCP.Servers["unset"].Problem, "mcp.servers.unset.env.A_TOKEN", "NOBODY_SET_THIS")
	equal(t, c.MCP.Servers["off"].On(), false)
	equal(t, c.MCP.Servers["pasted"].On(), false)
}
