package telegram

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
)

var me = identity{123, "My_Bot"}

func TestUpdatesBecomeMessages(t *testing.T) {
	const forum = `"chat":{"id":-5,"type":"supergroup","is_forum":true},`
	const group = `"chat":{"id":-5,"type":"supergroup"},`
	for _, tt := range []struct{ name, messages, want string }{
		{"a mention", group + `"text":"@my_bot hi"`, `"hi" true // 0`},
		{"a longer name", group + `"text":"@my_bot2 a@my_bot"`, `"@my_bot2 a@my_bot" false // 0`},
		{"a command to the bot", group + `"text":"/new@My_Bot go"`, `"/new go" true // 0`},
		{"a command to another", group + `"text":"/new@other_bot"`, ``},
		{"a reply outside a forum", group + `"text":"ok","message_thread_id":4,"reply_to_message":{"from":{"id":123},"text":"q"}`, `"ok" true //q 0`},
		{"a topic that the bot made", forum + `"text":"hi","is_topic_message":true,"message_thread_id":7,"reply_to_message":{"from":{"id":123},"forum_topic_created":{}}`, `"hi" false 7/7/ 0`},
		{"the general topic", forum + `"text":"hi"`, `"hi" false /1/ 0`},
		{"a rich message", group + `"rich_message":{"blocks":[{"type":"paragraph","text":["@my_bot a ",{"type":"bold","text":"b"}]},` +
			`{"type":"table","cells":[[{"text":"c","colspan":2},{"text":"d"}]]},{"type":"list","items":[{"blocks":[{"text":"e"}]}]}]}`, `"a b\nc\nd\ne" true // 0`},
		{"a forward is a quote", group + `"forward_origin":{},"text":"/new@my_bot"`, `"(forwarded)" false ///new@my_bot 0`},
		{"so is an inline bot's text", group + `"via_bot":{},"text":"/new"`, `"(forwarded)" false ///new 0`},
		{"a quote from another chat", group + `"external_reply":{},"quote":{"text":"q"},"text":"hi"`, `"hi" false //q 0`},
		{"a forwarded album", group + `"forward_origin":{},"media_group_id":"1","photo":[{"file_id":"a"}]|` +
			group + `"forward_origin":{},"media_group_id":"1","caption":"trip","photo":[{"file_id":"b"}]`, `"(forwarded)" false //trip 2`},
		{"someone joined", group + `"new_chat_members":[{}]`, ``},
		{"an album", group + `"media_group_id":"1","caption":"trip","photo":[{"file_id":"a"}]|` + group + `"media_group_id":"1","photo":[{"file_id":"b"}]`, `"trip" false // 2`},
	} {
		var updates []gjson.Result
		for fields := range strings.SplitSeq(tt.messages, "|") {
			updates = append(updates, gjson.Parse(`{"message":{"from":{"id":1},`+fields+`}}`))
		}
		var got strings.Builder
		for _, m := range newDriver(t, config.TelegramAccount{}).read(me, updates) {
			fmt.Fprintf(&got, "%q %v %s/%s/%s %d", m.Text, m.Mentioned, m.Route.Thread, m.Topic, m.Quoted, len(m.Attachments))
		}
		if got.String() != tt.want {
			t.Errorf("%s: %s", tt.name, &got)
		}
	}
}

func TestTextThatDoesNotNameTheBotIsKeptWhole(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"@", "my_", "é", " x", "/", "@@", "😀", "a.b"}
	for range 2000 {
		var text string
		for range random.IntN(9) {
			text += pieces[random.IntN(len(pieces))]
		}
		if rest, mentioned, ok := me.cutMention(text); rest != strings.TrimSpace(text) || mentioned || !ok {
			t.Fatalf("%q became %q", text, rest)
		}
	}
}

// script serves a bot whose other methods answer has.
func script(t *testing.T, account config.TelegramAccount, answer func(method string, r *http.Request) string) *Driver {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if method := path.Base(r.URL.Path); method == "getMe" {
			fmt.Fprint(w, `{"ok":true,"result":{"id":123,"username":"my_bot"}}`)
		} else {
			fmt.Fprint(w, answer(method, r))
		}
	}))
	t.Cleanup(server.Close)
	account.APIRoot = server.URL
	return newDriver(t, account)
}

// stored is an inbox that has only a cursor.
type stored string

func (stored) Connected(string)                                          {}
func (s stored) Cursor() (string, error)                                 { return string(s), nil }
func (stored) Accept(context.Context, string, ...channel.Incoming) error { return nil }

func TestAStoredOffsetHoldsForItsBotAndForLessThanAWeek(t *testing.T) {
	now := time.Now().Unix()
	for at, want := range map[position]int64{{123, 50, now}: 50, {124, 50, now}: 0, {123, 50, now - 7*24*3600}: 0} {
		offsets := make(chan int64, 1)
		d := script(t, config.TelegramAccount{}, func(_ string, r *http.Request) string {
			body, _ := io.ReadAll(r.Body)
			offsets <- gjson.GetBytes(body, "offset").Int()
			return `{"ok":false,"error_code":409,"description":"Conflict: terminated by other getUpdates request"}`
		})
		err := d.Listen(t.Context(), stored(at.String()))
		if got := <-offsets; got != want || !strings.Contains(err.Error(), "another program") {
			t.Errorf("%v: offset %d, %v", at, got, err)
		}
	}
}

func TestOnlyTheConfigsOwnWebhookIsDeleted(t *testing.T) {
	for configured, deletes := range map[string]int{"": 0, "https://other.test": 0, "https://set.test": 1} {
		deleted := make(chan bool, 1)
		d := script(t, config.TelegramAccount{WebhookURL: configured}, func(method string, _ *http.Request) string {
			switch method {
			case "getUpdates":
				return `{"ok":false,"error_code":409,"description":"Conflict: can't use getUpdates method while webhook is active"}`
			case "deleteWebhook":
				deleted <- true
			}
			return `{"ok":true,"result":{"url":"https://set.test"}}`
		})
		if err := d.Listen(t.Context(), stored("")); len(deleted) != deletes || !strings.Contains(err.Error(), "deleteWebhook") {
			t.Errorf("%q: %d deleted, %v", configured, len(deleted), err)
		}
	}
}

func TestAConfigForWebhookModeGetsItsMessagesByPolling(t *testing.T) {
	var deleted atomic.Bool
	d := script(t, config.TelegramAccount{WebhookURL: "https://set.test"}, func(method string, _ *http.Request) string {
		switch {
		case method == "deleteWebhook":
			deleted.Store(true)
		case method == "getUpdates" && deleted.Load():
			return `{"ok":true,"result":[{"update_id":1,"message":{"message_id":1,"from":{"id":42},"chat":{"id":42,"type":"private"},"text":"waiting"}}]}`
		case method == "getUpdates":
			return `{"ok":false,"error_code":409,"description":"Conflict: can't use getUpdates method while webhook is active"}`
		}
		return `{"ok":true,"result":{"url":"https://set.test"}}`
	})
	if got, err := channel.Peek(t.Context(), d, func(channel.Incoming) bool { return true }); got.Text != "waiting" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnImageGoesAsAPhotoIfTelegramTakesItAsOne(t *testing.T) {
	for _, tt := range []struct {
		width        int
		answer, want string
	}{
		{10, sent, "sendPhoto "}, {300, sent, "sendDocument "},
		{10, `{"ok":false,"error_code":400,"description":"Bad Request: IMAGE_PROCESS_FAILED"}`, "sendPhoto sendDocument "},
	} {
		var picture bytes.Buffer
		file := channel.File{Path: filepath.Join(t.TempDir(), "copy"), Name: "a.png"}
		if png.Encode(&picture, image.NewGray(image.Rect(0, 0, tt.width, 10))) != nil || os.WriteFile(file.Path, picture.Bytes(), 0o600) != nil {
			t.Fatal("no picture")
		}
		methods := make(chan string, 2)
		d := script(t, config.TelegramAccount{}, func(method string, r *http.Request) string {
			methods <- method + " "
			_, header, err := r.FormFile(strings.ToLower(method[len("send"):]))
			if err != nil || header.Size != int64(picture.Len()) || r.FormValue("message_thread_id") != "7" {
				t.Errorf("%s: %v, %v", method, r.Form, err)
			}
			return map[string]string{"sendPhoto": tt.answer, "sendDocument": sent}[method]
		})
		_, err := d.Send(t.Context(), run.Route{To: "-5:topic:7"}, channel.Part{File: &file})
		var got string
		for len(methods) > 0 {
			got += <-methods
		}
		if err != nil || got != tt.want {
			t.Errorf("%d wide: %s, %v", tt.width, got, err)
		}
	}
}
