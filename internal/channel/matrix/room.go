package matrix

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// ChatID returns the id of the room that a route leads to.
func (d *Driver) ChatID(ctx context.Context, route run.Route) (string, error) {
	switch id := bareID(route.To); {
	case strings.HasPrefix(id, "#"):
		return d.resolveAlias(ctx, id)
	case strings.HasPrefix(id, "@"):
		return d.directRoom(ctx, id)
	default:
		return id, nil
	}
}

type roomAnswer struct {
	ID string `json:"room_id"`
}

func (d *Driver) resolveAlias(ctx context.Context, alias string) (string, error) {
	var room roomAnswer
	err := d.get(ctx, api("directory", "room", alias), &room)
	if refusedWith(err, http.StatusNotFound) {
		err = &wire.Refusal{Failure: run.Fail(run.Invalid, "no Matrix room has the alias %s; check it, or use the room's id", alias), Status: http.StatusNotFound}
	}
	return room.ID, err
}

// getOptional reads what need not exist, and reports whether it does.
func (d *Driver) getOptional(ctx context.Context, path string, answer any) (bool, error) {
	err := d.get(ctx, path, answer)
	if refusedWith(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (d *Driver) encrypted(ctx context.Context, room string) (bool, error) {
	return d.getOptional(ctx, api("rooms", room, "state", "m.room.encryption"), nil)
}

// members returns the display names of those who are in a room or invited to it, by id.
func (d *Driver) members(ctx context.Context, room string) (map[string]string, error) {
	var list struct {
		Chunk []event `json:"chunk"`
	}
	r := request{method: http.MethodGet, path: api("rooms", room, "members"), query: url.Values{"not_membership": {"leave"}}}
	if err := d.call(ctx, r, &list); err != nil {
		return nil, err
	}
	members := map[string]string{}
	for _, e := range list.Chunk {
		if e.Content.Membership == "join" || e.Content.Membership == "invite" {
			members[e.StateKey] = e.Content.DisplayName
		}
	}
	return members, nil
}

// onlyWith reports whether members are the bot and one other person.
func onlyWith(members map[string]string, self, person string) bool {
	_, hasSelf := members[self]
	_, hasPerson := members[person]
	return len(members) == 2 && hasSelf && hasPerson && self != person
}

// directRooms is the account data m.direct: each person's direct rooms. The bot
// keeps first the one in which the person last wrote.
type directRooms map[string][]string

func directPath(self string) string { return api("user", self, "account_data", "m.direct") }

func (d *Driver) directRooms(ctx context.Context, self string) (directRooms, error) {
	rooms := directRooms{}
	_, err := d.getOptional(ctx, directPath(self), &rooms)
	return rooms, err
}

// directRoom returns a room that only the bot and a person are in, and makes one if need be.
func (d *Driver) directRoom(ctx context.Context, person string) (string, error) {
	self, err := d.self(ctx)
	if err != nil {
		return "", err
	}
	release, err := d.choosingRoom.take(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	rooms, err := d.directRooms(ctx, self)
	if err != nil {
		return "", err
	}
	for _, room := range rooms[person] {
		if members, err := d.members(ctx, room); err != nil && !lasting(err) {
			return "", err
		} else if onlyWith(members, self, person) {
			return room, nil
		}
	}
	var room roomAnswer
	body := object{"preset": "trusted_private_chat", "is_direct": true, "invite": []string{person}}
	if err := d.call(ctx, request{method: http.MethodPost, path: api("createRoom"), body: body}, &room); err != nil {
		return "", err
	}
	if room.ID == "" {
		return "", notMatrix()
	}
	return room.ID, d.putFirst(ctx, self, rooms, person, room.ID)
}

// preferRoom makes a room the one that messages for a person go to.
func (d *Driver) preferRoom(ctx context.Context, self, person, room string) error {
	release, err := d.choosingRoom.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	rooms, err := d.directRooms(ctx, self)
	if err != nil || slices.Index(rooms[person], room) == 0 {
		return err
	}
	return d.putFirst(ctx, self, rooms, person, room)
}

func (d *Driver) putFirst(ctx context.Context, self string, rooms directRooms, person, room string) error {
	others := slices.DeleteFunc(rooms[person], func(other string) bool { return other == room })
	rooms[person] = append([]string{room}, others...)
	return d.call(ctx, request{method: http.MethodPut, path: directPath(self), body: rooms}, nil)
}
