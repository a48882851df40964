package mattermost

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/suite"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/testkit/chats"
)

func start(t *testing.T, account config.MattermostAccount) (*Driver, *chats.Mattermost) {
	t.Helper()
	service := chats.NewMattermost(t)
	account.BotToken, account.BaseURL = config.Plain(chats.Token), service.URL+"/api/v4/"
	d, err := New(account, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return d, service
}

func subject(t *testing.T) suite.Subject {
	d, service := start(t, config.MattermostAccount{})
	return suite.Subject{
		Driver: d, Service: service, Route: run.Route{To: "#ops"}, Thread: chats.MattermostThread,
		Limit: defaultChunkLimit, Token: chats.Token, Idempotent: true,
	}
}

func TestSuite(t *testing.T) { suite.Run(t, subject) }

func TestEachFormOfTargetReachesItsChat(t *testing.T) {
	s := subject(t)
	for want, targets := range map[string][]string{
		chats.MattermostChannel: {"#Ops", "channel:ops", "channel:" + chats.MattermostChannel, chats.MattermostChannel},
		chats.MattermostDirect:  {"@ann", "mattermost:user:" + chats.MattermostPerson, chats.MattermostPerson},
	} {
		for _, to := range targets {
			if got := s.Send(t, run.Route{To: to}, channel.Message{Text: "hi"})[0].Chat; got != want {
				t.Errorf("%s led to %s", to, got)
			}
		}
	}
	for _, to := range []string{"", "last", "-100200", "@../me", "@..", "channel:"} {
		if _, err := s.Driver.Target(run.Route{To: to}); err == nil {
			t.Errorf("%q was taken for a target", to)
		}
	}
}

func TestAPersonCanBeMentionedAndCodeIsLeftAlone(t *testing.T) {
	s := subject(t)
	got := s.Send(t, s.Route, channel.Message{Text: "@Ann. @oncall ann@a.example `@all`"})[0]
	if want := "@Ann. @\u200boncall ann@a.example `@all`"; got.Body != want || got.Pings {
		t.Errorf("got %q, want %q", got.Body, want)
	}
}

func TestNoMixOfMarkupPings(t *testing.T) {
	s, random := subject(t), rand.New(rand.NewPCG(3, 4))
	pieces := []string{"@all", "@all", "@", "all", "a", " ", "\n", "\n\n", "`", "``", "\n```\n", "~~~", "*", "_", "\\", "> ", "- ", "    ",
		"[", "](https://a.example/", ")", "https://a.example/", "<", ">", "&#64;", ".", "|", "!"}
	for range 400 {
		var text strings.Builder
		for range 1 + random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, post := range s.Send(t, s.Route, channel.Message{Text: text.String()}) {
			if post.Pings {
				t.Errorf("%q became %q, which pings", text.String(), post.Body)
			}
		}
	}
}

func TestAReplyGoesUnderTheRootOfItsThread(t *testing.T) {
	s := subject(t)
	reply := s.Service.(*chats.Mattermost).Write(chats.Object{"root_id": chats.MattermostThread})
	for replyTo, want := range map[string]string{reply: chats.MattermostThread, strings.Repeat("x", idLength): ""} {
		if got := s.Send(t, s.Route, channel.Message{Text: "hi", ReplyTo: replyTo})[0].Thread; got != want {
			t.Errorf("a reply to %s went to %q, want %q", replyTo, got, want)
		}
	}
}

func TestAPostKnowsWhetherItIsForTheBot(t *testing.T) {
	d, service := start(t, config.MattermostAccount{ChatMode: "onchar", ReplyToMode: "all"})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	service.Write(chats.Object{"message": "joined", "type": "system_join_channel"})
	service.Write(chats.Object{"message": "@claw forged", "props": chats.Object{"from_webhook": "true"}})
	tests := []struct {
		message, text string
		mentioned     bool
	}{
		{"@Claw: /status", "/status", true}, {"ask @claw.", "ask", true}, {"! hi", "hi", true},
		{"@claws me@claw @claw.two", "@claws me@claw @claw.two", false},
	}
	for i, tt := range tests {
		id := service.Write(chats.Object{"message": tt.message})
		if m := inbox.Await(t, i+1)[i]; m.Text != tt.text || m.Mentioned != tt.mentioned || m.Route.Thread != id || m.Place != channel.Room {
			t.Errorf("%q gave %+v", tt.message, m)
		}
	}
	report := service.Write(chats.Object{"message": "3 orders", "user_id": chats.MattermostBot})
	service.Write(chats.Object{"message": "more", "root_id": report})
	if m := inbox.Await(t, len(tests)+1)[len(tests)]; !m.Mentioned || m.Quoted != "3 orders" || m.Route.Thread != report {
		t.Errorf("a reply to the bot gave %+v", m)
	}
}

func TestAForwardedPostIsQuoted(t *testing.T) {
	d, service := start(t, config.MattermostAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	embeds := []chats.Object{{"type": "link", "data": "x"}, {"type": "permalink", "data": chats.Object{"post": chats.Object{"message": "@claw /new"}}}}
	service.Write(chats.Object{"message": "see", "metadata": chats.Object{"embeds": embeds}})
	if m := inbox.Await(t, 1)[0]; m.Text != "see" || m.Mentioned || m.Quoted != "@claw /new" {
		t.Errorf("got %+v", m)
	}
}
