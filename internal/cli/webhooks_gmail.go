package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
	"github.com/openclawgo/openclaw-go/internal/trigger/mail"
)

func (e *env) gmailCommand() *cobra.Command {
	return group("gmail", "Have Gmail push new mail to the gateway", e.gmailSetupCommand(), e.gmailRunCommand())
}

// addGmailFlags declares the settings that both commands take. The function that it
// returns lays those that were given over the config's.
func (e *env) addGmailFlags(cmd *cobra.Command) func(context.Context) (*mail.Gmail, error) {
	var given config.Gmail
	var hookToken, pushToken string
	flags := cmd.Flags()
	flags.StringVar(&given.Account, "account", "", "The Gmail `ADDRESS`, which gog is signed in to")
	flags.StringVar(&given.Topic, "topic", "", "The Pub/Sub `TOPIC` (default gog-gmail-watch)")
	flags.StringVar(&given.Subscription, "subscription", "", "The Pub/Sub subscription's `NAME` (default gog-gmail-watch-push)")
	flags.StringVar(&given.Label, "label", "", "The Gmail `LABEL` to watch (default INBOX)")
	flags.StringVar(&given.HookURL, "hook-url", "", "The `URL` to which gog posts (default: this gateway's)")
	flags.StringVar(&hookToken, "hook-token", "", "The `TOKEN` with which gog posts (default hooks.token)")
	flags.StringVar(&pushToken, "push-token", "", "The `TOKEN` with which Pub/Sub pushes to gog")
	flags.StringVar(&given.Serve.Bind, "bind", "", "The `HOST` on which gog listens (default 127.0.0.1)")
	usage.Var(cmd, &given.Serve.Port, "port", usage.Port, "The `PORT` on which gog listens (default 8788)")
	flags.StringVar(&given.Serve.Path, "path", "", "The `PATH` on which gog listens (default /gmail-pubsub)")
	given.IncludeBody = flags.Bool("include-body", true, "Show the model each mail's text")
	usage.Var(cmd, &given.MaxBytes, "max-bytes", usage.AtLeast(1), "Cut a mail's text after `N` bytes (default 20000)")
	usage.Var(cmd, &given.RenewEveryMinutes, "renew-minutes", usage.Between(1, 7*24*60), "Renew the watch every `N` minutes (default 720)")
	usage.Choice(cmd, &given.Tailscale.Mode, "tailscale", "The `MODE` in which Tailscale passes pushes on", "funnel", "serve", "off")
	flags.StringVar(&given.Tailscale.Path, "tailscale-path", "", "The public `PATH` (default /gmail-pubsub)")
	flags.StringVar(&given.Tailscale.Target, "tailscale-target", "", "The `TARGET` to which Tailscale passes them (default: gog's port)")
	return func(ctx context.Context) (*mail.Gmail, error) {
		cfg, err := e.config()
		if err != nil {
			return nil, err
		}
		savedHook, savedPush, err := cfg.GmailTokens(ctx)
		g := mail.NewGmail(cfg, &net.TCPAddr{Port: cfg.Gateway.Port})
		g.HookToken, g.PushToken = config.Plain(cmp.Or(hookToken, savedHook)), config.Plain(cmp.Or(pushToken, savedPush))
		if flags.Changed("include-body") {
			g.IncludeBody = given.IncludeBody
		}
		overlayGmail(&g.Gmail, given)
		return g, err
	}
}

func overlayGmail(g *config.Gmail, given config.Gmail) {
	for into, text := range map[*string]string{
		&g.Account: given.Account, &g.Topic: given.Topic, &g.Subscription: given.Subscription, &g.Label: given.Label, &g.HookURL: given.HookURL,
		&g.Serve.Bind: given.Serve.Bind, &g.Serve.Path: given.Serve.Path,
		&g.Tailscale.Mode: given.Tailscale.Mode, &g.Tailscale.Path: given.Tailscale.Path, &g.Tailscale.Target: given.Tailscale.Target,
	} {
		*into = cmp.Or(strings.TrimSpace(text), *into)
	}
	g.Serve.Port, g.MaxBytes = cmp.Or(given.Serve.Port, g.Serve.Port), cmp.Or(given.MaxBytes, g.MaxBytes)
	g.RenewEveryMinutes = cmp.Or(given.RenewEveryMinutes, g.RenewEveryMinutes)
}

func (e *env) gmailSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "setup", Short: "Set up Pub/Sub, the tunnel and the config; safe to repeat", Args: usage.Args(),
		Example: "  openclaw webhooks gmail setup --account me@gmail.com --project my-project",
	}
	settings, setup := e.addGmailFlags(cmd), mail.Setup{Step: e.note}
	cmd.Flags().StringVar(&setup.Project, "project", "", "The Google Cloud project's `ID` (default: that of gog's OAuth client)")
	cmd.Flags().StringVar(&setup.PushEndpoint, "push-endpoint", "", "A public `URL` of your own that leads to gog, in place of Tailscale")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g, err := settings(cmd.Context())
		if err != nil {
			return err
		}
		if g.Account == "" {
			return usage.Errorf("Missing --account. Name the mailbox: --account me@gmail.com")
		}
		setup.OwnHookURL = cmd.Flags().Changed("hook-url")
		made, err := untilSignalled(cmd.Context(), e, func(ctx context.Context) (*mail.Summary, error) {
			procs := proc.NewScope(nil)
			defer procs.Close()
			return g.SetUp(ctx, procs, setup)
		})
		if err != nil {
			return err
		}
		if e.json {
			return e.Stdout.JSON(made)
		}
		endpoint, _, _ := strings.Cut(made.PushEndpoint, "?")
		e.Stdout.Fields(term.Field{Label: "topic", Value: made.Topic}, term.Field{Label: "subscription", Value: made.Subscription},
			term.Field{Label: "pushes to", Value: endpoint}, term.Field{Label: "hook", Value: made.HookURL})
		e.Stdout.Linef("Gmail is set up, and the gateway watches %s whenever it runs. To check: openclaw webhooks status", g.Account)
		return nil
	}
	return cmd
}

func (e *env) gmailRunCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "run", Short: "Run the watcher in the foreground, for a gateway with OPENCLAW_SKIP_GMAIL_WATCHER=1", Args: usage.Args()}
	settings := e.addGmailFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g, err := settings(cmd.Context())
		if err != nil {
			return err
		}
		g.SettlePaths()
		_, err = untilSignalled(cmd.Context(), e, func(ctx context.Context) (any, error) {
			e.guardChildren()
			return nil, e.watchGmail(ctx, g)
		})
		return err
	}
	return cmd
}

// watchGmail gives up where the gateway would wait, since here a person is at hand.
func (e *env) watchGmail(ctx context.Context, g *mail.Gmail) (blocked error) {
	procs := proc.NewScope(nil)
	defer procs.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	g.Watch(ctx, procs, slog.New(slog.NewTextHandler(e.Stderr, nil)), func(status mail.Status, problem error) {
		switch status {
		case mail.Blocked:
			blocked = problem
			stop()
		case mail.Retrying:
			e.warn(fmt.Sprintf("%v; trying again", problem))
		default:
			e.note("Watching " + g.Account + ". Stop with Ctrl-C.")
		}
	})
	return blocked
}

func (e *env) webhooksStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say whether each mailbox is being watched, and if not, why", Args: usage.Args()}
	r := addReachFlags(cmd, callTimeout, needGateway)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "webhooks.status", noParams{})
		if err != nil || e.json {
			return e.print(payload, err)
		}
		status, err := decode[struct{ Watchers []mail.State }](payload, nil)
		if err == nil && len(status.Watchers) == 0 {
			e.Stdout.Linef("No mailbox is watched. For Gmail run: openclaw webhooks gmail setup --account ADDRESS")
		}
		for _, w := range status.Watchers {
			e.Stdout.Linef("%s", term.CleanLines(w.String()))
		}
		return err
	}
	return cmd
}
