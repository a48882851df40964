package zone

import (
	"strings"
	"testing"
	"time"
)

func TestAZoneIsFoundByEachOfItsNames(t *testing.T) {
	july := time.Date(2030, time.July, 1, 0, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{
		"Europe/Berlin": "+02:00", "america/new_york": "-04:00", "utc": "+00:00", "etc/gmt+8": "-08:00", "us/pacific": "-07:00",
		"PST": "-07:00", "ist": "+05:30", "EST": "-05:00", "+05:30": "+05:30", "-0330": "-03:30", "+02": "+02:00",
		"Mars/Base": "", "GMT+8": "", "PDT": "", "Local": "", "../UTC": "", "Europe": "",
	} {
		got := ""
		if zone, ok := Find(name); ok {
			got = july.In(zone).Format("-07:00")
		}
		if got != want {
			t.Errorf("%q is %q in July, want %q", name, got, want)
		}
	}
}

func TestEveryAbbreviationLeadsToItsZone(t *testing.T) {
	for pair := range strings.FieldsSeq(abbreviations) {
		short, want, _ := strings.Cut(pair, "=")
		if zone, ok := Find(short); !ok || zone.String() != want {
			t.Errorf("%s is %v, want %s", short, zone, want)
		}
	}
}
