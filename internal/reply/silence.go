package reply

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The tokens with which a model, or a command, asks that nothing be sent.
const (
	noReply     = "NO_REPLY"
	HeartbeatOK = "HEARTBEAT_OK"
	// envelope is NO_REPLY as some models put it, who take it for a command.
	envelope = `{"action":"NO_REPLY"}`
)

// Spoken returns what is to be said of text, trimmed; "" means nothing. A text
// that is only NO_REPLY or HEARTBEAT_OK, in any case and with any markup or
// punctuation around it, is silent. NO_REPLY on a first or last line of its own
// is dropped. Within a sentence a token is an ordinary word.
func Spoken(text string) string {
	if isToken(text, noReply) {
		return ""
	}
	text = dropLastTokenLines(dropFirstTokenLines(strings.TrimSpace(text)))
	if isToken(text, noReply) || isToken(text, HeartbeatOK) {
		return ""
	}
	return text
}

// tidyTokens mends the ways in which only models write NO_REPLY: in an envelope, after the last
// sentence, or glued to the first word. Spoken leaves those, as it also judges what people and commands write.
func tidyTokens(text string) string {
	if compact(text) == envelope {
		return noReply
	}
	spoken := Spoken(text)
	said := spoken
	if last := lastSentence(said); isToken(said[last:], noReply) {
		said = strings.TrimSpace(said[:last])
	}
	if rest, glued := strings.CutPrefix(said, noReply); glued && startsWithWord(rest) {
		said = rest
	}
	if said == spoken {
		return text
	}
	return said
}

// compact returns text without its spaces, unless it is far too long for an envelope.
func compact(text string) string {
	if len(text) > 4*len(envelope) {
		return text
	}
	return strings.Join(strings.Fields(text), "")
}

// lastSentence returns where the last sentence or line of text starts.
func lastSentence(text string) int {
	for i := len(text); i > 1; i-- {
		if text[i-1] == '\n' || text[i-1] == ' ' && strings.IndexByte(".!?", text[i-2]) >= 0 {
			return i
		}
	}
	return 0
}

func dropFirstTokenLines(text string) string {
	for {
		line, rest, _ := strings.Cut(text, "\n")
		if !isToken(line, noReply) {
			return text
		}
		text = strings.TrimSpace(rest)
	}
}

func dropLastTokenLines(text string) string {
	for {
		last := strings.LastIndexByte(text, '\n') + 1
		if !isToken(text[last:], noReply) {
			return text
		}
		text = strings.TrimSpace(text[:last])
	}
}

// Heartbeat judges a heartbeat's reply. It is quiet if Spoken silences it, or if
// it starts or ends with HEARTBEAT_OK and the rest has at most ackMaxChars
// characters. Otherwise rest is the text to send, without that token.
func Heartbeat(text string, ackMaxChars int) (rest string, quiet bool) {
	text = Spoken(text)
	rest = cutLastAcks(cutFirstAcks(text))
	if rest == "" || rest != text && utf8.RuneCountInString(rest) <= ackMaxChars {
		return "", true
	}
	return rest, false
}

// emphasis is the Markdown that models wrap a token in.
const emphasis = "*_`~"

// cutFirstAcks removes HEARTBEAT_OK from the start, with the markup that touches
// it and the dash or colon that joins it to a sentence.
func cutFirstAcks(text string) string {
	for {
		after, ok := cutToken(text, HeartbeatOK)
		if !ok || startsWithWord(strings.TrimLeft(after, "_")) {
			return text
		}
		after = skipWhile(after, func(r rune) bool { return strings.ContainsRune(emphasis+`.,:;!)]>"'`, r) })
		if first, rest, _ := strings.Cut(strings.TrimLeft(after, " "), " "); strings.Trim(first, "-–—:") == "" {
			after = rest
		}
		text = strings.TrimSpace(after)
	}
}

// cutLastAcks removes HEARTBEAT_OK from the end, with the markup that touches it.
func cutLastAcks(text string) string {
	for {
		start := len(text) - len(HeartbeatOK)
		for start >= 0 && !hasPrefixFold(text[start:], HeartbeatOK) {
			start--
		}
		if start < 0 || !isToken(text[start:], HeartbeatOK) || endsWithWord(strings.TrimRight(text[:start], "_")) {
			return text
		}
		before := strings.TrimRight(text[:start], emphasis+`([<"'`)
		if tag := strings.LastIndexByte(before, '<'); tag >= 0 && tag+formatTagLength(before[tag:]) == len(before) {
			before = before[:tag]
		}
		text = strings.TrimSpace(before)
	}
}

// isToken reports whether text has a token, once or more, and nothing else but decoration.
func isToken(text, token string) bool {
	rest, found := cutTokens(text, token)
	return found && rest == ""
}

// cutTokens removes all the tokens and decoration that text starts with.
func cutTokens(text, token string) (rest string, found bool) {
	for {
		after, ok := cutToken(text, token)
		if !ok {
			return skipDecoration(text), found
		}
		text, found = after, true
	}
}

// mayBeToken reports whether more text could make isToken true.
func mayBeToken(text, token string) bool {
	if tag := strings.LastIndexByte(text, '<'); tag >= 0 && formatTagLength(text[tag:]+">") == len(text)-tag+1 {
		text = text[:tag]
	}
	rest, _ := cutTokens(text, token)
	return hasPrefixFold(token, rest) || hasPrefixFold(escaped(token), rest)
}

func cutToken(text, token string) (rest string, ok bool) {
	if text = skipDecoration(text); !hasPrefixFold(text, token) {
		if token = escaped(token); !hasPrefixFold(text, token) {
			return "", false
		}
	}
	return text[len(token):], true
}

// escaped is a token as a model writes it that minds its Markdown.
func escaped(token string) string { return strings.Replace(token, "_", `\_`, 1) }

func skipDecoration(text string) string {
	return skipWhile(text, func(r rune) bool { return !isWordRune(r) })
}

// skipWhile skips formatting tags and the characters for which skip is true.
func skipWhile(text string, skip func(rune) bool) string {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if tag := formatTagLength(text); tag > 0 {
			size = tag
		} else if !skip(r) {
			break
		}
		text = text[size:]
	}
	return text
}

// formatTagLength measures a tag such as <b> or </code> at the start of text.
func formatTagLength(text string) int {
	const longest = len("</blockquote>")
	if !strings.HasPrefix(text, "<") {
		return 0
	}
	name, _, closed := strings.Cut(text[1:min(len(text), longest)], ">")
	if !closed || strings.TrimFunc(strings.TrimPrefix(name, "/"), unicode.IsLetter) != "" {
		return 0
	}
	return len(name) + len("<>")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func startsWithWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isWordRune(r)
}

func endsWithWord(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return isWordRune(r)
}
