package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

// ShellVariables returns the variables that this process has from its shell or its
// working directory, and that a service would therefore lack.
func (c *Config) ShellVariables() map[string]string {
	variables := map[string]string{}
	for name, value := range dotenv.Parse(string(c.source.files[c.projectDotenv()])) {
		if c.env.added[name] == value && value != "" {
			variables[name] = value
		}
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" && value != "" {
			variables[name] = value
		}
	}
	return variables
}

// Uses reports whether the config has taken something from a variable so far, or guards it.
func (c *Config) Uses(name string) bool {
	_, asked := c.env.asked.Load(name)
	return (asked || c.guard.variables[name] || movesProvider(name)) && !hasWord("PATH HOME SHELL USER PWD TMPDIR", name)
}

func movesProvider(variable string) bool {
	return slices.ContainsFunc(knownProviders[:], func(k Known) bool { return k.BaseURLVariable() == variable })
}

// LooksSecret reports whether a variable is named as credentials are.
func LooksSecret(name string) bool {
	return isCredentialKey(name) || strings.HasSuffix(strings.ToUpper(name), "_KEY")
}

// ReadVariables reads a file in the format of .env. A missing one has none.
func ReadVariables(path string) (map[string]string, error) {
	data, err := smallfile.Read(path, maxFileBytes)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	return dotenv.Parse(string(data)), nil
}

// SaveVariables sets variables in the state directory's .env, and keeps the rest of it.
func SaveVariables(paths Paths, variables map[string]string) error {
	if len(variables) == 0 {
		return nil
	}
	data, err := smallfile.Read(paths.Dotenv(), maxFileBytes)
	if err != nil && !isMissing(err) {
		return err
	}
	text := string(data)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text, err = dotenv.Set(text, name, variables[name]); err != nil {
			return fmt.Errorf("write %s: %w", paths.Dotenv(), err)
		}
	}
	return atomicfile.Write(paths.Dotenv(), []byte(text))
}
