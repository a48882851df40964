package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/channel/suite"
	"github.com/openclawgo/openclaw-go/internal/testkit/chats"
	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

// teamChat is a stand-in for a service, and a config in which one person may write to the bot.
type teamChat struct {
	suite.Service
	name, config string
	// direct and room are the ids of the person's chat and of #ops.
	direct, room string
	// write posts in #ops, to the bot or not.
	write func(text string, mention bool)
	// expire makes it impossible to resume.
	expire func()
}

func slackChat(t *testing.T) teamChat {
	s := chats.NewSlack(t)
	return teamChat{
		Service: s, name: "slack", direct: chats.SlackDirect, room: chats.SlackChannel, expire: s.Drop,
		config: fmt.Sprintf(`{"botToken": %q, "appToken": %q, "apiRoot": "%s/api", "dm": {"policy": "allowlist", "allowFrom": [%q]}, "channels": {%q: {"allow": true}}}`,
			chats.Token, chats.SlackAppToken, s.URL, chats.SlackPerson, chats.SlackChannel),
		write: func(text string, mention bool) {
			s.Write(chats.Object{"text": mentionIf(mention, "<@"+chats.SlackBot+">") + text})
		},
	}
}

func discordChat(t *testing.T) teamChat {
	d := chats.NewDiscord(t)
	return teamChat{
		Service: d, name: "discord", direct: chats.DiscordDirect, room: chats.DiscordChannel, expire: d.EndSession,
		config: fmt.Sprintf(`{"token": %q, "apiRoot": %q, "allowFrom": [%q], "guilds": {%q: {"roles": [%q], "channels": {"ops": {"allow": true}}}}}`,
			chats.Token, d.URL, chats.DiscordPerson, chats.DiscordGuild, chats.DiscordRole),
		write: func(text string, mention bool) {
			d.Write(chats.Object{"content": mentionIf(mention, "<@"+chats.DiscordBot+">") + text})
		},
	}
}

func mattermostChat(t *testing.T) teamChat {
	m := chats.NewMattermost(t)
	return teamChat{
		Service: m, name: "mattermost", direct: chats.MattermostDirect, room: chats.MattermostChannel, expire: m.Drop,
		config: fmt.Sprintf(`{"accounts": {"work": {"botToken": %q, "baseUrl": %q}}, "allowFrom": [%q], "groupPolicy": "open"}`,
			chats.Token, m.URL, chats.MattermostPerson),
		write: func(text string, mention bool) { m.Write(chats.Object{"message": mentionIf(mention, "@claw") + text}) },
	}
}

func mentionIf(mention bool, name string) string {
	if mention {
		return name + " "
	}
	return ""
}

// shows waits for a post in a chat.
func (c teamChat) shows(t check.T, chat, text string) {
	t.Helper()
	t.Soon("a post of "+text, func() bool {
		return slices.ContainsFunc(c.Posts(), func(post suite.Post) bool { return post.Chat == chat && strings.Contains(post.Shown, text) })
	})
}

// onEachTeamChat gives try a gateway whose only channel is each service in turn.
func onEachTeamChat(test *testing.T, try func(check.T, teamChat)) {
	for name, start := range map[string]func(*testing.T) teamChat{"slack": slackChat, "discord": discordChat, "mattermost": mattermostChat} {
		test.Run(name, func(test *testing.T) {
			test.Parallel()
			c := start(test)
			try(check.Gateway(test, fmt.Sprintf(`{"channels": {"telegram": null, %q: %s}}`, c.name, c.config)), c)
		})
	}
}

func TestTeamChatsAnswerAnnounceAndCatchUp(test *testing.T) {
	test.Parallel()
	onEachTeamChat(test, func(t check.T, c teamChat) {
		t.Soon("a connection", func() bool {
			return strings.Contains(t.CLI("channels", "status", "--json").Stdout, `"connected": true`)
		})

		c.Say("@say(private)@", "")
		c.shows(t, c.direct, "private")
		c.write("@say(unasked)@", false)
		c.write("@say(public @here)@", true)
		c.shows(t, c.room, "public")

		t.Fails("channel:", "cron", "add", "--name", "bad", "--every", "1h", "--message", "x", "--announce", "--channel", c.name, "--to", "two words")
		id := t.OK("cron", "add", "--name", "report", "--every", "1h", "--message", "@say(3 orders)@", "--announce", "--to", c.name+":#ops", "--json").Get("id").Str
		t.Fire(id)
		c.shows(t, c.room, "3 orders")

		t.Stop(syscall.SIGKILL)
		c.expire()
		c.Say("@say(missed)@", "")
		t.Must(t.Start())
		c.shows(t, c.direct, "missed")

		t.Must(os.WriteFile(t.Path("a.csv"), []byte(suite.FileContent), 0o600))
		t.OK("message", "send", "--channel", c.name, "-t", "#ops", "--media", t.Path("a.csv"))
		posts := c.Posts()
		t.That(posts[len(posts)-1].FileContent == suite.FileContent, "the file", posts)
		for _, answer := range []string{"private", "missed"} {
			answers := slices.DeleteFunc(slices.Clone(posts), func(post suite.Post) bool { return !strings.Contains(post.Shown, answer) })
			t.That(len(answers) == 1, "one post of "+answer, posts)
		}
		t.That(!slices.ContainsFunc(posts, func(post suite.Post) bool { return post.Pings || strings.Contains(post.Shown, "unasked") }),
			"no ping, and no answer to what was not for the bot", posts)
	})
}

func TestAChatUnderAnotherNameIsNotAnnouncedToTwice(test *testing.T) {
	test.Parallel()
	onEachTeamChat(test, func(t check.T, c teamChat) {
		for _, tt := range []struct {
			job, agent string
			posts      int
		}{{"#ops", "channel:" + c.room, 1}, {"channel:" + c.room, "#ops", 1}, {"#ops", "channel:" + c.direct, 2}} {
			before := len(c.Posts())
			t.OK(turnIn("report", fmt.Sprintf(`@tool(message {"message":"3 orders","target":%q})@ @say(Sent)@`, tt.agent), "--deliver", "--reply-channel", c.name, "--reply-to", tt.job)...)
			t.That(len(c.Posts())-before == tt.posts, fmt.Sprint(tt.posts, " posts for ", tt), c.Posts()[before:])
		}
	})
}
