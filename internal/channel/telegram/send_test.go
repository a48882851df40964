package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	token = "123:s3cret"
	sent  = `{"ok":true,"result":{"message_id":9,"chat":{"id":-100200}}}`
)

func newDriver(t *testing.T, account config.TelegramAccount) *Driver {
	t.Helper()
	account.BotToken = config.Plain(token)
	d, err := New(account)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// reply is a scripted answer. Status zero drops the connection.
type reply struct {
	status int
	body   string
}

func serve(t *testing.T, replies ...reply) (root string, forms chan url.Values) {
	forms = make(chan url.Values, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var fields map[string]json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil || r.URL.Path != "/bot"+token+"/sendMessage" {
			t.Errorf("%s: %v", r.URL, err)
		}
		next := replies[min(len(forms), len(replies)-1)]
		form := url.Values{}
		for name, value := range fields {
			form.Set(name, gjson.ParseBytes(value).String())
		}
		forms <- form
		if next.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.body)
	}))
	t.Cleanup(server.Close)
	return server.URL, forms
}

func send(t *testing.T, d *Driver) *run.Failure {
	t.Helper()
	_, err := d.Send(t.Context(), run.Route{To: "42:topic:1"}, channel.Part{Body: "<b>hi</b>", Plain: "hi"})
	failure, ok := errors.AsType[*run.Failure](err)
	if err != nil && (!ok || strings.Contains(err.Error(), "s3cret")) {
		t.Fatalf("want a failure without the token, got %v", err)
	}
	return failure
}

func TestSendCarriesTheRouteAndOptions(t *testing.T) {
	root, forms := serve(t, reply{200, sent})
	d := newDriver(t, config.TelegramAccount{APIRoot: root + "/bot" + token + "/", LinkPreview: new(false)})
	receipt, err := d.Send(t.Context(), run.Route{To: "@my_news", Thread: "7"}, channel.Part{Body: "hi", ReplyTo: "5", Silent: true})
	if err != nil || receipt != (channel.Receipt{MessageID: "9", ChatID: "-100200"}) {
		t.Fatal(receipt, err)
	}
	form := <-forms
	for field, want := range map[string]string{
		"chat_id": "@my_news", "message_thread_id": "7", "text": "hi", "parse_mode": "HTML", "disable_notification": "true",
		"link_preview_options": `{"is_disabled":true}`, "reply_parameters": `{"allow_sending_without_reply":true,"message_id":5}`,
	} {
		if got := form.Get(field); got != want {
			t.Errorf("%s = %q, want %q", field, got, want)
		}
	}
}

func TestSendGoesThroughTheProxy(t *testing.T) {
	proxy, forms := serve(t, reply{200, sent})
	d := newDriver(t, config.TelegramAccount{APIRoot: "http://api.test", Proxy: proxy})
	d.client.Transport.DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
		if "http://"+address != proxy {
			return nil, errors.New("not the proxy")
		}
		return net.Dial(network, address)
	}
	if failure := send(t, d); failure != nil || len(forms) != 1 {
		t.Error(failure)
	}
}

func TestRefusedMarkupIsResentOnceAsPlainText(t *testing.T) {
	refusal := reply{400, `{"ok":false,"error_code":400,"description":"Bad Request: can't parse entities: x"}`}
	for second, fails := range map[reply]bool{{200, sent}: false, refusal: true} {
		root, forms := serve(t, refusal, second)
		if failure := send(t, newDriver(t, config.TelegramAccount{APIRoot: root})); (failure != nil) != fails || len(forms) != 2 {
			t.Fatalf("%v after %d requests", failure, len(forms))
		}
		<-forms
		if form := <-forms; form.Encode() != "chat_id=42&text=hi" {
			t.Errorf("resent as %v", form)
		}
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for _, tt := range []struct {
		name  string
		reply reply
		want  run.Failure
	}{
		{"flood", reply{429, `{"ok":false,"error_code":429,"parameters":{"retry_after":3}}`}, run.Failure{Kind: run.RateLimit, RetryAfter: 3 * time.Second}},
		{"flood without a time", reply{429, `{"ok":false}`}, run.Failure{Kind: run.RateLimit}},
		{"server error", reply{500, `{"ok":false,"error_code":500}`}, run.Failure{Kind: run.ServerError}},
		{"bad gateway", reply{502, "<html>" + token}, run.Failure{Kind: run.ServerError}},
		{"gateway timeout", reply{504, "<html>"}, run.Failure{Kind: run.ServerError, Unsure: true}},
		{"cut answer", reply{200, `{"ok":tr`}, run.Failure{Kind: run.ServerError, Unsure: true}},
		{"dropped connection", reply{}, run.Failure{Kind: run.Network, Unsure: true}},
		{"no chat", reply{400, `{"ok":false,"error_code":400,"description":"chat not found"}`}, run.Failure{Kind: run.Invalid, Message: "chat not found"}},
		{"bad token", reply{401, `{"ok":false,"error_code":401,"description":"123%3As3cret"}`}, run.Failure{Kind: run.Auth, Message: "botToken"}},
		{"blocked behind 200", reply{200, `{"ok":false,"error_code":403}`}, run.Failure{Kind: run.Auth}},
		{"not ok", reply{200, `{"ok":false}`}, run.Failure{Kind: run.Invalid}},
		{"wrong root", reply{404, "not found"}, run.Failure{Kind: run.Invalid, Message: "apiRoot"}},
		{"moved", reply{400, `{"ok":false,"parameters":{"migrate_to_chat_id":-1009999999999}}`}, run.Failure{Kind: run.Invalid, Message: "-1009999999999"}},
	} {
		root, forms := serve(t, tt.reply)
		got := send(t, newDriver(t, config.TelegramAccount{APIRoot: root}))
		if got == nil || len(forms) != 1 || got.Kind != tt.want.Kind || got.RetryAfter != tt.want.RetryAfter ||
			got.Unsure != tt.want.Unsure || !strings.Contains(got.Message, tt.want.Message) {
			t.Errorf("%s: %#v after %d requests", tt.name, got, len(forms))
		}
	}
}

func TestAConnectionThatNeverOpensSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, start := newDriver(t, config.TelegramAccount{}), time.Now()
		d.client.Transport.Proxy = nil
		d.client.Transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
			if address != "api.telegram.org:443" {
				t.Errorf("dials %s", address)
			}
			<-t.Context().Done()
			return nil, t.Context().Err()
		}
		if got := send(t, d); got.Kind != run.Timeout || got.Unsure || time.Since(start) != 30*time.Second {
			t.Errorf("%#v after %s", got, time.Since(start))
		}
	})
}

func TestABadAccountNamesItsKey(t *testing.T) {
	for key, account := range map[string]config.TelegramAccount{
		"TELEGRAM_BOT_TOKEN": {},
		"botToken":           {BotToken: config.Plain("123: s3cret")},
		"apiRoot":            {BotToken: config.Plain(token), APIRoot: "api.test"},
		"proxy":              {BotToken: config.Plain(token), Proxy: "ftp://ann:s3cret@proxy.test"},
	} {
		if _, err := New(account); err == nil || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", key, err)
		}
	}
}
