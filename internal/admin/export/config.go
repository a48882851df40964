package export

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
)

// acceptedKeys has a line for each section that this program reads: its path, then
// the keys that OpenClaw 2026.5.22 accepts there. "*" stands for any key, and a list
// has the path of its items. test/openclaw compares it with that release's schema.
//
//go:embed accepted.txt
var acceptedKeys string

// sieve leaves of a config what OpenClaw accepts.
type sieve struct {
	accepted map[string][]string
	dropped  []string
	// stored names the secrets that were in OpenClaw 2026.9's store, and are now variables.
	stored []string
}

func newSieve() *sieve {
	s := &sieve{accepted: map[string][]string{}}
	for line := range strings.Lines(acceptedKeys) {
		words := strings.Fields(line)
		s.accepted[words[0]] = words[1:]
	}
	return s
}

// sift appends a value to out. section is its path in accepted, and place the one that its user knows.
func (s *sieve) sift(out []byte, value gjson.Result, section, place string) []byte {
	switch {
	case value.IsArray():
		out = append(out, '[')
		for i, item := range value.Array() {
			out = s.sift(separate(out), item, section, place+"["+strconv.Itoa(i)+"]")
		}
		return append(out, ']')
	case !value.IsObject():
		return append(out, value.Raw...)
	case value.Get("source").Str == "store" && value.Get("id").Type == gjson.String:
		s.stored = append(s.stored, value.Get("id").Str)
		return fmt.Appendf(out, `{"source":"env","provider":"default","id":%s}`, value.Get("id").Raw)
	}
	keys, strict := s.accepted[section]
	out = append(out, '{')
	for key, member := range value.ForEach {
		name := key.Str
		if !slices.Contains(keys, name) {
			name = "*"
		}
		// Here a null is as good as no key, and there it is an error.
		if strict && !slices.Contains(keys, name) {
			s.dropped = append(s.dropped, strings.TrimPrefix(place+"."+key.Str, "."))
		} else if member.Type != gjson.Null || name == "*" {
			out = s.sift(append(append(separate(out), key.Raw...), ':'), member, section+"."+name, place+"."+key.Str)
		}
	}
	return append(out, '}')
}

func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func (w *writer) config(context.Context) error {
	text, err := config.Portable(w.cfg.Paths)
	if err != nil {
		return err
	}
	s := newSieve()
	text = s.sift(nil, gjson.ParseBytes(w.complete(text)), "$", "")
	w.DroppedKeys = append(w.DroppedKeys, s.dropped...)
	return errors.Join(atomicfile.Write(w.path("openclaw.json"), pretty.Pretty(text)), w.variables(s.stored))
}

// complete spells out what OpenClaw requires and this program assumes. Editing a
// plain path of a valid config cannot fail.
func (w *writer) complete(text []byte) []byte {
	fill := func(path string, value any) {
		if !gjson.GetBytes(text, path).Exists() {
			text, _ = sjson.SetBytes(text, path, value)
		}
	}
	fill("gateway.mode", "local")
	// The files are in their usual places, and no later release has touched them.
	for _, path := range []string{"cron.store", "session.store", "meta"} {
		text, _ = sjson.DeleteBytes(text, path)
	}
	for i, entry := range gjson.GetBytes(text, "agents.list").Array() {
		if config.AgentID(entry.Get("id").Str) == w.cfg.DefaultAgent() {
			fill(fmt.Sprintf("agents.list.%d.default", i), true)
		}
	}
	for name, provider := range gjson.GetBytes(text, "models.providers").Map() {
		path := "models.providers." + gjson.Escape(name)
		if known, _ := config.KnownProvider(name); known.BaseURL != "" {
			fill(path+".baseUrl", known.BaseURL)
		}
		fill(path+".models", []any{})
		for i, model := range provider.Get("models").Array() {
			fill(fmt.Sprintf("%s.models.%d.name", path, i), model.Get("id").Str)
		}
	}
	// 2026.9 has one key for what 2026.5 keeps in two.
	for _, key := range []string{"channel", "to"} {
		if value := gjson.GetBytes(text, "cron.failureAlert."+key); value.Exists() {
			fill("cron.failureDestination."+key, value.String())
			text, _ = sjson.DeleteBytes(text, "cron.failureAlert."+key)
		}
	}
	return text
}

// variables adds stored secrets to .env.
func (w *writer) variables(names []string) error {
	secrets, variables := w.keys.Get("secrets").Map(), map[string]string{}
	for _, name := range names {
		variables[name] = secrets[name].Str
	}
	return config.SaveVariables(config.Paths{State: w.draft}, variables)
}
