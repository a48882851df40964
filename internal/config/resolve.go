package config

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
)

const (
	maxSecretBytes        = 1 << 20
	defaultSecretProvider = "default"
)

// secretSettings is the config's secrets section.
type secretSettings struct {
	_ struct{} `foreign:"resolution" newer:"egressProxy"`

	Providers map[string]*secretProvider `json:"providers"`
	// Defaults names, for each source, the provider of a reference that names none.
	Defaults map[string]string `json:"defaults"`
}

type secretProvider struct {
	_ struct{} `foreign:"noOutputTimeoutMs"`

	Source            string `json:"source" oneof:"env file exec store" required:"true"`
	TimeoutMs         int64  `json:"timeoutMs" min:"1"`
	AllowInsecurePath bool   `json:"allowInsecurePath"`

	Allowlist []string `json:"allowlist"`

	Path     string `json:"path" is:"path"`
	Mode     string `json:"mode" oneof:"json singleValue"`
	MaxBytes int    `json:"maxBytes" min:"1"`

	Command             string            `json:"command"`
	Args                []string          `json:"args"`
	Env                 map[string]string `json:"env"`
	PassEnv             []string          `json:"passEnv"`
	JSONOnly            *bool             `json:"jsonOnly"`
	MaxOutputBytes      int               `json:"maxOutputBytes" min:"1"`
	TrustedDirs         []string          `json:"trustedDirs"`
	AllowSymlinkCommand bool              `json:"allowSymlinkCommand"`
}

// A batch resolves secrets together, so that each file is read and each command run once.
type batch struct {
	wanted []wanted
}

type wanted struct {
	secret Secret
	set    func(Secret)
}

// lookup returns the value of an id.
type lookup func(id string) (string, error)

func (b *batch) add(secret Secret, set func(Secret)) {
	if secret.IsSet() {
		b.wanted = append(b.wanted, wanted{secret, set})
	}
}

func (b *batch) resolve(ctx context.Context, c *Config) error {
	// An origin is a reference with only its source and provider.
	ids := map[secretRef][]string{}
	for _, w := range b.wanted {
		if w.secret.isRef() {
			origin := c.origin(w.secret.ref)
			ids[origin] = append(ids[origin], w.secret.ref.id)
		}
	}
	opened := map[secretRef]lookup{}
	for i, w := range b.wanted {
		if ref := w.secret.ref; w.secret.isRef() {
			origin := c.origin(ref)
			if opened[origin] == nil {
				var err error
				if opened[origin], err = c.open(ctx, origin, ids[origin]); err != nil {
					return fmt.Errorf("%s: secret provider %q: %w", ref.place, origin.provider, err)
				}
			}
			value, err := opened[origin](ref.id)
			if value = trimSecret(value); err == nil && value == "" {
				err = fmt.Errorf("the secret %s is empty; give it a value", quote(ref.id))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", ref.place, err)
			}
			b.wanted[i].secret.value = Plain(value).value
		}
		w.set(Plain(b.wanted[i].secret.Value()))
	}
	return nil
}

func (c *Config) origin(ref secretRef) secretRef {
	return secretRef{source: ref.source, provider: cmp.Or(ref.provider, c.secrets.Defaults[ref.source], defaultSecretProvider)}
}

func (c *Config) open(ctx context.Context, origin secretRef, ids []string) (lookup, error) {
	p := c.secrets.Providers[origin.provider]
	implied := origin.source == sourceEnv && origin.provider == cmp.Or(c.secrets.Defaults[sourceEnv], defaultSecretProvider)
	switch {
	case origin.source == sourceUnset:
		return func(name string) (string, error) { return "", errUnset(name) }, nil
	case origin.source == sourceTokenFile:
		return c.readTokenFile, nil
	case origin.source == sourceStore:
		return c.readStoredSecret, nil
	case implied && (p == nil || p.Source != sourceEnv):
		return c.openEnv(nil), nil
	case p == nil:
		return nil, errors.New("there is none by that name; add it to secrets.providers")
	case p.Source != origin.source:
		return nil, fmt.Errorf("its source is %q and the reference says %q; make them agree", p.Source, origin.source)
	case p.Source == sourceEnv:
		return c.openEnv(p.Allowlist), nil
	case p.Source == sourceFile:
		return c.openFile(p)
	}
	slices.Sort(ids)
	return c.openExec(ctx, origin.provider, p, slices.Compact(ids))
}

func (c *Config) readTokenFile(path string) (string, error) {
	data, err := c.source.read(path, maxSecretBytes)
	if err != nil {
		return "", fmt.Errorf("%w; put the token in that file, or use botToken", err)
	}
	return string(data), nil
}

func (c *Config) openEnv(allowlist []string) lookup {
	return func(name string) (string, error) {
		if allowlist != nil && !slices.Contains(allowlist, name) {
			return "", fmt.Errorf("the variable %s is not in its secret provider's allowlist; add it there", name)
		}
		if value := c.Getenv(name); value != "" {
			return value, nil
		}
		return "", errUnset(name)
	}
}

func (c *Config) openFile(p *secretProvider) (lookup, error) {
	if p.Path == "" {
		return nil, errors.New(`it has no "path"; add one`)
	}
	path := c.Paths.Expand(p.Path)
	data, err := c.source.read(path, int64(cmp.Or(p.MaxBytes, maxSecretBytes)))
	if err != nil {
		return nil, err
	}
	if !p.AllowInsecurePath && permits(path, 0o066) {
		c.warnf("%s holds secrets and is open to other users; run chmod 600 on it", path)
	}
	if p.Mode == "singleValue" {
		return func(id string) (string, error) {
			if id != "value" {
				return "", fmt.Errorf(`%s is in mode singleValue; use the id "value"`, path)
			}
			return string(data), nil
		}, nil
	}
	root, err := parseTree(path, data)
	if err != nil {
		return nil, fmt.Errorf(`%w; for a file that holds one bare secret, set mode to "singleValue"`, err)
	}
	return func(pointer string) (string, error) {
		if n := followPointer(root, pointer); n.is(kindString) {
			return n.text, nil
		}
		return "", fmt.Errorf("%s has no text at %s; add it, or correct the id", path, quote(pointer))
	}, nil
}

// followPointer follows a JSON pointer (RFC 6901). The id "value" is the whole file, in any mode.
func followPointer(n *node, pointer string) *node {
	if pointer == "value" {
		return n
	}
	for part := range jsontext.Pointer(pointer).Tokens() {
		if i, err := strconv.Atoi(part); err == nil && n.is(kindList) {
			n = n.item(i)
		} else {
			n = n.get(part)
		}
	}
	return n
}

// permits reports whether a file has any of some permission bits. Windows has none.
func permits(path string, bits os.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && runtime.GOOS != "windows" && info.Mode()&bits != 0
}

// resolveAlone returns the value of one secret, and resolves no other.
func (c *Config) resolveAlone(ctx context.Context, secret Secret) (string, error) {
	var b batch
	b.add(secret, func(s Secret) { secret = s })
	err := b.resolve(ctx, c.scratch())
	return secret.Value(), err
}

// scratch takes what resolving notes, since a Config that is handed out is shared.
func (c *Config) scratch() *Config {
	return &Config{Paths: c.Paths, env: c.env, secrets: c.secrets, source: &source{}}
}
