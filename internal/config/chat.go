package config

import (
	"cmp"
	"slices"
	"strings"
)

// Binding gives the messages that it matches to an agent.
type Binding struct {
	_       struct{} `foreign:"acp"`
	Type    string   `json:"type"`
	Comment string   `json:"comment"`
	AgentID string   `json:"agentId" required:"true"`
	Match   struct {
		Channel string `json:"channel" required:"true"`
		// AccountID is "*" for any, and empty for the account "default".
		AccountID string `json:"accountId"`
		Peer      *struct {
			Kind string `json:"kind" oneof:"direct dm group channel"`
			ID   Text   `json:"id" required:"true"`
		} `json:"peer"`
		GuildID Text   `json:"guildId"`
		TeamID  Text   `json:"teamId"`
		Roles   []Text `json:"roles"`
	} `json:"match" required:"true"`
	Session struct {
		_ struct{} `newer:"groupScope"`

		DMScope string `json:"dmScope" oneof:"main per-peer per-channel-peer per-account-channel-peer"`
	} `json:"session"`
}

// Commands says who owns the agents, and who may use slash commands.
type Commands struct {
	_              struct{} `foreign:"bash bashForegroundMs config debug mcp native nativeSkills ownerDisplay ownerDisplaySecret plugins restart useAccessGroups"`
	Text           *bool    `json:"text"`
	OwnerAllowFrom []Text   `json:"ownerAllowFrom"`
	// AllowFrom is keyed by channel, or "*".
	AllowFrom map[string][]Text `json:"allowFrom"`
}

// Messages configures how chat messages are taken.
type Messages struct {
	_         struct{}  `foreign:"*"`
	GroupChat GroupChat `json:"groupChat"`
}

func (c *Config) settleChat() error {
	for _, binding := range c.Bindings {
		if _, ok := c.Agent(binding.AgentID); !ok {
			c.warnf("bindings: there is no agent %s, so its messages get an error; add it to agents.list", quote(binding.AgentID))
		}
	}
	return nil
}

// BoundAccounts maps each agent to the first account of a channel that a binding names for it.
func (c *Config) BoundAccounts(channel string) map[string]string {
	bound := map[string]string{}
	for _, b := range slices.Backward(c.Bindings) {
		named := strings.TrimSpace(b.Match.AccountID)
		_, exists := c.Chats()[channel].Accounts[AgentID(named)]
		if b.Routes(channel) && named != "" && named != Anyone && exists {
			bound[AgentID(b.AgentID)] = AgentID(named)
		}
	}
	return bound
}

// Routes reports whether the binding is one for the messages of a channel.
func (b Binding) Routes(channel string) bool {
	return (b.Type == "" || b.Type == "route") && strings.EqualFold(strings.TrimSpace(b.Match.Channel), channel)
}

// Owners lists the owners on an account: commands.ownerAllowFrom, else its allowFrom.
func (c *Config) Owners(channel string, account *ChatAccount) People {
	list := account.AllowFrom
	if len(c.Commands.OwnerAllowFrom) > 0 {
		list = c.Commands.OwnerAllowFrom
	}
	return slices.DeleteFunc(c.People(channel, list), func(id string) bool { return id == Anyone })
}

// HasOwner reports whether anyone is an owner, on any channel.
func (c *Config) HasOwner() bool {
	for name, service := range c.chats {
		for _, account := range service.Accounts {
			if len(c.Owners(name, account.Shared())) > 0 {
				return true
			}
		}
	}
	return false
}

// Anyone is the entry of a list of people that stands for all.
const Anyone = "*"

// People is a list of senders' ids on one channel.
type People []string

// Names reports whether a sender is on the list by id. Case counts only in an id
// such as @name:server, where it can tell two people apart.
func (p People) Names(id string) bool {
	return id != "" && id != Anyone && slices.ContainsFunc(p, func(entry string) bool {
		return entry == id || !strings.HasPrefix(id, "@") && strings.EqualFold(entry, id)
	})
}

// Admits is Names, and also true for a list that has Anyone.
func (p People) Admits(id string) bool { return slices.Contains(p, Anyone) || p.Names(id) }

// AccessGroup is a named list of people, by channel or "*".
type AccessGroup struct {
	_       struct{}          `foreign:"*"`
	Type    string            `json:"type"`
	Members map[string][]Text `json:"members"`
}

// People reads a list of senders as users write it: with "accessGroup:NAME", with prefixes
// such as "telegram:" and "user:", and with spaces in a phone number. An entry
// for another channel keeps its prefix, and so names nobody.
func (c *Config) People(channel string, list []Text) (people People) {
	for _, entry := range list {
		name, isGroup := strings.CutPrefix(strings.TrimSpace(string(entry)), "accessGroup:")
		members := []Text{entry}
		if isGroup {
			members = slices.Concat(c.AccessGroups[name].Members[channel], c.AccessGroups[name].Members[Anyone])
		}
		for _, member := range members {
			if id := senderID(channel, string(member)); id != "" {
				people = append(people, id)
			}
		}
	}
	return people
}

func senderID(channel, entry string) string {
	for {
		prefix, rest, found := strings.Cut(entry, ":")
		prefix = strings.ToLower(strings.TrimSpace(prefix))
		others := map[string]string{"telegram": "tg", "imessage": "sms auto chat_id"}[channel]
		if !found || prefix != channel && prefix != "user" && !hasWord(others, prefix) {
			break
		}
		entry = rest
	}
	entry = strings.TrimSpace(entry)
	if channel == WhatsAppChannel && strings.IndexAny(entry, "123456789") == 0 && !strings.Contains(entry, "@") {
		entry = "+" + entry
	}
	switch {
	case strings.HasPrefix(entry, "<@"):
		return strings.Trim(entry, "<@!>")
	case strings.HasPrefix(entry, "+"):
		return strings.NewReplacer(" ", "", "-", "", "(", "", ")", "", ".", "").Replace(entry)
	}
	return entry
}

// Off reports whether a group, which may be nil, is shut out.
func (g *ChatGroup) Off() bool { return g != nil && (isOff(g.Enabled) || isOff(g.Allow)) }

// AdmitsGroup reports whether the group at a canonical target, which may have an alias, is one that the bot may be in.
// A target does not tell its space, so an account that lists spaces admits any.
func (a *ChatAccount) AdmitsGroup(to, alias string) bool {
	_, id, _ := strings.Cut(to, ":")
	group := cmp.Or(a.Groups[to], a.Groups[id], a.Groups[alias], a.Groups[Anyone])
	switch {
	case group != nil:
		return cmp.Or(group.GroupPolicy, a.GroupPolicy) != "disabled" && !group.Off()
	case a.GroupPolicy == "allowlist":
		return len(a.Spaces) > 0 || len(a.Groups) == 0 && len(a.GroupAllowFrom) > 0
	}
	return a.GroupPolicy == "open" && (len(a.Groups) == 0 || a.TrustMembers)
}
