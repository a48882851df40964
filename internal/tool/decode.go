package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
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
		one, err := json.Marshal(map[string]json.RawMessage{name: values[name]})
		if err == nil {
			err = try(one)
		}
		if err == nil {
			err = json.Unmarshal(one, into)
		}
		if err != nil && !blank(values[name]) {
			return argumentError(name, err)
		}
	}
	return nil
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
