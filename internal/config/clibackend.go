package config

import (
	"cmp"
	"strings"
)

// CLIBackend says how to start a program that stands in for a model provider.
type CLIBackend struct {
	_ struct{} `foreign:"args clearEnv imageArg imageMode imagePathScope input jsonlDialect liveSession maxPromptArgChars modelAliases modelArg output reliability reseedFromRawTranscriptWhenUncompacted resumeArgs resumeOutput serialize sessionArg sessionArgs sessionIdFields sessionMode systemPromptArg systemPromptFileArg systemPromptFileConfigArg systemPromptFileConfigKey systemPromptMode systemPromptWhen"`

	Command string            `json:"command"`
	Env     map[string]Secret `json:"env"`
}

// Program is the command that starts the claude program.
func (b CLIBackend) Program() string { return cmp.Or(strings.TrimSpace(b.Command), "claude") }

// addBackendSecrets resolves the variables that the claude program is given. Those
// that are neither references nor named like a credential are plain settings.
func (c *Config) addBackendSecrets(b *batch) {
	env := c.Agents.Defaults.CLIBackends[ClaudeCLI].Env
	for name, value := range env {
		if value.isRef() || isCredentialKey(name) {
			b.add(value, func(s Secret) { env[name] = s })
		}
	}
}
