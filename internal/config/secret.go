package config

import (
	"fmt"
	"io"
	"strings"
	"unique"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
)

const (
	redacted = "[redacted]"

	sourceEnv  = "env"
	sourceFile = "file"
	sourceExec = "exec"
	// sourceTokenFile is a file that holds one token, and sourceUnset is text that
	// uses a variable with no value. Neither can be written as a reference.
	sourceTokenFile = "tokenFile"
	sourceUnset     = "unset"

	envMarkerPrefix = "secretref-env:"
	managedMarker   = "secretref-managed"
)

// Secret is a credential, written as a string or as a reference {source, provider, id}.
// Printing, logging or marshalling it never shows the value.
type Secret struct {
	// value is a handle, because fmt prints a string in an unexported field
	// without asking Format. Equal values still make equal Secrets.
	value unique.Handle[string]
	ref   secretRef
}

type secretRef struct {
	source, provider, id string
	// place is where the reference is written.
	place string
}

// Plain returns a secret with a known value.
func Plain(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{value: unique.Make(value)}
}

// Value is the credential itself, and empty for a reference that is not resolved.
func (s Secret) Value() string {
	if s.value == (unique.Handle[string]{}) {
		return ""
	}
	return s.value.Value()
}

// IsSet reports whether there is a value, or a reference to one.
func (s Secret) IsSet() bool { return s != Secret{} }

func (s Secret) isRef() bool { return s.ref.source != "" }

// String is a placeholder, or empty if the secret is not set.
func (s Secret) String() string {
	if !s.IsSet() {
		return ""
	}
	return redacted
}

// Format writes the placeholder for every verb.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

// MarshalText gives encoders and loggers the placeholder.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (c *Config) secretVariable(name string) Secret { return Plain(trimSecret(c.Getenv(name))) }

// trimSecret drops what editors and shells put around a value.
func trimSecret(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

func decodeSecret(n *node) (Secret, error) {
	switch {
	case n.kind == kindObject:
		return decodeSecretRef(n)
	case n.kind != kindString:
		return Secret{}, n.errorf("expected text in quotes or a reference {source, provider, id}, found %s", n.kind)
	case n.unset != "":
		return Secret{ref: secretRef{source: sourceUnset, id: n.unset, place: n.place()}}, nil
	}
	if name := wholeVariable(n.written); name != "" && len(n.variables) == 0 {
		return Secret{ref: secretRef{source: sourceEnv, id: name, place: n.place()}}, nil
	}
	return Plain(trimSecret(n.text)), nil
}

// wholeVariable returns NAME if text is ${NAME}, $NAME or secretref-env:NAME.
func wholeVariable(text string) string {
	text = strings.TrimSpace(text)
	for _, form := range [...][2]string{{"${", "}"}, {"$", ""}, {envMarkerPrefix, ""}} {
		name, opened := strings.CutPrefix(text, form[0])
		if name, closed := strings.CutSuffix(name, form[1]); opened && closed && dotenv.IsName(name) {
			return name
		}
	}
	return ""
}

func decodeSecretRef(n *node) (Secret, error) {
	var written struct {
		Source   string `json:"source" oneof:"env file exec store" required:"true"`
		Provider string `json:"provider"`
		ID       string `json:"id" required:"true"`
	}
	if err := decodeOver(n, &written); err != nil {
		return Secret{}, err
	}
	if problem := checkSecretID(written.Source, written.ID); problem != "" {
		// The id is not quoted: a common slip is to put the secret itself there.
		return Secret{}, n.get("id").errorf("expected %s", problem)
	}
	return Secret{ref: secretRef{written.Source, written.Provider, written.ID, n.place()}}, nil
}

const maxSecretIDLen = 256

// checkSecretID returns what a faulty id should have been.
func checkSecretID(source, id string) string {
	const punctuation = ".:/-"
	upper := strings.ToUpper(id)
	switch {
	case len(id) > maxSecretIDLen:
		return fmt.Sprintf("%d characters at most", maxSecretIDLen)
	case source == sourceEnv && !dotenv.IsName(upper):
		return `the name of a variable, such as "OPENAI_API_KEY"`
	case source == sourceFile && id != "value" && id[0] != '/':
		return `a JSON pointer such as "/openai/apiKey", or "value" for a file in mode singleValue`
	case source == sourceExec && (strings.TrimLeft(upper, dotenv.NameChars+punctuation) != "" ||
		strings.IndexAny(id, punctuation+"_") == 0 || strings.Contains(id+"/", "/../") || strings.Contains(id+"/", "/./")):
		return `letters, digits and . _ : / -, starting with a letter or digit, and with no "." or ".." between slashes`
	}
	return ""
}
