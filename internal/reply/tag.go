package reply

import (
	"slices"
	"strings"
)

type tagKind int

const (
	notTag tagKind = iota
	// unfinished is text that ends where it may still become a tag.
	unfinished
	opensNotes
	closesNotes
	// marker is a tag that goes while the text around it stays.
	marker
)

// maxTagBytes bounds a tag with its attributes, and so how much Partial holds back.
const maxTagBytes = 256

// readTag reads the tag or directive at the start of text.
func readTag(text string) (kind tagKind, size int) {
	read := readElement
	if text[0] == '[' {
		read = readDirective
	}
	kind, size = read(text[:min(len(text), maxTagBytes)])
	if kind == unfinished && len(text) >= maxTagBytes {
		return notTag, 0
	}
	return kind, size
}

func readElement(text string) (tagKind, int) {
	names := []string{"think", "thinking", "thought", "antthinking", "antml:think", "antml:thinking", "antml:thought", "final"}
	body, closing := strings.CutPrefix(text[1:], "/")
	end := strings.IndexAny(body, " \t/<>\n")
	if end < 0 {
		if slices.ContainsFunc(names, func(name string) bool { return hasPrefixFold(name, body) }) {
			return unfinished, 0
		}
		return notTag, 0
	}
	name, tail := strings.ToLower(body[:end]), body[end:]
	if !slices.Contains(names, name) {
		return notTag, 0
	}
	end = strings.IndexAny(tail, "<>\n")
	if end < 0 {
		return unfinished, 0
	}
	attributes, size := strings.TrimSpace(tail[:end]), len(text)-len(tail)+end+1
	switch {
	case tail[end] != '>', attributes != "" && attributes != "/" && !strings.Contains(attributes, "="):
		return notTag, 0 // prose, as in "<final report>"
	case name == "final" || strings.HasSuffix(attributes, "/"):
		return marker, size
	case closing:
		return closesNotes, size
	default:
		return opensNotes, size
	}
}

// readDirective reads [[reply_to_current]], [[reply_to: ID]] or [[audio_as_voice]], which skills tell a model to write.
func readDirective(text string) (tagKind, int) {
	body, ok := strings.CutPrefix(text, "[[")
	body = strings.TrimLeft(body, " \t")
	name := "reply_to"
	if hasPrefixFold(body, "a") {
		name = "audio_as_voice"
	}
	switch end := strings.IndexAny(body, "[]\n"); {
	case text == "[", ok && hasPrefixFold(name, body):
		return unfinished, 0
	case !ok || !hasPrefixFold(body, name):
		return notTag, 0
	case end < 0 || body[end:] == "]":
		return unfinished, 0
	case strings.HasPrefix(body[end:], "]]"):
		return marker, len(text) - len(body) + end + len("]]")
	default:
		return notTag, 0
	}
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
