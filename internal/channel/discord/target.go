package discord

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// The types of channel.
const (
	textChannel   = 0
	newsChannel   = 5
	newsThread    = 10
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15
	mediaChannel  = 16
)

// chat is a channel, a thread or a conversation with one person.
type chat struct {
	ID     string `json:"id"`
	Type   int    `json:"type"`
	Name   string `json:"name"`
	Guild  string `json:"guild_id"`
	Parent string `json:"parent_id"`
	Last   string `json:"last_message_id"`
}

func (c chat) isThread() bool {
	return c.Type == newsThread || c.Type == publicThread || c.Type == privateThread
}

func (c chat) isForum() bool { return c.Type == forumChannel || c.Type == mediaChannel }

// Target returns the route with channel:ID, user:ID or #name in To. A thread is a
// channel of its own, so its id replaces the target. A bare id is a channel, unless
// it is in allowFrom.
func (d *Driver) Target(route run.Route) (run.Route, error) {
	kind, rest := wire.CutTarget(Name, route.To)
	switch {
	case isID(rest) && (kind == wire.UserID || kind == wire.UserName || kind == "" && slices.Contains(d.people, rest)):
		route.To = wire.UserID + rest
	case isID(rest) && kind != wire.ChannelName:
		route.To = wire.ChannelID + rest
	case wire.IsName(rest) && (kind == wire.ChannelName || kind == wire.ChannelID):
		route.To = wire.ChannelName + strings.ToLower(rest)
	default:
		return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Discord target; use channel:ID or user:ID with the numeric id, or #name", route.To)
	}
	if thread := strings.TrimSpace(route.Thread); isID(thread) {
		route.To = wire.ChannelID + thread
	} else if thread != "" {
		return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Discord thread; use its numeric id", route.Thread)
	}
	route.Channel, route.Thread = Name, ""
	return route, nil
}

// snowflake is an id as a number, which grows with time, or zero.
func snowflake(id string) int64 {
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil {
		return 0
	}
	return int64(number)
}

func isID(text string) bool { return snowflake(text) != 0 }

// Direct reports whether a route leads to a person.
func (*Driver) Direct(route run.Route) bool { return strings.HasPrefix(route.To, wire.UserID) }

// ChatID returns the id of the channel that a route leads to.
func (d *Driver) ChatID(ctx context.Context, route run.Route) (string, error) {
	route, err := d.Target(route)
	if err != nil {
		return "", err
	}
	kind, rest := wire.CutTarget(Name, route.To)
	if kind == wire.ChannelID {
		return rest, nil
	}
	return d.ids.Get(route.To, func() (string, error) {
		if kind == wire.ChannelName {
			return d.findChannel(ctx, rest)
		}
		var opened chat
		err := d.client.Post(ctx, "/users/@me/channels", map[string]string{"recipient_id": rest}, &opened)
		return opened.ID, wire.Unsent(err)
	})
}

func (d *Driver) findChannel(ctx context.Context, name string) (string, error) {
	var guilds []struct{ ID string }
	if err := d.client.Get(ctx, "/users/@me/guilds", &guilds); err != nil {
		return "", err
	}
	var found []string
	for _, guild := range guilds {
		var chats []chat
		if err := d.client.Get(ctx, "/guilds/"+guild.ID+"/channels", &chats); err != nil {
			return "", err
		}
		for _, c := range chats {
			if strings.EqualFold(c.Name, name) && (c.Type == textChannel || c.Type == newsChannel || c.isForum()) {
				found = append(found, c.ID)
			}
		}
	}
	switch len(found) {
	case 0:
		return "", run.Fail(run.Invalid, "the Discord bot sees no channel #%s; check the name, or use channel:ID", name)
	case 1:
		return found[0], nil
	default:
		return "", run.Fail(run.Invalid, "the Discord bot sees several channels #%s; use one of channel:%s", name, strings.Join(found, ", channel:"))
	}
}

func (d *Driver) chat(ctx context.Context, id string) (chat, error) {
	return d.channels.Get(id, func() (found chat, err error) {
		err = d.client.Get(ctx, "/channels/"+id, &found)
		return found, err
	})
}
