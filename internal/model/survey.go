package model

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

// List describes the agent's default model, its fallbacks, those that the config
// names and, with all, the built-in ones. It calls no provider.
func List(cfg *config.Config, agent config.Agent, all bool) []protocol.Model {
	c := catalog{cfg: cfg, agent: agent}
	list, index := []protocol.Model{}, map[string]int{}
	add := func(name string, tags ...string) {
		info := c.info(name)
		key := strings.ToLower(info.Key)
		if _, seen := index[key]; !seen {
			index[key], list = len(list), append(list, info)
		}
		list[index[key]].Tags = append(list[index[key]].Tags, tags...)
	}
	if primary := c.primary(); primary != "" {
		add(primary, "default")
	}
	for i, name := range agent.Model.Fallbacks {
		add(name, fmt.Sprintf("fallback#%d", i+1))
	}
	models := c.named()
	if all {
		models = append(models, builtInModels()...)
	}
	for _, model := range models {
		if all || c.allows(model) {
			add(model.String())
		}
	}
	for i, info := range list {
		if settings, ok := c.settings(ref{info.Provider, info.ID}); ok {
			if list[i].Tags = append(list[i].Tags, "configured"); settings.Alias != "" {
				list[i].Tags = append(list[i].Tags, "alias:"+settings.Alias)
			}
		}
	}
	return list
}

func (c catalog) info(name string) protocol.Model {
	info := protocol.Model{Key: name, Name: name, Input: "text", Tags: []string{}}
	bare, _ := c.split(name)
	var t Target
	full, err := c.expand(bare)
	if err == nil {
		info.Key, info.Provider, info.ID = full.String(), full.provider, full.id
		t, err = c.target(full)
	}
	if err != nil {
		info.Missing, info.Problem = true, err.Error()
		return info
	}
	info.Key, info.Provider, info.ID, info.Name = t.String(), t.Provider, t.ID, cmp.Or(t.Name, t.ID)
	info.Reasoning, info.ContextWindow, info.Local = t.Reasoning, t.ContextWindow, t.Local()
	if t.Vision {
		info.Input = "text+image"
	}
	if len(t.price.tiers) > 0 {
		r := t.price.tiers[0].rates
		info.Cost = &protocol.ModelCost{Input: r.input, Output: r.output, CacheRead: r.cacheRead, CacheWrite: r.cacheWrite}
	}
	if _, err = c.resolve(name); err == nil && t.API == ClaudeCLI {
		err = c.findClaude()
	}
	if info.Available = err == nil; err != nil {
		info.Problem = err.Error()
	}
	return info
}

// findClaude looks where the driver will start it from, which the backend's own PATH decides.
func (c catalog) findClaude() error {
	backend := c.cfg.Agents.Defaults.CLIBackends[ClaudeCLI]
	path, err := proc.FindProgram(backend.Program(), []string{"PATH=" + backend.Env["PATH"].Value()})
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return fmt.Errorf("the program %s is not found: run `npm install -g @anthropic-ai/claude-code`, or set agents.defaults.cliBackends.claude-cli.command", backend.Program())
	}
	return nil
}

// Survey judges an agent's models and credentials without calling a provider. The
// config is a resolved one. With a nil q it leaves out cooldowns.
func Survey(q store.Querier, cfg *config.Config, agent config.Agent) (protocol.ModelStatus, error) {
	c := catalog{cfg: cfg, agent: agent}
	s := protocol.ModelStatus{
		ConfigPath: cfg.Paths.Config, AgentID: agent.ID, AgentDir: agent.Dir, DefaultModel: c.primary(), PricesAsOf: PricesAsOf,
		Fallbacks: append([]string{}, agent.Model.Fallbacks...), Aliases: map[string]string{}, Allowed: []string{}, Problems: []string{},
		Auth: protocol.AuthStatus{StorePath: agent.ProfilesFile(), MissingProvidersInUse: []string{}, Providers: []protocol.ProviderStatus{}, UnusableProfiles: []protocol.KeyStatus{}},
	}
	for key, settings := range cfg.Agents.Defaults.Models {
		if settings.Alias != "" {
			s.Aliases[settings.Alias] = key
		}
	}
	allowlist, _ := c.allowlist()
	s.Allowed = append(s.Allowed, allowlist...)
	slices.Sort(s.Allowed)
	if s.DefaultModel == "" {
		s.Problems = append(s.Problems, c.noModel().Error())
	}
	for _, provider := range c.judge(&s) {
		status := protocol.ProviderStatus{Provider: provider}
		var err error
		if status.Credentials, err = c.keyStatuses(q, provider); err != nil {
			return s, err
		}
		s.Auth.Providers = append(s.Auth.Providers, status)
		for _, key := range status.Credentials {
			if key.Until != 0 {
				s.Auth.UnusableProfiles = append(s.Auth.UnusableProfiles, key)
			}
		}
	}
	return s, nil
}

// judge notes the problems of the default model and its fallbacks. It returns the
// providers that the config or a profile names.
func (c catalog) judge(s *protocol.ModelStatus) (providers []string) {
	for _, info := range List(c.cfg, c.agent, false) {
		if !info.Missing {
			providers = append(providers, info.Provider)
		}
		if slices.Contains(info.Tags, "default") {
			s.ResolvedDefault = info.Key
		} else if !slices.ContainsFunc(info.Tags, func(tag string) bool { return strings.HasPrefix(tag, "fallback#") }) {
			continue
		}
		if !info.Available {
			s.Problems = append(s.Problems, info.Problem)
			if missing := &s.Auth.MissingProvidersInUse; info.Provider != "" && !slices.Contains(*missing, info.Provider) {
				*missing = append(*missing, info.Provider)
			}
		}
	}
	for _, profile := range c.cfg.Profiles(c.agent.ID) {
		name, _ := c.cfg.Provider(c.agent.ID, profile.Provider)
		providers = append(providers, name)
	}
	slices.Sort(providers)
	return slices.Compact(providers)
}

func (c catalog) keyStatuses(q store.Querier, provider string) ([]protocol.KeyStatus, error) {
	known, _ := config.KnownProvider(provider)
	if known.API == ClaudeCLI {
		return []protocol.KeyStatus{{Provider: provider, Type: config.OAuth, Source: "claude auth status", Kind: "external", Reason: "the claude program has its own login"}}, nil
	}
	keys := c.cfg.Credentials(c.agent.ID, provider)
	tried := len(keys)
	for _, profile := range c.cfg.Profiles(c.agent.ID) {
		if profile.Provider == known.ID && !slices.Contains(keys, profile) {
			keys = append(keys, profile)
		}
	}
	// What a login is depends on where it is sent. A provider that cannot be reached has said so already.
	var where Target
	if o, err := c.offer(ref{provider, "any"}); err == nil {
		_ = c.connect(&where, o)
	}
	statuses := make([]protocol.KeyStatus, len(keys))
	for i, key := range keys {
		s := protocol.KeyStatus{ProfileID: key.Profile, Provider: provider, Type: key.Type, Source: key.Source, Kind: "ok"}
		switch {
		case i >= tried:
			s.Kind, s.Reason = "excluded", "left out by auth.order or by the provider's auth"
		case key.Unusable() != "":
			s.Kind, s.Reason = "unusable", key.Unusable()
		case isLogin(where, key):
			s.Kind, s.Reason = "unusable", "it is a Claude subscription's, which only claude-cli can use"
		case q != nil:
			rest, err := store.Fact[Cooldown](q, cooldownName(key))
			if err != nil {
				return nil, fmt.Errorf("read the cooldown of %s: %w", keyName(key), err)
			}
			if left := time.Until(rest.Until); left > 0 {
				s.Kind, s.Reason, s.Model = "cooldown", string(rest.Reason), rest.Model
				s.Until, s.RemainingMs = rest.Until.UnixMilli(), left.Milliseconds()
			}
		}
		statuses[i] = s
	}
	return statuses, nil
}
