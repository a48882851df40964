package config

import (
	"context"
	"fmt"
)

// sourceStore is OpenClaw 2026.9's own store of secrets.
const sourceStore = "store"

// ImportedKeys is the file that holds a copy of the keys in OpenClaw 2026.9's databases:
// {secrets: {NAME: value}, profiles: {ID: profile}, agents: {ID: {profiles}}}.
func (p Paths) ImportedKeys() string {
	p.Headless = Headless{}
	// A gateway watches the file's folder. Were that the database's, each commit would wake the watch.
	return p.Private("keys", "imported.json")
}

// importedKeys is nil if there is no such file.
func (c *Config) importedKeys() (*node, error) {
	path := c.Paths.ImportedKeys()
	data, err := c.source.read(path, maxFileBytes)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseTree(path, data)
}

func (c *Config) readStoredSecret(name string) (string, error) {
	keys, err := c.importedKeys()
	if value := keys.get("secrets", name); value != nil || err != nil {
		return value.string(), err
	}
	return "", fmt.Errorf(`the secret %s is not under "secrets" in %s; run "openclaw import" to copy OpenClaw's, or add it there`, quote(name), c.Paths.ImportedKeys())
}

// importedProfiles lists an agent's own auth profiles, then those that all share.
func (c *Config) importedProfiles(ctx context.Context, agentID string) []Credential {
	keys, err := c.importedKeys()
	if err != nil {
		c.warnf("imported auth profiles are ignored: %v", err)
	}
	path := c.Paths.ImportedKeys()
	return addProfiles(c.profilesIn(ctx, path, keys.get("agents", agentID)), c.profilesIn(ctx, path, keys)...)
}
