package config

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
)

const (
	// A value shorter than minCredentialLen cannot be told from other text, nor can
	// one of letters alone that is shorter than minWordCredentialLen.
	minCredentialLen     = 6
	minWordCredentialLen = 12
)

// guard knows the gateway's own credentials, to keep them out of text and commands.
type guard struct {
	values    map[string]bool
	variables map[string]bool
	// replacer is built at first use, which is after loading has ended.
	replacer func() *strings.Replacer
}

func newGuard() *guard {
	g := &guard{values: map[string]bool{}, variables: map[string]bool{}}
	g.replacer = sync.OnceValue(g.newReplacer)
	return g
}

func (g *guard) addValue(value string) {
	value = trimSecret(value)
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(value) >= minWordCredentialLen || len(value) >= minCredentialLen && !isWord {
		g.values[value] = true
	}
	// A header's token is also met without its scheme.
	if scheme, token, ok := strings.Cut(value, " "); ok && hasWord("bearer basic token", strings.ToLower(scheme)) {
		g.addValue(token)
	}
}

func (g *guard) newReplacer() *strings.Replacer {
	var forms []string
	for value := range g.values {
		inJSON := appendQuoted(nil, value)
		query := url.QueryEscape(value)
		forms = append(forms, value, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value),
			(&url.URL{Path: value}).EscapedPath(), string(inJSON[1:len(inJSON)-1]))
	}
	// Longest first, so that a credential that starts with another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, redacted)
	}
	return strings.NewReplacer(pairs...)
}

// Redact replaces each of the gateway's credentials in text, also where it is
// escaped for a URL or for JSON.
func (c *Config) Redact(text string) string {
	if c.guard == nil || len(c.guard.values) == 0 {
		return text
	}
	return c.guard.replacer().Replace(text)
}

// ToolEnv is the environment for a tool's command: every variable that Getenv
// knows, less those that supply or hold one of the gateway's credentials.
func (c *Config) ToolEnv() []string {
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			variables[name] = value
		}
	}
	if c.env != nil {
		maps.Copy(variables, c.env.added)
	}
	if c.Paths.Profile != "" {
		// A command that calls openclaw is to reach this installation.
		variables["OPENCLAW_PROFILE"] = c.Paths.Profile
		variables["OPENCLAW_STATE_DIR"], variables["OPENCLAW_CONFIG_PATH"] = c.Paths.State, c.Paths.Config
	}
	env := make([]string, 0, len(variables))
	for name, value := range variables {
		if c.guard == nil || !c.guard.variables[name] && c.Redact(value) == value {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env)
	return env
}

func (c *Config) guardVariable(name string) {
	c.guard.variables[name] = true
	c.guard.addValue(c.Getenv(name))
}

// guardWrittenCredentials goes by the tree, so that it also covers features that
// are off or that only OpenClaw has.
func (c *Config) guardWrittenCredentials() {
	for _, name := range []string{tokenVariable, passwordVariable, telegramTokenVariable, "OPENAI_API_KEY"} {
		c.guardVariable(name)
	}
	for _, section := range []string{"gateway", "models", "channels", "cron", "hooks", "secrets"} {
		c.guardTree(c.source.root.get(section))
	}
	for _, p := range c.secrets.Providers {
		for _, name := range p.PassEnv {
			if isCredentialKey(name) {
				c.guardVariable(name)
			}
		}
	}
}

func (c *Config) guardTree(n *node) {
	for _, child := range n.children() {
		if key := child.step[1:]; isCredentialKey(key) || n.step == ".headers" && isCredentialHeader(key) {
			c.guardCredential(child)
		}
		if child.step == ".config" {
			c.guardFreeForm(child)
		}
		c.guard.addURL(child.string())
		c.guardTree(child)
	}
}

// guardFreeForm covers a plugin's own settings, where a credential goes by whatever its
// service calls it: routingKey, user_key, auth.
func (c *Config) guardFreeForm(n *node) {
	for _, child := range n.children() {
		key := strings.ToLower(child.step[1:])
		isOne := slices.ContainsFunc([]string{"key", "keys", "tokens", "secrets", "auth", "authorization", "cookie", "credential", "credentials"},
			func(ending string) bool { return strings.HasSuffix(key, ending) })
		if (isOne || key == "pass") && key != "sessionkey" {
			c.guardCredential(child)
		}
		c.guardFreeForm(child)
	}
}

func (c *Config) guardCredential(n *node) {
	for _, item := range n.items {
		c.guardCredential(item)
	}
	for _, name := range n.variables {
		c.guardVariable(name)
	}
	if secret, err := decodeSecret(n); err == nil && secret.ref.source == sourceEnv {
		c.guardVariable(secret.ref.id)
	} else if value := secret.Value(); dotenv.IsName(value) && c.Getenv(value) != "" && n.step == ".apiKey" {
		c.guardVariable(value)
	} else {
		c.guard.addValue(value)
	}
}

func (c *Config) guardResolved(b *batch) {
	for _, w := range b.wanted {
		c.guard.addValue(w.secret.Value())
		if w.secret.ref.source == sourceEnv {
			c.guardVariable(w.secret.ref.id)
		}
	}
}

func isCredentialKey(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"token", "password", "passphrase", "secret", "apikey", "api_key", "access_key"},
		func(ending string) bool { return strings.HasSuffix(key, ending) })
}

func isCredentialHeader(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "password", "cookie", "signature", "credential"},
		func(part string) bool { return strings.Contains(name, part) })
}

// addURL adds the credentials in text, if it is a URL: its password, and parameters such as api_key.
func (g *guard) addURL(text string) {
	if !strings.ContainsAny(text, "@?") {
		return
	}
	u, err := url.Parse(text)
	if err != nil {
		return
	}
	password, _ := u.User.Password()
	g.addValue(password)
	for name, values := range u.Query() {
		if isCredentialHeader(name) {
			g.addValue(values[0])
		}
	}
}
