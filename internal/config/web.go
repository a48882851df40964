package config

import (
	"cmp"
	"strings"
)

// The search providers that this program has.
const (
	Brave   = "brave"
	SearXNG = "searxng"
)

const braveKeyVariable = "BRAVE_API_KEY"

// Web configures web_fetch and web_search. A number that is zero stands for the tool's default.
type Web struct {
	_      struct{}  `foreign:"x_search"`
	Fetch  WebFetch  `json:"fetch"`
	Search WebSearch `json:"search"`
}

// Proxy is OpenClaw's filter for all that it connects to. It is a restriction that this
// program cannot enforce, so it turns tools off.
type Proxy struct {
	_       struct{} `foreign:"loopbackMode tls"`
	Enabled *bool    `json:"enabled"`
	URL     string   `json:"proxyUrl"`
}

// On reports whether the config asks for the proxy.
func (p Proxy) On() bool { return *cmp.Or(p.Enabled, new(p.URL != "")) }

// HostPolicy widens or narrows where a URL that a model chose may lead.
type HostPolicy struct {
	DangerouslyAllowPrivateNetwork bool     `json:"dangerouslyAllowPrivateNetwork"`
	AllowedHostnames               []string `json:"allowedHostnames"`
	BlockedHostnames               []string `json:"blockedHostnames"`
}

// WebFetch configures web_fetch.
type WebFetch struct {
	_ struct{} `foreign:"cacheTtlMinutes firecrawl provider useTrustedEnvProxy" newer:"headers"`

	Enabled          *bool  `json:"enabled"`
	MaxChars         int    `json:"maxChars"`
	MaxCharsCap      int    `json:"maxCharsCap"`
	MaxResponseBytes int    `json:"maxResponseBytes"`
	MaxRedirects     *int   `json:"maxRedirects"`
	TimeoutSeconds   int    `json:"timeoutSeconds"`
	UserAgent        string `json:"userAgent"`
	Readability      *bool  `json:"readability"`
	SSRFPolicy       struct {
		HostPolicy
		AllowRFC2544BenchmarkRange bool `json:"allowRfc2544BenchmarkRange"`
		AllowIPv6UniqueLocalRange  bool `json:"allowIpv6UniqueLocalRange"`
	} `json:"ssrfPolicy"`
}

// On reports whether web_fetch is enabled.
func (f WebFetch) On() bool { return !isOff(f.Enabled) }

// MainContentOnly reports whether a page's menus and other surroundings are left out.
func (f WebFetch) MainContentOnly() bool { return !isOff(f.Readability) }

// WebSearch configures web_search. In a resolved config Provider is the one that
// is named or else found, and Brave or SearXNG holds its settings from every source.
type WebSearch struct {
	_              struct{} `foreign:"cacheTtlMinutes duckduckgo exa firecrawl gemini grok kimi minimax ollama openaiCodex perplexity tavily"`
	Enabled        *bool    `json:"enabled"`
	Provider       string   `json:"provider"`
	MaxResults     int      `json:"maxResults"`
	TimeoutSeconds int      `json:"timeoutSeconds"`
	// APIKey is the oldest place of Brave's key.
	APIKey  Secret        `json:"apiKey"`
	Brave   SearchService `json:"brave"`
	SearXNG SearchService `json:"searxng"`
}

// On reports whether web_search is enabled.
func (s WebSearch) On() bool { return !isOff(s.Enabled) }

// SearchService is how to reach a search provider.
type SearchService struct {
	_          struct{} `foreign:"mode"`
	APIKey     Secret   `json:"apiKey"`
	BaseURL    Secret   `json:"baseUrl"`
	Categories string   `json:"categories"`
	Language   string   `json:"language"`
}

// searchPlugins is the part of OpenClaw's plugins section that sets up search providers.
type searchPlugins struct {
	_       struct{} `foreign:"*"`
	Entries struct {
		_       struct{}     `foreign:"*"`
		Brave   searchPlugin `json:"brave"`
		SearXNG searchPlugin `json:"searxng"`
	} `json:"entries"`
}

type searchPlugin struct {
	_       struct{} `foreign:"*"`
	Enabled *bool    `json:"enabled"`
	Config  struct {
		WebSearch SearchService `json:"webSearch"`
	} `json:"config"`
}

// over returns the plugin's settings, with older ones where it has none.
func (p searchPlugin) over(older SearchService) SearchService {
	if isOff(p.Enabled) {
		return SearchService{}
	}
	s := p.Config.WebSearch
	return SearchService{
		APIKey: cmp.Or(s.APIKey, older.APIKey), BaseURL: cmp.Or(s.BaseURL, older.BaseURL),
		Categories: cmp.Or(s.Categories, older.Categories), Language: cmp.Or(s.Language, older.Language),
	}
}

// addWebSecrets picks the search provider, and resolves the secrets of that one alone.
func (c *Config) addWebSecrets(b *batch) {
	root := c.source.root
	for _, section := range []*node{root.get("browser"), root.get("tools", "web"),
		root.get("plugins", "entries", Brave), root.get("plugins", "entries", SearXNG)} {
		c.guardTree(section)
	}
	search := &c.Tools.Web.Search
	if !search.On() {
		return
	}
	c.settleSearch(search)
	service := &search.SearXNG
	if search.Provider == Brave {
		service = &search.Brave
		b.add(service.APIKey, func(s Secret) { service.APIKey = s })
	} else if search.Provider != SearXNG {
		return
	}
	if service.BaseURL.isRef() {
		b.add(service.BaseURL, func(s Secret) { service.BaseURL = s })
	}
	c.guard.addURL(service.BaseURL.Value())
}

func (c *Config) settleSearch(search *WebSearch) {
	var section searchPlugins
	if err := decodeOver(c.source.root.get("plugins"), &section); err != nil {
		c.warnf("the search plugins' settings are ignored: %v", err)
		section = searchPlugins{}
	}
	search.Brave.APIKey = cmp.Or(search.Brave.APIKey, search.APIKey, c.secretVariable(braveKeyVariable))
	search.SearXNG.BaseURL = cmp.Or(search.SearXNG.BaseURL, c.secretVariable("SEARXNG_BASE_URL"))
	search.Brave, search.SearXNG = section.Entries.Brave.over(search.Brave), section.Entries.SearXNG.over(search.SearXNG)

	search.Provider = strings.ToLower(strings.TrimSpace(search.Provider))
	switch {
	case search.Provider != "":
	case search.Brave.APIKey.IsSet():
		search.Provider = Brave
	case search.SearXNG.BaseURL.IsSet():
		search.Provider = SearXNG
	}
	if search.Provider == Brave {
		c.guardVariable(braveKeyVariable)
	}
}
