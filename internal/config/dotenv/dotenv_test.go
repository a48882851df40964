package dotenv

import (
	"maps"
	"testing"
)

func TestDotenvIsReadAsNodeReadsIt(t *testing.T) {
	got := Parse("\uFEFFA=1\r\n# B=2\rexport C = pa$$word # note\nnot a line\nD=\"x\\ny#\" # note\nE='a\nb'\nF=\nG=\"open\nh: i")
	want := map[string]string{"A": "1", "C": "pa$$word", "D": "x\ny#", "E": "a\nb", "F": "", "G": `"open`, "h": "i"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAValueThatIsSetReadsBackWhole(t *testing.T) {
	for _, value := range []string{"plain", "it's", "it's `run`", `say "it's" # so`, "two\nlines"} {
		text, err := Set("A=old\n# mine\nB=kept", "A", value)
		if want := map[string]string{"A": value, "B": "kept"}; err != nil || !maps.Equal(Parse(text), want) {
			t.Errorf("%q: got %q, %v", value, text, err)
		}
	}
}
