package telegram

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// Send sends a part once. If Telegram refuses its markup, and so has sent nothing,
// the part goes again at once as plain text.
func (d *Driver) Send(ctx context.Context, route run.Route, part channel.Part) (channel.Receipt, error) {
	to, err := parseAddress(route)
	if err != nil {
		return channel.Receipt{}, err
	}
	send := d.sendText
	if part.File != nil {
		send = d.sendFile
	}
	outcome := send(ctx, to, part)
	if failure := outcome.failure("the message to " + to.chat); failure != nil {
		return channel.Receipt{}, failure
	}
	sent := outcome.result()
	return channel.Receipt{MessageID: sent.Get("message_id").String(), ChatID: cmp.Or(sent.Get("chat.id").String(), to.chat)}, nil
}

func (d *Driver) sendText(ctx context.Context, to address, part channel.Part) *exchange {
	p := to.params(part)
	p["text"], p["parse_mode"] = part.Body, "HTML"
	if !d.linkPreview {
		p["link_preview_options"] = params{"is_disabled": true}
	}
	outcome := d.call(ctx, "sendMessage", p)
	// Such as "can't parse entities", ENTITIES_TOO_LONG and "wrong HTTP URL".
	if outcome.refused("entit", "url") && part.Plain != "" {
		p["text"] = part.Plain
		delete(p, "parse_mode")
		return d.call(ctx, "sendMessage", p)
	}
	return outcome
}

// params are those that all ways of sending share.
func (a address) params(part channel.Part) params {
	p := params{"chat_id": a.chat}
	if a.topic != 0 {
		p["message_thread_id"] = a.topic
	}
	if part.Silent {
		p["disable_notification"] = true
	}
	// A message is worth more than its place in a thread, so a reply to one that is
	// deleted, or to no id at all, goes as an ordinary message.
	if id, err := strconv.Atoi(part.ReplyTo); err == nil && id > 0 {
		p["reply_parameters"] = params{"message_id": id, "allow_sending_without_reply": true}
	}
	return p
}

// ChatID returns the number of the chat that a canonical route leads to.
func (d *Driver) ChatID(ctx context.Context, route run.Route) (string, error) {
	if !strings.HasPrefix(route.To, "@") {
		return route.To, nil
	}
	outcome := d.call(ctx, "getChat", params{"chat_id": route.To})
	if failure := outcome.failure("a look at " + route.To); failure != nil {
		return "", failure
	}
	return outcome.result().Get("id").String(), nil
}

// Typing shows for five seconds that the bot is writing.
func (d *Driver) Typing(ctx context.Context, route run.Route) error {
	to, err := parseAddress(route)
	if err != nil {
		return err
	}
	p := to.params(channel.Part{})
	p["action"] = "typing"
	if failure := d.call(ctx, "sendChatAction", p).failure("the typing indicator"); failure != nil {
		return failure
	}
	return nil
}

// Pace gives the limits that Telegram publishes for its own server. Another
// server has limits of its own, which it tells with HTTP 429.
func (d *Driver) Pace(route run.Route) (chat, account channel.Rate) {
	if d.client.URL("") != defaultAPIRoot {
		return chat, account
	}
	// No window of a minute holds more than 20 for a group, nor one of a second more than 30 in all.
	chat, account = channel.Rate{Every: 4 * time.Second, Burst: 5}, channel.Rate{Every: time.Second / 25, Burst: 5}
	if d.Direct(route) {
		chat = channel.Rate{Every: time.Second, Burst: 5}
	}
	return chat, account
}
