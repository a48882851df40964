package job

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

func slotsOf(s Schedule, after time.Time, n int) (slots []time.Time) {
	for range n {
		next, ok := s.Next("", after)
		if !ok {
			break
		}
		slots, after = append(slots, next), next
	}
	return slots
}

func joinTimes(times []time.Time, layout string) string {
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.Format(layout)
	}
	return strings.Join(texts, " ")
}

func TestCronVectors(t *testing.T) {
	count := 0
	gjson.ForEachLine(testdata(t, "vectors.jsonl").Raw, func(v gjson.Result) bool {
		count++
		var want []string
		for _, slot := range v.Get("next").Array() {
			want = append(want, slot.Str)
		}
		s := Schedule{Kind: Cron, Expr: v.Get("expr").Str, TZ: v.Get("tz").Str}
		if got := joinTimes(slotsOf(s, mustTime(t, v.Get("after").Str), len(want)), time.RFC3339); got != strings.Join(want, " ") {
			t.Errorf("%s\ngot %s", v.Raw, got)
		}
		return true
	})
	if count != 1002 {
		t.Errorf("read %d vectors", count)
	}
}

func TestCronSyntax(t *testing.T) {
	tests := []struct{ name, expr, tz, want string }{
		{"nickname", "@Weekly", "UTC", "2027-01-10T00:00 2027-01-17T00:00"},
		{"step as wide as the field", "*/60 */24 * * *", "UTC", "2027-01-06T00:00 2027-01-07T00:00"},
		{"range ending on Sunday", "0 0 * * sat-sun", "UTC", "2027-01-09T00:00 2027-01-10T00:00"},
		{"range of nth weekdays", "0 0 * * 1-2#2", "UTC", "2027-01-11T00:00 2027-01-12T00:00"},
		{"last weekday by name", "0 0 * * friL", "UTC", "2027-01-29T00:00 2027-02-26T00:00"},
		{"last day in a list", "0 0 15,L * *", "UTC", "2027-01-15T00:00 2027-01-31T00:00"},
		{"a step of one is not a wildcard", "0 0 */1 * 1", "UTC", "2027-01-06T00:00 2027-01-07T00:00"},
		{"the rarest day", "0 0 29 2 +1", "UTC", "2044-02-29T00:00 2072-02-29T00:00"},
		{"one far year", "0 0 9 1 1 * 2200", "UTC", "2200-01-01T09:00"},
		{"years in steps", "0 0 0 29 2 * 2026-2040/3", "UTC", "2032-02-29T00:00"},
		{"over the end of a leap year", "0 0 12 31 12 * 2040,2041", "Europe/Berlin", "2040-12-31T11:00 2041-12-31T11:00"},
		{"zone in lower case", "0 9 * * *", "america/new_york", "2027-01-05T14:00 2027-01-06T14:00"},
		{"offset as a zone", "0 9 * * *", "+05:30", "2027-01-06T03:30 2027-01-07T03:30"},
	}
	for _, tt := range tests {
		s := Schedule{Kind: Cron, Expr: tt.expr, TZ: tt.tz}
		if got := joinTimes(slotsOf(s, testNow(), 2), "2006-01-02T15:04"); got != tt.want {
			t.Errorf("%s: got %s (%v), want %s", tt.name, got, s.Validate(testNow()), tt.want)
		}
	}
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for want, exprs := range map[string][]string{
		"five, six, or seven":                    {"* * * *", "* * * * * * * *", "@reboot", "@every 1h"},
		"the minute must be from 0 to 59":        {"60 * * * *", "-1 * * * *", "1,,2 * * * *", "1, * * * *", "H * * * *", "/5 * * * *", "1-2-3 * * * *"},
		"the second must be":                     {"TZ=UTC 0 9 * * *"},
		"the hour must be from 0 to 23":          {"0 24 * * *", "0 L * * *"},
		"the day of month must be from 1 to 31":  {"0 0 0 * *", "0 0 32W * *", "0 0 L-2 * *", "0 0 1-5W * *"},
		"the month must be from 1 to 12":         {"0 0 * 13 *", "0 0 * JANUARY *", "0 0 * ANF *"},
		"the day of week must be from 0 to 7":    {"0 0 * * 8", "0 0 * * +", "0 0 * * L", "0 9 * * * 2030"},
		"the year must be":                       {"0 0 0 * * * 1-2000000000"},
		"the week after #":                       {"0 0 * * 1#6", "0 0 * * 1#"},
		"the step of the minute":                 {"*/0 * * * *", "*/61 * * * *", "*/ * * * *"},
		"runs backwards: write it as 22-23,0-2":  {"0 22-2 * * *"},
		"never fires":                            {"0 0 30 2 *", "0 0 31 4,6 *", "0 0 1 * +1#2", "0 0 0 29 2 * 2027", "0 0 31W 2 *"},
		"schedule.expr is 609 bytes long: use a": {strings.Repeat("1,", 300) + "1 * * * *"},
	} {
		for _, expr := range exprs {
			s := Schedule{Kind: Cron, Expr: expr}
			wantRefusal(t, s.Validate(testNow()), want)
			if _, ok := s.Next("", testNow()); ok {
				t.Errorf("%q has a slot", expr)
			}
		}
	}
}

func TestParseAt(t *testing.T) {
	const newYork = "America/New_York"
	tests := []struct{ text, tz, want string }{
		{"2030-01-01T09:00:00.1239Z", newYork, "2030-01-01T09:00:00.123Z"},
		{"2030-01-01t09:00+0530", "", "2030-01-01T03:30:00.000Z"},
		{" 2030-01-01 09:00:00 ", "", "2030-01-01T09:00:00.000Z"},
		{"2030-01-01", newYork, "2030-01-01T05:00:00.000Z"},
		{"1893488400000", newYork, "2030-01-01T09:00:00.000Z"},
		{"+20m", "", "2027-01-05T04:47:24.729Z"},
		{"1h30m", newYork, "2027-01-05T05:57:24.729Z"},
		{"2027-03-14T02:30", newYork, "2027-03-14T07:30:00.000Z"},
		{"2027-03-14T03:30", newYork, "2027-03-14T07:30:00.000Z"},
		{"2027-11-07T01:30", newYork, "2027-11-07T05:30:00.000Z"},
		{"2027-11-07T02:00", newYork, "2027-11-07T07:00:00.000Z"},
		{"2027-03-28T02:30", "Europe/Berlin", "2027-03-28T01:30:00.000Z"},
		{"2027-10-31T02:30", "Europe/Berlin", "2027-10-31T00:30:00.000Z"},
	}
	for _, tt := range tests {
		if got, err := ParseAt(tt.text, tt.tz, testNow()); err != nil || plainjson.Time(got) != tt.want {
			t.Errorf("%q in %q = %s, %v; want %s", tt.text, tt.tz, plainjson.Time(got), err, tt.want)
		}
	}
	for _, text := range []string{"", "0", "-20m", "2030-02-30", "2030-01-01T25:00", "9999999999999999", "noon"} {
		_, err := ParseAt(text, "", testNow())
		wantRefusal(t, err, "is not a time")
	}
	for _, tz := range []string{"Mars/Base", "Local", "../etc/passwd", "Europe"} {
		_, err := ParseAt("20m", tz, testNow())
		wantRefusal(t, err, "unknown time zone")
	}
}

func TestScheduleAsAListCell(t *testing.T) {
	for want, s := range map[string]Schedule{
		"at 2030-01-01 09:00Z":      {Kind: At, At: "2030-01-01T09:00:00.000Z"},
		"every 6h":                  {Kind: Every, EveryMs: 21600000},
		"cron 30 7 * * 1-5 (exact)": {Kind: Cron, Expr: "30 7 * * 1-5"},
		"cron 0 * * * * @ Europe/Berlin (stagger 5m)": {Kind: Cron, Expr: "0 * * * *", TZ: "Europe/Berlin"},
		"-": {},
	} {
		if s.String() != want {
			t.Errorf("got %q, want %q", s, want)
		}
	}
}

func TestNotes(t *testing.T) {
	tests := []struct {
		expr, after string
		count       int
		want        string
	}{
		{"30 2 * * *", "2027-03-13T12:00:00Z", 3, "forward 1h on 2027-03-14 at 02:00. 02:30 does not exist that day, so that run is at 03:30."},
		{"30 1 * * *", "2027-11-06T12:00:00Z", 1, "back 1h on 2027-11-07 at 02:00. 01:30 comes twice"},
		{"15 9 * * *", "2027-03-12T00:00:00Z", 5, "keeps its local time"},
		{"15 * * * *", "2027-11-07T04:00:00Z", 5, "every hour"},
		{"0 9 15 * 1", "2027-01-01T00:00:00Z", 3, "ORed"},
		{"0 * * * *", "2027-01-01T00:00:00Z", 3, "up to 5m"},
		{"0 9 15 * +1", "2027-01-01T00:00:00Z", 1, ""},
		{"0 9 * * *", "2027-12-29T00:00:00Z", 5, ""},
	}
	for _, tt := range tests {
		s := Schedule{Kind: Cron, Expr: tt.expr, TZ: "America/New_York"}
		notes := s.Notes(slotsOf(s, mustTime(t, tt.after), tt.count))
		if len(notes) != min(len(tt.want), 1) || !strings.Contains(strings.Join(notes, ""), tt.want) {
			t.Errorf("%s: got %q, want %q", tt.expr, notes, tt.want)
		}
	}
	s := Schedule{Kind: Every, EveryMs: 86400000, TZ: "America/New_York"}
	if notes := s.Notes(slotsOf(s, mustTime(t, "2027-03-12T00:00:00Z"), 5)); len(notes) != 1 || !strings.Contains(notes[0], "interval stays") {
		t.Errorf("an interval got %q", notes)
	}
}
