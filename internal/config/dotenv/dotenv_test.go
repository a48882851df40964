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
