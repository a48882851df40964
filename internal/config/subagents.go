package config

import "cmp"

// Subagents configures the runs that an agent starts for parts of its work.
type Subagents struct {
	_                   struct{}    `foreign:"announceTimeoutMs archiveAfterMinutes delegationMode requireAgentId"`
	MaxConcurrent       int         `json:"maxConcurrent" min:"1"`
	MaxSpawnDepth       int         `json:"maxSpawnDepth" min:"1"`
	MaxChildrenPerAgent int         `json:"maxChildrenPerAgent" min:"1"`
	RunTimeoutSeconds   int         `json:"runTimeoutSeconds"`
	Model               ModelChoice `json:"model"`
	Thinking            string      `json:"thinking" is:"thinking"`
	// AllowAgents are the agents that may be asked besides the caller's own, or "*".
	AllowAgents []string `json:"allowAgents"`
}

// over returns the settings with those that they leave open taken from defaults.
func (s Subagents) over(defaults Subagents) Subagents {
	s.MaxConcurrent = cmp.Or(defaults.MaxConcurrent, 8)
	s.MaxSpawnDepth = min(cmp.Or(s.MaxSpawnDepth, defaults.MaxSpawnDepth, 1), 5)
	s.MaxChildrenPerAgent = cmp.Or(s.MaxChildrenPerAgent, defaults.MaxChildrenPerAgent, 5)
	s.RunTimeoutSeconds = cmp.Or(s.RunTimeoutSeconds, defaults.RunTimeoutSeconds)
	s.Thinking = cmp.Or(s.Thinking, defaults.Thinking)
	if s.Model.Primary == "" {
		s.Model = defaults.Model
	}
	if s.AllowAgents == nil {
		s.AllowAgents = defaults.AllowAgents
	}
	return s
}
