package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// identity is a bot's id and username.
type identity struct {
	id   int64
	name string
}

// read returns the messages of people among updates. The pictures of an album, which
// come as an update each, make one message.
func (d *Driver) read(self identity, updates []gjson.Result) (messages []channel.Incoming) {
	var album string
	for _, update := range updates {
		raw := update.Get("message")
		message, ok := d.message(self, raw)
		if !ok {
			continue
		}
		if group := raw.Get("media_group_id").String(); group == "" || group != album {
			messages, album = append(messages, message), group
			continue
		}
		first := &messages[len(messages)-1]
		first.Text, first.Quoted = joined(first.Text, message.Text), joined(first.Quoted, message.Quoted)
		first.Mentioned = first.Mentioned || message.Mentioned
		first.Attachments = append(first.Attachments, message.Attachments...)
	}
	return messages
}

// joined has each of two texts once.
func joined(first, second string) string {
	if first == second {
		return first
	}
	return strings.TrimSpace(first + "\n" + second)
}

func (d *Driver) message(self identity, raw gjson.Result) (m channel.Incoming, ok bool) {
	from, chat := raw.Get("from"), raw.Get("chat")
	if !from.Get("id").Exists() || from.Get("is_bot").Bool() {
		return m, false
	}
	m = channel.Incoming{
		MessageID: raw.Get("message_id").String(), Place: channel.Group, Peer: chat.Get("id").String(), Title: chat.Get("title").Str,
		Sender: channel.Sender{
			ID: from.Get("id").String(), Handle: from.Get("username").Str,
			Name: strings.TrimSpace(from.Get("first_name").Str + " " + from.Get("last_name").Str),
		},
		Attachments: d.attachments(raw),
	}
	m.ID, m.Route = fmt.Sprint(self.id, ":", m.Peer, ":", m.MessageID), run.Route{Channel: Name, To: m.Peer}
	if chat.Get("type").Str == "private" {
		m.Place = channel.Direct
	}
	// Outside a forum, a reply has a thread id too, which cannot be sent to.
	if topic := raw.Get("message_thread_id").Int(); raw.Get("is_topic_message").Bool() && topic > generalTopic {
		m.Route.Thread = strconv.FormatInt(topic, 10)
	}
	if chat.Get("is_forum").Bool() {
		m.Topic = cmp.Or(m.Route.Thread, strconv.Itoa(generalTopic))
	}
	// Somebody else wrote what is forwarded or comes from an inline bot, so it is no command and no mention.
	if raw.Get("forward_origin").Exists() || raw.Get("via_bot").Exists() {
		m.Text, m.Quoted = wire.Forwarded, textOf(raw)
		return m, m.Quoted != "" || len(m.Attachments) > 0
	}
	if m.Text, m.Mentioned, ok = self.cutMention(textOf(raw)); !ok {
		return m, false
	}
	for _, entity := range entitiesOf(raw) {
		m.Mentioned = m.Mentioned || entity.Get("type").Str == "text_mention" && entity.Get("user.id").Int() == self.id
	}
	// A reply to a message of another chat has only this.
	m.Quoted = raw.Get("quote.text").Str
	// Each message in a topic counts as a reply to the topic's creation.
	if answered := raw.Get("reply_to_message"); answered.Exists() && !answered.Get("forum_topic_created").Exists() {
		m.Quoted = cmp.Or(m.Quoted, textOf(answered))
		m.Mentioned = m.Mentioned || answered.Get("from.id").Int() == self.id
	}
	return m, textOf(raw) != "" || len(m.Attachments) > 0
}

func entitiesOf(raw gjson.Result) []gjson.Result {
	return append(raw.Get("entities").Array(), raw.Get("caption_entities").Array()...)
}

// textOf is what a message says, in words also where it is a sticker, a place or a contact.
func textOf(raw gjson.Result) string {
	text := cmp.Or(raw.Get("text").Str, raw.Get("caption").Str, raw.Get("sticker.emoji").Str, richText(raw.Get("rich_message")))
	if place := raw.Get("location"); place.Exists() {
		text = fmt.Sprintf("[location: %s, %s] %s", place.Get("latitude"), place.Get("longitude"), raw.Get("venue.title").Str)
	}
	if contact := raw.Get("contact"); contact.Exists() {
		text = fmt.Sprintf("[contact: %s %s, %s]", contact.Get("first_name"), contact.Get("last_name"), contact.Get("phone_number"))
	}
	for _, entity := range entitiesOf(raw) {
		if entity.Get("type").Str == "text_link" {
			text += "\n[link: " + entity.Get("url").Str + "]"
		}
	}
	return strings.TrimSpace(text)
}

// richText is the words of a rich message, which has no text of its own: a tree of blocks, each on a line.
func richText(node gjson.Result) string {
	if node.Type != gjson.JSON {
		return node.Str
	}
	var text strings.Builder
	for key, child := range node.ForEach {
		switch key.Str {
		case "", "text", "summary", "caption", "expression", "alternative_text": // An array's elements have no key.
			text.WriteString(richText(child))
		case "blocks", "items", "cells":
			for _, block := range child.Get("@flatten").Array() {
				text.WriteString(strings.TrimSpace(richText(block)) + "\n")
			}
		}
	}
	return text.String()
}

// cutMention takes the bot's @name out of a text. It is not ok for a command to another bot.
func (i identity) cutMention(text string) (rest string, mentioned, ok bool) {
	var kept strings.Builder
	for rest = text; ; {
		before, after, found := strings.Cut(rest, "@")
		if kept.WriteString(before); !found {
			return strings.TrimSpace(kept.String()), mentioned, true
		}
		rest = strings.TrimLeftFunc(after, isNameRune)
		name, sofar := after[:len(after)-len(rest)], kept.String()
		command := len(sofar) > 1 && len(sofar) <= maxNameLength+1 && sofar[0] == '/' && strings.TrimLeftFunc(sofar[1:], isNameRune) == ""
		address := !command && sofar != "" && isNameRune(rune(sofar[len(sofar)-1]))
		switch {
		case name != "" && strings.EqualFold(name, i.name) && !address:
			mentioned = true
		case command && strings.HasSuffix(strings.ToLower(name), "bot"):
			return "", false, false
		default:
			kept.WriteString("@" + name)
		}
	}
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func (d *Driver) attachments(raw gjson.Result) []channel.Attachment {
	// A photo comes in several sizes, the largest last.
	for _, kind := range [][2]string{
		{"photo.@reverse.0", "photo.jpg"}, {"document", "file"}, {"voice", "voice.ogg"}, {"audio", "audio"}, {"video", "video.mp4"}, {"video_note", "video.mp4"},
	} {
		if file := raw.Get(kind[0]); file.Get("file_id").Exists() {
			return []channel.Attachment{{
				Name: cmp.Or(file.Get("file_name").Str, kind[1]), MediaType: file.Get("mime_type").Str, Size: file.Get("file_size").Int(),
				Open: d.fetcher(file.Get("file_id").Str),
			}}
		}
	}
	return nil
}
