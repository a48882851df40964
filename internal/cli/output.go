package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/duration"
)

// print writes the result of a call as JSON.
func (e *env) print(payload json.RawMessage, err error) error {
	if err != nil {
		return err
	}
	return e.Stdout.JSON(payload)
}

// show writes the result of a call: as JSON with --json, and otherwise through forPeople.
func (e *env) show[R any](payload json.RawMessage, err error, forPeople func(R)) error {
	if err != nil || e.json {
		return e.print(payload, err)
	}
	result, err := decode[R](payload, nil)
	if err == nil {
		forPeople(result)
	}
	return err
}

// printExtended prints a page as JSON, with each object of one list as extend writes it.
// It holds one object at a time, since the list may be of any length.
func (e *env) printExtended(page gjson.Result, name string, extend func(out []byte, one gjson.Result) []byte) error {
	if !page.IsObject() {
		return e.Stdout.JSON(json.RawMessage(page.Raw))
	}
	out := bufio.NewWriterSize(e.Stdout, 64<<10)
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "),
		jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	err := encoder.WriteToken(jsontext.BeginObject)
	var doc []byte
	for key, value := range page.ForEach {
		err = cmp.Or(err, encoder.WriteValue(jsontext.Value(key.Raw)))
		if key.Str != name || !value.IsArray() {
			err = cmp.Or(err, encoder.WriteValue(jsontext.Value(value.Raw)))
			continue
		}
		err = cmp.Or(err, encoder.WriteToken(jsontext.BeginArray))
		for _, one := range value.ForEach {
			doc = extend(doc[:0], one)
			err = cmp.Or(err, encoder.WriteValue(doc))
		}
		err = cmp.Or(err, encoder.WriteToken(jsontext.EndArray))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject), out.Flush())
}

func (e *env) note(text string) {
	e.Stderr.Linef("%s", e.Stderr.Paint(term.Dim, term.CleanLines(text)))
}

func (e *env) warn(text string) {
	if text != "" {
		e.Stderr.Linef("%s %s", e.Stderr.Paint(term.Yellow, "Warning:"), term.CleanLines(text))
	}
}

func (e *env) notes(notes []string) {
	for _, note := range notes {
		e.Stderr.Linef("%s", term.CleanLines(note))
	}
}

// relative writes a time in Unix milliseconds as "in 33m" or "2h ago", and zero as nothing.
func relative(ms int64, now time.Time) string {
	if ms == 0 {
		return ""
	}
	d := time.UnixMilli(ms).Sub(now)
	if d < 0 {
		return duration.Rough(d) + " ago"
	}
	return "in " + duration.Rough(d)
}
