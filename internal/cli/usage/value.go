package usage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/duration"
)

// Parser turns a flag's text into its value.
type Parser[T any] func(text string) (T, error)

// value is a flag that a Parser reads.
type value[T any] struct {
	target *T
	parse  Parser[T]
	text   string
}

func (v *value[T]) String() string { return v.text }
func (v *value[T]) Type() string   { return "string" }

func (v *value[T]) Set(text string) error {
	parsed, err := v.parse(text)
	if err == nil {
		*v.target, v.text = parsed, text
	}
	return err
}

// Var declares a flag of cmd whose value is parsed into target. The shell offers choices.
func Var[T any](cmd *cobra.Command, target *T, name string, parse Parser[T], help string, choices ...string) {
	cmd.Flags().Var(&value[T]{target: target, parse: parse}, name, help)
	Offer(cmd, name, choices...)
}

// Choice declares a flag that takes one of a few words.
func Choice(cmd *cobra.Command, target *string, name, help string, choices ...string) {
	Var(cmd, target, name, OneOf(choices...), help+": "+strings.Join(choices, ", "), choices...)
}

// Offer has the shell offer choices, if there are any, for a flag.
func Offer(cmd *cobra.Command, name string, choices ...string) {
	if len(choices) > 0 {
		Complete(cmd, name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

// OfferFiles has the shell offer the names of files for a flag.
func OfferFiles(cmd *cobra.Command, name string) {
	Complete(cmd, name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
}

// Complete has the shell ask complete for the values of a flag that cmd declares.
func Complete(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The flag is misspelt, or completed twice.
	}
}

// Refuse declares a flag of OpenClaw's that cannot apply here, and says why.
func Refuse(cmd *cobra.Command, name, why string) {
	cmd.Flags().BoolFunc(name, "", func(string) error { return errors.New(why) })
	cmd.Flags().Lookup(name).Hidden = true
}

// Ignore declares switches of OpenClaw's that have no effect here, and do no harm.
func Ignore(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Bool(name, false, "")
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// IgnoreValue is Ignore for flags that take a value.
func IgnoreValue(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().String(name, "", "")
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// OneOf accepts one of choices, in any case.
func OneOf(choices ...string) Parser[string] {
	return func(text string) (string, error) {
		word := strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(choices, word) {
			return "", fmt.Errorf("%q is not one of %s.%s", text, strings.Join(choices, ", "), suggest("", word, choices))
		}
		return word, nil
	}
}

// Between accepts a whole number from least to most.
func Between(least, most int) Parser[int] {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return n, nil
	}
}

// AtLeast accepts a whole number of at least least.
func AtLeast(least int) Parser[int] { return Between(least, math.MaxInt32) }

// Duration accepts a length of time. A lone number counts in bareUnit, unless that is zero.
func Duration(bareUnit time.Duration) Parser[time.Duration] {
	return func(text string) (time.Duration, error) { return duration.Parse(text, bareUnit) }
}

// Positive is Duration without zero.
func Positive(bareUnit time.Duration) Parser[time.Duration] {
	return func(text string) (time.Duration, error) {
		d, err := duration.Parse(text, bareUnit)
		if err == nil && d < time.Millisecond {
			err = fmt.Errorf("%q is too short: the least is 1ms", text)
		}
		return d, err
	}
}

// Limit accepts how many to list: a number, or "all" for more than there can be.
func Limit(text string) (int, error) {
	if strings.EqualFold(text, "all") {
		return math.MaxInt32, nil
	}
	return AtLeast(1)(text)
}

// Port accepts the number of a TCP port.
func Port(text string) (int, error) { return Between(1, math.MaxUint16)(text) }
