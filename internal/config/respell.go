package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// respell rewrites the keys that later releases of OpenClaw have renamed, so that
// the rest of the package knows one spelling. Where both are given the newer wins.
func respell(root *node) error {
	agents := root.get("agents")
	if err := respellEntries(agents); err != nil {
		return err
	}
	for _, agent := range append(agents.get("list").children(), agents.get("defaults")) {
		if level := agent.get("thinkingDefault"); level.string() == "ultra" {
			level.text = "max"
		}
	}
	for _, settings := range agents.get("defaults", "models").children() {
		respellParams(settings.get("params"))
	}
	respellOwner(root)
	respellReset(root)
	for _, owner := range append(agents.get("list").children(), root) {
		if err := respellExec(owner.get("tools", "exec")); err != nil {
			return err
		}
	}
	return nil
}

func rename(n *node, from, to string) {
	if member := n.take(from); member != nil {
		n.set(to, member)
	}
}

// respellParams reads a model's params, which OpenClaw does not check, as it does:
// under several names, and with words for fastMode.
func respellParams(params *node) {
	for _, names := range [...][2]string{{"fast_mode", "fastMode"}, {"max_completion_tokens", "maxTokens"}, {"max_tokens", "maxTokens"}} {
		if params.get(names[1]) == nil {
			rename(params, names[0], names[1])
		}
	}
	if fast := params.get("fastMode"); fast.is(kindString) {
		// "auto" is fast for a turn's first minute only. As that costs more, it counts as off.
		on := hasWord("on true yes 1 enable enabled fast", strings.ToLower(strings.TrimSpace(fast.text)))
		fast.kind, fast.text = kindBool, strconv.FormatBool(on)
	}
	for _, key := range [...]string{"temperature", "maxTokens", "num_ctx"} {
		if value := params.get(key); value.is(kindString) && gjson.Valid(value.text) && gjson.Parse(value.text).Type == gjson.Number {
			value.kind = kindNumber
		}
	}
}

// respellEntries turns agents.entries, an object by id, into agents.list.
func respellEntries(agents *node) error {
	entries := agents.take("entries")
	if entries == nil {
		return nil
	}
	if err := entries.want(kindObject); err != nil {
		return err
	}
	if agents.get("list") != nil {
		return entries.errorf("agents.list is there too; keep one of the two")
	}
	list := &node{kind: kindList}
	for _, id := range entries.keys {
		entry := entries.members[id]
		if err := entry.want(kindObject); err != nil {
			return err
		}
		entry.adopt("id", newString(id))
		list.items = append(list.items, entry)
	}
	agents.adopt("list", list)
	return nil
}

func respellExec(exec *node) error {
	rename(exec, "timeoutSeconds", "timeoutSec")
	mode := exec.take("mode")
	if mode == nil {
		return nil
	}
	security, ask := mode.string(), "off"
	switch security {
	case "deny", "allowlist", "full":
	case "ask", "auto":
		security, ask = "allowlist", "on-miss"
	default:
		return mode.errorf("%s is not a choice; use one of deny, allowlist, ask, auto, full", quote(mode.written))
	}
	exec.adopt("security", newString(security))
	exec.adopt("ask", newString(ask))
	return nil
}

// isNewer reports whether OpenClaw 2026.9 has written the config, whose defaults then hold.
func isNewer(root *node) bool { return root.get("meta", "migrations") != nil }

// respellReset turns the mode "none", the newer default, into an idle time without end.
func respellReset(root *node) {
	if isNewer(root) && root.get("session", "reset") == nil {
		if rule := section(root, "session", "reset"); rule != nil {
			rule.adopt("mode", newString("idle"))
		}
	}
	session := root.get("session")
	for _, rule := range slices.Concat(session.get("resetByType").children(), session.get("resetByChannel").children(), []*node{session.get("reset")}) {
		if rule.get("mode").string() == "none" {
			rule.adopt("mode", newString("idle"))
		}
	}
}

// respellOwner turns the heartbeat target "owner", the newer default, into that person's chat.
func respellOwner(root *node) {
	const owner = "owner"
	channel, to := ownerChat(root)
	if isNewer(root) && to != "" && root.get("agents", "defaults", "heartbeat", "target") == nil {
		if beat := section(root, "agents", "defaults", "heartbeat"); beat != nil {
			beat.adopt("target", newString(owner))
		}
	}
	for _, agent := range append(root.get("agents", "list").children(), root.get("agents", "defaults")) {
		if beat := agent.get("heartbeat"); beat.get("target").string() == owner {
			beat.adopt("target", newString(channel))
			if to != "" {
				beat.adopt("to", newString(to))
			}
		}
	}
}

// section follows keys, and makes the objects that are missing. It is nil if something else is in the way.
func section(n *node, keys ...string) *node {
	for _, key := range keys {
		if n.get(key) == nil {
			n.adopt(key, &node{kind: kindObject})
		}
		if n = n.get(key); !n.is(kindObject) {
			return nil
		}
	}
	return n
}

// ownerChat is the first owner who is named with a channel, else the first person
// whom a channel lets in, else the target "none".
func ownerChat(root *node) (channel, to string) {
	channels := root.get("channels")
	for _, entry := range root.get("commands", "ownerAllowFrom").children() {
		if channel, to, _ := strings.Cut(entry.text, ":"); to != "" && to != "*" && channels.get(channel) != nil {
			return channel, to
		}
	}
	for _, channel := range channels.names() {
		for _, entry := range channels.get(channel, "allowFrom").children() {
			off := cmp.Or(channels.get(channel, "enabled"), &node{}).text == "false"
			if !off && entry.text != "" && entry.text != "*" && !strings.HasPrefix(entry.text, "accessGroup:") {
				return channel, strings.TrimPrefix(entry.text, channel+":")
			}
		}
	}
	return "none", ""
}

// Portable returns the config as one JSON text, in the spelling of OpenClaw 2026.5.22.
// Includes are merged in; variables and references to secrets stay as they were written.
func Portable(paths Paths) ([]byte, error) {
	c := newConfig(paths)
	c.readDotenvFiles()
	if err := c.readRoot(); err != nil {
		return nil, err
	}
	if err := respell(c.source.root); err != nil {
		return nil, err
	}
	return c.source.root.appendJSON(nil), nil
}
