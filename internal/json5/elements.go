package json5

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// window is how much of a document Elements holds at a time, unless one value is larger.
const window = 32 << 10

// ErrNoArray says that a valid document has no array where Elements looks for one.
var ErrNoArray = errors.New("no array found")

// List locates an array in a document.
type List[T any] struct {
	// Open and Close are the offsets of [ and ].
	Open, Close int
	Items       []T
}

// Elements checks the whole of a document, and locates the array that is either the
// document itself or the member key of its top-level object. Of repeated keys the
// last counts. If there is no such array the error is ErrNoArray.
//
// item is given each element's place, without the commas, space and comments around
// it, and the element as ToJSON gives it, which it must not keep.
func Elements[T any](from io.Reader, key string, item func(at Span, doc []byte) T) (List[T], error) {
	s := scanner[T]{src: make([]byte, 0, window), from: from, listKey: key, item: item}
	return s.find()
}

// scanner is a parser whose src is a window on the document.
type scanner[T any] struct {
	parser
	from io.Reader
	// offset and origin are where the window begins, and ended is set once it has the document's end.
	offset int
	origin SyntaxError
	ended  bool

	listKey string
	item    func(Span, []byte) T
	list    *List[T]
}

func (s *scanner[T]) find() (List[T], error) {
	s.writing, s.origin = true, SyntaxError{Line: 1, Column: 1}
	err := s.step(s.begin)
	if err == nil && s.peek() == '{' {
		err = s.each('}', s.topMember)
	} else if err == nil {
		err = s.candidate()
	}
	if err == nil {
		err = s.step(s.end)
	}
	if err != nil {
		return List[T]{}, err
	}
	if s.list == nil {
		return List[T]{}, fmt.Errorf("%w at the top level or under %q", ErrNoArray, s.listKey)
	}
	return *s.list, nil
}

func (s *scanner[T]) topMember() error {
	if err := s.step(s.key); err != nil {
		return err
	}
	var name string
	wanted := json.Unmarshal(s.out, &name) == nil && name == s.listKey
	if err := s.step(s.colon); err != nil {
		return err
	}
	if wanted {
		return s.candidate()
	}
	return s.step(s.value)
}

// candidate reads a value that is the list if it is an array.
func (s *scanner[T]) candidate() error {
	if s.list = nil; s.peek() != '[' {
		return s.step(s.value)
	}
	s.list = &List[T]{Open: s.at()}
	err := s.each(']', func() error {
		start := s.at()
		err := s.step(s.value)
		if err == nil {
			s.list.Items = append(s.list.Items, s.item(Span{start, s.at()}, s.out))
		}
		return err
	})
	s.list.Close = s.at() - 1
	return err
}

// each passes an object or an array, whose entries read passes.
func (s *scanner[T]) each(closer byte, read func() error) error {
	var more bool
	err := s.step(func() (err error) { more, err = s.enter(closer); return err })
	for more && err == nil {
		if err = read(); err == nil {
			err = s.step(func() (err error) { more, err = s.next(closer); return err })
		}
	}
	return err
}

func (s *scanner[T]) at() int { return s.offset + s.pos }

// step parses one piece of the document into out. If that fails or comes close to the
// window's end, it may be for want of what follows, so it is done again with more.
func (s *scanner[T]) step(parse func() error) error {
	for {
		pos, depth := s.pos, s.depth
		s.out = s.out[:0]
		err := parse()
		if err == nil && (s.ended || s.pos+utf8.UTFMax < len(s.src)) {
			return nil
		}
		if s.ended {
			return s.placed(err)
		}
		s.pos, s.depth = pos, depth
		if err := s.slide(); err != nil {
			return err
		}
	}
}

// slide moves the window to begin at pos, and widens it if that gains little.
func (s *scanner[T]) slide() error {
	s.origin = *s.placed(s.errorAt(s.pos, ""))
	s.src = append(s.src[:0], s.src[s.pos:]...)
	s.src, s.offset, s.pos = slices.Grow(s.src, len(s.src)), s.at(), 0
	n, err := io.ReadFull(s.from, s.src[len(s.src):cap(s.src)])
	s.src = s.src[:len(s.src)+n]
	if s.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); s.ended {
		return nil
	}
	return err
}

// placed turns an error's place in the window into that in the document.
func (s *scanner[T]) placed(err error) *SyntaxError {
	// The parser has no other errors.
	fault, _ := errors.AsType[*SyntaxError](err)
	if fault.Line == 1 {
		fault.Column += s.origin.Column - 1
	}
	fault.Line += s.origin.Line - 1
	return fault
}
