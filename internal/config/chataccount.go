package config

import (
	"cmp"
)

const defaultMediaMaxMb = 100

// ChatAccount is what the accounts of every chat service have in common.
type ChatAccount struct {
	Enabled *bool  `json:"enabled"`
	Name    string `json:"name"`
	// DMPolicy and AllowFrom may also be written as dm.policy and dm.allowFrom.
	DMPolicy       string `json:"dmPolicy" oneof:"pairing allowlist open disabled"`
	AllowFrom      []Text `json:"allowFrom"`
	GroupPolicy    string `json:"groupPolicy" oneof:"open allowlist disabled"`
	GroupAllowFrom []Text `json:"groupAllowFrom"`
	// Groups is keyed by a message's Peer, or "*".
	Groups         map[string]*ChatGroup `json:"groups"`
	RequireMention *bool                 `json:"requireMention"`
	DefaultTo      Text                  `json:"defaultTo"`
	TextChunkLimit int                   `json:"textChunkLimit"`
	MediaMaxMb     float64               `json:"mediaMaxMb" max:"4096"`
	Heartbeat      HeartbeatVisibility   `json:"heartbeat"`

	// Spaces is keyed by a message's Space, or "*". A service that has them sets it.
	Spaces map[string]*ChatGroup `json:"-"`
	// TrustMembers is set by a service on which a listed group admits all its members,
	// unless it names some. Elsewhere they must be in GroupAllowFrom, else in AllowFrom.
	TrustMembers bool `json:"-"`
}

// ChatGroup is the settings of a space, a group or a topic. Each inherits from the one around it.
type ChatGroup struct {
	_ struct{} `foreign:"allowBots autoArchiveDuration autoThread autoThreadName botLoopProtection disableAudioPreflight errorCooldownMs errorPolicy ignoreOtherMentions includeThreadStarter ingest reactionNotifications skills slug"`

	// Either of Enabled and Allow shuts the group out if it is false.
	Enabled        *bool  `json:"enabled"`
	Allow          *bool  `json:"allow"`
	GroupPolicy    string `json:"groupPolicy" oneof:"open allowlist disabled"`
	RequireMention *bool  `json:"requireMention"`
	// A sender must be in AllowFrom or Users, or have one of Roles, if any of them is given.
	AllowFrom    []Text     `json:"allowFrom"`
	Users        []Text     `json:"users"`
	Roles        []Text     `json:"roles"`
	SystemPrompt string     `json:"systemPrompt"`
	AgentID      string     `json:"agentId"`
	Tools        *ToolLists `json:"tools"`
	// An entry of ToolsBySender takes the place of Tools for those whom it names.
	ToolsBySender map[string]*ToolLists `json:"toolsBySender"`
	// Channels are the groups of a space, and Topics the threads of a group.
	Channels map[string]*ChatGroup `json:"channels"`
	Topics   map[string]*ChatGroup `json:"topics"`
	// On Matrix, AutoReply is the opposite of RequireMention, and Account keeps a room to one account.
	AutoReply *bool  `json:"autoReply"`
	Account   string `json:"account"`
}

// HeartbeatVisibility says which heartbeat replies a channel shows.
type HeartbeatVisibility struct {
	_ struct{} `foreign:"useIndicator"`

	ShowOK     *bool `json:"showOk"`
	ShowAlerts *bool `json:"showAlerts"`
}

// Shared returns the account itself, and so that part of a type that embeds it.
func (a *ChatAccount) Shared() *ChatAccount { return a }

// MaxFileBytes is the largest file that the account sends or takes.
func (a *ChatAccount) MaxFileBytes() int64 {
	return int64(cmp.Or(a.MediaMaxMb, defaultMediaMaxMb) * (1 << 20))
}

// settleAccess fills in the policies.
func (c *Config) settleAccess(a *ChatAccount) {
	a.DMPolicy = cmp.Or(a.DMPolicy, "pairing")
	a.GroupPolicy = cmp.Or(a.GroupPolicy, c.Channels.Defaults.GroupPolicy, "allowlist")
}
