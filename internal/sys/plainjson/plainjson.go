// Package plainjson writes JSON as JavaScript does, names its types, and measures it.
package plainjson

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"reflect"
	"time"
)

var options = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Marshal is json.Marshal without the escapes for HTML: <, > and & stand for themselves.
func Marshal(value any) ([]byte, error) { return jsonv2.Marshal(value, options) }

// Time writes an instant as JavaScript's Date does.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// TypeName is what JSON Schema calls the values of a Go type.
func TypeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return TypeName(t.Elem())
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Float32, reflect.Float64:
		return "number"
	case reflect.Slice, reflect.Array:
		return "array"
	case reflect.Struct, reflect.Map:
		return "object"
	default:
		return "integer"
	}
}

// Measure counts the values of a document, keys among them, and those of its longest list or object.
// Decoded, a value takes many times the two bytes in which it can be written.
func Measure(data []byte) (values, longest int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return values, longest
		}
		if kind := token.Kind(); kind != '}' && kind != ']' {
			values++
		}
		_, length := decoder.StackIndex(decoder.StackDepth())
		longest = max(longest, int(length))
	}
}
