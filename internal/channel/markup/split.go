package markup

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// Limits bound one part, in UTF-16 units.
type Limits struct {
	// Text bounds what a reader sees.
	Text int
	// Rendered bounds the part with its markup, as the two functions count it.
	Rendered int
	// RuneCost is a character's length once it is escaped.
	RuneCost func(rune) int
	// FormatCost is the most that the markup around one span takes.
	FormatCost func(Format) int
}

// Units is the length of text in UTF-16 units.
func Units(text string) int {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// Split cuts the text into parts within the limits: at a paragraph if it can, else
// at a line, a word or a character. Only the white space at a cut is dropped, and
// no part is blank.
func (t Text) Split(limits Limits) []Text {
	s := newSplitter(t, limits)
	return s.split(func(start int) int { return s.cutWithin(start, s.fit(start)) })
}

// Bounds are the most that one part may hold. Text and Rendered are in UTF-16
// units, without and with markup. Zero Lines is no bound.
type Bounds struct{ Text, Rendered, Lines int }

// Fit cuts as Split does, for markup whose cost is known only once it is rendered.
func (t Text) Fit(bounds Bounds, render func(Text) string) []Text {
	s := newSplitter(t, Limits{
		Text: bounds.Text, Rendered: bounds.Rendered, RuneCost: utf16.RuneLen, FormatCost: func(Format) int { return 0 },
	})
	return s.split(func(start int) int {
		rest := s.text[start:]
		_, least := utf8.DecodeRuneInString(rest)
		size := firstLines(rest[:s.fit(start)], bounds.Lines)
		for {
			size = s.cutWithin(start, size)
			kept := s.trimmed(start, size)
			length := Units(render(s.slice(start, start+kept)))
			if length <= bounds.Rendered || kept <= least {
				return size
			}
			size = max(least, kept*bounds.Rendered/length)
			for !utf8.RuneStart(rest[size]) {
				size--
			}
		}
	})
}

// firstLines returns the length of the first lines of text, or of all for zero.
func firstLines(text string, lines int) int {
	size := 0
	for line := range strings.Lines(text) {
		if lines--; lines == 0 {
			return size + len(strings.TrimSuffix(line, "\n"))
		}
		size += len(line)
	}
	return size
}

func newSplitter(t Text, limits Limits) splitter {
	s := splitter{spans: t, text: t.join(), limits: limits}
	end := 0
	for _, span := range t {
		end += len(span.Text)
		s.ends = append(s.ends, end)
	}
	return s
}

// split makes parts of the sizes that next gives for each start.
func (s splitter) split(next func(start int) int) []Text {
	var parts []Text
	for start := 0; start < len(s.text); {
		if s.text[start] == '\n' {
			start++
			continue
		}
		size := next(start)
		if kept := s.trimmed(start, size); kept > 0 {
			parts = append(parts, s.slice(start, start+kept))
		}
		start += size
	}
	return parts
}

func (s splitter) trimmed(start, size int) int {
	return len(strings.TrimRightFunc(s.text[start:start+size], unicode.IsSpace))
}

func (s splitter) cutWithin(start, size int) int {
	if start+size == len(s.text) {
		return size
	}
	return cut(s.text[start:], size)
}

type splitter struct {
	spans Text
	// text is the spans joined, and ends is where in it each one ends.
	text   string
	ends   []int
	limits Limits
}

func (s splitter) spanAt(offset int) int { return sort.SearchInts(s.ends, offset+1) }

// fit returns how many bytes from start are within the limits, at least one rune.
func (s splitter) fit(start int) int {
	span := s.spanAt(start)
	seen, rendered := 0, s.limits.FormatCost(s.spans[span].Format)
	for size, r := range s.text[start:] {
		if start+size >= s.ends[span] {
			span++
			rendered += s.limits.FormatCost(s.spans[span].Format)
		}
		seen += utf16.RuneLen(r)
		rendered += s.limits.RuneCost(r)
		if size > 0 && (seen > s.limits.Text || rendered > s.limits.Rendered) {
			return size
		}
	}
	return len(s.text) - start
}

func (s splitter) slice(start, end int) Text {
	var part Text
	for span := s.spanAt(start); start < end; span++ {
		stop := min(end, s.ends[span])
		part = append(part, Span{Text: s.text[start:stop], Format: s.spans[span].Format})
		start = stop
	}
	return part
}

// cut returns where to end a part of text, of which the first fit bytes fit. A
// separator just past them will do, since it is not sent.
func cut(text string, fit int) int {
	for _, separator := range []string{"\n\n", "\n"} {
		// An earlier break would make a scrap of a message.
		if at := strings.LastIndex(text[:min(len(text), fit+len(separator))], separator); at >= fit/4 {
			return at + len(separator)
		}
	}
	space := strings.LastIndexAny(text[:fit+1], " \t\n")
	// Chinese and Japanese have no spaces between sentences.
	if at := strings.LastIndexAny(text[:fit], "。！？"); at > space {
		return at + len("。")
	}
	if space >= 0 {
		return space + 1
	}
	return lastCharacterEnd(text, fit)
}

// lastCharacterEnd keeps emoji sequences and accented letters whole, unless a
// single one is longer than a part.
func lastCharacterEnd(text string, fit int) int {
	_, next := utf8.DecodeRuneInString(text[fit:])
	end := fit
	for characters := graphemes.FromString(text[:fit+next]); characters.Next() && characters.End() <= fit; {
		end = characters.End()
	}
	return end
}
