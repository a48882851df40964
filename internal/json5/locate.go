package json5

import (
	"encoding/json"
	"slices"
	"strconv"
)

// container locates an object or an array, one level deep.
type container struct {
	open, close int
	isObject    bool
	entries     []entry
}

// entry is a member or an element.
type entry struct {
	key string
	// start is where the key begins, or for an element its value.
	start int
	value Span
	// comma is the offset of the comma that follows, or -1.
	comma int
}

// end is the offset after the entry and its comma.
func (e entry) end() int { return max(e.value.End, e.comma+1) }

// rootSpan checks src, and locates its one value.
func rootSpan(src []byte) (Span, error) {
	if _, err := ToJSON(src); err != nil {
		return Span{}, err
	}
	p := parser{src: src}
	_ = p.space() // the text is valid, here and below
	return p.skipValue(), nil
}

func (p *parser) skipValue() Span {
	start := p.pos
	_ = p.value()
	return Span{start, p.pos}
}

// open reads the value at an offset of a valid document, and returns nil for a scalar.
func open(src []byte, at int) *container {
	if src[at] != '{' && src[at] != '[' {
		return nil
	}
	c := &container{open: at, isObject: src[at] == '{'}
	p := parser{src: src, pos: at + 1}
	for _ = p.space(); p.peek() != '}' && p.peek() != ']'; _ = p.space() {
		e := entry{start: p.pos, comma: -1, key: strconv.Itoa(len(c.entries))}
		if c.isObject {
			e.key = p.skipKey()
		}
		e.value = p.skipValue()
		if _ = p.space(); p.take(",") {
			e.comma = p.pos - 1
		}
		c.entries = append(c.entries, e)
	}
	c.close = p.pos
	return c
}

// skipKey passes a key and its colon.
func (p *parser) skipKey() (name string) {
	p.writing, p.out = true, p.out[:0]
	_ = p.key()
	p.writing = false
	_ = json.Unmarshal(p.out, &name)
	_ = p.space()
	p.take(":")
	_ = p.space()
	return name
}

// find returns the index of the entry with a key, or -1. Of repeated keys the last counts.
func (c *container) find(key string) int {
	for i, e := range slices.Backward(c.entries) {
		if e.key == key {
			return i
		}
	}
	return -1
}
