package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) gatewayCallCommand() *cobra.Command {
	params := json.RawMessage("{}")
	cmd := &cobra.Command{
		Use: "call METHOD", Short: "Call one of the gateway's methods", Args: usage.Args("METHOD"),
		Example: `  openclaw gateway call cron.list --params '{"includeDisabled":true}' --json`,
	}
	usage.Var(cmd, &params, "params", func(text string) (raw json.RawMessage, err error) {
		if err := json.Unmarshal([]byte(text), &raw); err != nil {
			return nil, fmt.Errorf(`it is not JSON (%w); write it as '{"id":"brief"}'`, err)
		}
		return raw, nil
	}, "The method's params, as `JSON` (default {})")
	r := addReachFlags(cmd, probeTimeout, needGateway)
	cmd.Flags().Lookup("expect-final").Hidden = false
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return e.with(cmd.Context(), r, func(c *client) error {
			payload, err := callMethod(cmd.Context(), c, protocol.Request{Method: args[0], Params: params}, r.expectFinal)
			if err == nil && !e.json {
				e.Stdout.Linef("Gateway call: %s", term.Clean(args[0]))
			}
			return e.print(payload, err)
		})
	}
	return cmd
}

// callMethod returns the first response to a request, or the last if final is set.
func callMethod(ctx context.Context, c *client, request protocol.Request, final bool) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var accepted json.RawMessage
	if !final {
		request.OnAccept = func(payload json.RawMessage) {
			accepted = payload
			cancel()
		}
	}
	payload, err := c.send(ctx, request)
	if accepted != nil {
		return accepted, nil
	}
	return payload, err
}

func (e *env) healthCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "health", Short: "Check that the gateway answers", Example: "  openclaw health --json", Args: usage.Args()}
	usage.Ignore(cmd, "verbose", "debug")
	r := addReachFlags(cmd, probeTimeout, needGateway)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "health", noParams{})
		if err != nil || e.json {
			return e.print(payload, err)
		}
		health, err := decode[struct{ OK bool }](payload, nil)
		if err == nil && !health.OK {
			err = fmt.Errorf("the gateway is not healthy; for details: %s --json", cmd.CommandPath())
		}
		if err == nil {
			e.Stdout.Linef("Gateway health: %s", e.Stdout.Paint(term.Green, "OK"))
		}
		return err
	}
	return cmd
}
