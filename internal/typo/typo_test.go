package typo

import "testing"

func TestEachSlipCountsOnce(t *testing.T) {
	for typed, want := range map[string]int{"cron": 0, "corn": 1, "cro": 1, "crone": 1, "cran": 1, "rcno": 2, "": 4} {
		if got, back := Distance(typed, "cron"), Distance("cron", typed); got != want || back != want {
			t.Errorf("%q is %d from cron and %d back, want %d", typed, got, back, want)
		}
	}
}
