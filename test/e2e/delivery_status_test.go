package e2e

import (
	"encoding/xml"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/fake"
	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
)

// chatLog lists what reached Telegram, as "CHAT TEXT" separated by "|".
func chatLog(t check.T) string {
	var arrived []string
	for _, request := range t.World.Requests(check.Send) {
		if request.Status == 0 {
			arrived = append(arrived, request.Field("chat_id")+" "+request.Field("text"))
		}
	}
	return strings.Join(arrived, "|")
}

func TestDeliveryStatusTellsEveryOutcome(test *testing.T) {
	test.Parallel()
	preflight := func(reason string) jsonFields {
		return jsonFields{"status": "failed", "reason": reason, "attempted": "false", "succeeded": "false", "error": "true", "errorMessage": ""}
	}
	tests := []struct {
		name, message, flags string
		fault                fake.Fault
		code                 int
		want                 jsonFields
	}{
		{name: "sent", message: "hi", flags: "--reply-to 42", want: jsonFields{
			"status": "sent", "attempted": "true", "succeeded": "true", "resultCount": "1", "payloadOutcomes.0.status": "sent", "error": "",
		}},
		{name: "silent", message: "@say( no_reply\n)@", flags: "--to 42", want: jsonFields{
			"status": "suppressed", "reason": "no_visible_payload", "attempted": "false", "succeeded": "true", "resultCount": "0",
		}},
		{name: "failed turn", message: "hi", flags: "--to 42 --model fake/fail-401", code: 1, want: jsonFields{"status": "suppressed", "reason": "no_visible_result"}},
		{name: "second part refused", message: "@long(6000)@", flags: "--to 42", fault: fake.Fault{Status: 403, Skip: 1, Times: 1}, code: 1, want: jsonFields{
			"status": "partial_failed", "succeeded": "partial", "sentBeforeError": "true", "resultCount": "1", "error": "true",
		}},
		{name: "refused", message: "hi", flags: "--to 42", fault: fake.Fault{Status: 403, Times: 1}, code: 1, want: jsonFields{
			"status": "failed", "attempted": "true", "succeeded": "false", "payloadOutcomes.0.status": "failed",
		}},
		{name: "not ok under HTTP 200", message: "hi", flags: "--to 42", fault: fake.Fault{Status: 200, Times: 9}, code: 1, want: jsonFields{"status": "failed"}},
		{name: "no target", message: "hi", code: 1, want: preflight("no_delivery_target")},
		{name: "unknown channel", message: "hi", flags: "--channel pigeon --to 42", code: 1, want: preflight("unknown_channel")},
		{name: "internal channel", message: "hi", flags: "--channel webchat", code: 1, want: preflight("channel_resolved_to_internal")},
		{name: "another service's address", message: "hi", flags: "--channel telegram --to slack:C1", code: 1, want: preflight("invalid_delivery_target")},
	}
	for _, mode := range []string{"--local", "--local=false"} {
		test.Run(mode, func(test *testing.T) {
			test.Parallel()
			t := check.Gateway(test)
			for _, tt := range tests {
				t.Case(tt.name, func(t check.T) {
					t.World.Reset()
					fault := tt.fault
					fault.Kind = check.Send
					t.World.Inject(fault)
					res := t.CLI(turnIn(tt.name, tt.message, append(strings.Fields(tt.flags), mode, "--deliver", "--json")...)...)
					status := res.Get("deliveryStatus")
					t.That(res.Code == tt.code && status.Get("requested").Bool(), fmt.Sprint("exit ", tt.code, " and a status"), res)
					t.Has(status.Raw, tt.want)
					t.That(tt.fault.Times == 0 || status.Get("errorMessage").Str != "", "the service's words", status.Raw)
					t.That(mode == "--local" || res.Get("result.deliveryStatus.status").Str == status.Get("status").Str, "the status under result too", res)
					t.That(!strings.Contains(res.Stderr, "Error: Error"), "a plain message", res.Stderr)
				})
			}
		})
	}
}

func TestDeliverySendsOnlyWhatIsMeantForTheChat(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	const work, tell = `@note(Checking...)@ @tool(read {"path":"none"})@ `, `@tool(message {"action":"send","message":"by tool"%s})@ @say(Sent)@`
	tests := []struct {
		name, message, want string
		refusals            int
	}{
		{name: "a token after text is dropped", message: "@say(Disk 97% full\nNO_REPLY)@", want: "42 Disk 97% full"},
		{name: "a token within text stays", message: "@say(The NO_REPLY filter is broken)@", want: "42 The NO_REPLY filter is broken"},
		{name: "working notes are dropped", message: work + "@say(<think>hm</think>3 new orders)@", want: "42 3 new orders"},
		{name: "notes before silence are dropped", message: work + "@say(NO_REPLY)@"},
		{name: "the tool sends no token", message: `@tool(message {"action":"send","message":"no_reply"})@ @say(NO_REPLY)@`},
		{name: "the agent has written to the chat", message: fmt.Sprintf(tell, `,"target":"telegram:42"`), want: "42 by tool"},
		{name: "the agent has written to its own chat", message: fmt.Sprintf(tell, ""), want: "42 by tool"},
		{name: "the agent has written elsewhere", message: fmt.Sprintf(tell, `,"target":43`), want: "43 by tool|42 Sent"},
		{name: "the agent's send failed", message: fmt.Sprintf(tell, ""), refusals: 1, want: "42 Sent"},
	}
	for _, tt := range tests {
		t.Case(tt.name, func(t check.T) {
			t.World.Reset()
			t.World.Inject(fake.Fault{Kind: check.Send, Status: 403, Times: tt.refusals})
			t.OK(turnIn(tt.name, tt.message, "--deliver", "--reply-to", "42")...)
			t.That(chatLog(t) == tt.want, tt.want, chatLog(t))
		})
	}
	t.World.Reset()
	t.OK(turnIn("undelivered", "hi", "--channel", "telegram", "--reply-to", "42")...)
	t.Count(check.Send, "", 0)
}

func TestDeliveryRetriesThePartAndNotTheTurn(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.World.Inject(fake.Fault{Kind: check.Send, Status: 429, Skip: 1, Times: 1})
	res := t.OK(turnIn("retry", "@long(9000)@", "--deliver", "--to", "42", "--json")...)
	t.Has(res.Stdout, jsonFields{"deliveryStatus.resultCount": "3"})
	sent := t.World.Requests(check.Send)
	t.That(len(sent) == 4 && sent[2].At.Sub(sent[1].At) >= time.Second, "one more try, after retry_after", len(sent))
	t.That(strings.Count(chatLog(t), "word") == 1800 && modelsAskedFor(t, "") == "echo", "each word once, from one model call")
}

func TestDeliveryThatFailedIsNotRetriedAfterARestart(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.World.Inject(fake.Fault{Kind: check.Send, Status: 403, Times: 1})
	t.Fails("not delivered", turnIn("gone", "hi", "--deliver", "--to", "42")...)
	t.Stop(syscall.SIGKILL)
	t.Must(t.Start())
	t.Count(check.Send, "", 1)
}

func TestDeliveryFitsALongTextIntoATopic(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	text := "a<b " + strings.Repeat("😀 ", 2000) + "\n```go\n" + strings.Repeat("if a<b {}\n", 500) + "```\nthe end"
	t.OK("message", "send", "-t", "-100200:topic:7", "-m", text)
	parts := t.World.Requests(check.Send)
	for _, part := range parts {
		var markup struct {
			Text string `xml:",chardata"`
			Code string `xml:"pre>code"`
		}
		t.Must(xml.Unmarshal([]byte("<m>"+part.Field("text")+"</m>"), &markup))
		units := len(utf16.Encode([]rune(markup.Text + markup.Code)))
		t.That(units <= 4096 && part.Field("chat_id") == "-100200" && part.Field("message_thread_id") == "7", "a part that fits, in the topic", units, part.Body)
	}
	all := chatLog(t)
	t.That(strings.HasPrefix(all, "-100200 a&lt;b") && strings.HasSuffix(all, "the end"), "the parts in order", all)
	t.That(strings.Count(all, "😀") == 2000 && strings.Count(all, "if a&lt;b {}") == 500, "the whole text")
}

func TestDeliveryAnnouncesAJobOrPostsItsWebhookOrNeither(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test)
	t.Fire(t.Add(check.Job{Message: "@say(kept quiet)@", Delivery: check.Silent}))
	t.Fire(t.Add(check.Job{Message: `@tool(message {"action":"send","target":"43","message":"by tool"})@`, Delivery: check.Silent}))
	t.Fire(t.Add(check.Job{Message: "@say(announced)@", Delivery: `{"mode":"announce","channel":"last","to":"telegram:-100200","threadId":7}`}))
	t.Fire(t.Add(check.Job{Message: "@say(posted)@", Delivery: `{"mode":"webhook","to":"` + t.WorldURL + `/sink"}`}))
	post := t.First("sink", "posted")
	t.Has(post.Raw, jsonFields{"action": "finished", "status": "ok", "summary": "posted"})
	t.That(post.Header.Get("Authorization") == "Bearer "+rig.WebhookToken, "the webhook token", post.Header)
	t.That(t.First(check.Send, "announced").Field("message_thread_id") == "7", "the topic")
	t.That(chatLog(t) == "43 by tool|-100200 announced", "two messages", chatLog(t))
}

func TestDeliveryFollowsTheLastRoute(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	t.Must(t.Write("agents/main/sessions/sessions.json", `{
		"agent:main:main": {"sessionId":"m","updatedAt":1,"lastChannel":"telegram","lastTo":"222"},
		"agent:main:own": {"sessionId":"o","updatedAt":1,"lastChannel":"telegram","lastTo":"111"}}`))
	t.Must(t.Start())
	t.OK(turnIn("own", "@say(steered)@", "--deliver", "--reply-to", "333")...)
	t.OK(turnIn("own", "@say(own)@", "--deliver")...)
	t.OK(turnIn("new", "@say(main)@", "--deliver")...)
	t.Fire(t.Add(check.Job{Message: "@say(rerouted)@", Delivery: `{"mode":"announce","channel":"last"}`}))
	t.First(check.Send, "rerouted")
	t.That(chatLog(t) == "333 steered|111 own|222 main|42 rerouted", "each in its chat, and the job's on the allowlist", chatLog(t))
}

func TestDeliveryOfAMessageNeedsNoGatewayAndNoModel(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	t.Has(t.OK("message", "send", "-t", "42", "-m", "rehearsal", "--dry-run", "--json").Stdout, jsonFields{"dryRun": "true", "channel": "telegram"})
	t.Has(t.OK("message", "send", "-t", "telegram:42", "-m", "offline", "--json").Stdout, jsonFields{"payload.ok": "true", "payload.chatId": "42"})
	t.Fails("slack", "message", "send", "-t", "slack:C1", "-m", "astray")
	t.That(chatLog(t) == "42 offline" && modelsAskedFor(t, "") == "", "one message", chatLog(t))
}

func TestDeliveryNamesTheFaultOfAnAccount(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"channels":{"telegram":{"apiRoot":"no url"}}}`)
	t.Fails("channels.telegram.apiRoot", "message", "send", "-t", "42", "-m", "hi")
}

func TestDeliveryIsFromTheAgentsOwnBot(test *testing.T) {
	test.Parallel()
	t := check.Gateway(test, `{"bindings":[{"agentId":"ops","match":{"channel":"telegram","accountId":"Alerts"}}],
		"channels":{"telegram":{"accounts":{"alerts":{"botToken":"2000:alerts","dmPolicy":"disabled","groupPolicy":"disabled"}}}}}`)
	const byTool = `@tool(message {"action":"send","target":"43","message":"by the tool"})@`
	for i, tt := range []struct{ flags, text, bot string }{
		{"--agent|ops|--to|43|--text|announced", "announced", "2000"},
		{"--agent|ops|--to|43|--account|default|--text|chosen", "chosen", "1000"},
		{"--agent|main|--to|43|--text|unbound", "unbound", "1000"},
		{"--agent|ops|--to|43|--command|echo broken >&2; false", "broken", "2000"},
		{"--agent|ops|--no-deliver|--message|" + byTool, "by the tool", "2000"},
	} {
		t.CLI("cron", "run", cronAdd(t, fmt.Sprint("n", i), strings.Split("--every|1h|"+tt.flags, "|")...), "--wait")
		path := t.First(check.Send, tt.text).Path
		t.That(strings.Contains(path, "bot"+tt.bot), tt.flags+" to be sent by the bot "+tt.bot, path)
	}
}
