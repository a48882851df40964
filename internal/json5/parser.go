package json5

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// parser makes one pass over src. If it is writing, it puts the JSON in out.
type parser struct {
	src   []byte
	pos   int
	depth int

	writing bool
	out     []byte
}

func (p *parser) document() error {
	if err := p.begin(); err != nil {
		return err
	}
	if err := p.value(); err != nil {
		return err
	}
	return p.end()
}

// begin passes what comes before the document's value.
func (p *parser) begin() error {
	if bytes.HasPrefix(p.src, []byte{0xFF, 0xFE}) || bytes.HasPrefix(p.src, []byte{0xFE, 0xFF}) {
		return p.errorAt(0, "the text is UTF-16; save it as UTF-8")
	}
	return p.space()
}

// end passes what comes after it.
func (p *parser) end() error {
	if err := p.space(); err != nil {
		return err
	}
	if p.pos < len(p.src) {
		return p.expected("the end of the text")
	}
	return nil
}

func (p *parser) value() error {
	switch c := p.peek(); c {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"', '\'':
		return p.quoted(c)
	case '-', '+', '.', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'I', 'N':
		return p.number()
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if p.take(word) {
			p.writeString(word)
			return nil
		}
	}
	return p.expected("a value (text needs quotes)")
}

func (p *parser) object() error {
	more, err := p.enter('}')
	for more && err == nil {
		if err = p.member(); err == nil {
			more, err = p.next('}')
		}
	}
	return err
}

func (p *parser) member() error {
	if err := p.key(); err != nil {
		return err
	}
	if err := p.colon(); err != nil {
		return err
	}
	return p.value()
}

// colon passes what stands between a key and its value.
func (p *parser) colon() error {
	if err := p.space(); err != nil {
		return err
	}
	if p.peek() != ':' {
		return p.expected("':' after the key")
	}
	p.copyByte()
	return p.space()
}

func (p *parser) key() error {
	if c := p.peek(); c == '"' || c == '\'' {
		return p.quoted(c)
	}
	return p.identifier()
}

func (p *parser) array() error {
	more, err := p.enter(']')
	for more && err == nil {
		if err = p.value(); err == nil {
			more, err = p.next(']')
		}
	}
	return err
}

// enter passes an opening bracket, and reports whether an element follows.
func (p *parser) enter(closer byte) (bool, error) {
	if p.depth++; p.depth > maxDepth {
		return false, p.errorAt(p.pos, fmt.Sprintf("nested more than %d levels deep", maxDepth))
	}
	p.copyByte()
	if err := p.space(); err != nil {
		return false, err
	}
	return !p.leave(closer), nil
}

// next passes what comes after an element, and reports whether another follows.
func (p *parser) next(closer byte) (bool, error) {
	if err := p.space(); err != nil || p.leave(closer) {
		return false, err
	}
	if p.peek() != ',' {
		return false, p.expected(fmt.Sprintf("',' or %q", closer))
	}
	p.pos++
	if err := p.space(); err != nil || p.leave(closer) {
		return false, err
	}
	p.writeString(",")
	return true, nil
}

func (p *parser) leave(closer byte) bool {
	if p.peek() != closer {
		return false
	}
	p.depth--
	p.copyByte()
	return true
}

// space passes white space and comments.
func (p *parser) space() error {
	src, i := p.src, p.pos
	for i < len(src) && (src[i] == ' ' || src[i] == '\n') {
		i++
	}
	p.pos = i
	if i < len(src) && src[i] > ' ' && src[i] < utf8.RuneSelf && src[i] != '/' {
		return nil
	}
	return p.rareSpace()
}

func (p *parser) rareSpace() error {
	for {
		r, size := utf8.DecodeRune(p.src[p.pos:])
		switch {
		case isSpace(r):
			p.pos += size
		case r != '/':
			return nil
		case p.take("//"):
			length := bytes.IndexFunc(p.src[p.pos:], isLineBreak)
			if length < 0 {
				length = len(p.src) - p.pos
			}
			p.pos += length
		case p.take("/*"):
			length := bytes.Index(p.src[p.pos:], []byte("*/"))
			if length < 0 {
				return p.errorAt(p.pos-2, "this comment is never closed; expected */")
			}
			p.pos += length + 2
		default:
			return nil
		}
	}
}

func isSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return r == ' ' || '\t' <= r && r <= '\r'
	}
	return r == '\uFEFF' || isLineBreak(r) || unicode.Is(unicode.Zs, r)
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029'
}

// peek returns the next byte, and 0 at the end.
func (p *parser) peek() byte {
	if p.pos < len(p.src) {
		return p.src[p.pos]
	}
	return 0
}

func (p *parser) take(word string) bool {
	end := p.pos + len(word)
	if end > len(p.src) || string(p.src[p.pos:end]) != word {
		return false
	}
	p.pos = end
	return true
}

func (p *parser) copyByte() {
	if p.writing {
		p.out = append(p.out, p.src[p.pos])
	}
	p.pos++
}

func (p *parser) write(text []byte) {
	if p.writing {
		p.out = append(p.out, text...)
	}
}

func (p *parser) writeString(text string) {
	if p.writing {
		p.out = append(p.out, text...)
	}
}

func (p *parser) expected(what string) error {
	found := "the end of the text"
	if r, size := utf8.DecodeRune(p.src[p.pos:]); r == utf8.RuneError && size == 1 {
		found = "a byte that is not UTF-8"
	} else if size > 0 {
		found = fmt.Sprintf("%q", r)
	}
	return p.errorAt(p.pos, "expected "+what+", found "+found)
}

func (p *parser) errorAt(pos int, problem string) error {
	before := bytes.TrimPrefix(p.src[:pos], []byte(byteOrderMark))
	breaks := bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
	line := before[bytes.LastIndexAny(before, "\r\n")+1:]
	return &SyntaxError{Line: breaks + 1, Column: utf8.RuneCount(line) + 1, Problem: problem}
}
