package slack

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// hear returns nil for what is not a person's new message, in a place that is listened to.
func (l listener) hear(ctx context.Context, m slack.Msg, channelType string) (*wire.Heard, error) {
	written := m.SubType == "" || m.SubType == "file_share" || m.SubType == "thread_broadcast" || m.SubType == "me_message"
	if !written || m.BotID != "" || m.User == "" || m.User == l.self.UserID || m.User == "USLACKBOT" {
		return nil, nil
	}
	mention := "<@" + l.self.UserID + ">"
	in := channel.Incoming{
		ID: m.Channel + ":" + m.Timestamp, MessageID: m.Timestamp, Space: l.self.TeamID,
		Route:     run.Route{Channel: Name, To: wire.ChannelID + m.Channel},
		Text:      strings.TrimSpace(readText(strings.ReplaceAll(m.Text, mention, ""))),
		Mentioned: strings.Contains(m.Text, mention),
	}
	if err := l.locate(ctx, &in, m, channelType); err != nil || in.Place == channel.Group && !l.listensToGroup(in) {
		return nil, err
	}
	in.Sender = l.person(ctx, m.User)
	if m.ThreadTimestamp != "" && m.ThreadTimestamp != m.Timestamp {
		l.follow(ctx, &in, m)
	} else if l.account.StartsThreads(string(in.Place)) {
		in.Route.Thread = m.Timestamp
	}
	// A message that is forwarded is an attachment, which to Slack is not a file.
	for _, shared := range m.Attachments {
		if shared.Text != "" || len(shared.Files) > 0 {
			in.Text, in.Quoted = cmp.Or(in.Text, wire.Forwarded), wire.Paragraphs(in.Quoted, readText(shared.Text))
			m.Files = append(m.Files, shared.Files...)
		}
	}
	for _, file := range m.Files {
		in.Attachments = append(in.Attachments, l.attachment(file))
	}
	return &wire.Heard{Incoming: in, At: micros(m.Timestamp)}, nil
}

func (l listener) locate(ctx context.Context, in *channel.Incoming, m slack.Msg, channelType string) error {
	if channelType == "im" || strings.HasPrefix(m.Channel, "D") {
		in.Place, in.Peer, in.Route.To = channel.Direct, m.User, wire.UserID+m.User
		return nil
	}
	conversation, err := l.conversations.Get(m.Channel, func() (slack.Channel, error) {
		found, err := l.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: m.Channel})
		if err == nil {
			return *found, nil
		}
		if err = l.failure("a conversation's name", err); wire.Transient(err) {
			return slack.Channel{}, err
		}
		return slack.Channel{}, nil // the app lacks the scope
	})
	in.Place, in.Peer, in.Title = channel.Room, m.Channel, conversation.Name
	if channelType == "mpim" || conversation.IsMpIM {
		in.Place = channel.Group
	}
	if channelType != "" {
		return nil // only the name is missing
	}
	return err
}

func (l listener) listensToGroup(in channel.Incoming) bool {
	dm := l.account.DM
	return dm.GroupEnabled && (len(dm.GroupChannels) == 0 || slices.ContainsFunc(dm.GroupChannels, func(entry config.Text) bool {
		_, id := wire.CutTarget(Name, string(entry))
		return id == "*" || strings.EqualFold(id, in.Peer)
	}))
}

// person has only the ID if the name cannot be had.
func (l listener) person(ctx context.Context, id string) channel.Sender {
	sender, _ := l.people.Get(id, func() (channel.Sender, error) {
		user, err := l.api.GetUserInfoContext(ctx, id)
		if err == nil {
			return channel.Sender{Handle: user.Name, Name: cmp.Or(user.Profile.DisplayName, user.RealName)}, nil
		}
		if err = l.failure("a person's name", err); wire.Transient(err) {
			return channel.Sender{}, err
		}
		return channel.Sender{}, nil
	})
	sender.ID = id
	return sender
}

// follow puts a message into its thread. In one that the bot has written in, every
// message is for the bot.
func (l listener) follow(ctx context.Context, in *channel.Incoming, m slack.Msg) {
	in.Route.Thread = m.ThreadTimestamp
	joined := false
	thread, _, _, err := l.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
		ChannelID: m.Channel, Timestamp: m.ThreadTimestamp, Limit: 1,
	})
	if err == nil && len(thread) > 0 {
		if joined = slices.Contains(thread[0].ReplyUsers, l.self.UserID); !joined {
			in.Quoted = readText(thread[0].Text)
		}
	}
	if !l.account.Thread.RequireExplicitMention && (joined || m.ParentUserId == l.self.UserID) {
		in.Mentioned = true
	}
}

func (l listener) attachment(file slack.File) channel.Attachment {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		header := http.Header{"Authorization": {"Bearer " + l.account.BotToken.Value()}}
		response, err := l.client.Download(ctx, cmp.Or(file.URLPrivateDownload, file.URLPrivate), header)
		if err != nil {
			return nil, err
		}
		// Slack refuses by showing its sign-in page.
		if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && file.Filetype != "html" {
			_ = response.Body.Close()
			return nil, run.Fail(run.Auth, "Slack did not give the file; give the app the scope files:read and install it again")
		}
		return response.Body, nil
	}
	return channel.Attachment{Name: file.Name, MediaType: file.Mimetype, Size: int64(file.Size), Open: open}
}
