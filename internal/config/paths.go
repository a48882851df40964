package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	stateDirName   = ".openclaw"
	configFileName = "openclaw.json"
	privateDirName = "openclaw-go"
)

// Paths locates an installation. Every path is absolute.
type Paths struct {
	Home    string
	State   string
	Config  string
	Profile string
	// Headless is set for a turn that only borrows the installation's settings.
	Headless Headless
}

// Locate finds the installation of a profile, which is "" for the usual one.
// OPENCLAW_HOME, OPENCLAW_STATE_DIR and OPENCLAW_CONFIG_PATH beat the profile.
// As in OpenClaw, OPENCLAW_PROFILE alone does not move the state directory.
func Locate(profile string) (Paths, error) {
	variable := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	p := Paths{Profile: cmp.Or(profile, variable("OPENCLAW_PROFILE"))}
	if p.Profile != "" && AgentID(p.Profile) != strings.ToLower(p.Profile) {
		return Paths{}, fmt.Errorf("invalid profile %s: use up to %d letters, digits, _ and -", quote(p.Profile), maxAgentIDLen)
	}
	if profileSuffix(p.Profile) == "" {
		p.Profile = ""
	}
	home, state := variable("OPENCLAW_HOME"), variable("OPENCLAW_STATE_DIR")
	var err error
	if p.Home, err = os.UserHomeDir(); err != nil && cmp.Or(home, state) == "" {
		return Paths{}, fmt.Errorf("find the home directory: %w; set OPENCLAW_HOME", err)
	}
	p.Home = p.Expand(cmp.Or(home, p.Home, state))
	p.State = p.Expand(cmp.Or(state, filepath.Join(p.Home, stateDirName+profileSuffix(profile))))
	p.Config = p.Expand(cmp.Or(variable("OPENCLAW_CONFIG_PATH"), filepath.Join(p.State, configFileName)))
	return p, nil
}

func profileSuffix(profile string) string {
	if profile == "" || strings.EqualFold(profile, "default") {
		return ""
	}
	return "-" + profile
}

// Private is a path in the folder for this program's own files, which OpenClaw does not touch.
func (p Paths) Private(elem ...string) string {
	return filepath.Join(cmp.Or(p.Headless.State, p.State), privateDirName, filepath.Join(elem...))
}

// Expand makes a path absolute. A leading "~" is the home directory, and a
// relative path starts at the working directory. "" stays "".
func (p Paths) Expand(path string) string {
	path = strings.TrimSpace(path)
	if path == "" {
		return ""
	}
	if startsAtHome(path) {
		path = filepath.Join(p.Home, path[1:])
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return filepath.Join(p.State, path) // the working directory is gone
}

// expandFrom is Expand for a path that, if relative, starts at dir.
func (p Paths) expandFrom(dir, path string) string {
	if isRelative(path) {
		path = filepath.Join(dir, path)
	}
	return p.Expand(path)
}

func isRelative(path string) bool { return !filepath.IsAbs(path) && !startsAtHome(path) }

func startsAtHome(path string) bool {
	return path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)
}

// isInside reports whether path is dir or lies under it, once links in dir are followed.
func isInside(dir, path string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// program expands the home directory at the start of a command or an argument.
func (c *Config) program(word string) string {
	if strings.HasPrefix(word, "~/") {
		return c.Paths.Expand(word)
	}
	return word
}
