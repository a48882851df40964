package telegram

import (
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/run"
)

func TestSpellingsOfAChatCompareEqual(t *testing.T) {
	for want, routes := range map[string][]run.Route{
		"telegram:-100200": {{To: " -100200 "}, {To: "Telegram:group:-100200"}, {To: "tg: -100200"}, {To: "-100200:topic:1"}},
		"telegram:-100200:topic:7": {
			{To: "-100200:topic:7"}, {To: "group:-100200:7"}, {To: "-100200", Thread: "7"}, {To: "-100200:topic:9", Thread: "7"},
		},
		"telegram:@my_news":         {{To: "@My_News"}, {To: "my_news"}, {To: "t.me/my_news"}, {To: "https://t.me/my_news/"}},
		"telegram:@my_news:topic:7": {{To: "telegram:https://t.me/my_news:topic:7"}, {To: "@my_news:7"}, {To: "my_news:topic:7"}},
	} {
		for _, route := range routes {
			if got, err := new(Driver).Target(route); err != nil || got.String() != want {
				t.Errorf("%+v: got %s, %v, want %s", route, got, err, want)
			}
		}
	}
}

func TestABadTargetShowsTheRightForm(t *testing.T) {
	for want, routes := range map[string][]run.Route{
		"Delivering to Telegram requires target <chatId>": {{}, {To: "telegram: "}},
		"such as 7": {{To: "42", Thread: "general"}},
		"CHAT:topic:N": {
			{To: "+15555550123"}, {To: "channel:C123"}, {To: "#general"}, {To: "last"}, {To: "@"}, {To: "0"}, {To: ":7"}, {To: "42:topic:"},
			{To: "channel:42"}, {To: "thread:7"}, {To: "imessage:15550123"},
			{To: "42:topic:x"}, {To: "42:-7"}, {To: "t.me/+invite"}, {To: "99999999999999999999"}, {To: "my news"}, {To: "C0OPS00001"},
		},
	} {
		for _, route := range routes {
			if _, err := new(Driver).Target(route); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: %v", route, err)
			}
		}
	}
}
