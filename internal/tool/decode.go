package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// Decode reads a call's arguments into the struct that into points to. It
// ignores unknown arguments, and blanks of the wrong type such as "" for a
// number, since some models fill in every argument. Its errors are for the model.
func Decode(args json.RawMessage, into any) error {
	if len(bytes.TrimSpace(args)) == 0 {
		return nil
	}
	// A failed decode leaves half-set fields, so tries go to a scratch value.
	try := func(data []byte) error {
		return json.Unmarshal(data, reflect.New(reflect.TypeOf(into).Elem()).Interface())
	}
	if try(args) == nil {
		return json.Unmarshal(args, into)
	}
	var values map[string]json.RawMessage
	if json.Unmarshal(args, &values) != nil {
		return errors.New("the arguments are not one complete JSON object; send the call again")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		set := func(value json.RawMessage) error {
			one, err := json.Marshal(map[string]json.RawMessage{name: value})
			if err == nil {
				err = try(one)
			}
			if err != nil {
				return err
			}
			return json.Unmarshal(one, into)
		}
		err := set(values[name])
		if err != nil && set(respelled(values[name])) == nil {
			continue
		}
		if err != nil && !blank(values[name]) {
			return argumentError(name, err)
		}
	}
	return nil
}

// respelled is the value that a model means by "5", "true" or "[1]", and by 5.0, which JSON Schema
// counts as an integer. Many local models, or their servers' parsers, can write it no other way.
func respelled(value json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)) {
		value = json.RawMessage(text)
	}
	var number float64
	if json.Unmarshal(value, &number) == nil && number != 0 {
		return strconv.AppendFloat(nil, number, 'f', -1, 64)
	}
	return value
}

func blank(value json.RawMessage) bool {
	switch string(bytes.Join(bytes.Fields(value), nil)) {
	case `""`, "0", "false", "[]", "{}":
		return true
	default:
		return false
	}
}

func argumentError(name string, err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("argument %q: %w", name, err)
	}
	if _, inner, nested := strings.Cut(mismatch.Field, name+"."); nested {
		name += "." + inner
	}
	return fmt.Errorf("argument %q has a JSON %s where its schema has the type %s; correct it and call again",
		name, mismatch.Value, plainjson.TypeName(mismatch.Type))
}
