// Package reply holds the rules for what of a model's text reaches people: which
// parts are working notes, which replies ask for silence, and which only promise
// work. Everything here is a pure function of text.
package reply

import (
	"strings"
	"unicode/utf8"

	"github.com/openclawgo/openclaw-go/internal/clip"
)

// maxSpanTicks is the longest run of backticks that opens a code span. The bound
// keeps the search for closing runs linear.
const maxSpanTicks = 8

// Visible returns a model's text without reasoning blocks, <final> wrappers, reply
// directives and stray tokens, trimmed. A reasoning block that is never closed runs to
// the end, and one that a chat template has opened, from the start.
// Code spans and fenced code are left as they are.
func Visible(text string) string {
	return tidyTokens((&scanner{rest: text}).scan())
}

// Partial is what can be shown of a reply that is still streaming. It holds back
// a tail that may turn out to be a tag or a silence token, so each result is a
// prefix of every later one, and of Spoken(Visible(whole)), up to the end of a
// block that was never opened.
func Partial(textSoFar string) string {
	text := (&scanner{rest: clip.Whole(textSoFar), streaming: true}).scan()
	if last := strings.LastIndexByte(text, '\n') + 1; mayBeToken(text[last:], noReply) {
		text = text[:last]
	} else if last = lastSentence(text); mayBeToken(text[last:], noReply) {
		text = text[:last]
	}
	text = Spoken(tidyTokens(text))
	if mayBeToken(text, noReply) || mayBeToken(text, HeartbeatOK) || strings.HasPrefix(envelope, compact(text)) {
		return ""
	}
	return text
}

// scanner copies the visible text from rest to out in one pass. While streaming,
// it stops wherever more text could change its decision.
type scanner struct {
	rest      string
	streaming bool
	out       strings.Builder
	// midLine means that out's last line holds more than indentation.
	midLine bool
}

func (s *scanner) scan() string {
	for s.rest != "" {
		switch next := strings.IndexAny(s.rest, "<[`~"); {
		case next < 0:
			s.keep(len(s.rest))
		case next > 0:
			s.keep(next)
		case s.rest[0] == '<' || s.rest[0] == '[':
			s.tag()
		default:
			s.code()
		}
	}
	return strings.TrimSpace(s.out.String())
}

func (s *scanner) keep(n int) {
	kept := s.rest[:n]
	if before := strings.TrimRight(kept, indentation); before != "" {
		s.midLine = !strings.HasSuffix(before, "\n")
	}
	s.out.WriteString(kept)
	s.rest = s.rest[n:]
}

func (s *scanner) stop() { s.rest = "" }

func (s *scanner) tag() {
	switch kind, size := readTag(s.rest); {
	case kind == unfinished && s.streaming:
		s.stop()
	case kind == unfinished || kind == notTag:
		s.keep(1)
	case kind == opensNotes:
		s.rest = afterNotes(s.rest[size:])
	case kind == closesNotes && s.endsNotes(s.rest[size:]):
		*s = scanner{rest: s.rest[size:], streaming: s.streaming}
	default:
		s.rest = s.rest[size:]
	}
}

// endsNotes reports whether a closing tag that nothing has opened parts notes from
// an answer. One beside a space, before punctuation, or in quotes or emphasis is a word in a sentence.
func (s *scanner) endsNotes(after string) bool {
	before, _ := utf8.DecodeLastRuneInString(s.out.String())
	next, _ := utf8.DecodeRuneInString(after)
	isWord := before == ' ' || strings.ContainsRune(" ”’»」)]}.,;:!?。，", next) || before == next && strings.ContainsRune(emphasis+`"'`, next)
	return !isWord && strings.TrimSpace(after) != ""
}

// afterNotes returns what follows the tag that closes a reasoning block.
func afterNotes(text string) string {
	for {
		start := strings.Index(text, "</")
		if start < 0 {
			return ""
		}
		if kind, size := readTag(text[start:]); kind == closesNotes {
			return text[start+size:]
		}
		text = text[start+1:]
	}
}

// indentation is what may stand before a fence on its line.
const indentation = " \t>"

// code keeps the fenced block or code span that starts here, or else the bare
// run of backticks or tildes.
func (s *scanner) code() {
	mark := s.rest[:runLength(s.rest)]
	size, settled := len(mark), len(mark) < len(s.rest)
	switch {
	case len(mark) >= 3 && !s.midLine && opensFence(s.rest, mark):
		size, settled = fenceLength(s.rest, mark), strings.Contains(s.rest, "\n")
	case mark[0] == '`' && len(mark) <= maxSpanTicks:
		size, settled = spanLength(s.rest, mark)
	}
	if s.streaming && !settled {
		s.stop()
		return
	}
	s.keep(size)
}

func runLength(text string) int { return len(text) - len(strings.TrimLeft(text, text[:1])) }

func opensFence(text, mark string) bool {
	info, _, _ := strings.Cut(text[len(mark):], "\n")
	return mark[0] == '~' || !strings.Contains(info, "`")
}

// fenceLength measures a fenced block, which runs to the end if it is not closed.
func fenceLength(text, mark string) int {
	size := 0
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(strings.TrimLeft(line, indentation))
		if size > 0 && strings.HasPrefix(bare, mark) && runLength(bare) == len(bare) {
			return size + len(line)
		}
		size += len(line)
	}
	return size
}

// spanLength measures a code span, or just its mark if the line does not close
// it: a stray backtick must not shield the notes on later lines.
func spanLength(text, mark string) (size int, settled bool) {
	for size = len(mark); ; {
		next := strings.IndexAny(text[size:], "`\n")
		if next < 0 || text[size+next] == '\n' {
			return len(mark), next >= 0
		}
		ticks := runLength(text[size+next:])
		if size += next + ticks; ticks == len(mark) {
			return size, size < len(text)
		}
	}
}
