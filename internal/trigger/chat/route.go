package chat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/session"
)

// How closely a binding matches a message. The closest wins, and of equals the first.
const (
	noMatch = iota
	byChannel
	byAccount
	bySpace
	byRole
	byAnyPeer
	byParent
	byPeer
)

// session returns the agent and the session that a message is for.
func (v *visit) session() session.Ref {
	binding, best := config.Binding{}, noMatch
	for _, b := range v.cfg.Bindings {
		if rank := v.match(b); rank > best {
			binding, best = b, rank
		}
	}
	agentID := config.AgentID(cmp.Or(inherited(v, func(g *config.ChatGroup) string { return g.AgentID }), binding.AgentID, v.cfg.DefaultAgent()))
	name := v.groupName()
	if v.direct() {
		name = v.directName(cmp.Or(binding.Session.DMScope, v.cfg.Session.DMScope))
	}
	if name == "" {
		return session.Ref{Key: session.MainKey(v.cfg, agentID), AgentID: agentID}
	}
	return session.Ref{Key: session.Scoped(agentID, name), AgentID: agentID}
}

func (v *visit) match(b config.Binding) int {
	m := b.Match
	space, account := string(cmp.Or(m.GuildID, m.TeamID)), cmp.Or(strings.TrimSpace(m.AccountID), config.DefaultAccount)
	switch {
	case !b.Routes(v.channel),
		account != config.Anyone && config.AgentID(account) != v.account,
		space != "" && space != v.Space, len(m.Roles) > 0 && !v.hasRole(m.Roles):
		return noMatch
	case m.Peer != nil:
		return v.matchPeer(m.Peer.Kind, m.Peer.ID)
	case len(m.Roles) > 0:
		return byRole
	case space != "":
		return bySpace
	case account != config.Anyone:
		return byAccount
	}
	return byChannel
}

func (v *visit) matchPeer(kind string, id config.Text) int {
	peer := v.people([]config.Text{id})
	switch {
	case kind != "" && v.direct() != (kind == "direct" || kind == "dm"):
		return noMatch
	case v.Topic == "" && peer.Names(v.Peer), peer.Names(v.Peer + ":topic:" + v.Topic):
		return byPeer
	case peer.Names(v.Peer), peer.Names(v.Parent):
		return byParent
	case peer.Admits(v.Peer):
		return byAnyPeer
	}
	return noMatch
}

func (v *visit) groupName() string {
	name := v.channel + ":" + string(v.Place) + ":" + v.Peer
	switch {
	case v.Topic != "":
		return name + ":topic:" + v.Topic
	case v.Route.Thread != "":
		return name + ":thread:" + v.Route.Thread
	}
	return name
}

// atHome reports whether the main session is the sender's, unless the config says otherwise. It is
// the owners'. With no owner it is for whoever allowFrom lets in, but never for one who is only paired:
// it also has the operator's turns from the command line, and events.
func (v *visit) atHome() bool {
	return v.owner() || !v.cfg.HasOwner() && v.people(v.settings.AllowFrom).Admits(v.Sender.ID)
}

// directName names the session of a direct message, and is empty for the main one.
func (v *visit) directName(scope string) string {
	if scope == "" && !v.atHome() {
		scope = "per-channel-peer"
	}
	peer, links := v.Peer, v.cfg.Session.IdentityLinks
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if v.people(links[name]).Names(v.Peer) {
			peer = strings.TrimSpace(name)
			break
		}
	}
	switch scope {
	case "per-peer":
		return "direct:" + peer
	case "per-channel-peer":
		return v.channel + ":direct:" + peer
	case "per-account-channel-peer":
		return v.channel + ":" + v.account + ":direct:" + peer
	}
	return ""
}
