package config

import (
	"encoding/json"
	"strings"
)

// Skills configures where skills are found, and what each is given.
type Skills struct {
	_    struct{} `foreign:"allowBundled install limits workshop"`
	Load struct {
		_                   struct{} `foreign:"watch watchDebounceMs"`
		ExtraDirs           []string `json:"extraDirs" is:"path"`
		AllowSymlinkTargets []string `json:"allowSymlinkTargets" is:"path"`
	} `json:"load"`
	Entries map[string]SkillEntry `json:"entries"`
}

// SkillEntry is the settings of one skill.
type SkillEntry struct {
	// Config is for the skill's own scripts, and for Truthy.
	Config  json.RawMessage `json:"config"`
	Enabled *bool           `json:"enabled"`
	APIKey  Secret          `json:"apiKey"`
	Env     map[string]Text `json:"env"`
}

// On reports whether the skill may be used.
func (e SkillEntry) On() bool { return !isOff(e.Enabled) }

func (c *Config) addSkillSecrets(b *batch) {
	for name, entry := range c.Skills.Entries {
		if entry.On() {
			b.add(entry.APIKey, func(s Secret) {
				entry.APIKey = s
				c.Skills.Entries[name] = entry
			})
		}
	}
}

// Truthy reports whether the file sets a path, such as "browser.enabled", to
// anything but false, zero or blank text, and whether it sets it at all.
func (c *Config) Truthy(path string) (truthy, set bool) {
	if c.source == nil {
		return false, false
	}
	n := c.source.root.get(strings.Split(path, ".")...)
	switch number, isNumber := n.number(); {
	case n == nil:
		return false, false
	case isNumber:
		return number != 0, true
	case n.kind == kindString:
		return strings.TrimSpace(n.text) != "" && n.unset == "", true
	default:
		return n.text != "false", true
	}
}
