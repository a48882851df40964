package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// kind is a JSON type, named as errors name it.
type kind string

const (
	kindNull   kind = "null"
	kindBool   kind = "true or false"
	kindNumber kind = "a number"
	kindString kind = "text in quotes"
	kindList   kind = "a list in [ ]"
	kindObject kind = "an object in { }"
)

// A node is a JSON value that knows where it was written. Methods that only
// look may be called on nil, which stands for a value that is absent.
type node struct {
	kind kind
	// text is a string's value, or another scalar's JSON.
	text string
	// written is text before variables were replaced.
	written string
	// variables are the names that written uses, and unset is one of them with no value.
	variables []string
	unset     string

	items   []*node
	keys    []string
	members map[string]*node

	file   string
	parent *node
	// step leads here from parent: ".key" or "[index]".
	step string
}

func parseTree(file string, data []byte) (*node, error) {
	plain, err := json5.ToJSON(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(plain) > maxValues {
		if values, _ := plainjson.Measure(plain); values > maxValues {
			return nil, fmt.Errorf("%s has %d keys and values and the limit is %d; make it smaller", file, values, maxValues)
		}
	}
	return newNode(file, gjson.Parse(strings.ToValidUTF8(string(plain), "\uFFFD"))), nil
}

func newNode(file string, value gjson.Result) *node {
	n := &node{file: file}
	switch {
	case value.IsObject():
		n.kind = kindObject
		for key, member := range value.ForEach {
			n.adopt(key.Str, newNode(file, member))
		}
	case value.IsArray():
		n.kind = kindList
		for _, item := range value.ForEach {
			n.push(newNode(file, item))
		}
	case value.Type == gjson.String:
		n.kind, n.text = kindString, value.Str
	case value.Type == gjson.Number:
		n.kind, n.text = kindNumber, value.Raw
	case value.IsBool():
		n.kind, n.text = kindBool, value.Raw
	default:
		n.kind, n.text = kindNull, value.Raw
	}
	n.written = n.text
	return n
}

func newString(text string) *node { return &node{kind: kindString, text: text, written: text} }

// adopt sets a member, and makes this its place in errors.
func (n *node) adopt(key string, member *node) {
	member.parent, member.step = n, "."+key
	n.set(key, member)
}

// set sets a member, which errors still name by the place where it was written.
func (n *node) set(key string, member *node) {
	if n.members == nil {
		n.members = map[string]*node{}
	}
	if n.members[key] == nil {
		n.keys = append(n.keys, key)
	}
	n.members[key] = member
}

func (n *node) push(item *node) {
	item.parent, item.step = n, "["+strconv.Itoa(len(n.items))+"]"
	n.items = append(n.items, item)
}

// take removes a member and returns it.
func (n *node) take(key string) *node {
	member := n.get(key)
	if n != nil && n.members[key] != nil {
		delete(n.members, key)
		n.keys = slices.DeleteFunc(n.keys, func(k string) bool { return k == key })
	}
	return member
}

// get follows keys. A null is absent.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		if n == nil {
			return nil
		}
		n = n.members[key]
	}
	if n == nil || n.kind == kindNull {
		return nil
	}
	return n
}

func (n *node) item(i int) *node {
	if n == nil || i < 0 || i >= len(n.items) {
		return nil
	}
	return n.items[i]
}

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

// children lists the items of a list, or the members of an object.
func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	children := slices.Clone(n.items)
	for _, key := range n.keys {
		children = append(children, n.members[key])
	}
	return children
}

// count is how many keys and values n holds, itself included.
func (n *node) count() int {
	count := 1 + len(n.keys)
	for _, child := range n.children() {
		count += child.count()
	}
	return count
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) string() string {
	if !n.is(kindString) {
		return ""
	}
	return n.text
}

func (n *node) number() (float64, bool) {
	if !n.is(kindNumber) {
		return 0, false
	}
	value, _ := strconv.ParseFloat(n.text, 64) // too large a number gives infinity, which no range admits
	return value, true
}

// path is the keys that lead to n, such as agents.list[0].id.
func (n *node) path() string {
	if n.parent == nil {
		return ""
	}
	return strings.TrimPrefix(n.parent.path()+n.step, ".")
}

func (n *node) place() string {
	if n.parent == nil {
		return n.file
	}
	return n.file + ": " + n.path()
}

func (n *node) errorf(format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Issue{Path: n.path(), Message: n.place() + ": " + cause.Error(), cause: cause}
}

// want checks the type of n. It never quotes the value, which may be a credential.
func (n *node) want(k kind) error {
	if n.kind == k {
		return nil
	}
	return n.errorf("expected %s, found %s", k, n.kind)
}

// appendJSON writes n with its keys in order.
func (n *node) appendJSON(out []byte) []byte {
	switch n.kind {
	case kindString:
		return appendQuoted(out, n.text)
	case kindList:
		out = append(out, '[')
		for _, item := range n.items {
			out = append(item.appendJSON(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case kindObject:
		out = append(out, '{')
		for _, key := range n.keys {
			out = append(appendQuoted(out, key), ':')
			out = append(n.members[key].appendJSON(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	}
	return append(out, n.text...)
}

func appendQuoted(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(out, quoted...)
}

// maxQuoted is how many characters of a value a message repeats.
const maxQuoted = 80

func quote(text string) string { return fmt.Sprintf("%.*q", maxQuoted, text) }

// without returns a copy of n that lacks some keys.
func (n *node) without(keys ...string) *node {
	rest := *n
	rest.keys, rest.members = slices.Clone(n.keys), maps.Clone(n.members)
	for _, key := range keys {
		rest.take(key)
	}
	return &rest
}

func (n *node) oneOrMany() []*node {
	if n.is(kindList) {
		return n.items
	}
	return []*node{n}
}

// child is the member or the element that a step names. Unlike get it finds a null.
func (n *node) child(step string) *node {
	if n.is(kindObject) {
		return n.members[step]
	}
	if i, err := strconv.Atoi(step); err == nil && step == strconv.Itoa(i) {
		return n.item(i)
	}
	return nil
}

func (n *node) at(steps []string) *node {
	for _, step := range steps {
		n = n.child(step)
	}
	return n
}

// same compares two values, whatever the order of their keys.
func (n *node) same(other *node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.kind == other.kind && n.text == other.text && len(n.keys) == len(other.keys) &&
		slices.EqualFunc(n.items, other.items, (*node).same) &&
		!slices.ContainsFunc(n.keys, func(key string) bool { return !n.members[key].same(other.members[key]) })
}
