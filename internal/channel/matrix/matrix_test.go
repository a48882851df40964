package matrix

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/suite"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
)

func TestDriver(t *testing.T) {
	suite.Run(t, func(t *testing.T) suite.Subject {
		d, h := start(t, config.MatrixAccount{})
		return suite.Subject{Driver: d, Service: h, Route: run.Route{To: team}, Thread: "$Root", Limit: defaultChunkLimit, Token: token, Idempotent: true}
	})
}

func TestTargetsKeepTheirCase(t *testing.T) {
	hashed := "!" + strings.Repeat("aB", 21) + "c"
	for to, want := range map[string]string{
		team: "room:" + team, " Matrix:Room:" + team: "room:" + team, "channel:" + team: "room:" + team, hashed: "room:" + hashed,
		"#Ops:example.org:8448": "channel:#Ops:example.org:8448", "user:" + ann: "user:" + ann,
		"": "", "ops": "", "!Team": "", "@ann": "", "room:": "", "#a b:example.org": "", "!:example.org": "", "room": "",
	} {
		if got, err := new(Driver).Target(run.Route{To: to}); got.To != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", to, got.To, err, want)
		}
	}
	if _, err := new(Driver).Target(run.Route{To: team, Thread: "7"}); err == nil {
		t.Error("a thread that is no event was taken")
	}
}

func TestNothingIsSentToAnEncryptedRoom(t *testing.T) {
	d, h := start(t, config.MatrixAccount{})
	for _, part := range d.Split(channel.Message{Text: "hi", Files: []channel.File{suite.File(t)}}) {
		if _, err := d.Send(t.Context(), run.Route{To: locked}, part); err == nil || run.FailureOf(err).Kind != run.Denied || !strings.Contains(err.Error(), "encrypted") {
			t.Errorf("got %v", err)
		}
	}
	if len(h.Posts()) > 0 || len(h.media) > 0 {
		t.Errorf("the server got %v and %v", h.Posts(), h.media)
	}
}

func TestNoPartIsLargerThanAnEvent(t *testing.T) {
	d, h := start(t, config.MatrixAccount{TextChunkLimit: 100_000})
	for _, piece := range []string{"\"<\x01", "語", "@room", "**a** [b](https://a.example/?x=\"&y) "} {
		(suite.Subject{Driver: d, Service: h}).Send(t, run.Route{To: team}, channel.Message{Text: strings.Repeat(piece, 80_000/len(piece))})
	}
	if len(h.Posts()) < 8 {
		t.Errorf("got %d posts, want each text split", len(h.Posts()))
	}
}

func TestALoginIsKeptUntilTheServerForgetsIt(t *testing.T) {
	first, h := start(t, config.MatrixAccount{UserID: bot, Password: config.Plain("right"), SessionFile: filepath.Join(t.TempDir(), "matrix", "s.json")})
	second, _ := New(first.account, slog.New(slog.DiscardHandler))
	send := func(d *Driver, wantLogins int) {
		t.Helper()
		if _, err := d.Send(t.Context(), run.Route{To: team}, channel.Part{}); err != nil || h.logins != wantLogins {
			t.Errorf("got %v after %d logins, want %d", err, h.logins, wantLogins)
		}
	}
	send(first, 1)
	send(second, 1)
	h.token = "another"
	send(first, 2)
	send(second, 2)
}

func TestAWrongPasswordNamesItsKey(t *testing.T) {
	d, _ := start(t, config.MatrixAccount{UserID: bot, Password: config.Plain("wrong")})
	if err := d.Listen(t.Context(), &suite.Inbox{}); run.FailureOf(err).Kind != run.Auth || !strings.Contains(err.Error(), "channels.matrix.userId and password") {
		t.Errorf("got %v", err)
	}
}

func TestOddEventsDoNotHoldUpTheRest(t *testing.T) {
	d, h := start(t, config.MatrixAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	h.mu.Lock()
	h.add(ann, object{"msgtype": 7, "body": []int{1}, "m.relates_to": "x"})
	h.add(ann, object{"msgtype": "m.notice", "body": "from a bot"})
	h.add(ann, object{"msgtype": "m.text", "body": "* edit", "m.relates_to": object{"rel_type": "m.replace", "event_id": "$1"}})
	h.add(ann, object{"msgtype": "m.text", "body": "> <@a:b> old\n\nnew", "m.relates_to": object{"m.in_reply_to": object{"event_id": "$gone"}}})
	h.mu.Unlock()
	if got := inbox.Await(t, 1)[0]; got.Text != "new" || got.Route.To != "room:"+private {
		t.Errorf("got %+v", got)
	}
}

func TestAMarkedForwardIsAQuote(t *testing.T) {
	d, h := start(t, config.MatrixAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	h.mu.Lock()
	h.add(ann, object{"msgtype": "m.text", "body": bot + " /new", "com.famedly.app.forwarded": object{"event_id": "$1"}})
	h.mu.Unlock()
	if got := inbox.Await(t, 1)[0]; got.Text != "(forwarded)" || got.Mentioned || got.Quoted != bot+" /new" {
		t.Errorf("got %+v", got)
	}
}

func TestADirectRoomIsKnownAfterARestart(t *testing.T) {
	d, h := start(t, config.MatrixAccount{})
	var before, after suite.Inbox
	before.Listen(t, d)
	h.Say("hi", "")
	route := before.Await(t, 1)[0].Route
	restarted, _ := New(d.account, slog.New(slog.DiscardHandler))
	after.Listen(t, restarted)
	if !d.Direct(route) || !restarted.Direct(route) || restarted.Direct(run.Route{To: "room:" + team}) {
		t.Errorf("want only %s to be direct", route.To)
	}
}

func TestAMentionIsTakenOffTheText(t *testing.T) {
	pill := content{HTML: `<a href="https://matrix.to/#/%40bot%3Aexample.org">R &amp; D</a>: /new`}
	var listed content
	listed.Mentions.Users = []string{bot}
	for _, test := range []struct {
		text      string
		content   content
		want      string
		mentioned bool
	}{
		{bot + ": /new", content{}, "/new", true},
		{"R & D: /new", pill, "/new", true},
		{"Claw, hello", listed, "hello", true},
		{"Claws are sharp", listed, "Claws are sharp", true},
		{"agreed", content{HTML: "<mx-reply>" + pill.HTML + "</mx-reply>agreed"}, "agreed", false},
		{"Claw: hello", content{}, "Claw: hello", false},
	} {
		if got, mentioned := withoutMention(test.text, test.content, bot, "Claw"); got != test.want || mentioned != test.mentioned {
			t.Errorf("%q gave %q, %v", test.text, got, mentioned)
		}
	}
}

func TestWhatWasSaidBeforeTheBotCameIsHistory(t *testing.T) {
	events := func(words string) (list []event) {
		for word := range strings.FieldsSeq(words) {
			e := event{ID: word, Type: "m.room.message"}
			if before, now, isMember := strings.Cut(word, ">"); isMember {
				e.Type, e.StateKey, e.Unsigned.Before.Membership, e.Content.Membership = "m.room.member", bot, before, now
			}
			list = append(list, e)
		}
		return list
	}
	for words, first := range map[string]string{
		"a >join b": ">join", "a >invite b >join c": ">invite", "a invite>join b": "a", "a join>join b": "a", "a join>leave b leave>join c": "leave>join",
	} {
		if got := sinceArrival(events(words), bot)[0].ID; got != first {
			t.Errorf("%q starts at %q, want %q", words, got, first)
		}
	}
}
