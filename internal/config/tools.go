package config

import (
	"strings"
)

// ToolPolicy picks tools by name, group or glob.
type ToolPolicy struct {
	Profile   string   `json:"profile" oneof:"minimal coding messaging full"`
	Allow     []string `json:"allow"`
	AlsoAllow []string `json:"alsoAllow"`
	Deny      []string `json:"deny"`
}

// ToolLists narrow the tools of a chat's turn.
type ToolLists struct {
	Allow     []string `json:"allow"`
	AlsoAllow []string `json:"alsoAllow"`
	Deny      []string `json:"deny"`
}

// Tools configures which tools a model gets, and how far they reach.
type Tools struct {
	_ struct{} `foreign:"codeMode elevated experimental links loopDetection media sandbox sessions_spawn toolSearch" newer:"github swarm updatePlan"`

	ToolPolicy
	ByProvider map[string]ToolPolicy `json:"byProvider"`
	Exec       Exec                  `json:"exec"`
	Web        Web                   `json:"web"`
	BySender   map[string]*ToolLists `json:"toolsBySender"`
	Message    MessageTool           `json:"message"`
	Sessions   struct {
		Visibility string `json:"visibility" oneof:"self tree agent all"`
	} `json:"sessions"`
	AgentToAgent struct {
		Enabled bool     `json:"enabled"`
		Allow   []string `json:"allow"`
	} `json:"agentToAgent"`
	Subagents struct {
		_     struct{}   `foreign:"model"`
		Tools ToolPolicy `json:"tools"`
	} `json:"subagents"`
	FS struct {
		WorkspaceOnly *bool `json:"workspaceOnly"`
	} `json:"fs"`
}

// MessageTool says where the message tool may write from a run that has a chat of its own.
type MessageTool struct {
	_       struct{} `foreign:"allowCrossContextSend broadcast"`
	Actions struct {
		Allow []string `json:"allow"`
	} `json:"actions"`
	CrossContext struct {
		_                    struct{} `foreign:"marker"`
		AllowWithinProvider  *bool    `json:"allowWithinProvider"`
		AllowAcrossProviders *bool    `json:"allowAcrossProviders"`
	} `json:"crossContext"`
}

// Exec configures the exec tool and, as in OpenClaw, apply_patch.
type Exec struct {
	_ struct{} `foreign:"approvalRunningNoticeMs backgroundMs cleanupMs commandHighlighting node notifyOnExit notifyOnExitEmptySuccess" newer:"grantExpiryDays reviewer"`

	TimeoutSec  int      `json:"timeoutSec" min:"1"`
	Host        string   `json:"host" oneof:"auto sandbox gateway node"`
	Security    string   `json:"security" oneof:"deny allowlist full"`
	Ask         string   `json:"ask" oneof:"off on-miss always"`
	PathPrepend []string `json:"pathPrepend"`

	// SafeBins names filters that need no allowlist entry. Nil means the usual ones.
	SafeBins           []string                  `json:"safeBins"`
	SafeBinTrustedDirs []string                  `json:"safeBinTrustedDirs"`
	SafeBinProfiles    map[string]SafeBinProfile `json:"safeBinProfiles"`
	StrictInlineEval   *bool                     `json:"strictInlineEval"`

	ApplyPatch struct {
		Enabled       *bool    `json:"enabled"`
		WorkspaceOnly *bool    `json:"workspaceOnly"`
		AllowModels   []string `json:"allowModels"`
	} `json:"applyPatch"`
}

// PathPrepend returns the absolute directories that come first in the PATH of an agent's commands.
func (c *Config) PathPrepend(agent Agent) []string {
	written := agent.Tools.Exec.PathPrepend
	if written == nil {
		written = c.Tools.Exec.PathPrepend
	}
	var dirs []string
	for _, dir := range written {
		if dir = strings.TrimSpace(dir); dir != "" {
			dirs = append(dirs, c.Paths.expandFrom(agent.Workspace, dir))
		}
	}
	return dirs
}

// SafeBinProfile says which arguments keep a filter on its standard input.
type SafeBinProfile struct {
	MinPositional     int      `json:"minPositional"`
	MaxPositional     *int     `json:"maxPositional"`
	AllowedValueFlags []string `json:"allowedValueFlags"`
	DeniedFlags       []string `json:"deniedFlags"`
}
