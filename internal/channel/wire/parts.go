package wire

import (
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/markup"
)

// Read parses a message's text, keeping only links to the web.
func Read(message channel.Message) markup.Text {
	if message.Verbatim {
		return markup.Verbatim(message.Text)
	}
	return markup.Parse(message.Text).KeepLinks(markup.IsWebLink)
}

// Finish adds a part for each of a message's files to those of its text, and gives
// all of them its ReplyTo and Silent.
func Finish(parts []channel.Part, message channel.Message) []channel.Part {
	for _, file := range message.Files {
		parts = append(parts, channel.Part{File: &file})
	}
	for i := range parts {
		parts[i].ReplyTo, parts[i].Silent = strings.TrimSpace(message.ReplyTo), message.Silent
	}
	return parts
}

// The kinds of target. A canonical To is one of them and an id or name.
const (
	ChannelID   = "channel:"
	UserID      = "user:"
	ChannelName = "#"
	UserName    = "@"
)

// CutTarget splits a target into its kind, which is empty for a bare word, and the
// rest. It takes a service's prefix and the mentions <@ID> and <#ID> too.
func CutTarget(service, to string) (kind, rest string) {
	to, _ = cutPrefix(to, service+":")
	if strings.HasPrefix(to, "<") && strings.HasSuffix(to, ">") {
		to, _, _ = strings.Cut(strings.TrimSuffix(to, ">"), "|")
	}
	for _, spelling := range [][2]string{
		{"channel:#", ChannelName}, {"user:@", UserName}, {"channel:", ChannelID}, {"group:", ChannelID}, {"user:", UserID},
		{"<#", ChannelID}, {"<@!", UserID}, {"<@", UserID}, {"#", ChannelName}, {"@", UserName},
	} {
		if rest, found := cutPrefix(to, spelling[0]); found {
			return spelling[1], rest
		}
	}
	return "", to
}

func cutPrefix(text, prefix string) (string, bool) {
	text = strings.TrimSpace(text)
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return strings.TrimSpace(text[len(prefix):]), true
}

// IsName reports whether text can be the name of a channel or a person.
func IsName(text string) bool {
	return text != "" && len(text) <= 400 && !strings.ContainsAny(text, " \t\r\n#@:<>/,")
}

// Forwarded is the text of a message that only passes another on. That one is its
// quote, since somebody else wrote it.
const Forwarded = "(forwarded)"

// Paragraphs joins the texts that are not empty.
func Paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
