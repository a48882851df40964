package agent

import (
	"strings"

	"github.com/openclawgo/openclaw-go/internal/reply"
)

// eagerBytes is how much of a message is shown delta by delta. Showing costs time
// in proportion to all the text so far, so the rest goes in ever larger steps.
const eagerBytes = 8 << 10

// stream shows an observer the visible part of a message as it arrives.
type stream struct {
	observer Observer
	raw      []byte
	// scanned is the length of raw when it was last looked at.
	scanned int
	shown   string
}

func (s *stream) add(delta string) {
	s.raw = append(s.raw, delta...)
	if len(s.raw) <= eagerBytes || len(s.raw)-s.scanned >= s.scanned/64 {
		s.scanned = len(s.raw)
		s.show(reply.Partial(string(s.raw)))
	}
}

// restart forgets a try that broke off.
func (s *stream) restart() { *s = stream{observer: s.observer} }

func (s *stream) end() { s.show(reply.Spoken(reply.Visible(string(s.raw)))) }

func (s *stream) show(text string) {
	if strings.HasPrefix(s.shown, text) {
		return
	}
	// What was shown may have turned out to be notes, and then all of text is new.
	delta := strings.TrimPrefix(text, s.shown)
	s.shown = text
	s.observer.Said(text, delta)
}
