package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/typo"
)

const (
	// maxUnknownKeys is how many unknown keys get a warning each.
	maxUnknownKeys = 100
	// maxKeyLen is how much of an unknown key is compared with the known ones.
	maxKeyLen = 64
)

// noteOtherKeys sorts the keys of n that have no field into those that OpenClaw
// knows, typos, and the rest. Others is the tag of the struct's field named _.
func (d *decoder) noteOtherKeys(n *node, fields []field, others reflect.StructTag) {
	for _, key := range n.keys {
		if slices.ContainsFunc(fields, func(f field) bool { return f.key == key }) {
			continue
		}
		switch foreign, quiet := others.Get("foreign"), others.Get("quiet"); {
		case hasWord(quiet, key):
		case foreign == "*" || hasWord(foreign, key) || hasWord(others.Get("newer"), key):
			d.ignored = append(d.ignored, n.members[key].path())
		default:
			d.noteUnknown(n.members[key], key, fields, foreign+" "+quiet)
		}
	}
}

func (d *decoder) noteUnknown(n *node, key string, fields []field, others string) {
	if len(d.warnings) >= maxUnknownKeys {
		d.ignored = append(d.ignored, n.path())
		return
	}
	var known []string
	for _, f := range fields {
		known = append(known, f.key)
	}
	nearest, isTypo := nearestKey(key, append(known, strings.Fields(others)...))
	warning := fmt.Sprintf("%s: unknown key, ignored; the nearest known key is %q", n.place(), nearest)
	if isTypo {
		warning = fmt.Sprintf("%s: unknown key, ignored; did you mean %q?", n.place(), nearest)
		d.nearMisses = append(d.nearMisses, &Issue{Path: n.path(), Message: warning})
	}
	d.warnings = append(d.warnings, warning)
}

// nearestKey overlooks case, "_" and "-". A typo is one slip, or two in a longer key.
func nearestKey(key string, known []string) (nearest string, isTypo bool) {
	plain := func(s string) string {
		return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), "-", ""))
	}
	key = plain(key[:min(len(key), maxKeyLen)])
	best := -1
	for _, candidate := range known {
		if distance := typo.Distance(key, plain(candidate)); best < 0 || distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest, best == 0 || best == 1 && len(key) >= 3 || best == 2 && len(key) >= 7
}
