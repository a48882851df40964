package heartbeat

import (
	"cmp"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/zone"
)

const day = 24 * time.Hour

// hours are the part of each day in which an agent beats, as times on the clock.
type hours struct {
	start, length time.Duration
	zone          *time.Location
}

func hoursOf(agent config.Agent) hours {
	given := agent.Heartbeat.ActiveHours
	if given == nil {
		return hours{length: day, zone: agent.Zone}
	}
	h := hours{start: clockTime(cmp.Or(given.Start, "00:00")), zone: agent.Zone}
	if h.length = clockTime(cmp.Or(given.End, "24:00")) - h.start; h.length < 0 {
		h.length += day
	}
	if given.Timezone == "local" {
		h.zone = time.Local
	} else if named, ok := zone.Find(given.Timezone); ok && given.Timezone != "" {
		h.zone = named
	}
	return h
}

// clockTime reads HH:MM, as which the config has checked it.
func clockTime(text string) time.Duration {
	d, _ := time.ParseDuration(text[:2] + "h" + text[3:] + "m")
	return d
}

func (h hours) contain(t time.Time) bool {
	hour, minute, _ := t.In(h.zone).Clock()
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return (clock-h.start+day)%day < h.length
}

// opening is when the hours next begin after a time.
func (h hours) opening(after time.Time) time.Time {
	year, month, date := after.In(h.zone).Date()
	for ; ; date++ {
		if t := time.Date(year, month, date, 0, int(h.start.Minutes()), 0, 0, h.zone); t.After(after) {
			return t
		}
	}
}
