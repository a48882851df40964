package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// The paths below hooks.path that have a meaning of their own.
const (
	WakeHook  = "wake"
	AgentHook = "agent"
	GmailHook = "gmail"
)

// Hooks configures the HTTP endpoints through which other systems start work.
type Hooks struct {
	_       struct{} `foreign:"internal"`
	Enabled bool     `json:"enabled"`
	Token   Secret   `json:"token"`
	// Path starts with a slash and does not end with one.
	Path         string `json:"path"`
	MaxBodyBytes Bytes  `json:"maxBodyBytes"`

	// AllowedAgentIDs allows any if it is nil.
	AllowedAgentIDs           []string `json:"allowedAgentIds"`
	DefaultSessionKey         string   `json:"defaultSessionKey"`
	AllowRequestSessionKey    bool     `json:"allowRequestSessionKey"`
	AllowedSessionKeyPrefixes []string `json:"allowedSessionKeyPrefixes"`

	Presets []string `json:"presets"`
	// Mappings end with those of the presets.
	Mappings      []*HookMapping `json:"mappings"`
	TransformsDir string         `json:"transformsDir"`
	Gmail         Gmail          `json:"gmail"`
}

// HookMapping turns the requests that it matches into a wake or an agent's run.
type HookMapping struct {
	ID    string `json:"id"`
	Match struct {
		// Path has no slash at either end, and is empty for any.
		Path    string             `json:"path"`
		Source  string             `json:"source"`
		Headers map[string]Choices `json:"headers"`
		Body    map[string]Choices `json:"body"`
	} `json:"match"`
	Signature *HookSignature `json:"signature"`
	ForEach   string         `json:"forEach"`
	Transform *struct {
		// Module is an absolute path once the config is loaded.
		Module         string `json:"module" required:"true"`
		Export         string `json:"export"`
		TimeoutSeconds int    `json:"timeoutSeconds" min:"1" max:"120"`
	} `json:"transform"`

	Action          string   `json:"action" oneof:"agent wake"`
	WakeMode        string   `json:"wakeMode" oneof:"now next-heartbeat"`
	TextTemplate    string   `json:"textTemplate"`
	MessageTemplate string   `json:"messageTemplate"`
	Name            string   `json:"name"`
	AgentID         string   `json:"agentId"`
	SessionKey      string   `json:"sessionKey"`
	SessionMode     string   `json:"sessionMode" oneof:"isolated persistent"`
	Deliver         *bool    `json:"deliver"`
	Channel         string   `json:"channel"`
	To              Text     `json:"to"`
	AccountID       string   `json:"accountId"`
	Model           string   `json:"model"`
	Fallbacks       []string `json:"fallbacks"`
	Thinking        string   `json:"thinking"`
	TimeoutSeconds  int      `json:"timeoutSeconds"`
	// Tools is nil unless the operator has chosen what the outside content may use.
	Tools                      []string `json:"tools"`
	AllowUnsafeExternalContent bool     `json:"allowUnsafeExternalContent"`

	// BuiltIn marks a mapping for mail that this program supplies. Its template gives
	// no instruction, and its session key is no caller's choice.
	BuiltIn bool `json:"-"`
}

// HookSignature is how a sender proves that a request is its own.
type HookSignature struct {
	Scheme string `json:"scheme" oneof:"github stripe slack standard hmac-sha256" required:"true"`
	// Secrets has more than one during a rotation.
	Secrets Secrets `json:"secret" required:"true"`
	// Header holds the signature of hmac-sha256, and IDHeader its delivery id.
	Header   string `json:"header"`
	IDHeader string `json:"idHeader"`
}

// Key is the HMAC key that a secret stands for. It is empty if there is none.
func (s *HookSignature) Key(secret Secret) []byte {
	if s.Scheme != "standard" {
		return []byte(secret.Value())
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret.Value(), "whsec_"), "="))
	if err != nil {
		return nil
	}
	return key
}

// Secrets is written as one secret or as a list of them.
type Secrets []Secret

func (s *Secrets) decodeNode(n *node) error {
	for _, item := range n.oneOrMany() {
		secret, err := decodeSecret(item)
		if err != nil {
			return err
		}
		*s = append(*s, secret)
	}
	if len(*s) == 0 || slices.Contains(*s, Secret{}) {
		return n.errorf("a secret is empty; give the one that the sender signs with")
	}
	return nil
}

// Choices is written as one value or as a list of them. Numbers, true and false are their text.
type Choices []string

func (c *Choices) decodeNode(n *node) error {
	for _, item := range n.oneOrMany() {
		if item.is(kindObject) || item.is(kindList) {
			return item.errorf(`expected a value or a list of values; reach into an object with a path such as "repository.name"`)
		}
		*c = append(*c, item.text)
	}
	return nil
}

// AllowsSessionKey reports whether allowedSessionKeyPrefixes covers a key.
func (h *Hooks) AllowsSessionKey(key string) bool {
	return len(h.AllowedSessionKeyPrefixes) == 0 || slices.ContainsFunc(h.AllowedSessionKeyPrefixes, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(key), prefix)
	})
}

func (c *Config) settleHooks() error {
	h, section := &c.Hooks, c.source.root.get("hooks")
	h.Path = "/" + strings.Trim(cmp.Or(strings.TrimSpace(h.Path), "hooks"), "/")
	h.MaxBodyBytes = cmp.Or(h.MaxBodyBytes, 256<<10)
	h.DefaultSessionKey = strings.TrimSpace(h.DefaultSessionKey)
	for i, prefix := range h.AllowedSessionKeyPrefixes {
		h.AllowedSessionKeyPrefixes[i] = strings.ToLower(strings.TrimSpace(prefix))
	}
	h.AllowedSessionKeyPrefixes = slices.DeleteFunc(h.AllowedSessionKeyPrefixes, func(prefix string) bool { return prefix == "" })
	h.Gmail.settle()
	switch {
	case !h.Enabled:
		h.Mappings = nil
		return nil
	case h.Path == "/":
		return section.get("path").errorf(`"/" would take over every path of the gateway; use one such as "/hooks"`)
	case h.DefaultSessionKey != "" && !h.AllowsSessionKey(h.DefaultSessionKey):
		return section.get("defaultSessionKey").errorf("it starts with none of hooks.allowedSessionKeyPrefixes; change one of them")
	}
	for i, m := range h.Mappings {
		m.ID = cmp.Or(strings.TrimSpace(m.ID), fmt.Sprint("mapping-", i+1))
		if err := c.settleMapping(m); err != nil {
			return section.get("mappings").item(i).errorf("%w", err)
		}
	}
	for _, preset := range h.Presets {
		if preset == GmailHook {
			h.Mappings = append(h.Mappings, h.Gmail.mapping())
		} else {
			c.warnf(`hooks.presets: %s is ignored; the only preset is "gmail"`, quote(preset))
		}
	}
	return c.checkHookCredentials()
}

func (c *Config) settleMapping(m *HookMapping) error {
	m.Match.Path = strings.Trim(strings.TrimSpace(m.Match.Path), "/")
	direct := m.Match.Path == WakeHook || m.Match.Path == AgentHook
	switch s := m.Signature; {
	case s != nil && (m.Match.Path == "" || direct):
		return errors.New("a mapping with a signature needs a match.path of its own, other than wake and agent")
	case s != nil && s.Scheme == "hmac-sha256" && s.Header == "":
		return errors.New(`the scheme hmac-sha256 needs "header", the name of the header that holds the signature`)
	case strings.ContainsAny(m.ForEach, ".["):
		return errors.New(`forEach names a list at the top of the body, such as "items"; it cannot be a path`)
	case m.SessionMode == "persistent" && m.SessionKey == "" && c.Hooks.DefaultSessionKey == "" && m.Transform == nil:
		return errors.New(`sessionMode "persistent" needs a sessionKey, or hooks.defaultSessionKey`)
	case direct:
		c.warnf("hook mapping %s is never used, since %s/%s is built in; give it another match.path", m.ID, c.Hooks.Path, m.Match.Path)
	case strings.Contains(m.SessionKey, "{{") && !c.Hooks.AllowRequestSessionKey:
		c.warnf("hook mapping %s takes its sessionKey from requests, which are refused until hooks.allowRequestSessionKey is true", m.ID)
	}
	if m.Transform == nil {
		return nil
	}
	dir := c.Paths.expandFrom(c.transformsRoot(), strings.TrimSpace(c.Hooks.TransformsDir))
	m.Transform.Module = c.Paths.expandFrom(dir, strings.TrimSpace(m.Transform.Module))
	return c.CheckTransform(m.Transform.Module)
}

func (c *Config) transformsRoot() string {
	return filepath.Join(filepath.Dir(c.Paths.Config), "hooks", "transforms")
}

// CheckTransform refuses a module that is, or links to, a file outside the folder of
// transforms, where an agent might write. The folder itself may be a link.
func (c *Config) CheckTransform(module string) error {
	root, file := c.transformsRoot(), module
	// A module that is not there yet is judged by its name, until it is called.
	if target, err := filepath.EvalSymlinks(module); err == nil {
		resolved, _ := filepath.EvalSymlinks(root)
		root, file = cmp.Or(resolved, root), target
	}
	if below, err := filepath.Rel(root, file); err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("the transform %s is outside %s, links included; move it there", module, c.transformsRoot())
	}
	return nil
}

func (c *Config) addHookSecrets(b *batch) {
	h := &c.Hooks
	if !h.Enabled {
		return
	}
	b.add(h.Token, func(s Secret) { h.Token = s })
	b.add(h.Gmail.PushToken, func(s Secret) { h.Gmail.PushToken = s })
	for _, m := range h.Mappings {
		if m.Signature != nil {
			for i, secret := range m.Signature.Secrets {
				b.add(secret, func(s Secret) { m.Signature.Secrets[i] = s })
			}
		}
	}
}

// checkHookCredentials checks those whose values are known, so it is called again
// once references are resolved.
func (c *Config) checkHookCredentials() error {
	h, section := &c.Hooks, c.source.root.get("hooks")
	if !h.Enabled {
		return nil
	}
	signed := false
	for i, m := range h.Mappings {
		if m.Signature == nil {
			continue
		}
		signed = true
		if slices.ContainsFunc(m.Signature.Secrets, func(s Secret) bool { return !s.isRef() && len(m.Signature.Key(s)) == 0 }) {
			return section.get("mappings").item(i).errorf("a Standard Webhooks secret is whsec_ and base64; copy it from the sender again")
		}
	}
	auth := c.Gateway.Auth
	switch token := h.Token.Value(); {
	case !h.Token.IsSet() && !signed:
		return section.errorf(`"token" is missing; add a long random one, such as the output of: openssl rand -hex 24`)
	case token != "" && slices.Contains([]string{c.credential.Value(), auth.Token.Value(), auth.Password.Value()}, token):
		return section.get("token").errorf("it must differ from the gateway's credential, which every sender would otherwise hold; choose another")
	}
	return nil
}
