// Package config reads OpenClaw's openclaw.json: JSON5 with includes, variables
// and references to secrets. A Config is never changed once it is handed out.
//
// The files become one tree, which is decoded into the types of this package. Their
// struct tags are the schema: json names the key, and oneof, min, max, required and
// is say what its value may be.
//
// The tag of a struct's field named _ lists the keys that have no field. Those under
// foreign, where "*" is any, are OpenClaw 2026.5.22's and have no effect here, and newer
// has the same for 2026.9. Those under quiet need no remark: they only describe, or are
// read straight from the tree.
package config

import (
	"fmt"
	"strings"
)

// Config is the part of openclaw.json that this program acts on.
type Config struct {
	Gateway  Gateway  `json:"gateway"`
	Models   Models   `json:"models"`
	Agents   Agents   `json:"agents"`
	Session  Session  `json:"session"`
	Tools    Tools    `json:"tools"`
	Channels Channels `json:"-"`
	Cron     Cron     `json:"cron"`
	Hooks    Hooks    `json:"hooks"`
	MCP      MCP      `json:"mcp"`
	Browser  Browser  `json:"browser"`
	Proxy    Proxy    `json:"proxy"`
	Store    Store    `json:"store"`
	Skills   Skills   `json:"skills"`
	Plugins  Plugins  `json:"plugins"`

	Bindings     []Binding              `json:"bindings"`
	Commands     Commands               `json:"commands"`
	Messages     Messages               `json:"messages"`
	AccessGroups map[string]AccessGroup `json:"accessGroups"`

	// IMAP holds the mailboxes to watch, by the id of their account.
	IMAP map[string]*IMAPAccount `json:"-"`

	// Paths locates the installation.
	Paths Paths `json:"-"`
	// Warnings are remarks for the log: unknown keys, and what is ignored or turned off.
	Warnings []string `json:"-"`
	// NearMisses are those of the Warnings that are about a likely typo in a key.
	NearMisses []*Issue `json:"-"`
	// Ignored are the paths of keys that OpenClaw knows and this program does not act on.
	Ignored []string `json:"-"`
	// Missing says that there is no config file, so that every value is a default.
	Missing bool `json:"-"`

	agents       map[string]Agent
	agentIDs     []string
	defaultAgent string
	chats        map[string]ChatService
	authOrder    map[string][]string
	credential   Secret

	// These hold credentials as plain text. Behind pointers, printing a Config does not show them.
	source  *source
	env     *environment
	secrets *secretSettings
	guard   *guard
}

func (c *Config) warnf(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }

// hasWord reports whether word is in a list separated by spaces.
func hasWord(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}
