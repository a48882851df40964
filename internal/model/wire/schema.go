package wire

import (
	"encoding/json"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxSchemaDepth is how deep schemas may nest. What lies deeper takes any value.
	maxSchemaDepth = 24
	// maxInlinedBytes limits what references add to a schema, since each may hold several more.
	maxInlinedBytes = 64 << 10
	// maxMerges limits the parts of a schema that are merged into others.
	maxMerges = 256
)

// Dialect is the part of JSON Schema that a provider takes.
type Dialect int

// The dialects.
const (
	// Standard is draft 2020-12 with a plain object at the top, and items for every array.
	Standard Dialect = iota
	// Claude is Standard with plain names for the arguments.
	Claude
	// Gemini is a small part of OpenAPI's schemas.
	Gemini
)

// Schema rewrites a tool's schema in a dialect. One that a provider cannot read
// would fail every request, and an MCP server may bring any. The result may allow
// more than the original, which the tool itself still checks.
func Schema(schema json.RawMessage, dialect Dialect) json.RawMessage {
	r := rewriter{dialect: dialect, budget: maxInlinedBytes}
	if json.Valid(schema) {
		r.root = gjson.ParseBytes(schema)
	}
	top := r.flatten(r.root, 0, true)
	top.remove("enum", "not", "const")
	top.set("type", `"object"`)
	if !top.get("properties").IsObject() {
		top.set("properties", "{}")
	}
	if dialect == Claude {
		top.describeOddArguments()
	}
	return json.RawMessage(r.rewrite(top, 0))
}

type rewriter struct {
	dialect Dialect
	root    gjson.Result
	// budget is the bytes that may still be inlined.
	budget int
	merges int
	// open has the references that are being inlined, to tell a cycle.
	open []string
}

// flatten takes a schema's reference and its allOf into the schema itself. At the
// top it does so with the alternatives too, and requires what all of them do.
func (r *rewriter) flatten(schema gjson.Result, depth int, top bool) object {
	node := objectOf(schema)
	if depth > maxSchemaDepth {
		return nil
	}
	// Any other reference may point into what the rewriting moves.
	ref := node.get("$ref").Str
	if !top && r.dialect != Gemini && (ref == "" || strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/")) {
		return node
	}
	if ref != "" && !slices.Contains(r.open, ref) {
		r.open = append(r.open, ref)
		node.merge(r.flatten(r.resolve(ref), depth+1, top))
	}
	for _, part := range r.afford(node.get("allOf").Array()) {
		node.merge(r.flatten(part, depth+1, top))
	}
	node.remove("$ref", "allOf")
	if !top {
		return node
	}
	var common []string
	for i, part := range r.afford(append(node.get("anyOf").Array(), node.get("oneOf").Array()...)) {
		choice := r.flatten(part, depth+1, top)
		required := words(choice.get("required"))
		if i == 0 {
			common = required
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(required, name) })
		node.addAlternatives(objectOf(choice.get("properties")))
	}
	node.remove("anyOf", "oneOf")
	node.require(append(words(node.get("required")), common...))
	return node
}

// afford returns as many parts as may still be merged.
func (r *rewriter) afford(parts []gjson.Result) []gjson.Result {
	parts = parts[:min(len(parts), maxMerges-r.merges)]
	r.merges += len(parts)
	return parts
}

// resolve follows a JSON Pointer into the same schema, while the budget lasts.
func (r *rewriter) resolve(ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local || r.budget <= 0 {
		return gjson.Result{}
	}
	found := r.root
	for key := range jsontext.Pointer(pointer).Tokens() {
		found = found.Get(gjson.Escape(key))
	}
	r.budget -= max(len(found.Raw), 64)
	return found
}

// inner rewrites a schema that lies within another.
func (r *rewriter) inner(schema gjson.Result, depth int) string {
	open := len(r.open)
	text := r.rewrite(r.flatten(schema, depth+1, false), depth+1)
	r.open = r.open[:open]
	return text
}

func (r *rewriter) rewrite(node object, depth int) string {
	node.modernize()
	if r.dialect == Gemini {
		node.narrow()
	}
	for i, field := range node {
		switch field.key {
		case "items":
			node[i].raw = r.inner(gjson.Parse(field.raw), depth)
		case "additionalProperties":
			if value := gjson.Parse(field.raw); value.IsObject() {
				node[i].raw = r.inner(value, depth)
			}
		case "properties", "$defs", "definitions":
			members := objectOf(gjson.Parse(field.raw))
			for j := range members {
				members[j].raw = r.inner(gjson.Parse(members[j].raw), depth)
			}
			node[i].raw = members.String()
		case "anyOf", "oneOf", "allOf":
			var parts []string
			for _, part := range gjson.Parse(field.raw).Array() {
				parts = append(parts, r.inner(part, depth))
			}
			node[i].raw = "[" + strings.Join(parts, ",") + "]"
		}
	}
	return node.String()
}

// modernize drops or rewrites what only older drafts allow.
func (o *object) modernize() {
	o.remove("$schema", "id")
	for _, key := range []string{"required", "exclusiveMinimum", "exclusiveMaximum"} {
		if value := o.get(key); value.IsBool() || value.Type == gjson.Null {
			o.remove(key)
		}
	}
	switch items := o.get("items"); {
	case items.IsArray() && len(items.Array()) > 0:
		o.set("items", `{"anyOf":`+items.Raw+"}")
	case !items.Exists() && slices.Contains(words(o.get("type")), "array"):
		o.set("items", "{}")
	}
}

// describeOddArguments moves arguments with names such as "$filter" into the
// description, where the model still learns of them.
func (o *object) describeOddArguments() {
	var plain, odd object
	for _, field := range objectOf(o.get("properties")) {
		if isPlain(strings.ReplaceAll(field.key, ".", "_"), maxNameLength) {
			plain = append(plain, field)
		} else {
			odd = append(odd, field)
		}
	}
	if odd != nil {
		o.set("properties", plain.String())
		o.remove("additionalProperties")
		o.describe("Further properties: " + odd.String())
	}
}
