package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Issue is a fault in the config.
type Issue struct {
	// Path is the key at fault, and empty if no one key is.
	Path string `json:"path"`
	// Message names the file and the key too.
	Message string `json:"message"`

	cause error
}

func (i *Issue) Error() string { return i.Message }
func (i *Issue) Unwrap() error { return i.cause }

// IssueOf describes an error of Load.
func IssueOf(err error) *Issue {
	issue := &Issue{Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Issue](err); ok {
		issue.Path = inner.Path
	}
	return issue
}

// ignoredWarning is the one warning for all of Ignored.
func (c *Config) ignoredWarning() string {
	text := "these settings have no effect here: " + strings.Join(c.Ignored[:min(len(c.Ignored), maxIgnoredNamed)], ", ")
	if more := len(c.Ignored) - maxIgnoredNamed; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Remarks are the Warnings that are not about NearMisses. Unless withForeign, they also leave
// out the two about what only OpenClaw acts on: Ignored, and Plugins.Unloadable.
func (c *Config) Remarks(withForeign bool) []string {
	return slices.DeleteFunc(slices.Clone(c.Warnings), func(warning string) bool {
		return !withForeign && (warning == c.ignoredWarning() || warning == c.unloadableWarning()) ||
			slices.ContainsFunc(c.NearMisses, func(miss *Issue) bool { return miss.Message == warning })
	})
}
