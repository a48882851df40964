package mattermost

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

type post struct {
	ID       string `json:"id"`
	CreateAt int64  `json:"create_at"`
	// Type is empty for what a person wrote.
	Type    string `json:"type"`
	User    string `json:"user_id"`
	Channel string `json:"channel_id"`
	Root    string `json:"root_id"`
	Replies int    `json:"reply_count"`
	Message string `json:"message"`
	Props   struct {
		// A webhook posts under the id of whoever made it.
		Webhook any `json:"from_webhook"`
	} `json:"props"`
	Metadata struct {
		// Embeds have the post that a forward links to, among previews of any shape.
		Embeds json.RawMessage `json:"embeds"`
		Files  []struct {
			ID        string `json:"id"`
			Name      string `json:"name"`
			MediaType string `json:"mime_type"`
			Size      int64  `json:"size"`
		} `json:"files"`
	} `json:"metadata"`
}

// hear returns nil for a post that no person wrote, or whose channel or author is gone.
func (l listener) hear(ctx context.Context, p post) (*wire.Heard, error) {
	if p.Type != "" || p.User == l.self.ID || p.Props.Webhook != nil {
		return nil, nil
	}
	where, chatErr := l.channels.Get(p.Channel, func() (found chat, err error) {
		err = l.client.Get(ctx, "/channels/"+url.PathEscape(p.Channel), &found)
		return found, err
	})
	author, userErr := l.user(ctx, url.PathEscape(p.User))
	if err := cmp.Or(chatErr, userErr); wire.Transient(err) {
		return nil, err
	} else if unknown := err != nil; unknown || author.IsBot {
		return nil, nil
	}
	in := channel.Incoming{
		ID: p.ID, MessageID: p.ID, Place: channel.Room, Peer: p.Channel, Title: where.Name, Space: where.Team,
		Route:  run.Route{Channel: Name, To: wire.ChannelID + p.Channel, Thread: p.Root},
		Sender: channel.Sender{ID: p.User, Handle: author.Username, Name: strings.TrimSpace(author.FirstName + " " + author.LastName)},
	}
	switch where.Type {
	case "D":
		in.Place, in.Peer, in.Title, in.Route.To = channel.Direct, p.User, "", wire.UserID+p.User
	case "G":
		in.Place = channel.Group
	}
	in.Text, in.Mentioned = l.addressed(p.Message, in.Place)
	if p.Root != "" {
		l.follow(ctx, &in, p)
	} else if l.account.StartsThreads() && in.Place != channel.Direct {
		in.Route.Thread = p.ID
	}
	in.Quoted = wire.Paragraphs(in.Quoted, gjson.GetBytes(p.Metadata.Embeds, `#(type=="permalink").data.post.message`).Str)
	for _, file := range p.Metadata.Files {
		open := l.client.Fetcher(l.client.URL("/files/"+url.PathEscape(file.ID)), l.header)
		in.Attachments = append(in.Attachments, channel.Attachment{Name: file.Name, MediaType: file.MediaType, Size: file.Size, Open: open})
	}
	return &wire.Heard{Incoming: in, At: p.CreateAt * 1000}, nil
}

// addressed takes the bot's name, or a prefix that stands for it, out of a text.
func (l listener) addressed(text string, place channel.Place) (rest string, mentioned bool) {
	rest = strings.TrimSpace(l.naming.ReplaceAllString(text, "$1$2"))
	if place != channel.Direct {
		for _, prefix := range l.account.Prefixes() {
			if after, found := strings.CutPrefix(rest, prefix); found && prefix != "" {
				return strings.TrimSpace(after), true
			}
		}
	}
	return rest, l.naming.MatchString(text)
}

// follow adds what the first post of a thread tells. A reply to the bot's post is for the bot.
func (l listener) follow(ctx context.Context, in *channel.Incoming, p post) {
	var root post
	if l.client.Get(ctx, "/posts/"+url.PathEscape(p.Root), &root) != nil {
		return
	}
	if in.Mentioned || p.Replies <= 1 {
		in.Quoted = root.Message
	}
	in.Mentioned = in.Mentioned || root.User == l.self.ID
}
