package config

import (
	"encoding/json"
	"strings"
)

// MCP lists the servers that supply tools.
type MCP struct {
	_ struct{} `newer:"apps"`

	Servers map[string]*MCPServer `json:"servers"`
	// SessionIdleTTLMs is how long a server may stay unused; zero is for ever.
	SessionIdleTTLMs *int64 `json:"sessionIdleTtlMs"`
}

// MCPServer is a program to start if it has a Command, and else a URL to connect to.
type MCPServer struct {
	_ struct{} `foreign:"codex" newer:"auth clientCert clientKey oauth sslVerify supportsParallelToolCalls"`

	mcpWritten

	Enabled *bool `json:"enabled"`
	// Disabled is how other MCP clients say it.
	Disabled bool `json:"disabled"`

	Command          string            `json:"command"`
	Args             []string          `json:"args"`
	Cwd              string            `json:"cwd"`
	WorkingDirectory string            `json:"workingDirectory"`
	Env              map[string]Secret `json:"-"`

	URL string `json:"url"`
	// Type is what other MCP clients call Transport.
	Transport string            `json:"transport"`
	Type      string            `json:"type"`
	Headers   map[string]Secret `json:"-"`

	ConnectionTimeoutMs int64 `json:"connectionTimeoutMs"`
	RequestTimeoutMs    int64 `json:"requestTimeoutMs"`

	ToolFilter struct {
		Include []string `json:"include"`
		Exclude []string `json:"exclude"`
	} `json:"toolFilter"`

	// Problem says why the server cannot be used. That is no reason to refuse the whole config.
	Problem string `json:"-"`
}

// mcpWritten holds Env and Headers until secrets are resolved. Their values may
// be numbers and booleans too.
type mcpWritten struct {
	WrittenEnv     map[string]json.RawMessage `json:"env"`
	WrittenHeaders map[string]json.RawMessage `json:"headers"`
}

// On reports whether the server is to be used.
func (s *MCPServer) On() bool { return !isOff(s.Enabled) && !s.Disabled }

func (c *Config) addMCPSecrets(b *batch) {
	servers := c.source.root.get("mcp", "servers")
	for _, name := range servers.names() {
		server := c.MCP.Servers[name]
		if server == nil {
			continue
		}
		server.mcpWritten = mcpWritten{}
		if !server.On() {
			continue
		}
		var envErr, headersErr error
		server.Env, envErr = c.addSecretValues(b, servers.get(name, "env"), isCredentialVariable)
		server.Headers, headersErr = c.addSecretValues(b, servers.get(name, "headers"), isCredentialHeader)
		for _, err := range []error{envErr, headersErr} {
			if err != nil {
				server.Problem = err.Error()
			}
		}
		c.guard.addURL(server.URL)
		for _, arg := range server.Args {
			c.guard.addURL(arg)
		}
	}
}

// addSecretValues reads an object of variables or headers. References, and values
// whose names say that they are credentials, are resolved and guarded. It returns
// the values that it can read, with the fault of one that it cannot.
func (c *Config) addSecretValues(b *batch, object *node, isCredential func(name string) bool) (values map[string]Secret, fault error) {
	values = map[string]Secret{}
	for _, name := range object.names() {
		n := object.get(name)
		if n == nil {
			continue
		}
		value, err := decodeSecretValue(n)
		if err != nil {
			fault = err
			continue
		}
		values[name] = value
		c.guard.addURL(value.Value())
		if value.isRef() || isCredential(name) {
			b.add(value, func(s Secret) { values[name] = s })
		}
	}
	return values, fault
}

func decodeSecretValue(n *node) (Secret, error) {
	switch {
	case n.unset != "":
		return Secret{}, n.errorf("%w", errUnset(n.unset))
	case n.kind == kindObject || n.kind == kindList:
		return decodeSecret(n)
	default:
		return Plain(n.text), nil
	}
}

func isCredentialVariable(name string) bool {
	name = strings.ToLower(name)
	return isCredentialKey(name) || strings.HasSuffix(name, "_key") || strings.HasSuffix(name, "_pat")
}
