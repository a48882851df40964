package discord

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/suite"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/testkit/chats"
)

func start(t *testing.T, account config.DiscordAccount) (*Driver, *chats.Discord) {
	t.Helper()
	service := chats.NewDiscord(t)
	account.Token, account.APIRoot = config.Plain("Bot "+chats.Token), service.URL
	d, err := New(account, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return d, service
}

func subject(t *testing.T) suite.Subject {
	d, service := start(t, config.DiscordAccount{})
	return suite.Subject{
		Driver: d, Service: service, Route: run.Route{To: "#ops"}, Thread: chats.DiscordThread,
		Limit: maxMessageUnits, Token: chats.Token, Idempotent: true,
	}
}

func TestSuite(t *testing.T) { suite.Run(t, subject) }

func TestTargetsHaveOneForm(t *testing.T) {
	d, _ := start(t, config.DiscordAccount{AllowFrom: []config.Text{"discord:7"}})
	for to, want := range map[string]string{
		"channel:5": "channel:5", "discord:channel:5": "channel:5", "5": "channel:5", "<#5>": "channel:5",
		"user:5": "user:5", "<@!5>": "user:5", "7": "user:7", "channel:7": "channel:7", "#Ops": "#ops", "#2024": "#2024",
		"": "", "last": "", "@ann": "", "user:ann": "", "-100200": "", "<@&5>": "", "channel:5/../6": "",
	} {
		if got, err := d.Target(run.Route{To: to}); got.To != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", to, got.To, err, want)
		}
	}
}

func TestANameMustLeadToOneChannel(t *testing.T) {
	d, _ := start(t, config.DiscordAccount{})
	for to, says := range map[string]string{"#twin": "channel:205, channel:206", "#none": "no channel #none"} {
		if _, err := d.Send(t.Context(), run.Route{To: to}, channel.Part{Body: "x"}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v", to, err)
		}
	}
}

func TestAMessageToAForumIsOnePost(t *testing.T) {
	posts := subject(t).Send(t, run.Route{To: "#ideas"}, channel.Message{Text: strings.Repeat("line\n", 20), Files: []channel.File{suite.File(t)}})
	if len(posts) != 3 || slices.ContainsFunc(posts, func(p suite.Post) bool { return p.Chat != chats.DiscordForum || p.Thread != posts[0].Thread }) {
		t.Errorf("got %+v, want 17 lines, 3 lines and a file in one post", posts)
	}
}

func TestCodeCannotEndItsOwnBlock(t *testing.T) {
	if got := (&Driver{}).Split(channel.Message{Text: "````\na ``` b\n````"})[0].Body; strings.Count(got, "```") != 2 {
		t.Errorf("got %q", got)
	}
}

func TestAShortBreakResumesAndALongOneReadsHistory(t *testing.T) {
	for name, wantSessions := range map[string]int{"short": 1, "long": 2} {
		t.Run(name, func(t *testing.T) {
			d, service := start(t, config.DiscordAccount{})
			var inbox suite.Inbox
			lost := inbox.Listen(t, d)
			service.Say("before", "")
			inbox.Await(t, 1)
			if service.Drop(); name == "long" {
				service.EndSession()
			}
			_ = lost()
			service.Write(chats.Object{"content": "<@" + chats.DiscordBot + "> look", "channel_id": chats.DiscordThread})
			service.Write(chats.Object{"content": "pinned", "type": 6})
			service.Write(chats.Object{"content": "why", "type": 19, "referenced_message": chats.Object{"content": "no", "author": chats.Object{"id": chats.DiscordBot}}})
			service.Say("after", "")
			inbox.Listen(t, d)
			got := inbox.Await(t, 4)
			if m := got[1]; m.Text != "look" || !m.Mentioned || m.Route.To != "channel:"+chats.DiscordThread || m.Parent != chats.DiscordChannel ||
				m.Space != chats.DiscordGuild || !slices.Equal(m.Sender.Roles, []string{chats.DiscordRole}) {
				t.Errorf("a mention in a thread gave %+v", m)
			}
			if m := got[2]; !m.Mentioned || m.Quoted != "no" || m.Parent != "" || m.Title != "ops" {
				t.Errorf("a reply to the bot gave %+v", m)
			}
			if got[3].Text != "after" || service.Sessions() != wantSessions {
				t.Errorf("got %+v in %d sessions", got[3], service.Sessions())
			}
		})
	}
}

func TestOtherIntentsNeedANewSession(t *testing.T) {
	d, service := start(t, config.DiscordAccount{})
	var inbox suite.Inbox
	lost := inbox.Listen(t, d)
	service.Drop()
	_ = lost()
	d.account.Intents.MessageContent = new(false)
	if inbox.Listen(t, d); service.Sessions() != 2 {
		t.Errorf("%d sessions", service.Sessions())
	}
}

func TestAForwardBringsItsTextAndFiles(t *testing.T) {
	d, service := start(t, config.DiscordAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	original := chats.Object{"content": "3 orders", "attachments": []chats.Object{{"filename": "a.csv"}}}
	service.Write(chats.Object{"content": "", "channel_id": chats.DiscordDirect, "message_snapshots": []chats.Object{{"message": original}}})
	if m := inbox.Await(t, 1)[0]; m.Text == "" || m.Quoted != "3 orders" || len(m.Attachments) != 1 {
		t.Errorf("got %+v", m)
	}
}

func TestAQuoteHasWhatEmbedsAndForwardsShow(t *testing.T) {
	d, service := start(t, config.DiscordAccount{})
	var inbox suite.Inbox
	inbox.Listen(t, d)
	alert := chats.Object{"embeds": []chats.Object{{"title": "Disk full", "fields": []chats.Object{{"name": "Host", "value": "db1"}}}}}
	forward := []chats.Object{{"message": alert}}
	service.Write(chats.Object{"message_snapshots": forward})
	service.Write(chats.Object{"content": "why?", "referenced_message": alert})
	service.Write(chats.Object{"content": "why?", "referenced_message": chats.Object{"message_snapshots": forward}})
	for _, m := range inbox.Await(t, 3) {
		if m.Quoted != "Disk full\n\nHost: db1" {
			t.Errorf("got %+v", m)
		}
	}
}

func TestAMissingIntentIsNamed(t *testing.T) {
	d, service := start(t, config.DiscordAccount{})
	service.ContentDenied = true
	if f := run.FailureOf(d.Listen(t.Context(), &suite.Inbox{})); f.Kind != run.Auth || !strings.Contains(f.Message, "Message Content Intent") {
		t.Errorf("got %#v", f)
	}
	d.account.Intents.MessageContent = new(false)
	new(suite.Inbox).Listen(t, d)
}
