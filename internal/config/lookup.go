package config

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// redactedValue stands for a credential in what Lookup returns.
const redactedValue = "__OPENCLAW_REDACTED__"

// Lookup returns the JSON at a path of the config, with includes and variables
// replaced and credentials hidden. It works on a config that is not valid.
func Lookup(paths Paths, path string) (json.RawMessage, error) {
	p, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	c := newConfig(paths)
	c.readDotenvFiles()
	if err := c.readRoot(); err != nil {
		return nil, err
	}
	root := c.source.root
	variables := root.get("env")
	if err := c.applyVariables(); err != nil {
		return nil, err
	}
	if variables != nil {
		root.adopt("env", variables)
	}
	value := root.at(p.steps)
	if value == nil {
		return nil, fmt.Errorf("%w: %s. It is not set, so its default applies; `openclaw config schema` lists the keys", ErrPathNotFound, path)
	}
	c.guardTree(root)
	c.hide(root, false)
	return value.appendJSON(nil), nil
}

// hide replaces the credentials under n. A named value is a header or a variable.
func (c *Config) hide(n *node, named bool) {
	key := strings.ToLower(strings.TrimPrefix(n.step, "."))
	secret := isCredentialKey(key) || hasWord("privatekey encryptkey serviceaccount", key) || named && isCredentialHeader(key) ||
		slices.ContainsFunc(n.variables, isCredentialHeader) || c.Redact(n.text) != n.text
	if secret && n.is(kindString) {
		n.text = redactedValue
	}
	for _, child := range n.children() {
		c.hide(child, hasWord("headers env vars", key))
	}
}

// Reference is a reference to a secret, and what came of looking it up.
type Reference struct {
	// Name is source:provider:id.
	Name string
	// Skipped means that it needs a command, which was not run.
	Skipped bool
	Err     error
}

// CheckReferences looks up each reference {source, provider, id} that lies in one of
// some changes, or whose provider does. It runs commands only if exec is set.
func (c *Config) CheckReferences(ctx context.Context, exec bool, changes []Change) []Reference {
	touched := func(steps ...string) bool {
		return slices.ContainsFunc(changes, func(change Change) bool { return change.touches(steps) })
	}
	var found []Reference
	var visit func(n *node, steps []string)
	visit = func(n *node, steps []string) {
		for _, child := range n.children() {
			visit(child, extend(steps, strings.Trim(child.step, ".[]")))
		}
		if n.get("source") == nil || n.get("id") == nil {
			return
		}
		secret, err := decodeSecretRef(n)
		origin := c.origin(secret.ref)
		if err != nil || !touched(steps...) && !touched("secrets", "providers", origin.provider) {
			return
		}
		r := Reference{Name: origin.source + ":" + origin.provider + ":" + secret.ref.id, Skipped: origin.source == sourceExec && !exec}
		if !r.Skipped {
			_, r.Err = c.resolveAlone(ctx, secret)
		}
		found = append(found, r)
	}
	visit(c.source.root, nil)
	return found
}

// touches reports whether a change reaches the value at some steps.
func (c Change) touches(steps []string) bool {
	path, _ := parsePath(c.Path)
	shared := min(len(steps), len(path.steps))
	if !slices.Equal(steps[:shared], path.steps[:shared]) {
		return false
	}
	value, err := c.tree(nil)
	return err != nil || c.Mode == Unset || value.at(steps[shared:]) != nil
}
