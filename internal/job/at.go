package job

import (
	"strconv"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
)

// ParseAt reads the time of a one-shot: ISO 8601, a date, milliseconds since 1970,
// or a delay from now such as 20m, +20m or 1h30m. The result is in UTC.
//
// A time with no offset is in tz, else UTC. If the clocks show it twice it means
// the first; if they skip it, it moves forward by the gap.
func ParseAt(text, tz string, now time.Time) (time.Time, error) {
	if _, err := loadZone(tz); err != nil {
		return time.Time{}, err
	}
	text = strings.TrimSpace(text)
	if delay, err := duration.Parse(strings.TrimPrefix(text, "+"), 0); err == nil {
		return now.Add(delay).Truncate(time.Millisecond).UTC(), nil
	}
	at, err := absoluteTime(text, tz)
	if err != nil {
		return time.Time{}, invalid("%v, or a delay such as 20m", err)
	}
	return at, nil
}

func absoluteTime(text, tz string) (time.Time, error) {
	at, hasOffset, ok := readTime(text)
	if ok && !hasOffset && tz != "" {
		zone, err := loadZone(tz)
		if err != nil {
			return time.Time{}, err
		}
		at = inZone(at, zone)
	}
	if !ok || at.UnixMilli() > maxInstantMs || at.UTC().Year() < 1 {
		return time.Time{}, invalid("%q is not a time: use ISO 8601 such as 2030-01-31T09:00:00Z", clip(text, maxQuoted))
	}
	return at.Truncate(time.Millisecond).UTC(), nil
}

func readTime(text string) (at time.Time, hasOffset, ok bool) {
	const maxLength = 64
	if len(text) > maxLength {
		return at, false, false
	}
	if !strings.Contains(text, "-") {
		ms, err := strconv.ParseUint(text, 10, 63)
		return time.UnixMilli(int64(ms)), true, err == nil && ms > 0
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700", "2006-01-02T15:04Z07",
		"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, strings.Contains(layout, "Z"), true
		}
	}
	return at, false, false
}
