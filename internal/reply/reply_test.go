package reply

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestVisibleRemovesNotes(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"a block", "<think>hm</think>3 new orders", "3 new orders"},
		{"every name and case", "<Thinking>a</THINKING>x <thought id=\"1\">\nb\n</thought >y", "x y"},
		{"an unclosed block", "Done. <think>and now", "Done."},
		{"an empty element", "<think/>Done", "Done"},
		{"a stray closing tag", "</think>\nDone", "Done"},
		{"a block that the template opened", "hm, let me see\n</think>\n\n3 new orders", "3 new orders"},
		{"a closing tag after the answer", "Done</think>\n", "Done"},
		{"a closing tag in a sentence", "It leaks </think> tags", "It leaks  tags"},
		{"a closing tag in quotes", `It leaks "</think>" tags`, `It leaks "" tags`},
		{"a closing tag that ends a sentence", "Bug 7: it leaks </think>. Bug 8: none", "Bug 7: it leaks . Bug 8: none"},
		{"a closing tag that ends a line", "- leaks </think>\n- is slow", "- leaks \n- is slow"},
		{"a closing tag that starts a line", "Bugs:\n</think> is shown", "Bugs:\n is shown"},
		{"a closing tag in bold", "It leaks **</think>** tags", "It leaks **** tags"},
		{"notes that touch the answer", `I will say "hi"</think>**Hi**`, "**Hi**"},
		{"a token after the last sentence", "Disk 97% full. NO_REPLY\nNO_REPLY", "Disk 97% full."},
		{"a token before the first word", "NO_REPLYDisk full", "Disk full"},
		{"a token as a command", "{\n  \"action\": \"NO_REPLY\"\n}", "NO_REPLY"},
		{"Claude's name for it", "<antThinking>hm</antThinking>Done", "Done"},
		{"a final wrapper", "<think>a</think>\n<final> Done </final>", "Done"},
		{"a skill's wish for a voice note", "Hi [[audio_as_voice]]", "Hi"},
		{"directives", "[[reply_to_current]] Hi[[ reply_to: 12 ]]", "Hi"},
		{"a fence within notes", "<think>\n```\n</think>Done", "Done"},
		{"after a stray backtick", "a `\n<think>`x`</think>b", "a `\nb"},
		{"after a fence", "```\n<think>\n```\n<think>x</think>", "```\n<think>\n```"},
	} {
		if got := Visible(tt.text); got != tt.want {
			t.Errorf("%s: Visible(%q) = %q, want %q", tt.name, tt.text, got, tt.want)
		}
	}
}

func TestVisibleKeepsOtherText(t *testing.T) {
	for _, text := range []string{
		"Use `<think>` or ``a ` <final>``.", "~~~\n[[reply_to:1]]\n~~~", "````\n```\n<think>\n````", "```\n<think>",
		"a<b and <thinker> and <final report>", "[[audio]], [[wiki]] and [[reply_to", "ends in <thi",
	} {
		if got := Visible(text); got != text {
			t.Errorf("Visible(%q) = %q", text, got)
		}
	}
}

func TestPartialHoldsBackOnlyWhatIsUndecided(t *testing.T) {
	for text, want := range map[string]string{
		"Hello wor": "Hello wor", "Hello <thi": "Hello", "a <b": "a <b", "Hi [[reply_to:1]": "Hi",
		"no_re": "", "**HEARTBEAT": "", "Now": "Now", "Disk full\nNO_": "Disk full", "NO_REPLY\nHi": "Hi",
		"NO_REPLY is": "NO_REPLY is", "<think>a</think>Yes": "Yes", "caf\xc3": "caf", "```\n<think>x": "```\n<think>x",
	} {
		if got := Partial(text); got != want {
			t.Errorf("Partial(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPartialOnlyGrows(t *testing.T) {
	pieces := []string{
		"<think>", "<think>x</think>", "<final>", "</final>", "<think a=", "<", ">", "/", "<b>", "</b>", "[[reply_to", "[", "]", "]]",
		"`", "``", "```", "~~~", "~", "\n", "\n", "\n", "\r\n", " ", "\u2003", "NO_REPLY", "NO_REPLY", "no", "HEARTBEAT_OK", "**", "x", "é", "😀",
		strings.Repeat("`", maxSpanTicks), ". ", ". ", `NO\_REPLY`, `{"action":`, `"NO_REPLY"}`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var whole strings.Builder
		for range random.IntN(10) {
			whole.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, shown := whole.String(), ""
		for end := range len(text) + 1 {
			next := Partial(text[:end])
			if !strings.HasPrefix(next, shown) {
				t.Fatalf("Partial(%q) = %q after %q", text[:end], next, shown)
			}
			shown = next
		}
		if final := Spoken(Visible(text)); !strings.HasPrefix(final, shown) {
			t.Fatalf("%q streams %q but ends as %q", text, shown, final)
		}
	}
}

func TestSpokenAppliesTheSilenceRule(t *testing.T) {
	for text, want := range map[string]string{
		" no_reply\n": "", "**NO_REPLY**.": "", "<b>NO_REPLY</b>": "", "<NO_REPLY>": "", "```\nNO_REPLY\n```": "",
		"NO_REPLY\nNO_REPLY": "", "**HEARTBEAT_OK**": "", "": "", "👍": "👍", "No reply": "No reply",
		`NO\_REPLY`: "", `HEARTBEAT\_OK`: "", "NO_REPLY NO_REPLY": "",
		"1. sent\n2. no_reply":          "1. sent\n2. no_reply",
		"NO_REPLYs: 4":                  "NO_REPLYs: 4",
		"It answers NO_REPLY":           "It answers NO_REPLY",
		"Disk 97% full\nNO_REPLY":       "Disk 97% full",
		"`NO_REPLY`\r\n\r\nDisk full":   "Disk full",
		"The NO_REPLY filter is broken": "The NO_REPLY filter is broken",
		"NO_REPLY_COUNT":                "NO_REPLY_COUNT",
		"a\nNO_REPLY\nb":                "a\nNO_REPLY\nb",
		"Fine\nHEARTBEAT_OK":            "Fine\nHEARTBEAT_OK",
	} {
		if got := Spoken(text); got != want {
			t.Errorf("Spoken(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestHeartbeatIsQuietForAShortAcknowledgement(t *testing.T) {
	for text, want := range map[string]string{
		"**HEARTBEAT_OK**": "", "NO_REPLY": "", "": "", "heartbeat_ok, all fine": "", "All fine. HEARTBEAT_OK!": "",
		"HEARTBEAT_OK éééééééééé": "", "Disk full": "Disk full",
		"HEARTBEAT_OK ééééééééééé":              "ééééééééééé",
		"**HEARTBEAT_OK** - **Disk** is full":   "**Disk** is full",
		"HEARTBEAT_OK\n- disk full\n- cpu hot":  "- disk full\n- cpu hot",
		"The disk is full. <b>HEARTBEAT_OK</b>": "The disk is full.",
		"No HEARTBEAT_OK today":                 "No HEARTBEAT_OK today",
		"HEARTBEAT_OKAY":                        "HEARTBEAT_OKAY",
		"NOT_HEARTBEAT_OK":                      "NOT_HEARTBEAT_OK",
	} {
		if got, quiet := Heartbeat(text, 10); got != want || quiet != (want == "") {
			t.Errorf("Heartbeat(%q) = %q, %v, want %q", text, got, quiet, want)
		}
	}
}

func TestAcknowledgementOnlyPromisesWork(t *testing.T) {
	for text, want := range map[string]bool{
		"on it": true, "On it! 👍": true, "Working on it, give me a moment": true, "Sure, I’ll check the logs.": true,
		"Let me look into that.": true, "One moment…": true, "Checking...": true, "Got it — checking the logs now": true,
		"": false, "Done": false, "OK": false, "3 new orders": false, "On it: disk is 97% full": false, "Working": false,
		"Running": false, "Checking account is overdrawn": false, "No changes. I'll check again tomorrow.": false,
		"Let me know if you need more": false, "5 minutes": false,
	} {
		if got := IsAcknowledgement(text); got != want {
			t.Errorf("IsAcknowledgement(%q) = %v", text, got)
		}
	}
}

func BenchmarkVisible(b *testing.B) {
	for _, unit := range []string{"word ", "<", "[", "`a``b", "<think ", "~~~\n"} {
		text := strings.Repeat(unit, 4<<20/len(unit))
		b.Run(strings.TrimSpace(unit), func(b *testing.B) {
			for b.Loop() {
				Spoken(Visible(text))
			}
		})
	}
}
