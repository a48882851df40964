package mattermost

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	idLength = 26
	// me stands for the bot's own id in a path.
	me = "me"
)

type user struct {
	ID        string `json:"id"`
	Username  string `json:"username"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	IsBot     bool   `json:"is_bot"`
}

// chat is a channel. Its Type is O for open, P for private, D for direct or G for group.
type chat struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	Name       string `json:"name"`
	Team       string `json:"team_id"`
	LastPostAt int64  `json:"last_post_at"`
}

// Target returns the route with channel:ID, user:ID, #name or @name in To. A bare
// id stays bare, since only the server knows what it is, unless it is in allowFrom.
func (d *Driver) Target(route run.Route) (run.Route, error) {
	kind, rest := wire.CutTarget(Name, route.To)
	rest = strings.ToLower(rest)
	switch {
	case isID(rest) && kind == "" && d.allows(rest):
		kind = wire.UserID
	case isID(rest):
	case !wire.IsName(rest) || kind == "" || strings.Trim(rest, ".") == "":
		return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Mattermost target; use channel:ID, user:ID, #name or @name", route.To)
	case kind == wire.ChannelID:
		kind = wire.ChannelName
	case kind == wire.UserID:
		kind = wire.UserName
	}
	route.Channel, route.To, route.Thread = Name, kind+rest, strings.TrimSpace(route.Thread)
	if route.Thread != "" && !isID(route.Thread) {
		return run.Route{}, run.Fail(run.Invalid, "%.80q is not a Mattermost thread; use the id of its first post", route.Thread)
	}
	return route, nil
}

func (d *Driver) allows(id string) bool {
	return slices.ContainsFunc(d.account.AllowFrom, func(entry config.Text) bool {
		_, allowed := wire.CutTarget(Name, string(entry))
		return strings.EqualFold(allowed, id)
	})
}

func isID(text string) bool {
	return len(text) == idLength && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// Direct reports whether a route is known to lead to a person.
func (*Driver) Direct(route run.Route) bool {
	return strings.HasPrefix(route.To, wire.UserID) || strings.HasPrefix(route.To, wire.UserName)
}

// ChatID returns the id of the channel that a route leads to.
func (d *Driver) ChatID(ctx context.Context, route run.Route) (string, error) {
	route, err := d.Target(route)
	if err != nil {
		return "", err
	}
	kind, rest := wire.CutTarget(Name, route.To)
	return d.ids.Get(route.To, func() (string, error) {
		switch kind {
		case wire.ChannelID:
			return rest, nil
		case wire.ChannelName:
			return d.findChannel(ctx, rest)
		case wire.UserName:
			return d.openDirect(ctx, "username/"+url.PathEscape(rest))
		}
		id, err := d.openDirect(ctx, rest)
		if refusal, ok := errors.AsType[*wire.Refusal](err); ok && kind == "" && refusal.Status == http.StatusNotFound {
			return rest, nil
		}
		return id, err
	})
}

// user looks up /users/PATH.
func (d *Driver) user(ctx context.Context, path string) (user, error) {
	return d.users.Get(path, func() (found user, err error) {
		err = d.client.Get(ctx, "/users/"+path, &found)
		return found, err
	})
}

func (d *Driver) openDirect(ctx context.Context, path string) (string, error) {
	self, err := d.user(ctx, me)
	if err != nil {
		return "", err
	}
	person, err := d.user(ctx, path)
	if err != nil {
		return "", err
	}
	var opened chat
	err = d.client.Post(ctx, "/channels/direct", []string{self.ID, person.ID}, &opened)
	return opened.ID, wire.Unsent(err)
}

// joined lists the bot's channels in all teams.
func (d *Driver) joined(ctx context.Context) (chats []chat, err error) {
	err = d.client.Get(ctx, "/users/me/channels", &chats)
	return chats, err
}

func (d *Driver) findChannel(ctx context.Context, name string) (string, error) {
	chats, err := d.joined(ctx)
	if err != nil {
		return "", err
	}
	var found []string
	for _, c := range chats {
		if c.Name == name {
			found = append(found, c.ID)
		}
	}
	switch len(found) {
	case 0:
		return "", run.Fail(run.Invalid, "the Mattermost bot is in no channel #%s; add it there, and use the name in the channel's URL", name)
	case 1:
		return found[0], nil
	default:
		return "", run.Fail(run.Invalid, "several teams have a channel #%s; use one of channel:%s", name, strings.Join(found, ", channel:"))
	}
}
