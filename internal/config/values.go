package config

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/zone"
)

// Text is a string that may be written as a number, as chat ids often are.
type Text string

// Bytes is a size, written as a number or as text such as "2mb".
type Bytes int64

// Retention is a duration such as "24h", or false for no limit. A bare number is
// hours, or days where the field's "is" tag says so.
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

func decodeRetention(n *node, tag reflect.StructTag) (Retention, error) {
	if n.kind == kindBool && n.text == "false" {
		return 0, nil
	}
	if n.kind != kindString && n.kind != kindNumber {
		return 0, n.errorf(`expected a duration such as "24h", or false to keep sessions for ever`)
	}
	bareUnit := time.Hour
	if tag.Get("is") == "days" {
		bareUnit *= 24
	}
	d, err := duration.Parse(n.text, bareUnit)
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
		_, err := loadZone(text)
		return text, err
	case "thinking":
		return run.ParseThinking(text)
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

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "local") {
		name = ""
	}
	if found, ok := zone.Find(name); ok {
		return found, nil
	}
	return nil, fmt.Errorf(`unknown time zone %s; use an IANA name such as "Europe/Berlin"`, quote(name))
}
