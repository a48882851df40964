package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
)

func (e *env) gatewayCommand() *cobra.Command {
	cmd := e.serveCommand("gateway", "Run the gateway, or ask it something")
	cmd.Long = `Run the gateway in the foreground. It fires jobs, runs turns and sends results.
The first start needs no config. Ctrl-C or SIGTERM stops it; what is unfinished
resumes at the next start.`
	cmd.Example = "  openclaw gateway\n  openclaw gateway --port 19000 --verbose\n  openclaw gateway status"
	run := e.serveCommand("run", "Run the gateway in the foreground")
	run.Example = "  openclaw gateway run --port 19000"
	cmd.AddCommand(run, e.gatewayCallCommand(), e.healthCommand(), e.gatewayStatusCommand())
	cmd.AddCommand(e.serviceCommands()...)
	return cmd
}

func (e *env) serveCommand(name, short string) *cobra.Command {
	var options ServeOptions
	cmd := &cobra.Command{Use: name, Short: short, Args: usage.Args()}
	usage.Var(cmd, &options.Port, "port", usage.Port, "The `PORT` to listen on (default: the config's, else 18789)")
	usage.Choice(cmd, &options.Bind, "bind", "`WHERE` to listen", "loopback", "lan", "tailnet", "auto", "custom")
	cmd.Flags().StringVar(&options.Token, "token", "", "The `TOKEN` that clients need (default: the config's)")
	verbose := cmd.Flags().Bool("verbose", false, "Log at the debug level")
	addForeignServeFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Paths, err = e.paths(); err != nil {
			return err
		}
		if given := usage.Given(cmd.Flags(), "force", "raw-stream", "raw-stream-path"); len(given) > 0 {
			e.note("Without effect here: --" + strings.Join(given, ", --"))
		}
		options.LogLevel, options.Stdout, options.Stderr = e.slogLevel(*verbose), e.Stdout, e.Stderr
		_, err = untilSignalled(cmd.Context(), e, func(ctx context.Context) (any, error) {
			e.guardChildren()
			if err := e.Serve(ctx, options); !is[signalError](err) {
				return nil, err
			}
			return nil, nil
		})
		return err
	}
	return cmd
}

// addForeignServeFlags declares the flags of OpenClaw's gateway that have no meaning here.
func addForeignServeFlags(cmd *cobra.Command) {
	const usePassword = "use --token, or set gateway.auth.password in the config"
	usage.Ignore(cmd, "allow-unconfigured", "force", "tailscale-reset-on-exit", "cli-backend-logs", "claude-cli-logs", "compact", "raw-stream")
	usage.IgnoreValue(cmd, "ws-log", "raw-stream-path")
	usage.Refuse(cmd, "reset", "this program never wipes a state directory; remove it yourself, or use a new --profile")
	usage.Refuse(cmd, "password", usePassword)
	usage.Refuse(cmd, "password-file", usePassword)
	acceptOnly(cmd, "auth", "token", "the gateway always needs a credential: "+usePassword)
	acceptOnly(cmd, "tailscale", "off", "this program does not manage Tailscale; run `tailscale serve` for the gateway's port yourself")
}

// acceptOnly declares a hidden flag of which one value is what happens anyway.
func acceptOnly(cmd *cobra.Command, name, value, whyNot string) {
	usage.Var(cmd, new(string), name, func(text string) (string, error) {
		if text != value {
			return "", errors.New(whyNot)
		}
		return text, nil
	}, "")
	cmd.Flags().Lookup(name).Hidden = true
}

func logLevels() []string {
	return []string{"silent", "fatal", "error", "warn", "info", "debug", "trace"}
}

func (e *env) slogLevel(verbose bool) slog.Level {
	if verbose && e.logLevel == "" {
		return slog.LevelDebug
	}
	switch strings.ToLower(cmp.Or(e.logLevel, os.Getenv("OPENCLAW_LOG_LEVEL"))) {
	case "silent", "fatal":
		return slog.LevelError + 1
	case "error":
		return slog.LevelError
	case "warn":
		return slog.LevelWarn
	case "debug", "trace":
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}
