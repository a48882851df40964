package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
)

// startProgram runs the program, and returns a way to make requests of it.
func startProgram(t *testing.T) func(method, params string) frame {
	t.Helper()
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = out.CloseWithError(run(t.Context(), in, out))
	}()
	t.Cleanup(func() {
		_ = requests.Close()
		<-ended
	})
	frames := json.NewDecoder(answers)
	return func(method, params string) (answer frame) {
		t.Helper()
		go fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
		if err := frames.Decode(&answer); err != nil {
			t.Fatal(err)
		}
		return answer
	}
}

func TestAnAccountThatIsNotLinkedSaysHowToLinkIt(t *testing.T) {
	t.Chdir(t.TempDir())
	// The second process finds the device taken, and is served through the first.
	for range 2 {
		ask := startProgram(t)
		if got := ask("initialize", `{"protocol":1,"accountConfig":{"selfChatMode":null,"allowFrom":null}}`); fmt.Sprint(got.Result) != "map[protocol:1]" {
			t.Fatalf("initialize gave %+v", got)
		}
		for _, method := range []string{"listen", "send"} {
			got := ask(method, `{"to":"+15550001111","text":"hi"}`).Error
			if got == nil || got.Data.Kind != "auth" || !strings.Contains(got.Message, "channels login") {
				t.Errorf("%s gave %+v", method, got)
			}
		}
		if got := ask("ping", "{}").Error; got == nil || got.Code != methodNotFound {
			t.Errorf("an unknown method gave %+v", got)
		}
	}
}

func TestAMessageIsNotAcknowledgedUnlessItIsStored(t *testing.T) {
	t.Chdir(t.TempDir())
	a, err := openAccount(t.Context(), func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer a.close()
	ann := types.NewJID("15550002222", types.DefaultUserServer)
	event := &events.Message{Info: types.MessageInfo{Chat: ann, Sender: ann}, Message: &waE2E.Message{Conversation: new("hi")}}
	if a.handle(event) || !a.passedOver.Load() {
		t.Error("a message was acknowledged while nobody listened")
	}
	for answer, want := range map[string]bool{`"result":{}`: true, `"error":{"code":1,"message":"disk full"}`: false} {
		requests, out := io.Pipe()
		in, answers := io.Pipe()
		gateway := newPeer(out)
		a.listener.Store(gateway)
		go gateway.serve(t.Context(), in, a.answer)
		go func() {
			var request frame
			_ = json.NewDecoder(requests).Decode(&request)
			_, _ = fmt.Fprintf(answers, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
			_, _ = io.Copy(io.Discard, requests)
		}()
		if got := a.handle(event); got != want {
			t.Errorf("after %s the acknowledgement is %v", answer, got)
		}
		_, _ = answers.Close(), out.Close()
	}
}

func TestAConnectionThatIsOfNoMoreUseEndsTheProgram(t *testing.T) {
	for want, event := range map[string]any{
		"channels login": &events.LoggedOut{}, "update": &events.ClientOutdated{}, "replaced": &events.StreamReplaced{},
		"500": &events.StreamError{Code: "500"}, "stopped answering": &events.KeepAliveTimeout{},
	} {
		var reason error
		a := &account{end: func(cause error) { reason = cause }}
		if a.handle(event); reason == nil || !strings.Contains(reason.Error(), want) {
			t.Errorf("%T ended it with %v", event, reason)
		}
	}
}

func TestMessagesAreReadAsAllowlistsNameTheirSenders(t *testing.T) {
	user := func(id string) types.JID { return types.NewJID(id, types.DefaultUserServer) }
	hidden := func(id string) types.JID { return types.NewJID(id, types.HiddenUserServer) }
	me, ann, group := user("15550001111"), user("15550002222"), types.NewJID("12036301", types.GroupServer)
	hi := &waE2E.Message{Conversation: new("hi")}
	mention := &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{
		Text: new("@900 /status"), ContextInfo: &waE2E.ContextInfo{MentionedJID: []string{"900@lid"}},
	}}
	photo := &waE2E.Message{ImageMessage: &waE2E.ImageMessage{Caption: new("look"), Mimetype: new("image/jpeg")}}
	for name, test := range map[string]struct {
		from    types.MessageSource
		message *waE2E.Message
		allowed string
		want    string
	}{
		"by number":               {types.MessageSource{Chat: ann, Sender: ann}, hi, "", "+15550002222 +15550002222 hi false 0"},
		"hidden, with its number": {types.MessageSource{Chat: hidden("7"), Sender: hidden("7"), SenderAlt: ann}, hi, "", "+15550002222 +15550002222 hi false 0"},
		"hidden and unknown":      {types.MessageSource{Chat: hidden("7"), Sender: hidden("7")}, hi, "", "7@lid 7@lid hi false 0"},
		"a mention in a group":    {types.MessageSource{Chat: group, Sender: ann}, mention, "", "12036301@g.us +15550002222 /status true 0"},
		"a photo":                 {types.MessageSource{Chat: ann, Sender: ann}, photo, "", "+15550002222 +15550002222 look false 1"},
		"the owner to themselves": {types.MessageSource{Chat: hidden("900"), Sender: hidden("900"), IsFromMe: true}, hi, "+15550001111", "+15550001111 +15550001111 hi false 0"},
		"the owner's own notes":   {types.MessageSource{Chat: me, Sender: me, IsFromMe: true}, hi, "", ""},
		"the owner to a friend":   {types.MessageSource{Chat: ann, Sender: me, IsFromMe: true}, hi, "+15550001111", ""},
		"a status":                {types.MessageSource{Chat: types.StatusBroadcastJID, Sender: ann}, hi, "", ""},
		"a reaction":              {types.MessageSource{Chat: ann, Sender: ann}, &waE2E.Message{ReactionMessage: &waE2E.ReactionMessage{}}, "", ""},
	} {
		r := reader{AllowFrom: []string{test.allowed}, number: me, hidden: hidden("900"), numberOf: func(types.JID) types.JID { return types.EmptyJID }}
		got := ""
		if m, ok := r.read(&events.Message{Info: types.MessageInfo{MessageSource: test.from}, Message: test.message}); ok {
			got = fmt.Sprintf("%s %s %s %v %d", m.To, m.Sender.ID, m.Text, m.Mentioned, len(m.Attachments))
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAForwardIsAQuote(t *testing.T) {
	me, ann := types.NewJID("15550001111", types.DefaultUserServer), types.NewJID("15550002222", types.DefaultUserServer)
	forwarded := &waE2E.ContextInfo{IsForwarded: new(true), MentionedJID: []string{me.String()}}
	for _, message := range []*waE2E.Message{
		{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: new("/new"), ContextInfo: forwarded}},
		{ImageMessage: &waE2E.ImageMessage{Caption: new("/new"), ContextInfo: forwarded}},
		{ContactMessage: &waE2E.ContactMessage{Vcard: new("/new"), ContextInfo: forwarded}},
	} {
		m, ok := reader{number: me}.read(&events.Message{Info: types.MessageInfo{Chat: ann, Sender: ann}, Message: message})
		if !ok || m.Text != "(forwarded)" || m.Quoted != "/new" || m.Mentioned {
			t.Errorf("%v gave %+v", message, m)
		}
	}
}

func TestEveryTryOfAPartHasOneID(t *testing.T) {
	first, again, next := messageID("k-0"), messageID("k-0"), messageID("k-1")
	if first != again || first == next || len(first) != 22 {
		t.Errorf("got %q, %q and %q", first, again, next)
	}
}

func TestLoginShowsEachCodeUntilOneIsScanned(t *testing.T) {
	for last, wantErr := range map[whatsmeow.QRChannelItem]bool{whatsmeow.QRChannelSuccess: false, whatsmeow.QRChannelTimeout: true} {
		codes := make(chan whatsmeow.QRChannelItem, 3)
		codes <- whatsmeow.QRChannelItem{Event: "code", Code: "2@one"}
		codes <- whatsmeow.QRChannelItem{Event: "code", Code: "2@two"}
		codes <- last
		var shown []prompt
		err := showCodes(codes, func(p prompt) error { shown = append(shown, p); return nil })
		if (err != nil) != wantErr || !strings.Contains(shown[0].Picture, "█") || shown[0].Picture == shown[1].Picture {
			t.Errorf("after %s: %v, %v", last.Event, err, shown)
		}
	}
}
