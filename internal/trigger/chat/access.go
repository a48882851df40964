package chat

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/config"
)

// visit is a message, and what the config makes of it.
type visit struct {
	channel.Incoming
	address
	cfg      *config.Config
	settings *config.ChatAccount
	// layers are the settings of its space, group and topic, the narrowest first.
	layers []*config.ChatGroup
	// listed means that the config has an entry for its group, or for all.
	listed bool
	// off means that its space, its group or its topic is shut out.
	off bool
}

func newVisit(cfg *config.Config, at address, message channel.Incoming) *visit {
	v := &visit{Incoming: message, address: at, cfg: cfg, settings: cfg.ChatAccount(at.channel, at.account)}
	v.Route.Channel, v.Route.Account = at.channel, at.account
	if v.direct() {
		return v
	}
	groups := v.settings.Groups
	space := cmp.Or(v.settings.Spaces[v.Space], v.settings.Spaces[config.Anyone])
	if space != nil {
		groups = space.Channels
	}
	group := cmp.Or(groups[v.Peer], groups[v.Parent])
	if group == nil && space != nil {
		group = byTitle(groups, v.Title)
	}
	v.listed = group != nil || groups[config.Anyone] != nil || space != nil && len(groups) == 0
	for _, layer := range []*config.ChatGroup{group, groups[config.Anyone]} {
		if layer != nil && v.Topic != "" {
			v.layers = append(v.layers, cmp.Or(layer.Topics[v.Topic], layer.Topics[config.Anyone]))
		}
	}
	// The entry for all groups does not shut out one that has its own.
	v.off = slices.ContainsFunc([]*config.ChatGroup{cmp.Or(v.layers...), cmp.Or(group, groups[config.Anyone]), space}, (*config.ChatGroup).Off)
	v.layers = slices.DeleteFunc(append(v.layers, group, groups[config.Anyone], space), func(g *config.ChatGroup) bool { return g == nil })
	v.hearName()
	return v
}

// byTitle finds a group by its name. That is safe only within a listed space: anyone can name a group elsewhere.
func byTitle(groups map[string]*config.ChatGroup, title string) *config.ChatGroup {
	slug := func(name string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		// A group must not pass for another by taking its id as a name.
		if key := slug(name); key == slug(title) && strings.ContainsFunc(key, unicode.IsLetter) {
			return groups[name]
		}
	}
	return nil
}

// inherited returns the narrowest layer's setting that is not zero.
func inherited[T comparable](v *visit, setting func(*config.ChatGroup) T) (value T) {
	for _, layer := range v.layers {
		value = cmp.Or(value, setting(layer))
	}
	return value
}

func (v *visit) direct() bool { return v.Place == channel.Direct }

func (v *visit) people(list []config.Text) config.People { return v.cfg.People(v.channel, list) }

func (v *visit) owner() bool { return v.cfg.Owners(v.channel, v.settings).Names(v.Sender.ID) }

// groupRefusal says why a message in a group is not let in, or is empty.
func (v *visit) groupRefusal() string {
	policy := cmp.Or(inherited(v, func(g *config.ChatGroup) string { return g.GroupPolicy }), v.settings.GroupPolicy)
	if policy == "disabled" || v.off {
		return "the group is disabled"
	}
	if !v.listed && !v.admitsUnlisted(policy) {
		return "the group is not in the config"
	}
	if !v.member(policy) {
		return "the sender is not on the group's allowlist"
	}
	return ""
}

func (v *visit) admitsUnlisted(policy string) bool {
	noList := len(v.settings.Groups)+len(v.settings.Spaces) == 0
	if policy == "open" {
		return noList || v.settings.TrustMembers && len(v.settings.Spaces) == 0
	}
	// With only a list of senders, those may write in any group.
	return noList && len(v.settings.GroupAllowFrom) > 0
}

// ownList is the narrowest layer that says who may write, if any.
func (v *visit) ownList() *config.ChatGroup {
	return inherited(v, func(g *config.ChatGroup) *config.ChatGroup {
		if len(g.AllowFrom)+len(g.Users)+len(g.Roles) == 0 {
			return nil
		}
		return g
	})
}

func (v *visit) member(policy string) bool {
	switch own := v.ownList(); {
	case own != nil:
		return v.people(slices.Concat(own.AllowFrom, own.Users)).Admits(v.Sender.ID) || v.hasRole(own.Roles)
	case policy == "open":
		return true
	case len(v.settings.GroupAllowFrom) > 0:
		return v.people(v.settings.GroupAllowFrom).Admits(v.Sender.ID)
	}
	return v.settings.TrustMembers || v.people(v.settings.AllowFrom).Admits(v.Sender.ID)
}

func (v *visit) hasRole(roles []config.Text) bool {
	return slices.ContainsFunc(roles, func(role config.Text) bool {
		return slices.Contains(v.Sender.Roles, strings.TrimPrefix(string(role), "role:"))
	})
}

// addressed reports whether a message is meant for the bot.
func (v *visit) addressed() bool {
	required := *cmp.Or(inherited(v, func(g *config.ChatGroup) *bool { return g.RequireMention }), v.settings.RequireMention, new(true))
	return v.direct() || !required || v.Mentioned
}

// hearName looks for the name of the agent that a group's message is routed to. As with the
// service's own mention, a command may follow it.
func (v *visit) hearName() {
	agent, _ := v.cfg.Agent(v.session().AgentID)
	rest, found := agent.Mentions.Cut(v.Text)
	if v.Mentioned = v.Mentioned || found; strings.HasPrefix(rest, "/") {
		v.Text = rest
	}
}

// mayCommand reports whether a sender who has been let in may use slash commands.
func (v *visit) mayCommand() bool {
	lists := v.cfg.Commands.AllowFrom
	for _, key := range []string{v.channel, config.Anyone} {
		if list, ok := lists[key]; ok {
			return v.people(list).Admits(v.Sender.ID)
		}
	}
	own := cmp.Or(v.ownList(), &config.ChatGroup{})
	return v.direct() || v.owner() || v.people(slices.Concat(v.settings.AllowFrom, v.settings.GroupAllowFrom, own.AllowFrom, own.Users)).Names(v.Sender.ID)
}
