// Package usage declares flags that check their own values, and words the errors
// of a command line so that they name the fix.
package usage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openclawgo/openclaw-go/internal/typo"
)

// Error is a mistake in the command line.
type Error struct{ message string }

func (e *Error) Error() string { return e.message }

// Errorf returns an *Error.
func Errorf(format string, args ...any) error {
	return &Error{fmt.Sprintf(format, args...)}
}

// Invalid is the error for a flag's value. It starts as OpenClaw's does, for scripts that read it.
func Invalid(flag string, why error) error {
	return Errorf("Invalid --%s. %s", flag, Sentence(why.Error()))
}

// Sentence gives a text a capital, if it starts with a small ASCII letter.
func Sentence(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// FlagError rewords an error from parsing the flags of cmd.
func FlagError(cmd *cobra.Command, err error) error {
	// After a misspelt command that is the mistake, and not the flags meant for it.
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return unknownCommand(cmd, args[0])
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return Invalid(invalid.GetFlag().Name, invalid.Unwrap())
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return Errorf("--%s needs a value.", missing.GetFlag().Name)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return Errorf("%v", err)
	}
	typed, name := "--"+unknown.GetSpecifiedName(), unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, name = "-"+letters, letters
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return Errorf("OpenClaw does not recognize option %q.%s", typed, suggest("--", name, names))
}

// Args checks that a command has the named arguments. A name in brackets is optional.
func Args(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > len(names) && cmd.HasSubCommands():
			return unknownCommand(cmd, args[0])
		case len(args) > len(names):
			return Errorf("Unexpected argument %q. Put quotes around a value that has spaces.", args[len(names)])
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return Errorf("Missing %s. Usage: %s", names[len(args)], cmd.UseLine())
		}
		return nil
	}
}

// unknownCommand points to a command of that name one level down, else to one of a
// similar name, else to all that there are.
func unknownCommand(cmd *cobra.Command, typed string) error {
	var names, aliases, below []string
	for _, sub := range cmd.Commands() {
		if sub.Hidden {
			continue
		}
		names, aliases = append(names, sub.Name()), append(aliases, sub.Aliases...)
		if slices.ContainsFunc(sub.Commands(), func(c *cobra.Command) bool { return c.Name() == typed }) {
			below = append(below, sub.Name()+" "+typed)
		}
	}
	advice := cmp.Or(suggest("", typed, slices.Concat(names, aliases)), " It has: "+strings.Join(names, ", ")+".")
	if len(below) > 0 {
		advice = " Did you mean " + strings.Join(below, ", or ") + "?"
	} else if cmd.LocalFlags().Lookup(typed) != nil {
		advice = " Did you mean --" + typed + "?"
	}
	return Errorf("%s has no command %q.%s", cmd.CommandPath(), typed, advice)
}

// Given returns those of the named flags that were set, a switch only if it is on.
func Given(flags *pflag.FlagSet, names ...string) []string {
	var given []string
	for _, name := range names {
		flag := flags.Lookup(name)
		if flag != nil && flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true") {
			given = append(given, name)
		}
	}
	return given
}

// AtMostOne refuses a command line that has two of the named flags.
func AtMostOne(flags *pflag.FlagSet, names ...string) error {
	if given := Given(flags, names...); len(given) > 1 {
		return Errorf("Choose --%s or --%s, not both.", given[0], given[1])
	}
	return nil
}

// suggest returns a sentence that offers the name nearest to typed, if one is near.
func suggest(prefix, typed string, names []string) string {
	const longestName = 64
	if len(typed) > longestName {
		return ""
	}
	typed = strings.ToLower(typed)
	best, least := "", len(typed)/3+2
	for _, name := range names {
		d := typo.Distance(typed, name)
		if len(typed) > 2 && strings.HasPrefix(name, typed) {
			d = min(d, 1)
		}
		if d < least && d < len(typed) {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + prefix + best + "?"
}
