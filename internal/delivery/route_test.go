package delivery

import (
	"errors"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
)

func TestASenderUsesTheAccountThatItWasLastWrittenToOn(t *testing.T) {
	db := storetest.Open(t)
	for _, account := range []string{"work", "gone"} {
		if err := db.Write(func(tx *store.Tx) error {
			return session.Save(tx, &session.Session{Key: account, UpdatedAt: tx.Now(), Route: run.Route{Channel: "telegram", To: "1", Account: account}})
		}); err != nil {
			t.Fatal(err)
		}
	}
	bot := Account{Chat: &chat{}}
	channels := Channels{Chats: map[string]Service{"telegram": {
		DefaultAccount: "default", Bound: map[string]string{"ops": "bound"}, Accounts: map[string]Account{"default": bot, "work": bot, "bound": bot},
	}}}
	for _, tt := range []struct{ sender, session, want string }{
		{"ops", "work", "work"}, {"ops", "gone", "bound"}, {"main", "new", "default"}, {"", "work", "default"},
	} {
		route, _, err := channels.Resolve(db, run.Delivery{Route: run.Route{Channel: "telegram", To: "5"}, Sender: tt.sender, Sessions: []string{tt.session}})
		if err != nil || route.Account != tt.want {
			t.Errorf("%+v: got %+v, %v", tt, route, err)
		}
	}
}

func TestRoutesAreResolved(t *testing.T) {
	db := storetest.Open(t)
	for key, route := range map[string]run.Route{
		"own": {Channel: "telegram", To: "111"}, "main": {Channel: "telegram", To: "222"},
		"topic": {Channel: "telegram", To: "-100", Thread: "7"}, "slack": {Channel: "slack", To: "333"},
	} {
		if err := db.Write(func(tx *store.Tx) error {
			return session.Save(tx, &session.Session{Key: key, UpdatedAt: tx.Now(), Route: route})
		}); err != nil {
			t.Fatal(err)
		}
	}
	tests := []struct {
		name, channels, sessions, allowFrom string
		route                               run.Route
		automatic                           bool
		want                                string
	}{
		{name: "a prefix picks the channel", channels: "slack telegram", sessions: "slack", route: run.Route{Channel: "last", To: "telegram:5"}, want: "telegram:5"},
		{name: "a prefix may not contradict it", channels: "slack telegram", route: run.Route{Channel: "slack", To: "telegram:5"}, want: "invalid_delivery_target"},
		{name: "a kind of target is no prefix", channels: "slack telegram", route: run.Route{To: "user:5"}, want: "no_delivery_target"},
		{name: "the session's route comes first", channels: "telegram", sessions: "own main", want: "telegram:111"},
		{name: "then the main session's", channels: "telegram", sessions: "new main", want: "telegram:222"},
		{name: "then the only channel", channels: "telegram", route: run.Route{To: "5"}, want: "telegram:5"},
		{name: "the last route keeps its topic", channels: "telegram", sessions: "topic", want: "telegram:-100:topic:7"},
		{name: "another chat does not inherit the topic", channels: "telegram", sessions: "topic", route: run.Route{To: "5"}, want: "telegram:5"},
		{name: "one service's address is not used on another", channels: "slack telegram", sessions: "slack", route: run.Route{Channel: "telegram"}, want: "no_delivery_target"},
		{name: "a route that is gone is not swapped", channels: "telegram", sessions: "slack main", want: "unknown_channel"},
		{name: "a bad target is not swapped", channels: "telegram", sessions: "main", route: run.Route{To: "x"}, want: "invalid_delivery_target"},
		{name: "an unknown account is not swapped", channels: "telegram", route: run.Route{To: "5", Account: "x"}, want: "unknown_channel"},
		{name: "a faulty account is refused", channels: "telegram", route: run.Route{To: "5", Account: "faulty"}, want: "unknown_channel"},
		{name: "a webhook is no chat", channels: "telegram", route: run.Route{Channel: run.WebhookChannel, To: "5"}, want: "unknown_channel"},
		{name: "there is no channel", route: run.Route{To: "5"}, want: "channel_resolved_to_internal"},
		{name: "an allowed last route is kept", channels: "telegram", sessions: "main", allowFrom: "111 222", automatic: true, want: "telegram:222"},
		{name: "a stale one is rerouted", channels: "telegram", sessions: "main", allowFrom: "@name 111", automatic: true, want: "telegram:111"},
		{name: "or gets nothing", channels: "telegram", sessions: "main", allowFrom: "@name", automatic: true, want: "no_delivery_target"},
		{name: "a named chat needs no allowlist", channels: "telegram", allowFrom: "111", route: run.Route{To: "5"}, automatic: true, want: "telegram:5"},
	}
	for _, tt := range tests {
		channels := Channels{Chats: map[string]Service{}}
		for name := range strings.FieldsSeq(tt.channels) {
			channels.Chats[name] = Service{DefaultAccount: "default", Accounts: map[string]Account{
				"default": {Chat: &chat{}, AllowFrom: strings.Fields(tt.allowFrom)}, "faulty": {Fault: errors.New("bad token")},
			}}
		}
		route, _, err := channels.Resolve(db, run.Delivery{Route: tt.route, Sessions: strings.Fields(tt.sessions), Automatic: tt.automatic})
		got := route.String()
		if failed, ok := Undeliverable(err); ok {
			got = string(failed.Reason)
		}
		if got != tt.want {
			t.Errorf("%s: got %s, %v; want %s", tt.name, got, err, tt.want)
		}
	}
}
