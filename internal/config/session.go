package config

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Session configures session keys, and when a conversation starts afresh.
type Session struct {
	_ struct{} `foreign:"agentToAgent threadBindings typingIntervalSeconds typingMode writeLock" newer:"groupScope notifyOnCreate sharing"`

	Scope          string            `json:"scope" oneof:"per-sender global"`
	DMScope        string            `json:"dmScope" oneof:"main per-peer per-channel-peer per-account-channel-peer"`
	IdentityLinks  map[string][]Text `json:"identityLinks"`
	MainKey        string            `json:"mainKey"`
	Store          string            `json:"store" is:"store"`
	Reset          *Reset            `json:"reset"`
	ResetTriggers  []string          `json:"resetTriggers"`
	ResetByType    map[string]*Reset `json:"resetByType"`
	ResetByChannel map[string]*Reset `json:"resetByChannel"`
	IdleMinutes    int               `json:"idleMinutes"`
	Maintenance    Maintenance       `json:"maintenance"`
	SendPolicy     SendPolicy        `json:"sendPolicy"`
}

// SendPolicy says of which sessions the replies may go to a chat.
type SendPolicy struct {
	Default string     `json:"default" oneof:"allow deny"`
	Rules   []SendRule `json:"rules"`
}

// SendRule holds for the sessions that have all that Match gives.
type SendRule struct {
	Action string `json:"action" oneof:"allow deny"`
	Match  struct {
		Channel      string `json:"channel"`
		ChatType     string `json:"chatType" oneof:"direct dm group channel"`
		KeyPrefix    string `json:"keyPrefix"`
		RawKeyPrefix string `json:"rawKeyPrefix"`
	} `json:"match"`
}

// Reset is when a session gets a new transcript.
type Reset struct {
	Mode        string `json:"mode" oneof:"daily idle"`
	AtHour      *int   `json:"atHour" max:"23"`
	IdleMinutes int    `json:"idleMinutes"`
}

// SessionStore is the absolute path of an agent's sessions.json.
func (c *Config) SessionStore(agentID string) string {
	store := cmp.Or(c.Session.Store, filepath.Join(c.Paths.State, "agents", "{agentId}", "sessions", "sessions.json"))
	return c.Paths.Expand(strings.ReplaceAll(store, "{agentId}", AgentID(agentID)))
}

func (c *Config) settleSession() {
	s := &c.Session
	s.Maintenance.Archives = isNewer(c.source.root)
	s.MainKey = cmp.Or(strings.ToLower(strings.TrimSpace(s.MainKey)), "main")
	if old := s.ResetByType["dm"]; old != nil && s.ResetByType["direct"] == nil {
		s.ResetByType["direct"] = old
	}
}
