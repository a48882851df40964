package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) modelsCommand() *cobra.Command {
	cmd := e.modelsStatusCommand("models", "Show the models and their credentials")
	cmd.AddCommand(e.modelsListCommand(), e.modelsStatusCommand("status", "Show the default model, its fallbacks and the state of each key"))
	return cmd
}

func (e *env) modelsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List models with their windows and prices", Args: usage.Args(),
		Example: "  openclaw models list\n  openclaw models list --all --provider anthropic",
	}
	var params protocol.ModelsParams
	flags := cmd.Flags()
	flags.StringVar(&params.AgentID, "agent", "", "Those of the agent with this `ID`, not the default one")
	flags.StringVar(&params.Provider, "provider", "", "Only those of this `PROVIDER`")
	flags.BoolVar(&params.Local, "local", false, "Only those on this machine or its network")
	all := flags.Bool("all", false, "Add the built-in models, and those outside the allowlist")
	plain := flags.Bool("plain", false, "Print only the names")
	e.completeConfigured(cmd)
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *all {
			params.View = "all"
		}
		payload, err := e.fetch(cmd.Context(), r, "models.list", params)
		return e.show(payload, err, func(list protocol.ModelList) {
			switch {
			case *plain:
				for _, m := range list.Models {
					e.Stdout.Linef("%s", term.Clean(m.Key))
				}
			case list.Count == 0:
				e.Stdout.Linef("No models.")
				e.note("--all adds the built-in ones, and `openclaw models status` says how to set one up.")
			default:
				e.printModels(list.Models)
			}
		})
	}
	return cmd
}

func (e *env) printModels(models []protocol.Model) {
	var rows [][]term.Cell
	for _, m := range models {
		ready, price, window := term.Cell{Text: "yes", Style: term.Green}, "unknown", "-"
		if !m.Available {
			ready = term.Cell{Text: "no", Style: term.Yellow}
		}
		if m.Cost != nil {
			price = fmt.Sprintf("$%g / $%g", m.Cost.Input, m.Cost.Output)
		}
		if m.ContextWindow > 0 {
			window = fmt.Sprintf("%.0fk", float64(m.ContextWindow)/1000)
		}
		rows = append(rows, []term.Cell{{Text: m.Key, Style: term.Cyan}, {Text: m.Input}, {Text: window}, {Text: price}, ready, {Text: strings.Join(m.Tags, ",")}})
	}
	e.Stdout.Table([]term.Column{
		{Title: "Model"}, {Title: "Input", Optional: true}, {Title: "Context"}, {Title: "In / out per 1M", Optional: true}, {Title: "Ready"}, {Title: "Tags", Min: 8},
	}, rows)
	for _, m := range models {
		if m.Problem != "" && len(m.Tags) > 0 {
			e.warn(m.Problem)
		}
	}
}

func (e *env) modelsStatusCommand(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: usage.Args(), Example: "  openclaw models status --check"}
	var params protocol.ModelsParams
	cmd.Flags().StringVar(&params.AgentID, "agent", "", "That of the agent with this `ID`, not the default one")
	check := cmd.Flags().Bool("check", false, "Exit 1 if the default model or a fallback cannot be used")
	plain := cmd.Flags().Bool("plain", false, "Print only the default model")
	e.completeConfigured(cmd)
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		status, err := decode[protocol.ModelStatus](e.fetch(cmd.Context(), r, "models.status", params))
		switch {
		case err != nil:
		case e.json:
			err = e.Stdout.JSON(status)
		case *plain:
			e.Stdout.Linef("%s", term.Clean(status.ResolvedDefault))
		default:
			e.printModelStatus(status)
		}
		if err == nil && *check && len(status.Problems) > 0 {
			return errors.New(status.Problems[0])
		}
		return err
	}
	return cmd
}

func (e *env) printModelStatus(s protocol.ModelStatus) {
	var aliases []string
	for _, alias := range slices.Sorted(maps.Keys(s.Aliases)) {
		aliases = append(aliases, alias+" -> "+s.Aliases[alias])
	}
	e.Stdout.Fields(
		term.Field{Label: "agent", Value: s.AgentID},
		term.Field{Label: "default", Value: cmp.Or(s.ResolvedDefault, "none")},
		term.Field{Label: "fallbacks", Value: cmp.Or(strings.Join(s.Fallbacks, ", "), "none")},
		term.Field{Label: "aliases", Value: cmp.Or(strings.Join(aliases, ", "), "none")},
		term.Field{Label: "allowed", Value: cmp.Or(strings.Join(s.Allowed, ", "), "all")},
	)
	var rows [][]term.Cell
	for _, provider := range s.Auth.Providers {
		name := term.Cell{Text: provider.Provider, Style: term.Cyan}
		if len(provider.Credentials) == 0 {
			rows = append(rows, []term.Cell{name, {Text: "none", Style: term.Dim}, {}, {}})
		}
		for _, key := range provider.Credentials {
			rows = append(rows, []term.Cell{name, {Text: cmp.Or(key.ProfileID, key.Source)}, {Text: key.Type}, keyState(key)})
		}
	}
	if len(rows) > 0 {
		e.Stdout.Linef("")
		e.Stdout.Table([]term.Column{{Title: "Provider"}, {Title: "Credential"}, {Title: "Type", Optional: true}, {Title: "State", Min: 20}}, rows)
	}
	for _, problem := range s.Problems {
		e.Stdout.Linef("\n%s %s", e.Stdout.Paint(term.Yellow, "Problem:"), term.Clean(problem))
	}
}

func keyState(key protocol.KeyStatus) term.Cell {
	switch {
	case key.Until != 0:
		text := fmt.Sprintf("cooldown (%s), ends %s", key.Reason, relative(key.Until, time.Now()))
		if key.Model != "" {
			text += ", for " + key.Model
		}
		return term.Cell{Text: text, Style: term.Yellow}
	case key.Reason != "":
		return term.Cell{Text: key.Kind + ": " + key.Reason, Style: term.Yellow}
	}
	return term.Cell{Text: key.Kind, Style: term.Green}
}
