package slack

import (
	"context"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	// The first letters of ids.
	channelLetters = "CGD"
	userLetters    = "UW"
	// shortestID is the length of Slack's oldest ids.
	shortestID = 9
	digits     = "0123456789"

	pageSize = 999
	maxPages = 20
)

// Target returns the route with channel:ID, user:ID or #name in To.
func (*Driver) Target(route run.Route) (run.Route, error) {
	kind, rest := wire.CutTarget(Name, route.To)
	var to string
	switch {
	case isID(rest, userLetters) && kind != wire.ChannelName:
		to = wire.UserID + strings.ToUpper(rest)
	case isID(rest, channelLetters) && (kind == "" || kind == wire.ChannelID || kind == wire.ChannelName && rest == strings.ToUpper(rest)):
		to = wire.ChannelID + strings.ToUpper(rest)
	case wire.IsName(rest) && (kind == wire.ChannelName || kind == wire.ChannelID):
		to = wire.ChannelName + strings.ToLower(rest)
	default:
		return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Slack target; use channel:C0123456789, user:U0123456789 or #name", route.To)
	}
	thread := strings.TrimSpace(route.Thread)
	if thread != "" {
		if thread = timestamp(thread); thread == "" {
			return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Slack thread; use its first message's ts, such as 1712345678.123456", route.Thread)
		}
	}
	route.Channel, route.To, route.Thread = Name, to, thread
	return route, nil
}

// isID tells an id from a name. Names are in lower case, but so is an id that has
// been part of a session key.
func isID(text, letters string) bool {
	upper := strings.ToUpper(text)
	return len(text) > 1 && strings.IndexAny(upper, letters) == 0 && strings.Trim(upper, digits+"ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" &&
		(text == upper || len(text) >= shortestID && strings.IndexAny(text, digits) == 1)
}

// timestamp returns a message's ts in full, or "". One that was written as a number
// has lost its last zeros.
func timestamp(text string) string {
	seconds, fraction, _ := strings.Cut(text, ".")
	if len(seconds) != 10 || len(fraction) > 6 || strings.Trim(seconds+fraction, digits) != "" {
		return ""
	}
	return seconds + "." + fraction + strings.Repeat("0", 6-len(fraction))
}

// micros is a ts as a time, or zero.
func micros(ts string) int64 {
	at, _ := strconv.ParseInt(strings.Replace(timestamp(ts), ".", "", 1), 10, 64)
	return at
}

// Direct reports whether a route leads to a person.
func (*Driver) Direct(route run.Route) bool { return strings.HasPrefix(route.To, wire.UserID) }

// ChatID returns the id of the conversation that a canonical route leads to.
func (d *Driver) ChatID(ctx context.Context, route run.Route) (string, error) {
	return d.conversationID(ctx, route.To)
}

// conversationID returns the id of the conversation that a canonical target leads to.
func (d *Driver) conversationID(ctx context.Context, to string) (string, error) {
	kind, rest := wire.CutTarget(Name, to)
	if kind == wire.ChannelID {
		return rest, nil
	}
	return d.ids.Get(to, func() (string, error) {
		if kind == wire.ChannelName {
			return d.findChannel(ctx, rest)
		}
		opened, _, _, err := d.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{rest}})
		if err != nil || opened == nil {
			return "", d.failureOrGarbled("a conversation with "+to, err)
		}
		return opened.ID, nil
	})
}

func (d *Driver) findChannel(ctx context.Context, name string) (string, error) {
	for _, kind := range []string{"public_channel", "private_channel"} {
		joined, err := d.joined(ctx, kind)
		if err != nil {
			return "", err
		}
		for _, conversation := range joined {
			if conversation.Name == name {
				return conversation.ID, nil
			}
		}
	}
	return "", run.Fail(run.Invalid, "the Slack app is in no channel #%s; invite it, or use channel:ID", name)
}

// joined lists the conversations of one kind that the app is in. Each kind needs a scope of its own.
func (d *Driver) joined(ctx context.Context, kind string) (all []slack.Channel, _ error) {
	params := slack.GetConversationsForUserParameters{Types: []string{kind}, Limit: pageSize, ExcludeArchived: true}
	for range maxPages {
		page, next, err := d.api.GetConversationsForUserContext(ctx, &params)
		if err != nil {
			return nil, d.failure("the list of the app's conversations", err)
		}
		if all, params.Cursor = append(all, page...), next; next == "" {
			break
		}
	}
	return all, nil
}
