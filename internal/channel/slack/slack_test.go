package slack

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/suite"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/testkit/chats"
)

func driverAt(t *testing.T, root string, account config.SlackAccount) *Driver {
	t.Helper()
	account.BotToken, account.AppToken, account.APIRoot = config.Plain(chats.Token), config.Plain(chats.SlackAppToken), root
	d, err := New(account, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func start(t *testing.T, account config.SlackAccount) (*Driver, *chats.Slack) {
	t.Helper()
	service := chats.NewSlack(t)
	return driverAt(t, service.URL+"/api", account), service
}

func TestSuite(t *testing.T) {
	suite.Run(t, func(t *testing.T) suite.Subject {
		d, service := start(t, config.SlackAccount{})
		return suite.Subject{
			Driver: d, Service: service, Route: run.Route{To: "#ops"}, Thread: "1712345678.123456", Limit: maxMessageUnits, Token: chats.Token,
		}
	})
}

func TestTargetsHaveOneForm(t *testing.T) {
	for to, want := range map[string]string{
		"channel:C0OPS00001": "channel:C0OPS00001", "slack:channel:c0ops00001": "channel:C0OPS00001", " C1 ": "channel:C1",
		"<#C0OPS00001|ops>": "channel:C0OPS00001", "#C0OPS00001": "channel:C0OPS00001",
		"user:U0ANN00001": "user:U0ANN00001", "<@U0ANN00001>": "user:U0ANN00001", "W0ANN00001": "user:W0ANN00001",
		"#Ops": "#ops", "channel:general": "#general", "channel:#ops": "#ops", "channel:deploys2024": "#deploys2024",
		"": "", "last": "", "@ann": "", "user:": "", "#two words": "", "-100200": "", "user:C0OPS00001": "",
	} {
		got, err := (&Driver{}).Target(run.Route{To: to})
		if got.To != want || (err != nil) != (want == "") || err != nil && !strings.Contains(err.Error(), "channel:C") {
			t.Errorf("%q gave %q, %v; want %q", to, got.To, err, want)
		}
	}
	for thread, want := range map[string]string{"1712345678.1234": "1712345678.123400", "7": "", "soon": ""} {
		if got, err := (&Driver{}).Target(run.Route{To: "#ops", Thread: thread}); got.Thread != want || (err != nil) != (want == "") {
			t.Errorf("thread %q gave %q, %v", thread, got.Thread, err)
		}
	}
}

func TestAPrivateChannelIsFoundByItsName(t *testing.T) {
	d, _ := start(t, config.SlackAccount{})
	if got, err := d.Send(t.Context(), run.Route{To: "#board"}, channel.Part{Body: "x"}); err != nil || got.ChatID != chats.SlackPrivate {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := d.Send(t.Context(), run.Route{To: "#none"}, channel.Part{Body: "x"}); err == nil || !strings.Contains(err.Error(), "no channel #none") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestMarkdownBecomesMrkdwn(t *testing.T) {
	for in, want := range map[string]string{
		"# Hi\n**a *b*** ~~c~~ `d<`":      "*Hi*\n*a _b_* ~c~ `d&lt;`",
		"[a > b](https://a.example/?x&y)": "<https://a.example/?x&amp;y|a &gt; b>",
		"<https://a.example|own form>":    "&lt;https://a.example|own form&gt;",
		"[x](!channel) [y](@U1)":          "[x](!channel) [y](@U1)",
		"<@U0ANN00001> in <#C1> <!here>":  "<@U0ANN00001> in <#C1> &lt;!here&gt;",
		"> quoted\n\n```go\nx\n```":       "> quoted\n\n```\nx\n```",
	} {
		if got := (&Driver{}).Split(channel.Message{Text: in})[0].Body; got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestALiteralMarkStylesNothing(t *testing.T) {
	d, service := start(t, config.SlackAccount{})
	subject := suite.Subject{Driver: d, Service: service}
	for text, want := range map[string]string{
		`rm \*x\*`:                      "rm *x*",
		`**Done:** rm \*x\* in a_b_c`:   "Done: rm \u200b*\u200bx* in a_b_c",
		`<@U0ANN00001> \~x\~ and \_y\_`: "@U0ANN00001 \u200b~\u200bx~ and \u200b_\u200by_",
	} {
		if got := subject.Send(t, run.Route{To: "#ops"}, channel.Message{Text: text})[0].Shown; got != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAConfirmedMessageCountsAsSent(t *testing.T) {
	tests := []struct {
		name, answer, says string
		kind               run.FailureKind
		unsure             bool
	}{
		{"a missing scope", `{"ok":false,"error":"missing_scope","needed":"chat:write"}`, "chat:write", run.Auth, false},
		{"an echoed token", `{"ok":false,"error":"bad ` + chats.Token + `"}`, "bad ***", run.Invalid, false},
		{"an error half way", `{"ok":false,"error":"internal_error"}`, "internal_error", run.ServerError, true},
		{"not ok without a reason", `{"ok":false}`, "not as its API", run.ServerError, true},
		{"a page", `<html>`, "not as its API", run.ServerError, true},
	}
	for _, tt := range tests {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, tt.answer) }))
		_, err := driverAt(t, server.URL, config.SlackAccount{}).Send(t.Context(), run.Route{To: "C1"}, channel.Part{Body: "x"})
		server.Close()
		if err == nil {
			t.Fatalf("%s counted as sent", tt.name)
		}
		if f := run.FailureOf(err); f.Kind != tt.kind || f.Unsure != tt.unsure || !strings.Contains(f.Message, tt.says) {
			t.Errorf("%s gave %#v", tt.name, f)
		}
	}
}

func TestAChannelMessageKnowsItsThreadAndWhetherItIsForTheBot(t *testing.T) {
	d, service := start(t, config.SlackAccount{ReplyToMode: "all"})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	service.Write(chats.Object{"text": "joined", "subtype": "channel_join"})
	service.Write(chats.Object{"text": "a group chat", "channel": chats.SlackGroup, "channel_type": "mpim"})
	report := service.Write(chats.Object{"text": "3 orders", "user": chats.SlackBot, "bot_id": "B1"})
	asked := service.Write(chats.Object{"text": "<@" + chats.SlackBot + "> read <https://a.example/?a&amp;b|this>"})
	service.Write(chats.Object{"text": "more", "thread_ts": report})
	service.Write(chats.Object{"text": "aside", "thread_ts": asked})
	got := inbox.Await(t, 3)
	if m := got[0]; m.Text != "read [this](https://a.example/?a&b)" || !m.Mentioned || m.Route.Thread != asked ||
		m.Place != channel.Room || m.Peer != chats.SlackChannel || m.Title != "ops" || m.Sender.Name != "Ann" {
		t.Errorf("a mention gave %+v", m)
	}
	if m := got[1]; !m.Mentioned || m.Route.Thread != report || m.Quoted != "3 orders" {
		t.Errorf("a reply to the bot gave %+v", m)
	}
	if got[2].Mentioned {
		t.Errorf("a reply to a person gave %+v", got[2])
	}
	suite.Until(t, "an acknowledgement of each event", func() bool { return service.Acknowledged(report) && service.Acknowledged(asked) })
}

func TestAForwardedMessageIsQuoted(t *testing.T) {
	d, service := start(t, config.SlackAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	service.Write(chats.Object{"text": "sum up", "attachments": []chats.Object{{"id": 1, "is_share": true, "ts": "1712345678.123456", "text": "a &amp; b"}}})
	if m := inbox.Await(t, 1)[0]; m.Text != "sum up" || m.Quoted != "a & b" {
		t.Errorf("got %+v", m)
	}
	service.Write(chats.Object{"attachments": []chats.Object{{"files": []chats.Object{{"name": "a.csv"}}}, {"text": "/new"}, {"text": "b"}}})
	if m := inbox.Await(t, 2)[1]; m.Text != "(forwarded)" || m.Quoted != "/new\n\nb" || len(m.Attachments) != 1 {
		t.Errorf("got %+v", m)
	}
}

func TestAReplyInAnOldThreadIsCaughtUp(t *testing.T) {
	d, service := start(t, config.SlackAccount{})
	var inbox suite.Inbox
	lost := inbox.Listen(t, d)
	root := service.Write(chats.Object{"text": "root"})
	inbox.Await(t, 1)
	service.Drop()
	_ = lost()
	service.Write(chats.Object{"text": "late", "thread_ts": root})
	inbox.Listen(t, d)
	if got := inbox.Await(t, 2)[1]; got.Text != "late" || got.Route.Thread != root {
		t.Errorf("got %+v", got)
	}
}

func TestAFileThatSlackWithholdsIsAnError(t *testing.T) {
	d, service := start(t, config.SlackAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	service.Write(chats.Object{"files": []chats.Object{{"name": "a.png", "url_private": service.URL + "/files/none"}}})
	if _, err := inbox.Await(t, 1)[0].Attachments[0].Open(t.Context()); err == nil || !strings.Contains(err.Error(), "files:read") {
		t.Errorf("got %v", err)
	}
}
