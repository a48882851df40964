package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/admin/service"
	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/version"
)

// gatewayStatus is what `gateway status --json` prints.
type gatewayStatus struct {
	CLI struct {
		Version string `json:"version"`
	} `json:"cli"`
	Gateway struct {
		BindMode string `json:"bindMode,omitempty"`
		BindHost string `json:"bindHost"`
		Port     int    `json:"port,omitempty"`
		ProbeURL string `json:"probeUrl"`
		Version  string `json:"version,omitempty"`
	} `json:"gateway"`
	LogFile string          `json:"logFile,omitempty"`
	Service *service.Status `json:"service,omitempty"`
	RPC     *probe          `json:"rpc,omitempty"`
}

// probe is the outcome of connecting ("connect") or also reading ("read").
type probe struct {
	OK      bool   `json:"ok"`
	Kind    string `json:"kind"`
	URL     string `json:"url"`
	Version string `json:"version,omitempty"`
	Server  any    `json:"server,omitempty"`
	Auth    any    `json:"auth,omitempty"`
	Error   string `json:"error,omitempty"`
}

func (e *env) gatewayStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show where the gateway is, and whether it answers", Example: "  openclaw gateway status --require-rpc", Args: usage.Args()}
	requireRPC := cmd.Flags().Bool("require-rpc", false, "Exit 1 unless the gateway answers a call")
	noProbe := cmd.Flags().Bool("no-probe", false, "Do not connect")
	usage.Ignore(cmd, "deep")
	r := addReachFlags(cmd, probeTimeout, needGateway)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := usage.AtMostOne(cmd.Flags(), "require-rpc", "no-probe"); err != nil {
			return err
		}
		status, err := e.locateGateway(*r)
		if err != nil {
			return err
		}
		if e.loaded != nil && !isRemote(e.loaded) {
			status.LogFile, status.Service = e.loaded.Paths.Log(), e.serviceStatus(cmd.Context())
		}
		if !*noProbe {
			status.RPC = &probe{URL: status.Gateway.ProbeURL}
			err = e.probeGateway(cmd.Context(), *r, *requireRPC, status.RPC)
			status.Gateway.Version = status.RPC.Version
		}
		if printErr := e.printGatewayStatus(status); printErr != nil || !*requireRPC {
			return printErr
		}
		return err
	}
	return cmd
}

func (e *env) locateGateway(r reach) (status gatewayStatus, err error) {
	status.CLI.Version = version.String()
	address, err := e.address(r)
	if err != nil {
		return status, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return status, fmt.Errorf("read the gateway's URL: %w", errors.Unwrap(err))
	}
	gateway := &status.Gateway
	gateway.BindHost, gateway.ProbeURL = parsed.Hostname(), parsed.Redacted()
	gateway.Port, _ = strconv.Atoi(parsed.Port())
	if e.loaded != nil {
		gateway.BindMode = cmp.Or(e.loaded.Gateway.Bind, "loopback")
	}
	return status, nil
}

func (e *env) probeGateway(ctx context.Context, r reach, read bool, result *probe) (err error) {
	defer func() {
		if result.OK = err == nil; err != nil {
			result.Error = err.Error()
		}
	}()
	if result.Kind = "connect"; read {
		result.Kind = "read"
	}
	c, err := e.connect(ctx, r)
	if err != nil {
		return err
	}
	defer c.Close()
	if greeter, ok := c.Caller.(interface{ Hello() protocol.Hello }); ok {
		hello := greeter.Hello()
		result.Version, result.Server, result.Auth = hello.Server.Version, hello.Server, hello.Auth
	}
	if read {
		_, err = c.raw(ctx, "status", noParams{})
	}
	return err
}

func (e *env) printGatewayStatus(status gatewayStatus) error {
	if e.json {
		return e.Stdout.JSON(status)
	}
	fields := []term.Field{{Label: "url", Value: status.Gateway.ProbeURL}}
	if rpc := status.RPC; rpc != nil && rpc.OK {
		fields = append(fields, term.Field{Label: "reachable", Value: "yes"}, term.Field{Label: "version", Value: rpc.Version})
	} else if rpc != nil {
		fields = append(fields, term.Field{Label: "reachable", Value: "no"}, term.Field{Label: "reason", Value: rpc.Error})
	}
	e.Stdout.Fields(append(fields, term.Field{Label: "service", Value: serviceText(status.Service)}, term.Field{Label: "log", Value: status.LogFile})...)
	return nil
}
