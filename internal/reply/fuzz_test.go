package reply

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzReply(f *testing.F) {
	f.Add("<think>hm</think>3 new orders. NO_REPLY\n`<final>` [[reply_to:1]]")
	f.Add("notes</think>\n**HEARTBEAT_OK** - é\n```\nNO\\_REPLY")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		alert, _ := Heartbeat(text, 3)
		for _, shown := range []string{Spoken(Visible(text)), Partial(text), alert} {
			if !utf8.ValidString(shown) || len(shown) > len(text) {
				t.Fatalf("%q is shown as %q", text, shown)
			}
		}
		if said := Spoken(text); isToken(said, noReply) || isToken(said, HeartbeatOK) {
			t.Fatalf("%q is sent as a bare token, %q", text, said)
		}
	})
}
