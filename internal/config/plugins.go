package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// What a plugin's program can supply.
const (
	ProvidesChannel     = "channel"
	ProvidesSendingHook = "message_sending"
)

const defaultPluginTimeout = 30 * time.Second

// Plugins is OpenClaw's plugins section. An entry with a command is a program of the
// user's. Others set up a feature that is built in here, which reads the entry's
// config itself, or name JavaScript that only OpenClaw can load.
type Plugins struct {
	_       struct{} `foreign:"bundledDiscovery installs slots"`
	Enabled *bool    `json:"enabled"`
	Allow   []string `json:"allow"`
	Deny    []string `json:"deny"`
	Load    struct {
		Paths []string `json:"paths"`
	} `json:"load"`
	Entries map[string]*Plugin `json:"entries"`
}

// Plugin is one entry.
type Plugin struct {
	_       struct{} `foreign:"apiKey hooks llm subagent"`
	Enabled *bool    `json:"enabled"`

	Command   string   `json:"command"`
	Args      []string `json:"args"`
	Cwd       string   `json:"cwd"`
	Provides  []string `json:"provides" oneof:"channel message_sending"`
	TimeoutMs int64    `json:"timeoutMs" min:"1"`
	// TargetPattern is a regular expression for the targets of the plugin's channel.
	TargetPattern string `json:"targetPattern"`
	// Markup is how that channel wants its text.
	Markup string `json:"markup" oneof:"plain markdown"`

	pluginWritten
	// Env is empty until secrets are resolved.
	Env map[string]Secret `json:"-"`
	// Config is the JSON that the program is given, which may hold credentials.
	Config Secret `json:"-"`
}

type pluginWritten struct {
	WrittenEnv    map[string]json.RawMessage `json:"env"`
	WrittenConfig json.RawMessage            `json:"config"`
}

// Timeout is how long the program may take to answer.
func (p *Plugin) Timeout() time.Duration {
	return cmp.Or(time.Duration(p.TimeoutMs)*time.Millisecond, defaultPluginTimeout)
}

// On reports whether the section lets a plugin load, whether or not it has an entry.
func (p Plugins) On(id string) bool {
	entry := p.Entries[id]
	return !isOff(p.Enabled) && (entry == nil || !isOff(entry.Enabled)) &&
		!slices.Contains(p.Deny, id) && (len(p.Allow) == 0 || slices.Contains(p.Allow, id))
}

// Providing returns the ids of the programs that are on and supply something, sorted.
func (p Plugins) Providing(what string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Entries)), func(id string) bool {
		return !p.On(id) || !slices.Contains(p.Entries[id].Provides, what)
	})
}

// builtInPlugins are OpenClaw's plugins whose work this program does itself, providers aside.
const builtInPlugins = "brave browser imap memory-core searxng web-readability " +
	"discord imessage matrix mattermost slack telegram whatsapp"

// Unloadable names the JavaScript plugins that the config asks for, which only OpenClaw
// can load: the ids of entries and of allow, then the paths of load.paths.
func (p Plugins) Unloadable() []string {
	if isOff(p.Enabled) {
		return nil
	}
	ids := slices.AppendSeq(slices.Clone(p.Allow), maps.Keys(p.Entries))
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, isProvider := KnownProvider(id)
		return !p.On(id) || isProvider || hasWord(builtInPlugins, id) || p.Entries[id] != nil && p.Entries[id].Command != ""
	})
	slices.Sort(ids)
	return append(slices.Compact(ids), p.Load.Paths...)
}

func (c *Config) settlePlugins() error {
	section := c.source.root.get("plugins", "entries")
	for _, id := range slices.Sorted(maps.Keys(c.Plugins.Entries)) {
		entry, written := c.Plugins.Entries[id], section.get(id)
		entry.Command = c.program(strings.TrimSpace(entry.Command))
		for i, arg := range entry.Args {
			entry.Args[i] = c.program(arg)
		}
		entry.Config, entry.pluginWritten = Plain(string(entry.WrittenConfig)), pluginWritten{}
		if entry.Command == "" && len(entry.Provides) == 0 {
			continue
		}
		c.guardTree(written)
		switch {
		case entry.Command == "":
			return written.errorf(`"command" is missing; add the program to start`)
		case len(entry.Provides) == 0 && id != WhatsAppChannel:
			return written.errorf(`"provides" is missing; add [%q], [%q] or both`, ProvidesChannel, ProvidesSendingHook)
		case id != AgentID(id):
			return written.errorf("a program's id is lower-case letters, digits, - and _; rename it to %s", AgentID(id))
		case slices.Contains(entry.Provides, ProvidesChannel) && hasWord(builtInChannels, id):
			return written.errorf("%s is a channel that is built in; give the plugin another id", id)
		}
	}
	if len(c.Plugins.Unloadable()) > 0 {
		c.Warnings = append(c.Warnings, c.unloadableWarning())
	}
	return nil
}

func (c *Config) unloadableWarning() string {
	return "these are OpenClaw's JavaScript plugins, which cannot be loaded here: " + strings.Join(c.Plugins.Unloadable(), ", ")
}

func (c *Config) addPluginSecrets(b *batch) (err error) {
	for id, entry := range c.Plugins.Entries {
		if entry.Command != "" && c.Plugins.On(id) && err == nil {
			entry.Env, err = c.addSecretValues(b, c.source.root.get("plugins", "entries", id, "env"), isCredentialVariable)
		}
	}
	return err
}
