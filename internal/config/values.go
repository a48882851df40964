package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones work on hosts that have no zone files

	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// Text is a string that may be written as a number, as chat ids often are.
type Text string

// Bytes is a size, written as a number or as text such as "2mb".
type Bytes int64

// Retention is a duration such as "24h", or false for no limit.
type Retention time.Duration

const maxSize = 1 << 50

func decodeBytes(n *node) (Bytes, error) {
	text := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(n.text)), "b")
	scale := 1.0
	if i := strings.IndexAny(text, "kmgt"); i > 0 && i == len(text)-1 {
		text, scale = strings.TrimSpace(text[:i]), math.Pow(1024, float64(1+strings.IndexByte("kmgt", text[i])))
	}
	number, err := strconv.ParseFloat(text, 64)
	if size := math.Round(number * scale); err == nil && size >= 1 && size <= maxSize {
		return Bytes(size), nil
	}
	return 0, n.errorf(`expected a size above zero, such as 2000000 or "2mb"`)
}

func decodeRetention(n *node) (Retention, error) {
	if n.kind == kindBool && n.text == "false" {
		return 0, nil
	}
	if n.kind != kindString {
		return 0, n.errorf(`expected a duration such as "24h", or false to keep sessions for ever`)
	}
	d, err := duration.Parse(n.text, time.Hour)
	if err != nil {
		return 0, n.errorf("%w", err)
	}
	// Zero means for ever, so "0h" becomes the shortest time instead.
	return Retention(max(d, time.Millisecond)), nil
}

// checkForm checks a string against the form that its field's "is" tag names, and
// returns it in its standard spelling. A blank string stands for the default.
func (d *decoder) checkForm(n *node, form string) (string, error) {
	text := strings.TrimSpace(n.text)
	if text == "" {
		return "", nil
	}
	switch form {
	case "minutes":
		_, err := duration.Parse(text, time.Minute)
		return text, err
	case "budget":
		_, err := run.ParseBudget(text)
		return text, err
	case "start", "end":
		return checkClock(text, form)
	case "zone", "zone or user":
		if word := strings.ToLower(text); form != "zone" && (word == "user" || word == "local") {
			return word, nil
		}
		zone, err := loadZone(text)
		if err != nil {
			return "", err
		}
		return zone.String(), nil
	}
	if isRelative(text) && n.unset == "" {
		d.warnings = append(d.warnings, n.place()+": a relative path changes with the working directory; start it with / or ~/")
	}
	return text, nil
}

func checkClock(text, form string) (string, error) {
	if text == "24:00" && form == "end" {
		return text, nil
	}
	at, err := time.Parse("15:04", text)
	if err != nil {
		return "", fmt.Errorf(`%s is not a time of day; use HH:MM on a 24-hour clock, such as "08:30" (only the end may be "24:00")`, quote(text))
	}
	return at.Format("15:04"), nil
}

// loadZone also tries the usual capitals, since OpenClaw takes "utc" and "europe/berlin".
func loadZone(name string) (*time.Location, error) {
	titled := []byte(strings.ToLower(name))
	for i, c := range titled {
		if 'a' <= c && c <= 'z' && (i == 0 || strings.IndexByte("/_-", titled[i-1]) >= 0) {
			titled[i] -= 'a' - 'A'
		}
	}
	for _, spelling := range []string{name, string(titled), strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf(`unknown time zone %s; use an IANA name such as "Europe/Berlin"`, quote(name))
}
