package matrix

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const typingFor = 8 * time.Second

// Send sends a part once, under its key as the transaction id.
func (d *Driver) Send(ctx context.Context, route run.Route, part channel.Part) (channel.Receipt, error) {
	room, err := d.ChatID(ctx, route)
	if err != nil {
		return channel.Receipt{}, run.FailureOf(err)
	}
	event, err := d.send(ctx, room, route.Thread, part)
	if err != nil {
		failure := run.FailureOf(err)
		if refusedWith(err, http.StatusForbidden) {
			failure.Message += "; check that the bot has joined " + room + " and may post there"
		}
		return channel.Receipt{}, failure
	}
	return channel.Receipt{MessageID: event, ChatID: room}, nil
}

func (d *Driver) send(ctx context.Context, room, thread string, part channel.Part) (event string, err error) {
	// Encryption can be turned on at any time, so this is asked before every part.
	if encrypted, err := d.encrypted(ctx, room); err != nil {
		return "", err
	} else if encrypted {
		return "", run.Fail(run.Denied, "the Matrix room %s is encrypted, which is not supported, so nothing was sent; use a room without encryption", room)
	}
	content := textContent(part)
	if part.File != nil {
		if content, err = d.upload(ctx, part.File); err != nil {
			return "", err
		}
	}
	// With this, current servers notify nobody because of what the text says.
	content["m.mentions"] = object{}
	if relation := relationOf(thread, part.ReplyTo); len(relation) > 0 {
		content["m.relates_to"] = relation
	}
	var sent struct {
		ID string `json:"event_id"`
	}
	path := api("rooms", room, "send", "m.room.message", cmp.Or(part.Key, uuid.New().String()))
	var written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }})
	if err = d.call(ctx, request{method: http.MethodPut, path: path, body: content}, &sent); err == nil && sent.ID == "" {
		err = notMatrix()
	}
	if failure, ok := errors.AsType[*run.Failure](err); ok {
		failure.Unsure = written.Load() && (!errors.As(err, new(*wire.Refusal)) || refusedWith(err, http.StatusGatewayTimeout))
	}
	return sent.ID, err
}

func textContent(part channel.Part) object {
	content := object{"msgtype": "m.text", "body": part.Plain}
	if part.Silent {
		content["msgtype"] = "m.notice" // The default push rules do not notify of these.
	}
	if part.Body != part.Plain {
		content["format"], content["formatted_body"] = "org.matrix.custom.html", part.Body
	}
	return content
}

func relationOf(thread, replyTo string) object {
	relation := object{}
	if !isEventID(replyTo) {
		replyTo = ""
	}
	if thread != "" {
		relation = object{"rel_type": "m.thread", "event_id": thread, "is_falling_back": replyTo == ""}
	}
	// A client that knows no threads shows a message in one as a reply.
	if parent := cmp.Or(replyTo, thread); parent != "" {
		relation["m.in_reply_to"] = object{"event_id": parent}
	}
	return relation
}

// upload returns the content of the event that shows a file.
func (d *Driver) upload(ctx context.Context, file *channel.File) (object, error) {
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, run.Fail(run.Invalid, "cannot read the file to send: %v", err)
	}
	var stored struct {
		URI string `json:"content_uri"`
	}
	r := request{method: http.MethodPost, path: "/_matrix/media/v3/upload", query: url.Values{"filename": {file.Name}}, file: file, timeout: transferTimeout}
	if err := d.call(ctx, r, &stored); err != nil {
		return nil, err
	}
	if stored.URI == "" {
		return nil, notMatrix()
	}
	kind, _, _ := strings.Cut(file.MediaType, "/")
	if kind != "image" && kind != "audio" && kind != "video" {
		kind = "file"
	}
	name := withoutRoomPing(file.Name)
	return object{
		"msgtype": "m." + kind, "body": name, "filename": name, "url": stored.URI,
		"info": object{"mimetype": file.MediaType, "size": info.Size()},
	}, nil
}

// Typing shows that a reply is being written.
func (d *Driver) Typing(ctx context.Context, route run.Route) error {
	self, err := d.self(ctx)
	if err != nil {
		return err
	}
	room, err := d.ChatID(ctx, route)
	if err != nil {
		return err
	}
	body := object{"typing": true, "timeout": typingFor.Milliseconds()}
	return d.call(ctx, request{method: http.MethodPut, path: api("rooms", room, "typing", self), body: body}, nil)
}
