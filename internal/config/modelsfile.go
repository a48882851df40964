package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

// copiedKey lists in models.json the providers that were copied from the config.
// It tells one that the user has since removed there from one written by hand.
const copiedKey = "copiedFromConfig"

// modelsFile is an agent's models.json.
type modelsFile struct {
	path string
	data []byte
	root *node
}

func (c *Config) readModelsFile(agentID string) (modelsFile, error) {
	f := modelsFile{path: filepath.Join(c.agents[agentID].Dir, "models.json")}
	var err error
	if f.data, err = smallfile.Read(f.path, maxFileBytes); err != nil && !isMissing(err) {
		return f, err
	}
	if len(bytes.TrimSpace(f.data)) > 0 && c.Models.Mode != "replace" {
		f.root, err = parseTree(f.path, f.data)
		return f, err
	}
	return f, nil
}

// handWritten lists the providers that the file alone is the source of.
func (f modelsFile) handWritten(configured *node) []string {
	copied := map[string]bool{}
	for _, id := range f.root.get(copiedKey).children() {
		copied[id.text] = true
	}
	providers := f.root.get("providers")
	return slices.DeleteFunc(slices.Clone(providers.names()), func(id string) bool {
		return copied[id] || configured.get(id) != nil || providers.get(id) == nil
	})
}

// adoptModelsFiles adds what only models.json says: whole providers, and a key or an
// address that the config lacks. The default agent's file serves every agent, and
// another's serves that agent alone, and comes first there.
func (c *Config) adoptModelsFiles() {
	c.Models.own = map[string]map[string]*Provider{}
	for _, agentID := range c.agentIDs {
		if agentID != c.defaultAgent {
			c.Models.own[agentID] = c.adoptModelsFile(agentID)
		}
	}
	maps.Copy(c.Models.Providers, c.adoptModelsFile(c.defaultAgent))
}

// adoptModelsFile returns the providers that an agent's file adds or changes.
func (c *Config) adoptModelsFile(agentID string) map[string]*Provider {
	f, err := c.readModelsFile(agentID)
	if err != nil {
		c.warnf("%v; the file is left alone and not used until it is repaired or deleted", err)
		return nil
	}
	configured, adopted := c.source.root.get("models", "providers"), map[string]*Provider{}
	for _, id := range append(f.handWritten(configured), configured.names()...) {
		if n := f.root.get("providers", id); n != nil {
			if p := c.adoptProvider(c.Models.Providers[id], n); p != nil {
				adopted[id] = p
			}
		}
	}
	return adopted
}

// adoptProvider completes a configured provider, which may be nil, from an entry
// of models.json. It returns nil if the entry adds nothing.
func (c *Config) adoptProvider(configured *Provider, n *node) *Provider {
	var found Provider
	if err := decodeOver(n, &found); err != nil {
		c.warnf("%v; that entry is not used", err)
		return nil
	}
	found.APIKey = c.unmark(found.APIKey)
	if dotenv.IsName(found.APIKey.Value()) && isCredentialKey(found.APIKey.Value()) {
		found.APIKey = c.secretVariable(found.APIKey.Value())
	}
	if configured != nil {
		p := *configured
		p.APIKey, p.BaseURL, p.Headers = cmp.Or(p.APIKey, found.APIKey), cmp.Or(p.BaseURL, found.BaseURL), maps.Clone(p.Headers)
		if p.APIKey == configured.APIKey && p.BaseURL == configured.BaseURL {
			return nil
		}
		return &p
	}
	for name, value := range found.Headers {
		if found.Headers[name] = c.unmark(value); !found.Headers[name].IsSet() {
			delete(found.Headers, name)
		}
	}
	return &found
}

// unmark drops a marker that leads nowhere: a leftover in models.json must not stop a start.
func (c *Config) unmark(s Secret) Secret {
	isLogin := strings.HasPrefix(s.Value(), "oauth:") || strings.HasSuffix(s.Value(), "-oauth")
	if s.Value() == managedMarker || isLogin || s.ref.source == sourceEnv && c.Getenv(s.ref.id) == "" {
		return Secret{}
	}
	return s
}

// WriteModelsFiles writes each agent's models.json from the config as it is written,
// with a marker for every credential. It keeps what the file alone says, and leaves
// alone a file that is up to date or that cannot be read.
func (c *Config) WriteModelsFiles() error {
	var errs []error
	for _, id := range c.agentIDs {
		if f, err := c.readModelsFile(id); err == nil {
			errs = append(errs, c.writeModelsFile(f))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) writeModelsFile(f modelsFile) error {
	configured := c.source.root.get("models", "providers")
	providers, copied := &node{kind: kindObject}, &node{kind: kindList}
	for _, id := range configured.names() {
		if written := configured.get(id); written != nil {
			providers.set(id, c.publicProvider(id, written, f.root.get("providers", id)))
			copied.push(newString(id))
		}
	}
	for _, id := range f.handWritten(configured) {
		providers.set(id, f.root.get("providers", id))
	}
	if len(providers.keys) == 0 && f.data == nil {
		return nil
	}
	root := &node{kind: kindObject}
	if f.root.is(kindObject) {
		root = f.root
	}
	before := root.appendJSON(nil)
	root.set("providers", providers)
	if root.take(copiedKey); len(copied.items) > 0 {
		root.set(copiedKey, copied)
	}
	after := root.appendJSON(nil)
	var out bytes.Buffer
	if err := json.Indent(&out, append(after, '\n'), "", "  "); err != nil {
		return err
	}
	if bytes.Equal(before, after) || bytes.Equal(out.Bytes(), f.data) {
		return nil
	}
	return atomicfile.Write(f.path, out.Bytes())
}

func (c *Config) publicProvider(id string, written, existing *node) *node {
	public := publicCopy(written)
	if key := written.get("apiKey"); key != nil {
		name := markerVariable(key)
		if c.namesKeyVariable(id, key.written) {
			name = key.written
		}
		public.set("apiKey", newString(cmp.Or(name, managedMarker)))
	}
	for _, key := range []string{"baseUrl", "apiKey"} {
		if kept := existing.get(key); kept != nil && written.get(key) == nil {
			public.set(key, kept)
		}
	}
	return public
}

// publicCopy copies n as it is written, without anything that may be a credential.
func publicCopy(n *node) *node {
	public := &node{kind: n.kind, text: n.written}
	for _, item := range n.items {
		public.push(publicCopy(item))
	}
	for _, key := range n.keys {
		switch member := n.members[key]; {
		case key == "request" || key == "localService":
		case key == "baseUrl" && (len(member.variables) > 0 || strings.ContainsAny(member.text, "@?")):
			// OpenClaw prefers this file's address to the config's, so it gets none rather than a wrong one.
		case n.step == ".headers" && (isCredentialHeader(key) || member.kind == kindObject || markerVariable(member) != ""),
			isCredentialKey(key) && member.kind != kindBool && member.kind != kindNumber:
			marker := managedMarker
			if name := markerVariable(member); name != "" {
				marker = envMarkerPrefix + name
			}
			public.set(key, newString(marker))
		default:
			public.set(key, publicCopy(member))
		}
	}
	return public
}

// markerVariable is the variable that the whole of a secret comes from, if there is one.
func markerVariable(n *node) string {
	if n.get("source").string() == sourceEnv {
		return n.get("id").string()
	}
	return wholeVariable(n.written)
}
