package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// The types of message that people write.
const (
	plainMessage = 0
	replyMessage = 19
)

type user struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Name     string `json:"global_name"`
	Bot      bool   `json:"bot"`
}

type member struct {
	Nick  string   `json:"nick"`
	Roles []string `json:"roles"`
}

type message struct {
	ID       string   `json:"id"`
	Type     int      `json:"type"`
	Channel  string   `json:"channel_id"`
	Guild    string   `json:"guild_id"`
	Webhook  string   `json:"webhook_id"`
	Author   user     `json:"author"`
	Member   member   `json:"member"`
	Content  string   `json:"content"`
	Mentions []user   `json:"mentions"`
	Answers  *message `json:"referenced_message"`
	// Embeds are where bots and webhooks put most of what they say.
	Embeds []struct {
		Title, Description string
		Fields             []struct{ Name, Value string }
	} `json:"embeds"`
	// Forwarded holds what a forward passes on. The forward itself is empty.
	Forwarded   []struct{ Message message } `json:"message_snapshots"`
	Attachments []struct {
		Name      string `json:"filename"`
		MediaType string `json:"content_type"`
		Size      int64  `json:"size"`
		URL       string `json:"url"`
	} `json:"attachments"`
}

// isWritten reports whether a person wrote the message, and there is something in it.
func (m message) isWritten() bool {
	return (m.Type == plainMessage || m.Type == replyMessage) && !m.Author.Bot && m.Webhook == "" &&
		(m.Content != "" || len(m.Attachments) > 0 || len(m.Forwarded) > 0)
}

// quote is all that a message shows.
func (m message) quote() string {
	texts := []string{m.Content}
	for _, embed := range m.Embeds {
		texts = append(texts, embed.Title, embed.Description)
		for _, field := range embed.Fields {
			texts = append(texts, field.Name+": "+field.Value)
		}
	}
	for _, forwarded := range m.Forwarded {
		texts = append(texts, forwarded.Message.quote())
	}
	return wire.Paragraphs(texts...)
}

func (l *listener) hear(m message, where chat) channel.Incoming {
	in := channel.Incoming{
		ID: m.ID, MessageID: m.ID, Place: channel.Room, Peer: where.ID, Title: where.Name, Space: where.Guild,
		Route:     run.Route{Channel: Name, To: wire.ChannelID + where.ID},
		Sender:    channel.Sender{ID: m.Author.ID, Handle: m.Author.Username, Name: cmp.Or(m.Member.Nick, m.Author.Name), Roles: m.Member.Roles},
		Text:      strings.TrimSpace(strings.NewReplacer("<@"+l.self.ID+">", "", "<@!"+l.self.ID+">", "").Replace(m.Content)),
		Mentioned: slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == l.self.ID }),
	}
	if where.Guild == "" {
		in.Place, in.Peer, in.Route.To = channel.Direct, m.Author.ID, wire.UserID+m.Author.ID
	} else if where.isThread() { // another channel's parent is only its category
		in.Parent = where.Parent
	}
	if m.Answers != nil {
		in.Quoted, in.Mentioned = m.Answers.quote(), in.Mentioned || m.Answers.Author.ID == l.self.ID
	}
	for _, forwarded := range m.Forwarded {
		in.Text, in.Quoted = cmp.Or(in.Text, wire.Forwarded), forwarded.Message.quote()
		m.Attachments = append(m.Attachments, forwarded.Message.Attachments...)
	}
	for _, file := range m.Attachments { // its URL is signed, and needs no token
		in.Attachments = append(in.Attachments, channel.Attachment{Name: file.Name, MediaType: file.MediaType, Size: file.Size, Open: l.client.Fetcher(file.URL, nil)})
	}
	return in
}

// history finds the messages after the id since.
func (l *listener) history(guilds []string, since int64) wire.History {
	var members wire.Memo[member]
	read := func(ctx context.Context, id string) (missed []wire.Heard, _ error) {
		var messages []message
		if err := l.client.Get(ctx, fmt.Sprintf("/channels/%s/messages?limit=%d", id, wire.Depth), &messages); err != nil {
			return nil, err
		}
		for _, m := range messages {
			if snowflake(m.ID) <= since || !m.isWritten() {
				continue
			}
			// Unlike an event, a message in history names neither its server nor its author's roles.
			where, err := l.chat(ctx, id)
			if err != nil {
				return nil, err
			}
			if path := "/guilds/" + where.Guild + "/members/" + m.Author.ID; where.Guild != "" {
				m.Member, err = members.Get(path, func() (found member, err error) {
					err = l.client.Get(ctx, path, &found)
					return found, err
				})
			}
			if wire.Transient(err) {
				return nil, err
			}
			missed = append(missed, wire.Heard{Incoming: l.hear(m, where), At: snowflake(m.ID)})
		}
		return missed, nil
	}
	return wire.History{Read: read, Chats: func(ctx context.Context) ([]string, error) { return l.chatsSince(ctx, guilds, since) }}
}

// chatsSince lists the known conversations with people, and then the channels and
// threads that have a message after since.
func (l *listener) chatsSince(ctx context.Context, guilds []string, since int64) ([]string, error) {
	ids := slices.Clone(l.at.Directs)
	for _, person := range l.people[:min(len(l.people), maxDirects)] {
		id, err := l.ChatID(ctx, run.Route{To: wire.UserID + person})
		if wire.Transient(err) {
			return nil, err
		} else if err == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, guild := range guilds {
		var chats []chat
		var active struct{ Threads []chat }
		err := cmp.Or(l.client.Get(ctx, "/guilds/"+guild+"/channels", &chats), l.client.Get(ctx, "/guilds/"+guild+"/threads/active", &active))
		if wire.Transient(err) {
			return nil, err
		}
		for _, c := range append(chats, active.Threads...) {
			if snowflake(c.Last) > since && !c.isForum() {
				ids = append(ids, c.ID)
			}
		}
	}
	return ids, nil
}
