package telegram

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/run"
)

// generalTopic is a forum's first topic. Messages reach it by naming no topic, and
// Telegram refuses its id.
const generalTopic = 1

// The lengths of a public username.
const (
	minNameLength = 4
	maxNameLength = 32
)

// address is a chat, as a number or @name, and a topic in it or zero.
type address struct {
	chat  string
	topic int
}

// Target returns the route with the bare chat in To and the topic in Thread. A
// given Thread wins over a topic in To, and the General topic is the chat itself.
func (*Driver) Target(route run.Route) (run.Route, error) {
	to, err := parseAddress(route)
	if err != nil {
		return run.Route{}, err
	}
	route.Channel, route.To, route.Thread = Name, to.chat, ""
	if to.topic != 0 {
		route.Thread = strconv.Itoa(to.topic)
	}
	return route, nil
}

func parseAddress(route run.Route) (address, error) {
	to := trimPrefixes(strings.ToLower(route.To), "telegram:", "tg:", "group:")
	if to == "" {
		return address{}, run.Fail(run.Invalid, "Delivering to Telegram requires target <chatId>")
	}
	to = trimPrefixes(to, "https://", "http://")
	chat, topic, hasTopic := strings.Cut(to, ":")
	topic, spelledOut := strings.CutPrefix(topic, "topic:")
	parsed, ok := parseChat(chat)
	// "channel:42" is another service's target, and not topic 42 of whoever owns @channel.
	foreign := hasTopic && !spelledOut && parsed == "@"+chat
	if _, isTopic := parseTopic(topic); !ok || foreign || isSlackID(route.To) || hasTopic && (topic == "" || !isTopic) {
		return address{}, run.Fail(run.Invalid, "%.80q is not a Telegram target; use a chat id (123456789 or -1001234567890), "+
			"@name, or CHAT:topic:N for a forum topic", route.To)
	}
	id, ok := parseTopic(cmp.Or(strings.TrimSpace(route.Thread), topic))
	if !ok {
		return address{}, run.Fail(run.Invalid, "%.80q is not a Telegram topic; use its number, such as 7", route.Thread)
	}
	return address{chat: parsed, topic: id}, nil
}

// isSlackID tells C0123ABCD from a name without its @. Anyone could take it as a name.
func isSlackID(to string) bool {
	const digits = "0123456789"
	return len(to) >= 9 && strings.IndexAny(to, "CDGUW") == 0 && strings.ContainsAny(to, digits) && strings.Trim(to, digits+"ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func trimPrefixes(text string, prefixes ...string) string {
	for before := ""; before != text; {
		before = text
		for _, prefix := range prefixes {
			text = strings.TrimPrefix(strings.TrimSpace(text), prefix)
		}
	}
	return text
}

func parseChat(text string) (string, bool) {
	// A leading plus is a phone number, which as a chat id is some stranger.
	if id, err := strconv.ParseInt(text, 10, 64); err == nil && text[0] != '+' {
		return strconv.FormatInt(id, 10), id != 0
	}
	name, isLink := strings.CutPrefix(text, "t.me/")
	if isLink {
		name = strings.TrimSuffix(name, "/")
	}
	name = strings.TrimPrefix(name, "@")
	const letters = "abcdefghijklmnopqrstuvwxyz"
	valid := strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789_") == ""
	// A short bare word, such as "last", is a mistake rather than a name.
	bareWord := name == text && len(name) == minNameLength
	return "@" + name, valid && !bareWord && len(name) >= minNameLength && len(name) <= maxNameLength
}

func parseTopic(text string) (int, bool) {
	id, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 31)
	if id == generalTopic {
		id = 0
	}
	return int(id), err == nil
}

// Direct reports whether a route leads to a person. A group's or a channel's id
// is negative, and only those can be reached by name.
func (*Driver) Direct(route run.Route) bool {
	return !strings.HasPrefix(route.To, "-") && !strings.HasPrefix(route.To, "@")
}
