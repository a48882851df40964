package matrix

import (
	"cmp"
	"context"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// event has the fields that are read of any type of event.
type event struct {
	ID       string  `json:"event_id"`
	Type     string  `json:"type"`
	Sender   string  `json:"sender"`
	StateKey string  `json:"state_key"`
	Time     int64   `json:"origin_server_ts"`
	Content  content `json:"content"`
	Unsigned struct {
		Before struct {
			Membership string `json:"membership"`
		} `json:"prev_content"`
	} `json:"unsigned"`
}

type content struct {
	Kind     string `json:"msgtype"`
	Body     string `json:"body"`
	HTML     string `json:"formatted_body"`
	Place    string `json:"geo_uri"`
	URL      string `json:"url"`
	Filename string `json:"filename"`
	Info     struct {
		MediaType string `json:"mimetype"`
		Size      int64  `json:"size"`
	} `json:"info"`
	Mentions struct {
		Users []string `json:"user_ids"`
	} `json:"m.mentions"`
	Relation struct {
		Kind        string `json:"rel_type"`
		Event       string `json:"event_id"`
		FallingBack bool   `json:"is_falling_back"`
		Reply       struct {
			Event string `json:"event_id"`
		} `json:"m.in_reply_to"`
	} `json:"m.relates_to"`
	// Some clients mark a forward, as one of two proposals has it.
	Forwarded     any `json:"m.forwarded"`
	Forwarded2723 any `json:"com.famedly.app.forwarded"`
	Forwarded4553 any `json:"org.matrix.msc4553.forwarded"`

	Membership  string `json:"membership"`
	DisplayName string `json:"displayname"`
	IsDirect    bool   `json:"is_direct"`
}

// isSaid leaves out edits and deleted messages, and notices, which bots send and must not answer.
func (e event) isSaid() bool {
	return e.Type == "m.room.message" && e.Content.Kind != "" && e.Content.Kind != "m.notice" && e.Content.Relation.Kind != "m.replace"
}

// room is what is known of a room when its messages are read.
type room struct {
	id, name string
	members  map[string]string
	direct   directRooms
}

func (l *listener) appendMessages(ctx context.Context, messages []channel.Incoming, id string, events []event) ([]channel.Incoming, error) {
	var in *room
	for _, e := range events {
		if e.Type == "m.room.encrypted" && !l.warned[id] {
			l.warned[id] = true
			l.log.Warn("a Matrix room is encrypted, which is not supported, so its messages cannot be read; use a room without encryption", "room", id)
		}
		if e.Sender == l.self || !e.isSaid() {
			continue
		}
		var err error
		if in == nil {
			if in, err = l.readRoom(ctx, id); err != nil {
				return messages, err
			}
		}
		message, err := l.incoming(ctx, in, e)
		if err != nil {
			return messages, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func (l *listener) readRoom(ctx context.Context, id string) (*room, error) {
	var state struct {
		Name string `json:"name"`
	}
	if _, err := l.getOptional(ctx, api("rooms", id, "state", "m.room.name"), &state); err != nil {
		return nil, err
	}
	members, err := l.members(ctx, id)
	if err != nil {
		return nil, err
	}
	in := &room{id: id, name: state.Name, members: members}
	if len(members) == 2 {
		in.direct, err = l.directRooms(ctx, l.self)
	}
	return in, err
}

func (l *listener) isListed(room string) bool {
	return l.account.Groups[room] != nil || l.aliases[room] != ""
}

// recallDirect notes the direct rooms of before a restart.
func (l *listener) recallDirect(ctx context.Context) error {
	people, err := l.directRooms(ctx, l.self)
	for _, rooms := range people {
		for _, room := range rooms {
			l.direct.LoadOrStore(room, !l.isListed(room))
		}
	}
	return err
}

// isDirect follows clients, which show a room of two without a name as the other person.
func (l *listener) isDirect(in *room, person string) bool {
	return !l.isListed(in.id) && onlyWith(in.members, l.self, person) && (in.name == "" || slices.Contains(in.direct[person], in.id))
}

func (l *listener) incoming(ctx context.Context, in *room, e event) (channel.Incoming, error) {
	m := channel.Incoming{
		ID: e.ID, MessageID: e.ID, Route: run.Route{Channel: Name, To: roomPrefix + in.id},
		Place: channel.Room, Peer: in.id, Parent: l.aliases[in.id], Title: in.name,
		Sender: channel.Sender{ID: e.Sender, Name: in.members[e.Sender]},
	}
	threads := l.account.ThreadReplies
	direct := l.isDirect(in, e.Sender)
	if l.direct.Store(in.id, direct); direct {
		m.Place, m.Peer = channel.Direct, e.Sender
		threads = cmp.Or(l.account.DM.ThreadReplies, threads)
		if slices.Index(in.direct[e.Sender], in.id) != 0 {
			if err := l.preferRoom(ctx, l.self, e.Sender, in.id); err != nil {
				return m, err
			}
		}
	}
	switch relation := e.Content.Relation; {
	case threads == "off":
	case relation.Kind == "m.thread" && isEventID(relation.Event):
		m.Route.Thread = relation.Event
	case threads == "always":
		m.Route.Thread = e.ID
	}
	m.Text, m.Attachments = l.read(e.Content)
	if c := e.Content; c.Forwarded != nil || c.Forwarded2723 != nil || c.Forwarded4553 != nil {
		m.Text, m.Quoted = wire.Forwarded, m.Text
		return m, nil
	}
	m.Text, m.Mentioned = withoutMention(m.Text, e.Content, l.self, in.members[l.self])
	return m, l.addQuote(ctx, &m, in.id, e.Content)
}

func (l *listener) read(c content) (text string, files []channel.Attachment) {
	text = c.text()
	if c.Place != "" {
		text += "\n" + c.Place
	}
	if c.URL == "" {
		return text, nil
	}
	// The body is a caption only if the file has a name apart from it.
	name := cmp.Or(c.Filename, text)
	if name == text {
		text = ""
	}
	open := func(ctx context.Context) (io.ReadCloser, error) { return l.download(ctx, c.URL) }
	return text, []channel.Attachment{{Name: name, MediaType: c.Info.MediaType, Size: c.Info.Size, Open: open}}
}

// text is the body without the quote that older clients put before a reply.
func (c content) text() string {
	if c.Relation.Reply.Event != "" && (strings.HasPrefix(c.Body, "> <@") || strings.HasPrefix(c.Body, "> * <@")) {
		if _, rest, ok := strings.Cut(c.Body, "\n\n"); ok {
			return rest
		}
	}
	return c.Body
}

// withoutMention takes the bot's name off the start of a text, and reports whether
// the message names the bot. A display name alone is no mention.
func withoutMention(text string, c content, self, displayName string) (string, bool) {
	label, linked := pillLabel(c.HTML, self)
	if !linked && !slices.Contains(c.Mentions.Users, self) && !strings.Contains(text, self) {
		return text, false
	}
	for _, name := range []string{self, label, "@" + displayName, displayName} {
		if rest, ok := strings.CutPrefix(text, name); ok && len(name) > 1 && strings.IndexAny(rest+" ", ":, \n") == 0 {
			return strings.TrimLeft(rest, ":, \n"), true
		}
	}
	return text, true
}

// pillLabel finds a link to a user, which is how clients write a mention.
func pillLabel(formatted, user string) (label string, found bool) {
	if _, own, isReply := strings.CutLast(formatted, "</mx-reply>"); isReply {
		formatted = own // The links before it are those of the message that is answered.
	}
	for _, spelling := range []string{user, url.QueryEscape(user)} {
		if _, rest, ok := strings.Cut(formatted, "https://matrix.to/#/"+spelling+`"`); ok {
			_, rest, _ = strings.Cut(rest, ">")
			label, _, _ = strings.Cut(rest, "<")
			return html.UnescapeString(label), true
		}
	}
	return "", false
}

// addQuote looks up the message that one answers, or else the first of its thread.
func (l *listener) addQuote(ctx context.Context, m *channel.Incoming, room string, c content) error {
	id := c.Relation.Reply.Event
	if c.Relation.Kind == "m.thread" && (id == "" || c.Relation.FallingBack) {
		id = c.Relation.Event
	}
	if !isEventID(id) {
		return nil
	}
	var answered event
	if err := l.get(ctx, api("rooms", room, "event", id), &answered); err != nil && !lasting(err) {
		return err
	}
	m.Quoted, m.Mentioned = answered.Content.text(), m.Mentioned || answered.Sender == l.self
	return nil
}

// download fetches a file through the account's own homeserver.
func (d *Driver) download(ctx context.Context, uri string) (io.ReadCloser, error) {
	location, isMedia := strings.CutPrefix(uri, "mxc://")
	server, id, _ := strings.Cut(location, "/")
	if !isMedia || strings.Trim(server, ".") == "" || strings.Trim(id, ".") == "" {
		return nil, run.Fail(run.Invalid, "%.80q is not the address of a file on Matrix", uri)
	}
	s, err := d.signIn(ctx, nil)
	if err != nil {
		return nil, err
	}
	file := "/download/" + url.PathEscape(server) + "/" + url.PathEscape(id)
	body, err := d.open(ctx, s.Token, request{method: http.MethodGet, path: "/_matrix/client/v1/media" + file})
	if refusedWith(err, http.StatusNotFound) { // Servers before Matrix 1.11 have only the older endpoint.
		return d.open(ctx, s.Token, request{method: http.MethodGet, path: "/_matrix/media/v3" + file})
	}
	return body, err
}
