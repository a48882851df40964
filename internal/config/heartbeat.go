package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	defaultHeartbeat = "30m"
	defaultAckChars  = 300
)

// Heartbeat configures an agent's periodic turn.
type Heartbeat struct {
	_ struct{} `foreign:"includeReasoning includeSystemPromptSection suppressToolErrorWarnings" quiet:"agentId"`

	Every           string       `json:"every" is:"minutes"`
	Target          string       `json:"target"`
	To              Text         `json:"to"`
	AccountID       string       `json:"accountId"`
	DirectPolicy    string       `json:"directPolicy" oneof:"allow block"`
	Prompt          string       `json:"prompt"`
	AckMaxChars     *int         `json:"ackMaxChars"`
	ActiveHours     *ActiveHours `json:"activeHours"`
	Session         string       `json:"session"`
	Model           string       `json:"model"`
	TimeoutSeconds  int          `json:"timeoutSeconds"`
	LightContext    bool         `json:"lightContext"`
	IsolatedSession bool         `json:"isolatedSession"`
	SkipWhenBusy    bool         `json:"skipWhenBusy"`

	// Interval is Every as a duration, and zero for an agent that does not beat.
	// It is set on an Agent's Heartbeat only.
	Interval time.Duration `json:"-"`
}

// ActiveHours is the part of the day in which heartbeats run.
type ActiveHours struct {
	Start    string `json:"start" is:"start"`
	End      string `json:"end" is:"end"`
	Timezone string `json:"timezone" is:"zone or user"`
}

// AckChars is how much a reply may say beside HEARTBEAT_OK and still not be sent.
func (h Heartbeat) AckChars() int { return *cmp.Or(h.AckMaxChars, new(defaultAckChars)) }

// Route is the chat that a heartbeat writes to, if it has a target.
func (h Heartbeat) Route() (route run.Route, set bool) {
	if h.Target == "" || h.Target == "none" {
		return route, false
	}
	return run.Route{Channel: h.Target, To: string(h.To), Account: h.AccountID}, true
}

// whoBeats picks the agents with a heartbeat block of their own; else the one that
// the defaults name; else all, if there are defaults; else the default agent.
func (c *Config) whoBeats(entries []AgentEntry, named string) func(AgentEntry) bool {
	ownBlock := func(e AgentEntry) bool { return e.Heartbeat != nil }
	if slices.ContainsFunc(entries, ownBlock) {
		return ownBlock
	}
	if named == "" && c.Agents.Defaults.Heartbeat != nil {
		return func(AgentEntry) bool { return true }
	}
	return func(e AgentEntry) bool { return AgentID(e.ID) == AgentID(cmp.Or(named, c.defaultAgent)) }
}

func (c *Config) heartbeat(own *node, beats bool) (Heartbeat, error) {
	var h Heartbeat
	if defaults := c.Agents.Defaults.Heartbeat; defaults != nil {
		h = *defaults
	}
	if err := decodeOver(own, &h); err != nil || !beats {
		return h, err
	}
	h.Every = cmp.Or(h.Every, defaultHeartbeat)
	var err error
	h.Interval, err = duration.Parse(h.Every, time.Minute)
	return h, err
}
