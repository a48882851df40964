package slack

import (
	"context"
	"encoding/json"

	"github.com/slack-go/slack"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// envelope is a frame of Socket Mode. The library's client for that is not used: it
// reconnects on its own, and acknowledges no event that it does not know.
type envelope struct {
	Type    string `json:"type"`
	ID      string `json:"envelope_id"`
	Reason  string `json:"reason"`
	Payload struct {
		Event json.RawMessage `json:"event"`
	} `json:"payload"`
}

// event is a message, without the parts that are not read and that Slack keeps extending.
type event struct {
	slack.Msg
	ChannelType string          `json:"channel_type"`
	Blocks      json.RawMessage `json:"blocks"`
	Attachments []struct {
		Text  string
		Files []slack.File
	} `json:"attachments"`
}

// listener is one connection.
type listener struct {
	*Driver
	self     slack.AuthTestResponse
	timeline wire.Timeline
}

// Lacks names the appToken if there is none. An account that OpenClaw had listen in
// another mode is meant to listen, so for that one Listen fails instead.
func (d *Driver) Lacks() string {
	if d.inSocketMode() && d.account.AppToken.Value() == "" {
		return "appToken"
	}
	return ""
}

func (d *Driver) inSocketMode() bool { return d.account.Mode == "" || d.account.Mode == "socket" }

// Listen holds a connection in Socket Mode. An event is acknowledged once it is stored.
func (d *Driver) Listen(ctx context.Context, inbox channel.Inbox) error {
	if !d.inSocketMode() {
		return run.Fail(run.Invalid, "this Slack account can only send; to listen, turn on Socket Mode, and set "+
			`channels.slack.mode to "socket" and appToken or SLACK_APP_TOKEN to a token with connections:write`)
	}
	self, err := d.api.AuthTestContext(ctx)
	if err != nil || self.UserID == "" {
		return d.failureOrGarbled("the bot token", err)
	}
	l := listener{Driver: d, self: *self}
	if l.timeline, err = wire.NewTimeline(ctx, inbox); err != nil {
		return run.FailureOf(err)
	}
	_, address, err := d.api.StartSocketModeContext(ctx)
	if err != nil {
		return d.failure("a connection in Socket Mode", err)
	}
	socket, err := d.client.Dial(ctx, address, nil)
	if err != nil {
		return err
	}
	defer socket.Close()
	socket.Ping()
	if err := l.timeline.CatchUp(ctx, d.client, l.history); err != nil {
		return run.FailureOf(err)
	}
	inbox.Connected(self.User)
	return run.FailureOf(l.receive(ctx, socket))
}

func (l listener) receive(ctx context.Context, socket *wire.Socket) error {
	for {
		frame, err := socket.Next[envelope]()
		switch {
		case err != nil:
			return err
		case frame.Type == "disconnect" && frame.Reason == "link_disabled":
			return run.Fail(run.Invalid, "Socket Mode was turned off for the Slack app; turn it on in the app's settings")
		case frame.Type == "disconnect":
			return l.client.Fail(run.Network, "Slack asked for a new connection (%s)", frame.Reason)
		case frame.Type == "events_api":
			if err := l.take(ctx, frame.Payload.Event); err != nil {
				return err
			}
		}
		if frame.ID != "" {
			socket.Send(map[string]string{"envelope_id": frame.ID})
		}
	}
}

// take stores an event if it is a message. One that mentions the bot comes twice,
// with one ID.
func (l listener) take(ctx context.Context, raw json.RawMessage) error {
	var e event
	if isMessage := json.Unmarshal(raw, &e) == nil && (e.Type == "message" || e.Type == "app_mention"); !isMessage {
		return nil
	}
	for _, attachment := range e.Attachments {
		e.Msg.Attachments = append(e.Msg.Attachments, slack.Attachment{Text: attachment.Text, Files: attachment.Files})
	}
	heard, err := l.hear(ctx, e.Msg, e.ChannelType)
	if err != nil || heard == nil {
		return err
	}
	return l.timeline.Accept(ctx, heard.At, heard.Incoming)
}
