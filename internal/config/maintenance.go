package config

import (
	"cmp"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
)

// Maintenance says which conversations a cleanup deletes.
type Maintenance struct {
	_ struct{} `foreign:"highWaterBytes maxDiskBytes pruneDays rotateBytes" newer:"archiveDashboardAfter coldStorage preserveRecent"`

	// Mode "warn" has a cleanup only report, and the gateway delete nothing.
	Mode       string `json:"mode" oneof:"warn enforce"`
	PruneAfter Text   `json:"pruneAfter" is:"minutes"`
	MaxEntries int    `json:"maxEntries" min:"1"`
	// ResetArchiveRetention is for the transcripts that a reset has put out of use.
	ResetArchiveRetention *Retention `json:"resetArchiveRetention" is:"days"`
	// Archives is set for a config of OpenClaw 2026.9, which by these keys only puts
	// people's conversations out of sight, and so its user counts on having them.
	Archives bool `json:"-"`
}

// AsksToDelete reports whether the user has asked for the limits to hold for people's conversations too.
func (m Maintenance) AsksToDelete() bool {
	return !m.Archives && (m.Mode == "enforce" || m.Mode == "" && (m.PruneAfter != "" || m.MaxEntries > 0))
}

// ResetAge is how long a transcript that is out of use is kept, or zero for ever.
func (m Maintenance) ResetAge() time.Duration {
	switch maxAge, _ := m.Limits(); {
	case m.ResetArchiveRetention != nil:
		return time.Duration(*m.ResetArchiveRetention)
	case m.Archives:
		return 0
	default:
		return maxAge
	}
}

// Limits are the age and the number beyond which conversations go.
func (m Maintenance) Limits() (maxAge time.Duration, maxEntries int) {
	const day = 24 * time.Hour
	maxAge, err := duration.Parse(string(m.PruneAfter), day)
	if err != nil || maxAge <= 0 {
		maxAge = 30 * day
	}
	if m.Archives {
		return maxAge, cmp.Or(m.MaxEntries, 5000)
	}
	return maxAge, cmp.Or(m.MaxEntries, 500)
}
