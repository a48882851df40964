package mattermost

import (
	"cmp"
	"context"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// draft is a post to create.
type draft struct {
	Channel   string   `json:"channel_id"`
	Root      string   `json:"root_id,omitempty"`
	Message   string   `json:"message"`
	Files     []string `json:"file_ids,omitempty"`
	PendingID string   `json:"pending_post_id,omitempty"`
}

// Send sends a part once. The server drops a repeat of it within 30 seconds.
func (d *Driver) Send(ctx context.Context, route run.Route, part channel.Part) (channel.Receipt, error) {
	m, err := d.draft(ctx, route, part)
	if err != nil {
		return channel.Receipt{}, wire.Unsent(err)
	}
	var created post
	if err := d.client.Post(ctx, "/posts", m, &created); err != nil {
		return channel.Receipt{}, err
	}
	if created.ID == "" {
		return channel.Receipt{}, d.client.Garbled()
	}
	return channel.Receipt{MessageID: created.ID, ChatID: m.Channel}, nil
}

func (d *Driver) draft(ctx context.Context, route run.Route, part channel.Part) (m draft, err error) {
	m.PendingID = part.Key
	if m.Channel, err = d.ChatID(ctx, route); err != nil {
		return m, err
	}
	if m.Root = route.Thread; m.Root == "" && isID(part.ReplyTo) {
		if m.Root, err = d.rootOf(ctx, part.ReplyTo, m.Channel); err != nil {
			return m, err
		}
	}
	if part.File != nil {
		m.Files, err = d.upload(ctx, m.Channel, *part.File)
	} else {
		m.Message, err = d.restoreMentions(ctx, part.Body)
	}
	return m, err
}

// rootOf returns the first post of the thread that a reply to a post belongs in. A
// reply to one that is gone, or elsewhere, goes as an ordinary post.
func (d *Driver) rootOf(ctx context.Context, id, chatID string) (string, error) {
	var answered post
	if err := d.client.Get(ctx, "/posts/"+id, &answered); wire.Transient(err) {
		return "", err
	}
	if answered.Channel != chatID {
		return "", nil
	}
	return cmp.Or(answered.Root, id), nil
}

func (d *Driver) upload(ctx context.Context, chatID string, file channel.File) ([]string, error) {
	var uploaded struct {
		Files []struct{ ID string } `json:"file_infos"`
	}
	form := wire.Form{Fields: map[string]string{"channel_id": chatID}, FileField: "files", File: file}
	if err := d.client.Upload(ctx, "/files", form, &uploaded); err != nil {
		return nil, err
	}
	if len(uploaded.Files) != 1 {
		return nil, d.client.Garbled()
	}
	return []string{uploaded.Files[0].ID}, nil
}

// Typing shows for some seconds that the bot is writing.
func (d *Driver) Typing(ctx context.Context, route run.Route) error {
	id, err := d.ChatID(ctx, route)
	if err != nil {
		return err
	}
	return d.client.Post(ctx, "/users/me/typing", map[string]string{"channel_id": id, "parent_id": route.Thread}, nil)
}
