package job

import (
	"slices"

	"github.com/tidwall/gjson"
)

// upgrade rewrites the older and the flat spellings that OpenClaw still reads
// into the present one. It serves a whole job and a patch alike.
func upgrade(doc object) object {
	doc.take("state")
	doc.take("updatedAtMs")
	// Early releases wrote this into every isolated job, and no later one reads it.
	doc.take("isolation")
	doc.move("jobId", &doc, "id")
	doc.move("session", &doc, "sessionTarget")
	upgradeSchedule(&doc)
	upgradePayload(&doc)
	return doc
}

func upgradeSchedule(doc *object) {
	raw := doc.get("schedule")
	schedule, changed := split(raw), false
	switch {
	case absent(raw):
		for _, key := range [...]string{"kind", "at", "atMs", "everyMs", "anchorMs", "expr", "cron", "tz", "staggerMs"} {
			changed = doc.move(key, &schedule, key) || changed
		}
	case raw[0] == '"':
		schedule, changed = object{{"expr", raw}}, true
	}
	changed = schedule.move("atMs", &schedule, "at") || changed
	changed = schedule.move("cron", &schedule, "expr") || changed
	if changed {
		doc.set("schedule", schedule.String())
	}
}

func upgradePayload(doc *object) {
	raw := doc.get("payload")
	if !absent(raw) && !isObject(raw) {
		return
	}
	payload, changed := split(raw), false
	if absent(raw) {
		changed = doc.move("message", &payload, "message")
		changed = doc.move("text", &payload, "text") || changed
	}
	for _, key := range [...]string{
		"model", "fallbacks", "thinking", "timeoutSeconds", "lightContext", "allowUnsafeExternalContent", "toolsAllow",
	} {
		changed = doc.move(key, &payload, key) || changed
	}
	changed = doc.move("tools", &payload, "toolsAllow") || changed
	if upgradeDelivery(doc, &payload) || changed {
		doc.set("payload", payload.String())
	}
}

// upgradeDelivery gathers the route from where it was kept before jobs had a
// delivery, which wins where it has a value. It reports whether payload changed.
func upgradeDelivery(doc, payload *object) bool {
	var hints object
	size := len(*payload)
	for _, from := range [...]*object{payload, doc} {
		from.move("deliver", &hints, "mode")
		from.move("channel", &hints, "channel")
		from.move("provider", &hints, "channel")
		from.move("to", &hints, "to")
		from.move("threadId", &hints, "threadId")
		from.move("bestEffortDeliver", &hints, "bestEffort")
	}
	hints = slices.DeleteFunc(hints, func(m member) bool { return absent(m.raw) })
	if raw := doc.get("delivery"); len(hints) > 0 && (absent(raw) || isObject(raw)) {
		if deliver := hints.get("mode"); gjson.Parse(deliver).Bool() {
			hints.set("mode", quote(Announce))
		} else if deliver != "" {
			hints.set("mode", quote(None))
		}
		delivery := split(raw)
		for len(hints) > 0 {
			hints.move(hints[0].key, &delivery, hints[0].key)
		}
		doc.set("delivery", delivery.String())
	}
	return len(*payload) != size
}
