package job

import (
	"time"

	"github.com/openclawgo/openclaw-go/internal/zone"
)

const secondsPerDay = 24 * 60 * 60

func loadZone(name string) (*time.Location, error) {
	if found, ok := zone.Find(name); ok {
		return found, nil
	}
	return nil, invalid("unknown time zone %q: use an IANA name such as Europe/Berlin or UTC", clip(name, maxQuoted))
}

// A period is a stretch of time in which a zone keeps one offset. Instants are
// Unix seconds; an instant plus the offset is a wall time, counted as if in UTC.
type period struct {
	start, end int64
	offset     int64
	// shift is how far the clocks were put forward at start; it is negative if they went back.
	shift int64
}

func periodAt(instant int64, zone *time.Location) period {
	const never = 1 << 60
	p := period{start: -never, end: never, offset: offsetAt(instant, zone)}
	start, end := time.Unix(instant, 0).In(zone).ZoneBounds()
	if !start.IsZero() {
		p.start = start.Unix()
		p.shift = p.offset - offsetAt(p.start-1, zone)
	}
	if !end.IsZero() {
		p.end = end.Unix()
	}
	if p.end <= instant {
		// For years that a zone describes by rule, ZoneBounds ends a leap year a day early.
		p.end = instant - timeOfDay(instant) + secondsPerDay
	}
	return p
}

func offsetAt(instant int64, zone *time.Location) int64 {
	_, offset := time.Unix(instant, 0).In(zone).Zone()
	return int64(offset)
}

// timeOfDay is the seconds since midnight of a wall time.
func timeOfDay(wall int64) int64 {
	return (wall%secondsPerDay + secondsPerDay) % secondsPerDay
}

// inZone finds the instant at which the zone's clocks show wall, which is given in
// UTC. A repeated time means its first occurrence and a skipped one moves forward by the gap.
func inZone(wall time.Time, zone *time.Location) time.Time {
	offset := offsetAt(wall.Unix()-secondsPerDay, zone)
	if later := offsetAt(wall.Unix()-offset, zone); offsetAt(wall.Unix()-later, zone) == later {
		offset = later
	}
	return wall.Add(-time.Duration(offset) * time.Second)
}
