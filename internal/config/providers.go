package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
)

// Models lists the model providers.
type Models struct {
	_ struct{} `foreign:"catalogRefresh pricing"`

	// Mode "replace" leaves out the providers that only a models.json names.
	Mode      string               `json:"mode" oneof:"merge replace"`
	Providers map[string]*Provider `json:"providers"`

	// own holds, by agent, the providers that its own models.json adds or completes.
	own map[string]map[string]*Provider
	// profiles holds each agent's auth profiles.
	profiles map[string][]Credential
}

// Provider is a model service.
type Provider struct {
	_ struct{} `foreign:"injectNumCtxForOpenAICompat localService params request" newer:"region"`

	BaseURL string `json:"baseUrl"`
	API     string `json:"api"`
	// APIKey is only what is written here. Config.Credentials has the keys to use.
	APIKey Secret `json:"apiKey"`
	// Auth "api-key" puts APIKey before any auth profile.
	Auth string `json:"auth"`
	// AuthHeader sends the key as a bearer token.
	AuthHeader     *bool             `json:"authHeader"`
	Headers        map[string]Secret `json:"headers"`
	TimeoutSeconds float64           `json:"timeoutSeconds"`
	AgentRuntime   Runtime           `json:"agentRuntime"`
	Models         []Model           `json:"models"`
	// Limits are the defaults for its models.
	Limits
}

// Model is one model of a provider.
type Model struct {
	_ struct{} `foreign:"headers" newer:"mediaInput thinkingLevelMap" quiet:"metadataSource"`

	ID        string `json:"id" required:"true"`
	Name      string `json:"name"`
	API       string `json:"api"`
	BaseURL   string `json:"baseUrl"`
	Reasoning bool   `json:"reasoning"`
	// Input lists what the model takes, such as "text" and "image".
	Input        []string `json:"input"`
	AgentRuntime Runtime  `json:"agentRuntime"`
	Limits
	Params struct {
		_ struct{} `foreign:"*"`

		// NumCtx is the window that Ollama loads the model with.
		NumCtx int `json:"num_ctx"`
	} `json:"params"`
	// Cost holds the prices, in dollars for a million tokens.
	Cost json.RawMessage `json:"cost"`
	// Compat holds the switches for servers that differ from OpenAI's.
	Compat json.RawMessage `json:"compat"`
}

// Limits are a model's sizes in tokens. ContextTokens is how much of the window to use.
type Limits struct {
	ContextWindow int `json:"contextWindow"`
	ContextTokens int `json:"contextTokens"`
	MaxTokens     int `json:"maxTokens"`
}

// Runtime says what runs a model. Only ClaudeCLI differs from the default.
type Runtime struct {
	_  struct{} `foreign:"fallback"`
	ID string   `json:"id"`
}

// AgentModel is an entry of an agent's own models, which are keyed like agents.defaults.models.
type AgentModel struct {
	_            struct{} `foreign:"alias params streaming"`
	AgentRuntime Runtime  `json:"agentRuntime"`
}

// Providers returns those that are configured for an agent. The caller must not change them.
func (c *Config) Providers(agentID string) map[string]*Provider {
	own := c.Models.own[agentID]
	if len(own) == 0 {
		return c.Models.Providers
	}
	all := maps.Clone(c.Models.Providers)
	maps.Copy(all, own)
	return all
}

// Provider returns an agent's configured provider by any of its names, and that name
// as the config spells it. The provider is nil if there is none.
func (c *Config) Provider(agentID, name string) (string, *Provider) {
	providers := c.Providers(agentID)
	if provider := providers[name]; provider != nil {
		return name, provider
	}
	id := canonicalProvider(name)
	for _, key := range slices.Sorted(maps.Keys(providers)) {
		if canonicalProvider(key) == id && providers[key] != nil {
			return key, providers[key]
		}
	}
	return id, nil
}

// eachProvider visits the providers of every agent.
func (c *Config) eachProvider(visit func(id string, p *Provider)) {
	for _, agentID := range append([]string{""}, c.agentIDs...) {
		providers := c.Models.own[agentID]
		if agentID == "" {
			providers = c.Models.Providers
		}
		for _, id := range slices.Sorted(maps.Keys(providers)) {
			visit(id, providers[id])
		}
	}
}

func (c *Config) addProviderSecrets(b *batch) {
	c.eachProvider(func(id string, p *Provider) {
		if name := p.APIKey.Value(); c.namesKeyVariable(id, name) {
			p.APIKey = c.secretVariable(name)
		}
		b.add(p.APIKey, func(s Secret) { p.APIKey = s })
		for name, value := range p.Headers {
			if value.isRef() || isCredentialHeader(name) {
				b.add(value, func(s Secret) { p.Headers[name] = s })
			}
		}
	})
	c.addBackendSecrets(b)
}

// namesKeyVariable reports whether an apiKey is the name of a variable, not a key.
func (c *Config) namesKeyVariable(provider, key string) bool {
	known, _ := KnownProvider(provider)
	return dotenv.IsName(key) && strings.Contains(key, "_") && (c.Getenv(key) != "" || slices.Contains(known.Variables(), key))
}

// pickDefaultModel lets a key alone make a working installation. As in OpenClaw,
// OpenAI's model is the default beside models that the config lists; no other is.
func (c *Config) pickDefaultModel() {
	listed := len(c.Agents.Defaults.Models) > 0
	c.eachProvider(func(_ string, p *Provider) { listed = listed || len(p.Models) > 0 })
	for id, agent := range c.agents {
		for _, known := range &knownProviders {
			if agent.Model.Primary != "" || known.model == "" || listed && known.ID != "openai" {
				break
			}
			if len(c.Credentials(id, known.ID)) > 0 {
				agent.Model.Primary = known.ID + "/" + known.model
				c.agents[id] = agent
			}
		}
	}
}

// guardProviders covers the key of every provider that a run could call. The key of
// one that the allowlist rules out is the user's own, and reaches commands.
func (c *Config) guardProviders() {
	callable := map[string]bool{}
	c.eachProvider(func(id string, p *Provider) {
		c.guard.addURL(p.BaseURL)
		callable[canonicalProvider(id)] = true
	})
	names, anyProvider := c.allowedModels()
	for _, name := range names {
		if provider, _, ok := strings.Cut(name, "/"); ok {
			callable[canonicalProvider(provider)] = true
		} else if name != "" && !c.isAlias(name) {
			// A built-in alias or a bare id does not say whose it is.
			anyProvider = true
		}
	}
	for _, known := range &knownProviders {
		// Hugging Face's token is mostly there for downloads.
		if anyProvider && known.BaseURL != "" && known.ID != "huggingface" {
			callable[known.ID] = true
		}
	}
	for id := range callable {
		known, _ := KnownProvider(id)
		c.guard.addURL(c.Getenv(known.BaseURLVariable()))
		for _, key := range c.variableKeys(known) {
			c.guardVariable(key.Source)
			c.guard.addValue(key.Key.Value())
		}
	}
}

// allowedModels returns the names that an agent may run, and whether some agent has no allowlist.
func (c *Config) allowedModels() (names []string, unlimited bool) {
	listed := slices.Collect(maps.Keys(c.Agents.Defaults.Models))
	for _, agent := range c.agents {
		allow := agent.ModelPolicy.Allow
		unlimited = unlimited || len(allow) == 0 && (allow != nil || len(listed) == 0)
		names = append(append(append(names, allow...), agent.Model.Primary), agent.Model.Fallbacks...)
	}
	return append(names, listed...), unlimited
}

func (c *Config) isAlias(name string) bool {
	for _, settings := range c.Agents.Defaults.Models {
		if strings.EqualFold(settings.Alias, name) {
			return true
		}
	}
	return false
}
