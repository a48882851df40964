package job

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

const (
	null = "null"
	// usualText is room on the stack for most keys and values.
	usualText = 64
)

// object is one level of a JSON object, in order, with its values left as JSON
// text. Of a repeated key the last counts, as in JavaScript.
type object []member

type member struct{ key, raw string }

// split returns the members of valid JSON, and none if it is not an object. It is short
// enough to be inlined, so that members which are not kept stay on the stack.
func split(raw string) object {
	const usualSize = 12
	return appendMembers(make(object, 0, usualSize), raw)
}

func appendMembers(members object, raw string) object {
	value := gjson.Parse(raw)
	if !value.IsObject() {
		return nil
	}
	for key, value := range value.ForEach {
		members = append(members, member{key.Str, value.Raw})
	}
	return members
}

func (o object) index(key string) int {
	for i, m := range slices.Backward(o) {
		if m.key == key {
			return i
		}
	}
	return -1
}

// get returns the JSON text of a member, or "".
func (o object) get(key string) string {
	if i := o.index(key); i >= 0 {
		return o[i].raw
	}
	return ""
}

func (o object) has(key string) bool { return o.index(key) >= 0 }

// only reports whether the object has no key but these.
func (o object) only(keys ...string) bool {
	return !slices.ContainsFunc(o, func(m member) bool { return !slices.Contains(keys, m.key) })
}

func (o *object) set(key, raw string) {
	if i := o.index(key); i >= 0 {
		(*o)[i].raw = raw
		return
	}
	*o = append(*o, member{key, raw})
}

// take removes a member and returns its JSON text, or "".
func (o *object) take(key string) string {
	raw := o.get(key)
	if raw != "" {
		*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
	}
	return raw
}

// move takes a member out of o and gives it to dst under another name, unless
// dst has a value of its own. It reports whether there was a member to take.
func (o *object) move(key string, dst *object, name string) bool {
	raw := o.take(key)
	if raw != "" && absent(dst.get(name)) {
		dst.set(name, raw)
	}
	return raw != ""
}

// String is the object as JSON.
func (o object) String() string {
	size := len("{}")
	for _, m := range o {
		size += len(m.key) + len(`"":,`) + len(m.raw)
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('{')
	key := make([]byte, 0, usualText)
	for i, m := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(append(appendQuoted(key, m.key), ':'))
		out.WriteString(m.raw)
	}
	out.WriteByte('}')
	return out.String()
}

func isObject(raw string) bool { return strings.HasPrefix(raw, "{") }

// absent reports whether JSON text says nothing at all.
func absent(raw string) bool { return raw == "" || raw == null || raw == `""` }

func quote(text string) string {
	return string(appendQuoted(make([]byte, 0, usualText), text))
}

// appendQuoted leaves <, > and & alone, because people read and edit the result.
func appendQuoted(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), text...), '"')
	}
	quoted, _ := plainjson.Marshal(text) // a string always encodes
	return append(out, quoted...)
}
