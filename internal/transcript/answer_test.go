package transcript

import "testing"

func TestCommentaryIsNoPartOfAnAnswer(t *testing.T) {
	notes := Block{Type: TextBlock, Text: "Checking...", TextSignature: `{"v":1,"id":"a","phase":"commentary"}`}
	final := Block{Type: TextBlock, Text: "3 new orders", TextSignature: `{"v":1,"id":"b","phase":"final_answer"}`}
	for want, content := range map[string][]Block{"3 new orders": {notes, final}, "Checking...": {notes}} {
		if got := (Message{Content: content}).Answer(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
