package discord

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/markup"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	maxMessageUnits = 2000
	defaultLines    = 17

	suppressEmbeds        = 1 << 2
	suppressNotifications = 1 << 12
)

// Split renders a message as Discord's Markdown. Only the first part is a reply.
func (d *Driver) Split(message channel.Message) []channel.Part {
	dialect := markup.Markdown("\\*_~`|[]", func(text string, _ bool) string { return text })
	// Three backticks start or end a block wherever they are.
	code, block := dialect.Code, dialect.Block
	dialect.Code = func(text string) string { return code(strings.ReplaceAll(text, "``", "`\u200b`\u200b")) }
	dialect.Block = func(text, language string) string { return block(markup.BreakFences(text), language) }
	bounds := markup.Bounds{
		Text: cmp.Or(d.account.TextChunkLimit, maxMessageUnits), Rendered: maxMessageUnits, Lines: cmp.Or(d.account.MaxLinesPerMessage, defaultLines),
	}
	var parts []channel.Part
	for _, text := range wire.Read(message).Fit(bounds, dialect.Render) {
		parts = append(parts, channel.Part{Body: dialect.Render(text), Plain: text.Plain()})
	}
	parts = wire.Finish(parts, message)
	for i := 1; i < len(parts); i++ {
		parts[i].ReplyTo = ""
	}
	return parts
}

// draft is a message to create.
type draft struct {
	Content         string `json:"content,omitempty"`
	Nonce           string `json:"nonce,omitempty"`
	EnforceNonce    bool   `json:"enforce_nonce,omitempty"`
	Flags           int    `json:"flags,omitempty"`
	AllowedMentions struct {
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
	Reference   *reference  `json:"message_reference,omitempty"`
	Attachments []draftFile `json:"attachments,omitempty"`
}

type reference struct {
	MessageID string `json:"message_id"`
	// MustExist stays false: a reply to a deleted message is still worth sending.
	MustExist bool `json:"fail_if_not_exists"`
}

type draftFile struct {
	ID   int    `json:"id"`
	Name string `json:"filename"`
}

func (d *Driver) draft(part channel.Part) draft {
	m := draft{Content: part.Body}
	m.AllowedMentions.Parse = []string{"users"}
	if part.Key != "" { // a nonce has at most 25 characters
		m.Nonce, m.EnforceNonce = fmt.Sprintf("%.12x", sha256.Sum256([]byte(part.Key))), true
	}
	if suppress := d.account.SuppressEmbeds; part.File == nil && (suppress == nil || *suppress) {
		m.Flags |= suppressEmbeds
	}
	if part.Silent {
		m.Flags |= suppressNotifications
	}
	if isID(part.ReplyTo) {
		m.Reference = &reference{MessageID: part.ReplyTo}
	}
	if part.File != nil {
		m.Attachments = []draftFile{{Name: part.File.Name}}
	}
	return m
}

// Send sends a part once. Discord drops a repeat of it within some minutes.
func (d *Driver) Send(ctx context.Context, route run.Route, part channel.Part) (channel.Receipt, error) {
	id, err := d.ChatID(ctx, route)
	if err != nil {
		return channel.Receipt{}, err
	}
	receipt, err := d.sendTo(ctx, id, part)
	switch codeOf(err) {
	case cannotReadToAnswer:
		part.ReplyTo = ""
		return d.sendTo(ctx, id, part)
	case notForText:
		if forum, _ := d.chat(ctx, id); forum.isForum() {
			return d.sendToForum(ctx, id, part)
		}
	}
	return receipt, err
}

func (d *Driver) sendTo(ctx context.Context, chatID string, part channel.Part) (channel.Receipt, error) {
	id, err := d.create(ctx, "/channels/"+chatID+"/messages", d.draft(part), part.File)
	return channel.Receipt{MessageID: id, ChatID: chatID}, err
}

// sendToForum opens a post with a message's first part, and adds the others to it.
func (d *Driver) sendToForum(ctx context.Context, forum string, part channel.Part) (channel.Receipt, error) {
	part.ReplyTo = ""
	message, _, _ := strings.CutLast(part.Key, "-")
	opened := false
	post, err := d.posts.Get(forum+" "+message, func() (string, error) {
		opened = true
		first := d.draft(part)
		first.Nonce, first.EnforceNonce = "", false
		return d.create(ctx, "/channels/"+forum+"/threads", map[string]any{"name": title(part), "message": first}, part.File)
	})
	if opened { // a post has the id of its first message
		return channel.Receipt{MessageID: post, ChatID: post}, err
	}
	return d.sendTo(ctx, post, part)
}

// title is the start of a part's first line. A post's name has at most 100 characters.
func title(part channel.Part) string {
	if part.File != nil {
		part.Plain = part.File.Name
	}
	line, _, _ := strings.Cut(strings.TrimSpace(part.Plain), "\n")
	return fmt.Sprintf("%.100s", line)
}

func (d *Driver) create(ctx context.Context, path string, params any, file *channel.File) (id string, err error) {
	var created struct{ ID string }
	if file == nil {
		err = d.client.Post(ctx, path, params, &created)
	} else {
		payload, _ := json.Marshal(params) // it holds only strings and numbers
		err = d.client.Upload(ctx, path, wire.Form{Fields: map[string]string{"payload_json": string(payload)}, FileField: "files[0]", File: *file}, &created)
	}
	if err == nil && created.ID == "" {
		return "", d.client.Garbled()
	}
	return created.ID, err
}

// Typing shows for ten seconds that the bot is writing.
func (d *Driver) Typing(ctx context.Context, route run.Route) error {
	id, err := d.ChatID(ctx, route)
	if err != nil {
		return err
	}
	return d.client.Post(ctx, "/channels/"+id+"/typing", struct{}{}, nil)
}
