// Package zone finds a time zone by the names that OpenClaw takes, which are those
// of JavaScript's Intl.
package zone

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work on a host without zone files
	"unicode"
)

const maxName = 64

// abbreviations are ICU's names that IANA does not have. They mean what they mean
// there, even where that surprises, so that a job keeps its times.
//
//nolint:misspell // These are the zones' names.
const abbreviations = ` ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Buenos_Aires ART=Africa/Cairo AST=America/Anchorage` +
	` BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Maputo CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai` +
	` EAT=Africa/Nairobi ECT=Europe/Paris IET=America/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia` +
	` NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico` +
	` PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Saigon `

// found maps a name to its *time.Location. Loading one reads and parses a file,
// and thousands of jobs share a few.
var found sync.Map

// Find takes an IANA name in any case, an abbreviation such as PST, or an offset
// such as +05:30. "" is the host's zone.
func Find(name string) (*time.Location, bool) {
	if name == "" {
		return time.Local, true
	}
	if zone, ok := found.Load(name); ok {
		return zone.(*time.Location), true
	}
	if len(name) > maxName || strings.EqualFold(name, "Local") {
		return nil, false
	}
	name = strings.Clone(name) // a zone keeps its name, which must not pin a whole document
	zone := load(name)
	if zone != nil {
		found.Store(name, zone)
	}
	return zone, zone != nil
}

func load(name string) *time.Location {
	for _, layout := range [...]string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset)
		}
	}
	upper := strings.ToUpper(name)
	if _, rest, ok := strings.Cut(abbreviations, " "+upper+"="); ok {
		name, _, _ = strings.Cut(rest, " ")
	}
	// The last two are for names such as Etc/UTC and US/Pacific.
	area, place, _ := strings.Cut(upper, "/")
	for _, spelling := range [...]string{name, capitalized(name), upper, capitalized(area) + "/" + place, area + "/" + capitalized(place)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}

func capitalized(name string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		continues := inWord
		if inWord = unicode.IsLetter(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, name)
}
