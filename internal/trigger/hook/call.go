package hook

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

// What shows a call to be authentic, if not a signature's scheme.
const (
	byToken = "token"
	byIMAP  = "imap"
)

// call is an authentic request, or a mail.
type call struct {
	cfg *config.Config
	at  time.Time
	// path is what follows hooks.path, with no slash at either end.
	path  string
	query url.Values
	// headers have lower-case names.
	headers map[string]string
	body    []byte
	// payload is the body as JSON, once it is parsed.
	payload gjson.Result

	auth string
	// mappings are those that the sender may use.
	mappings []*config.HookMapping
	// senderID is what a signing sender or a mailbox knows the call by, if anything.
	senderID string
	// anew marks a replay or a test, which no idempotency key holds back.
	anew     bool
	replayOf string
	// also is stored with the call if that is accepted.
	also func(*store.Tx) error
	// id is the call's place in the history, once it has one.
	id string
}

func (c *call) direct() bool {
	return c.auth == byToken && (c.path == config.WakeHook || c.path == config.AgentHook)
}

// mappingsFor returns the mappings for a path whose signature, which may be nil, is wanted.
func mappingsFor(cfg *config.Config, path string, wanted func(*config.HookSignature) bool) []*config.HookMapping {
	var found []*config.HookMapping
	for _, m := range cfg.Hooks.Mappings {
		if (m.Match.Path == "" || m.Match.Path == path) && wanted(m.Signature) {
			found = append(found, m)
		}
	}
	return found
}

func unsigned(s *config.HookSignature) bool { return s == nil }

// parse reads the body as JSON or as a form.
func (c *call) parse() (err error) {
	data := bytes.TrimSpace(bytes.TrimPrefix(c.body, []byte("\uFEFF")))
	switch {
	case len(data) == 0:
		data = []byte("{}")
	// curl -d calls whatever it sends a form.
	case data[0] != '{' && data[0] != '[' && strings.HasPrefix(strings.ToLower(c.headers["content-type"]), "application/x-www-form-urlencoded"):
		if data, err = formAsJSON(string(data)); err != nil {
			return invalid("invalid form: %v", err)
		}
	case !json.Valid(data):
		return invalid("invalid JSON: %v", json.Unmarshal(data, new(json.RawMessage)))
	}
	c.payload = gjson.Parse(strings.ToValidUTF8(string(data), "\uFFFD"))
	return nil
}

func formAsJSON(text string) ([]byte, error) {
	// A semicolon once separated fields, and senders leave it unescaped in values.
	form, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return nil, err
	}
	// GitHub and Slack wrap their JSON in a form with this one field.
	if wrapped := []byte(form.Get("payload")); len(form) == 1 && json.Valid(wrapped) {
		return wrapped, nil
	}
	fields := make(map[string]any, len(form))
	for name, values := range form {
		if fields[name] = values[0]; len(values) > 1 {
			fields[name] = values
		}
	}
	return jsonv2.Marshal(fields, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// lookup follows a path such as commits[0].author.name. An empty one leads nowhere.
func lookup(value gjson.Result, path string) gjson.Result {
	steps := stepsOf(value, path)
	if len(steps) == 0 {
		return gjson.Result{}
	}
	for _, step := range steps {
		value = child(value, step)
	}
	return value
}

func stepsOf(value gjson.Result, path string) []string {
	steps := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	// A form is flat, and its fields have names such as data[email].
	if len(steps) > 1 && !child(value, steps[0]).Exists() && child(value, path).Exists() {
		return []string{path}
	}
	return steps
}

func child(value gjson.Result, step string) gjson.Result {
	switch {
	case value.Type != gjson.JSON:
		return gjson.Result{}
	case step == "length" && value.IsArray():
		return value.Get("#")
	default:
		return value.Get(gjson.Escape(step))
	}
}

// leadsTo reports whether steps lead to one of choices. A list that they do not index
// passes if any of its items does, so that labels.name finds a label.
func leadsTo(value gjson.Result, steps, choices []string) bool {
	if len(steps) == 0 {
		// A single value is a list of one.
		return slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return slices.Contains(choices, textOf(item)) })
	}
	if value.IsArray() && steps[0] != "length" && strings.Trim(steps[0], "0123456789") != "" {
		return slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return leadsTo(child(item, steps[0]), steps[1:], choices) })
	}
	return leadsTo(child(value, steps[0]), steps[1:], choices)
}

// textOf is a value as a template shows it.
func textOf(value gjson.Result) string {
	switch value.Type {
	case gjson.Null, gjson.String:
		return value.Str
	case gjson.JSON:
		return string(pretty.Ugly([]byte(value.Raw)))
	default:
		return value.Raw
	}
}

// render fills in a template. What it puts in is never read as a template again.
func (c *call) render(template string, payload gjson.Result) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(template, "{{")
		name, rest, closed := strings.Cut(rest, "}}")
		if !opened || !closed {
			return strings.TrimSpace(out.String() + template)
		}
		out.WriteString(before)
		out.WriteString(c.variable(strings.TrimSpace(name), payload))
		template = rest
	}
}

func (c *call) variable(name string, payload gjson.Result) string {
	switch scope, rest, scoped := strings.Cut(name, "."); {
	case name == "path":
		return c.path
	case name == "now":
		return plainjson.Time(c.at)
	case scoped && scope == "headers":
		return c.headers[strings.ToLower(rest)]
	case scoped && scope == "query":
		return c.query.Get(rest)
	case name == "payload" && !payload.Get(name).Exists():
		return textOf(payload)
	case scoped && scope == "payload":
		name = rest
	}
	return textOf(lookup(payload, name))
}

// mismatch says which of a mapping's filters the call fails, or is empty if it passes them all.
func (c *call) mismatch(m *config.HookMapping) string {
	var failed []string
	for name, choices := range m.Match.Headers {
		if value, sent := c.headers[strings.ToLower(name)]; !sent || !slices.Contains(choices, value) {
			failed = append(failed, "the header "+name+" is not "+strings.Join(choices, " or "))
		}
	}
	for path, choices := range m.Match.Body {
		if !leadsTo(c.payload, stepsOf(c.payload, path), choices) {
			failed = append(failed, path+" is not "+strings.Join(choices, " or "))
		}
	}
	slices.Sort(failed)
	return strings.Join(failed, ", and ")
}
