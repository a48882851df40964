// Package backoff spaces out the tries of something that keeps failing.
package backoff

import "time"

// Next is the pause that follows last, which is zero after a success. Pauses double from first to longest.
func Next(last, first, longest time.Duration) time.Duration { return min(max(2*last, first), longest) }
