package config

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

type schema = map[string]any

// Schema is a JSON Schema of the keys that this program acts on, made from the same
// tags as the checks of Load. Like Load, it admits other keys.
func Schema() map[string]any {
	s := schemaOf(reflect.TypeFor[document](), "")
	s["$schema"], s["title"] = "http://json-schema.org/draft-07/schema#", "openclaw.json"
	return s
}

func schemaOf(t reflect.Type, tag reflect.StructTag) schema {
	text := schema{"type": "string"}
	switch t {
	case reflect.TypeFor[Secret]():
		return schema{"anyOf": []schema{text, {"type": "object", "required": []string{"source", "id"}, "properties": schema{
			"source": schema{"enum": []string{sourceEnv, sourceFile, sourceExec}}, "provider": text, "id": text,
		}}}}
	case reflect.TypeFor[Bytes](), reflect.TypeFor[Text]():
		return schema{"type": []string{"string", "number"}}
	case reflect.TypeFor[Secrets]():
		one := schemaOf(t.Elem(), "")
		return schema{"anyOf": []schema{one, {"type": "array", "items": one}}}
	case reflect.TypeFor[Choices]():
		return schema{"type": []string{"string", "number", "boolean", "array"}}
	case reflect.TypeFor[Retention]():
		return schema{"anyOf": []schema{text, {"type": "number"}, {"const": false}}}
	case reflect.TypeFor[json.RawMessage]():
		return schema{}
	case reflect.TypeFor[ModelChoice]():
		return schema{"anyOf": []schema{text, structSchema(t)}}
	}
	// A type that reads itself takes more shapes than its Go type shows.
	if reflect.PointerTo(t).Implements(reflect.TypeFor[interface{ decodeNode(*node) error }]()) {
		return schema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case reflect.Struct:
		return structSchema(t)
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": schemaOf(t.Elem(), "")}
	case reflect.Slice:
		return schema{"type": "array", "items": schemaOf(t.Elem(), tag)}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.String:
		if choices := tag.Get("oneof"); choices != "" {
			text["enum"] = strings.Fields(choices)
		}
		return text
	}
	return numberSchema(t, tag)
}

func numberSchema(t reflect.Type, tag reflect.StructTag) schema {
	s := schema{"type": "integer", "minimum": 0}
	if t.Kind() == reflect.Float64 {
		s["type"] = "number"
	}
	for name, keyword := range map[string]string{"min": "minimum", "max": "maximum"} {
		if limit, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
			s[keyword] = limit
		}
	}
	return s
}

func structSchema(t reflect.Type) schema {
	properties := schema{}
	s := schema{"type": "object", "properties": properties}
	var required []string
	for _, f := range appendFields(nil, reflect.New(t).Elem()) {
		if properties[f.key] = schemaOf(f.value.Type(), f.tag); f.tag.Get("required") != "" {
			required = append(required, f.key)
			s["required"] = required
		}
	}
	return s
}
