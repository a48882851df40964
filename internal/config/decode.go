package config

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// decoder fills structs from a tree. Unlike encoding/json it names the key at
// fault, minds the case of keys, and collects the keys that it has no field for.
type decoder struct {
	warnings   []string
	nearMisses []*Issue
	// ignored are the paths of keys that OpenClaw knows and this program does not act on.
	ignored []string
}

// decodeOver sets the fields of a struct for which n has a key, and leaves the rest.
// It replaces pointers, lists and maps, so a struct may be a shallow copy.
func decodeOver(n *node, into any) error {
	if n == nil {
		return nil
	}
	return new(decoder).decode(n, reflect.ValueOf(into).Elem(), "")
}

func (d *decoder) decode(n *node, v reflect.Value, tag reflect.StructTag) error {
	var err error
	switch into := v.Addr().Interface().(type) {
	case *Secret:
		*into, err = decodeSecret(n)
	case interface{ decodeNode(*node) error }:
		err = into.decodeNode(n)
	case *Bytes:
		*into, err = decodeBytes(n)
	case *Retention:
		*into, err = decodeRetention(n, tag)
	case *json.RawMessage:
		*into = n.appendJSON(nil)
	case *Text:
		if n.kind != kindNumber {
			return d.decodeString(n, v, tag)
		}
		*into = Text(n.text)
	case *ModelChoice:
		if n.kind != kindString {
			return d.decodeStruct(n, v)
		}
		return d.decodeString(n, reflect.ValueOf(&into.Primary).Elem(), tag)
	default:
		return d.decodeKind(n, v, tag)
	}
	return err
}

func (d *decoder) decodeKind(n *node, v reflect.Value, tag reflect.StructTag) error {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), tag)
	case reflect.Struct:
		return d.decodeStruct(n, v)
	case reflect.Map:
		return d.decodeMap(n, v)
	case reflect.Slice:
		return d.decodeList(n, v, tag)
	case reflect.String:
		return d.decodeString(n, v, tag)
	case reflect.Bool:
		v.SetBool(n.text == "true")
		return n.want(kindBool)
	}
	return decodeNumber(n, v, tag)
}

type field struct {
	key   string
	value reflect.Value
	tag   reflect.StructTag
}

// appendFields lists the fields that have a key, with those of embedded structs.
func appendFields(fields []field, v reflect.Value) []field {
	for i := range v.NumField() {
		f := v.Type().Field(i)
		if key := f.Tag.Get("json"); f.Anonymous {
			fields = appendFields(fields, v.Field(i))
		} else if key != "" && key != "-" {
			fields = append(fields, field{key, v.Field(i), f.Tag})
		}
	}
	return fields
}

func (d *decoder) decodeStruct(n *node, v reflect.Value) error {
	if err := n.want(kindObject); err != nil {
		return err
	}
	fields := appendFields(make([]field, 0, v.NumField()), v)
	for _, f := range fields {
		member := n.get(f.key)
		if f.tag.Get("required") != "" && (member == nil || member.is(kindString) && strings.TrimSpace(member.text) == "") {
			return n.errorf("%q is missing; add it", f.key)
		}
		if member != nil {
			if err := d.decode(member, f.value, f.tag); err != nil {
				return err
			}
		}
	}
	marker, _ := v.Type().FieldByName("_")
	d.noteOtherKeys(n, fields, marker.Tag)
	return nil
}

func (d *decoder) decodeMap(n *node, v reflect.Value) error {
	if err := n.want(kindObject); err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.keys)))
	for _, key := range n.keys {
		if member := n.get(key); member != nil {
			element := reflect.New(v.Type().Elem()).Elem()
			if err := d.decode(member, element, ""); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(key), element)
		}
	}
	return nil
}

func (d *decoder) decodeList(n *node, v reflect.Value, tag reflect.StructTag) error {
	if err := n.want(kindList); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		if err := d.decode(item, v.Index(i), tag); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeString(n *node, v reflect.Value, tag reflect.StructTag) error {
	if err := n.want(kindString); err != nil {
		return err
	}
	text, form, choices := n.text, tag.Get("is"), tag.Get("oneof")
	if n.unset != "" {
		if choices != "" || form != "" && form != "path" {
			return n.errorf("%w", errUnset(n.unset))
		}
		d.warnings = append(d.warnings, n.errorf("%w", errUnset(n.unset)).Error())
	}
	if choices != "" && !hasWord(choices, text) {
		return n.errorf("%s is not a choice; use one of %s", quote(n.written), strings.ReplaceAll(choices, " ", ", "))
	}
	if form != "" {
		var err error
		if text, err = d.checkForm(n, form); err != nil {
			return n.errorf("%w", err)
		}
	}
	v.SetString(text)
	return nil
}

func errUnset(name string) error {
	return fmt.Errorf("the variable %s is not set; export it, or add it to .env in the state directory", name)
}

// decodeNumber refuses what is negative, or would overflow as a time.Duration:
// an int64 holds milliseconds, and the other types hold seconds at most.
func decodeNumber(n *node, v reflect.Value, tag reflect.StructTag) error {
	number, ok := n.number()
	if !ok {
		return n.want(kindNumber)
	}
	low, high := 0.0, float64(math.MaxInt32)
	if v.Kind() == reflect.Int64 {
		high = float64(math.MaxInt64 / time.Millisecond)
	}
	if text := tag.Get("min"); text != "" {
		low, _ = strconv.ParseFloat(text, 64)
	}
	if text := tag.Get("max"); text != "" {
		high, _ = strconv.ParseFloat(text, 64)
	}
	switch {
	case number < low || number > high:
		return n.errorf("%.*s is out of range; use a number from %.0f to %.0f", maxQuoted, n.text, low, high)
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return n.errorf("%.*s is a fraction; use a whole number", maxQuoted, n.text)
	default:
		v.SetInt(int64(number))
	}
	return nil
}
