// Package channel defines what delivery needs of a chat service. A package below
// it implements each one.
package channel

import (
	"context"
	"time"

	"github.com/openclawgo/openclaw-go/internal/run"
)

// Message is what is to be said, before it is fitted to a channel.
type Message struct {
	// Text is Markdown, unless Verbatim.
	Text     string
	Verbatim bool
	// ReplyTo is the id of a message in the same chat.
	ReplyTo string
	// Silent asks for no notification sound.
	Silent bool
	// Files follow the text, each as a part of its own.
	Files []File
}

// File is a file to send.
type File = run.File

// Part is one request to a service. Parts are stored, so that a message that was
// half sent goes on with the same pieces after a restart.
type Part struct {
	// Body is in the channel's own markup.
	Body string `json:"body"`
	// Plain is the same without markup, for when the service refuses Body.
	Plain   string `json:"plain,omitempty"`
	ReplyTo string `json:"replyTo,omitempty"`
	Silent  bool   `json:"silent,omitempty"`
	// File, if set, is what the part sends.
	File *File `json:"file,omitempty"`
	// Key is the same for every try of this part, so that a service can drop repeats.
	Key string `json:"-"`
}

// Receipt is a service's confirmation of one part.
type Receipt struct {
	MessageID string `json:"messageId"`
	ChatID    string `json:"chatId,omitempty"`
}

// Driver is one account on a chat service.
type Driver interface {
	// Target checks a route's To and Thread and returns the route in its one
	// canonical form, so that two spellings of a chat compare equal.
	Target(route run.Route) (run.Route, error)
	// Split renders a message as parts that the service accepts, in order. It
	// returns none for a message with nothing visible.
	Split(message Message) []Part
	// Send tries once. Its error is a *run.Failure that holds no credential.
	Send(ctx context.Context, route run.Route, part Part) (Receipt, error)
}

// Locator is a Chat on which a chat has names that only the service can tell to be
// the same, such as #ops and an id.
type Locator interface {
	// ChatID returns the id of the chat that a canonical route leads to.
	ChatID(ctx context.Context, route run.Route) (string, error)
}

// Paced is a Chat whose service limits how fast an account may send.
type Paced interface {
	// Pace returns the limits on a canonical route's chat, and on the whole account.
	Pace(route run.Route) (chat, account Rate)
}

// Rate allows Burst requests at once, and one more for each Every. The zero Rate is no limit.
type Rate struct {
	Every time.Duration
	Burst int
}

// Chat is a Driver whose targets are people and groups.
type Chat interface {
	Driver
	// Direct reports whether a canonical route leads to one person.
	Direct(route run.Route) bool
}
