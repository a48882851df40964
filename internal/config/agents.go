package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	mainAgent     = "main"
	maxAgentIDLen = 64
)

// Agents configures the agents. Use Config.Agent for one with its defaults applied.
type Agents struct {
	_ struct{} `quiet:"entries ownership"`

	Defaults AgentDefaults `json:"defaults"`
	List     []AgentEntry  `json:"list"`
}

// AgentDefaults applies to every agent.
type AgentDefaults struct {
	_ struct{} `foreign:"agentRuntime blockStreamingBreak blockStreamingChunk blockStreamingCoalesce blockStreamingDefault bootstrapPromptTruncationWarning contextInjection contextLimits contextPruning elevatedDefault embeddedHarness embeddedPi envelopeElapsed envelopeTimestamp envelopeTimezone experimental humanDelay imageGenerationModel imageMaxDimensionPx imageModel mediaGenerationAutoProviderFallback mediaMaxMb musicGenerationModel params pdfMaxBytesMb pdfMaxPages pdfModel promptOverlays reasoningDefault repoRoot runRetries silentReply skipBootstrap skipOptionalBootstrapFiles startupContext systemPromptOverride timeFormat toolProgressDetail typingIntervalSeconds typingMode verboseDefault videoGenerationModel" newer:"authInheritance cwd decisionModel embeddedAgent fastModeDefault imageQuality mediaModels memory modelSelectionScope pdfMaxMb sessionStore typingMode utilityModel voiceModel" quiet:"systemAgent"`

	Workspace string      `json:"workspace" is:"path"`
	Model     ModelChoice `json:"model"`
	// Models maps "provider/model" to its settings. Unless empty or replaced by
	// ModelPolicy, it is the allowlist.
	Models                 map[string]ModelSettings `json:"models"`
	ModelPolicy            ModelPolicy              `json:"modelPolicy"`
	TimeoutSeconds         *int                     `json:"timeoutSeconds"`
	MaxConcurrent          int                      `json:"maxConcurrent" min:"1"`
	BootstrapMaxChars      int                      `json:"bootstrapMaxChars" min:"1"`
	BootstrapTotalMaxChars int                      `json:"bootstrapTotalMaxChars" min:"1"`
	UserTimezone           string                   `json:"userTimezone" is:"zone"`
	ThinkingDefault        string                   `json:"thinkingDefault" oneof:"off minimal low medium high xhigh adaptive max"`
	ContextTokens          int                      `json:"contextTokens"`
	Heartbeat              *Heartbeat               `json:"heartbeat"`
	Sandbox                Sandbox                  `json:"sandbox"`
	Subagents              Subagents                `json:"subagents"`
	Compaction             Compaction               `json:"compaction"`
	MemorySearch           MemorySearch             `json:"memorySearch"`
	CLIBackends            map[string]CLIBackend    `json:"cliBackends"`
	Skills                 []string                 `json:"skills"`
}

// AgentEntry is one element of agents.list.
type AgentEntry struct {
	_ struct{} `foreign:"agentRuntime bootstrapMaxChars bootstrapTotalMaxChars contextInjection contextLimits contextTokens embeddedHarness embeddedPi experimental fastModeDefault humanDelay params reasoningDefault runRetries runtime skillsLimits systemPromptOverride toolProgressDetail tts verboseDefault" newer:"cwd decisionModel embeddedAgent fastModeDefault memory typingMode utilityModel" quiet:"description"`

	ID              string                `json:"id" required:"true"`
	Default         bool                  `json:"default"`
	Name            string                `json:"name"`
	Identity        Identity              `json:"identity"`
	GroupChat       GroupChat             `json:"groupChat"`
	Workspace       string                `json:"workspace" is:"path"`
	AgentDir        string                `json:"agentDir" is:"path"`
	Model           ModelChoice           `json:"model"`
	ThinkingDefault string                `json:"thinkingDefault" oneof:"off minimal low medium high xhigh adaptive max"`
	Heartbeat       *Heartbeat            `json:"heartbeat"`
	Tools           Tools                 `json:"tools"`
	Sandbox         Sandbox               `json:"sandbox"`
	Subagents       Subagents             `json:"subagents"`
	MemorySearch    MemorySearch          `json:"memorySearch"`
	Skills          []string              `json:"skills"`
	Models          map[string]AgentModel `json:"models"`
	ModelPolicy     ModelPolicy           `json:"modelPolicy"`
}

// ModelPolicy is the allowlist as OpenClaw 2026.9 writes it. Allow has aliases, full names
// and prefixes that end in "*". Empty is any model, and nil is no policy.
type ModelPolicy struct {
	Allow []string `json:"allow"`
}

// MemorySearch configures the tools that search an agent's notes.
type MemorySearch struct {
	_       struct{} `foreign:"*"`
	Enabled *bool    `json:"enabled"`
}

// Agent is an agent with the defaults applied.
type Agent struct {
	ID, Name string
	Mentions Mentions
	// Workspace and Dir are absolute. Dir holds models.json and auth-profiles.json.
	Workspace, Dir string
	Model          ModelChoice
	Models         map[string]AgentModel
	ModelPolicy    ModelPolicy
	Thinking       string
	// Zone is the user's time zone, else the host's.
	Zone      *time.Location
	Heartbeat Heartbeat
	// Tools is the agent's own policy, which applies as well as Config.Tools.
	Tools     Tools
	Sandbox   Sandbox
	Subagents Subagents
	// NoMemorySearch turns the memory tools off.
	NoMemorySearch bool
	// Skills names the skills that the agent may use, unless it is nil.
	Skills []string
}

// ModelChoice is written as "provider/model" or as {primary, fallbacks}.
type ModelChoice struct {
	Primary   string   `json:"primary"`
	Fallbacks []string `json:"fallbacks"`
}

// ModelSettings is an entry of agents.defaults.models.
type ModelSettings struct {
	_ struct{} `foreign:"streaming" newer:"codeMode pickerRuntimes"`

	Alias        string  `json:"alias"`
	AgentRuntime Runtime `json:"agentRuntime"`
	Params       struct {
		_ struct{} `foreign:"*"`

		FastMode    *bool    `json:"fastMode"`
		Temperature *float64 `json:"temperature"`
		MaxTokens   int      `json:"maxTokens"`
		NumCtx      int      `json:"num_ctx"`
	} `json:"params"`
}

// Sandbox is a restriction that this program cannot enforce, so it turns tools off.
type Sandbox struct {
	_ struct{} `foreign:"backend browser docker prune scope sessionToolsVisibility ssh workspaceAccess workspaceRoot"`

	Mode string `json:"mode" oneof:"off non-main all"`
}

// Agent returns the agent that id names, in any spelling.
func (c *Config) Agent(id string) (Agent, bool) {
	agent, ok := c.agents[AgentID(id)]
	return agent, ok
}

// DefaultAgent is the id of the agent that owns whatever names none.
func (c *Config) DefaultAgent() string { return cmp.Or(c.defaultAgent, mainAgent) }

// AgentIDs lists the agents in the order of the config. The caller must not change it.
func (c *Config) AgentIDs() []string { return c.agentIDs }

// AllAgents lists the agents in the order of the config.
func (c *Config) AllAgents() []Agent {
	agents := make([]Agent, len(c.agentIDs))
	for i, id := range c.agentIDs {
		agents[i] = c.agents[id]
	}
	return agents
}

// AgentID turns text into an id that is safe in a session key and in a path.
func AgentID(text string) string {
	id := strings.ToLower(strings.TrimSpace(text))
	foreign := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-' }
	if len(id) > maxAgentIDLen || strings.IndexAny(id, "_-") == 0 || strings.ContainsFunc(id, foreign) {
		id = strings.Trim(strings.Join(strings.FieldsFunc(id, foreign), "-"), "-")
	}
	return cmp.Or(id[:min(len(id), maxAgentIDLen)], mainAgent)
}

// settleAgents works out each agent once, so that looking one up is cheap.
func (c *Config) settleAgents() error {
	section := c.source.root.get("agents")
	entries := c.Agents.List
	if len(entries) == 0 {
		entries = []AgentEntry{{ID: mainAgent}}
	}
	c.defaultAgent = chooseDefault(entries, section.get("defaults", "systemAgent", "agentId").string())
	beats := c.whoBeats(entries, section.get("defaults", "heartbeat", "agentId").string())
	zone, err := loadZone(c.Agents.Defaults.UserTimezone)
	if err != nil {
		return err
	}
	c.agents = make(map[string]Agent, len(entries))
	mentions := c.mentions("messages", c.Messages.GroupChat)
	for i, entry := range entries {
		agent := c.newAgent(entry, zone)
		agent.Mentions = c.agentMentions(entry, mentions)
		if _, repeated := c.agents[agent.ID]; repeated {
			c.warnf("agents.list names the agent %q more than once; the first entry counts", agent.ID)
			continue
		}
		if agent.Heartbeat, err = c.heartbeat(section.get("list").item(i).get("heartbeat"), beats(entry)); err != nil {
			return err
		}
		if mode := agent.Sandbox.Mode; mode != "" && mode != "off" {
			c.warnf("agent %q asks for sandbox mode %q, which cannot be enforced, so its exec and file tools are off; "+
				"set sandbox.mode to \"off\" to run them on this host", agent.ID, mode)
		}
		c.agents[agent.ID] = agent
		c.agentIDs = append(c.agentIDs, agent.ID)
	}
	c.agentIDs = slices.Clip(c.agentIDs)
	return nil
}

func chooseDefault(entries []AgentEntry, systemAgent string) string {
	i := slices.IndexFunc(entries, func(e AgentEntry) bool { return e.Default })
	if i < 0 && systemAgent != "" {
		i = slices.IndexFunc(entries, func(e AgentEntry) bool { return AgentID(e.ID) == AgentID(systemAgent) })
	}
	return AgentID(entries[max(i, 0)].ID)
}

func (c *Config) newAgent(entry AgentEntry, zone *time.Location) Agent {
	defaults, id := &c.Agents.Defaults, AgentID(entry.ID)
	// An agent's own model does not fall back on the defaults' models.
	model := entry.Model
	if model.Primary == "" {
		model.Primary = defaults.Model.Primary
		if model.Fallbacks == nil {
			model.Fallbacks = defaults.Model.Fallbacks
		}
	}
	if entry.Skills == nil {
		entry.Skills = defaults.Skills
	}
	return Agent{
		Skills:    entry.Skills,
		Subagents: entry.Subagents.over(defaults.Subagents),
		ID:        id,
		Name:      entry.Name,
		Workspace: c.Paths.Expand(cmp.Or(entry.Workspace, c.defaultWorkspace(id))),
		Dir:       c.Paths.Expand(cmp.Or(entry.AgentDir, filepath.Join(c.Paths.State, "agents", id, "agent"))),
		Model:     model,
		Models:    entry.Models,
		Thinking:  cmp.Or(entry.ThinkingDefault, defaults.ThinkingDefault),
		Zone:      zone,
		Tools:     entry.Tools,
		Sandbox:   Sandbox{Mode: cmp.Or(entry.Sandbox.Mode, defaults.Sandbox.Mode)},

		ModelPolicy:    c.modelPolicy(entry),
		NoMemorySearch: !*cmp.Or(entry.MemorySearch.Enabled, defaults.MemorySearch.Enabled, new(true)),
	}
}

func (c *Config) modelPolicy(entry AgentEntry) ModelPolicy {
	if entry.ModelPolicy.Allow != nil {
		return entry.ModelPolicy
	}
	policy := c.Agents.Defaults.ModelPolicy
	// Once OpenClaw has moved the allowlist out of agents.defaults.models, that restricts nothing.
	if moved := c.source.root.get("meta", "migrations", "modelPolicyAllowlist"); policy.Allow == nil && moved != nil && moved.text == "true" {
		policy.Allow = []string{}
	}
	return policy
}

func (c *Config) defaultWorkspace(id string) string {
	shared := c.Agents.Defaults.Workspace
	switch {
	case id == c.defaultAgent:
		// As in OpenClaw, this follows the home directory and not the state directory.
		return cmp.Or(shared, filepath.Join(c.Paths.Home, stateDirName, "workspace"+profileSuffix(c.Paths.Profile)))
	case shared != "":
		return filepath.Join(shared, id)
	}
	return filepath.Join(c.Paths.State, "workspace-"+id)
}

// DefaultTurnSeconds is the timeout of a turn when the config has none.
const DefaultTurnSeconds = 600

// TurnSeconds is the timeout of a turn that has none of its own. Zero is no limit.
func (c *Config) TurnSeconds() int {
	return *cmp.Or(c.Agents.Defaults.TimeoutSeconds, new(DefaultTurnSeconds))
}

// Compaction configures how a conversation that outgrows its model is condensed.
type Compaction struct {
	_ struct{} `foreign:"*"`
	// Model writes the summary, in place of the turn's own.
	Model              string `json:"model"`
	CustomInstructions string `json:"customInstructions"`
}
