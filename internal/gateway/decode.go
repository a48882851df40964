package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// maxUnknown is how many unknown params one refusal names.
const maxUnknown = 10

// Decode reads a method's params into the struct T. It refuses, with a
// *protocol.Error that names every fault, params that are unknown, of the wrong type,
// or tagged required:"true" and missing or an empty string. A null counts as missing.
// Of an object within the params, only the types of its members are checked.
func Decode[T any](method string, params json.RawMessage) (T, error) {
	return decode[T](method, params, false)
}

// DecodeLoose is Decode that ignores unknown params.
func DecodeLoose[T any](method string, params json.RawMessage) (T, error) {
	return decode[T](method, params, true)
}

func decode[T any](method string, params json.RawMessage, loose bool) (T, error) {
	var value, zero T
	if faults := decodeObject(params, reflect.ValueOf(&value).Elem(), loose); faults != "" {
		return zero, protocol.InvalidParams(method, "%s", faults)
	}
	return value, nil
}

// decodeObject fills as much of a struct as it can, and returns the faults in the
// words and the order of OpenClaw's schema validator. It goes member by member,
// because encoding/json stops at one fault and ignores the case of names.
func decodeObject(data []byte, into reflect.Value, loose bool) string {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Sprintf("not JSON at byte %d: %v", syntax.Offset, syntax)
		}
		return "must be object"
	}
	var missing, wrong []string
	eachField(into, func(name string, required bool, field reflect.Value) {
		raw := members[name]
		delete(members, name)
		switch {
		case raw == nil || string(raw) == "null":
			if required {
				missing = append(missing, fmt.Sprintf("must have required property '%s'", name))
			}
		case required && field.Kind() == reflect.String && string(raw) == `""`:
			wrong = append(wrong, fmt.Sprintf("at /%s: must NOT have fewer than 1 characters", name))
		default:
			if err := decodeMember(raw, field); err != nil {
				wrong = append(wrong, describe(name, err))
			}
		}
	})
	var unknown []string
	if !loose {
		for _, name := range slices.Sorted(maps.Keys(members))[:min(len(members), maxUnknown)] {
			unknown = append(unknown, fmt.Sprintf("at root: unexpected property '%s'", brief(name)))
		}
	}
	return strings.Join(slices.Concat(missing, unknown, wrong), "; ")
}

// eachField visits the fields of a struct that have a JSON name, with those of the
// structs that it embeds.
func eachField(object reflect.Value, visit func(name string, required bool, field reflect.Value)) {
	for field, value := range object.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			eachField(value, visit)
		case name != "" && name != "-":
			visit(name, field.Tag.Get("required") == "true", value)
		}
	}
}

func decodeMember(raw json.RawMessage, field reflect.Value) error {
	target := field.Addr().Interface()
	err := json.Unmarshal(raw, target)
	if err == nil {
		return nil
	}
	// JSON has one kind of number, so 600.0 and 6e2 are integers too.
	if n, notNumber := strconv.ParseFloat(string(raw), 64); notNumber == nil && n == math.Trunc(n) {
		return json.Unmarshal(strconv.AppendFloat(nil, n, 'f', -1, 64), target)
	}
	return err
}

func describe(name string, err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Sprintf("at /%s: %v", name, err)
	}
	if mismatch.Field != "" {
		name += "/" + strings.ReplaceAll(mismatch.Field, ".", "/")
	}
	return fmt.Sprintf("at /%s: must be %s", name, plainjson.TypeName(mismatch.Type))
}
