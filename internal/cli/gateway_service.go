package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/admin/service"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
)

// startPatience is how long a service has to answer after it was started.
const startPatience = 20 * time.Second

func (e *env) serviceCommands() []*cobra.Command {
	var disable bool
	stop := e.serviceCommand("stop", "Stop the service", "stopped", func(ctx context.Context, s *service.Service) error {
		if disable {
			return s.Do(ctx, service.Disable)
		}
		return s.Do(ctx, service.Stop)
	})
	stop.Flags().BoolVar(&disable, "disable", false, "Also keep it from starting at login")
	start := func(action service.Action) func(context.Context, *service.Service) error {
		return func(ctx context.Context, s *service.Service) error {
			// A restart on a broken config would end a gateway that still runs on the last good one.
			if _, err := e.config(); err != nil {
				return fmt.Errorf("the gateway would not start: %w", err)
			}
			if err := s.Do(ctx, action); err != nil {
				return err
			}
			return e.awaitService(ctx, s)
		}
	}
	restart := e.serviceCommand("restart", "Restart the service; unfinished runs resume", "restarted", start(service.Restart))
	usage.Ignore(restart, "force", "safe", "skip-deferral")
	usage.IgnoreValue(restart, "wait")
	uninstall := e.serviceCommand("uninstall", "Stop the service and remove it", "uninstalled", func(ctx context.Context, s *service.Service) error {
		notes, err := s.Uninstall(ctx)
		e.notes(notes)
		return err
	})
	return []*cobra.Command{e.installCommand(), uninstall, e.serviceCommand("start", "Start the service", "started", start(service.Start)), stop, restart}
}

func (e *env) installCommand() *cobra.Command {
	var options service.Options
	cmd := e.serviceCommand("install", "Run the gateway as a service, under systemd or launchd", "installed", func(ctx context.Context, s *service.Service) error {
		return e.installService(ctx, s, options)
	})
	usage.Var(cmd, &options.Port, "port", usage.Port, "The `PORT` to listen on (default: the config's)")
	cmd.Flags().StringVar(&options.Token, "token", "", "The gateway's `TOKEN`, which is saved in the state directory's .env")
	cmd.Flags().BoolVar(&options.Force, "force", false, "Take the place of OpenClaw's service")
	usage.Var(cmd, &options.Program, "wrapper", func(name string) (string, error) {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}, "Start this `PROGRAM`, which is to run openclaw with the arguments that it gets")
	usage.IgnoreValue(cmd, "runtime")
	return cmd
}

func (e *env) installService(ctx context.Context, s *service.Service, options service.Options) (err error) {
	if options.Program == "" {
		if options.Program, err = service.Program(); err != nil {
			return err
		}
	}
	if !s.Status(ctx).Running() && e.gatewayAnswers(ctx) {
		return errors.New("a gateway that is no service is running on this state directory or port; stop it, and install again")
	}
	notes, err := s.Install(ctx, options)
	if e.notes(notes); err != nil {
		return err
	}
	e.loaded = nil // Installing may have made the token.
	return e.awaitService(ctx, s)
}

func (e *env) service() (*service.Service, error) {
	paths, err := e.paths()
	if err != nil {
		return nil, err
	}
	return service.For(runtime.GOOS, paths)
}

// serviceStatus is nil on a system that has no service manager.
func (e *env) serviceStatus(ctx context.Context) *service.Status {
	s, err := e.service()
	if err != nil {
		return nil
	}
	return new(s.Status(ctx))
}

func (e *env) serviceCommand(name, short, result string, act func(context.Context, *service.Service) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: usage.Args(), Example: "  openclaw gateway " + name}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := e.service()
		if err != nil {
			return err
		}
		summary := "The service is " + result + "."
		if err = act(cmd.Context(), s); errors.Is(err, service.ErrNotInstalled) && (name == "stop" || name == "uninstall") {
			if name == "uninstall" || !e.gatewayAnswers(cmd.Context()) {
				err, result, summary = nil, "not-loaded", "No service is installed."
			} else {
				err = errors.New("the gateway is running, but not as a service; stop it where it was started, with Ctrl-C or SIGTERM")
			}
		}
		switch {
		case e.json && err != nil:
			return errors.Join(err, e.Stdout.JSON(map[string]any{"ok": false, "action": name, "error": err.Error()}))
		case e.json:
			return e.Stdout.JSON(map[string]any{"ok": true, "action": name, "result": result, "service": s.Status(cmd.Context())})
		case err == nil:
			e.Stdout.Linef("%s", summary)
		}
		return err
	}
	return cmd
}

// gatewayAnswers reports whether a gateway on this machine takes or refuses a connection.
func (e *env) gatewayAnswers(ctx context.Context) bool {
	if cfg, err := e.config(); err != nil || isRemote(cfg) {
		return false
	}
	caller, err := e.dial(ctx, reach{timeout: probeTimeout})
	if err == nil {
		_ = caller.Close()
	}
	return err == nil || is[*protocol.Error](err)
}

// awaitService exists because a manager reports success as soon as it has forked.
func (e *env) awaitService(ctx context.Context, s *service.Service) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for !e.gatewayAnswers(ctx) {
		if s.Status(ctx).Runtime.Status == "failed" || !bell.Sleep(ctx, 100*time.Millisecond) {
			return errors.New("the service was started, but the gateway does not answer; to see why: openclaw logs")
		}
	}
	return nil
}

// serviceText is a service's state in a few words.
func serviceText(s *service.Status) string {
	switch {
	case s == nil:
		return ""
	case !s.Installed:
		return "not installed"
	}
	text := s.Label + ", " + s.Runtime.Status
	if s.Foreign {
		text = "OpenClaw's own, under " + text
	}
	if s.Runtime.PID != 0 {
		text += fmt.Sprintf(" (pid %d)", s.Runtime.PID)
	} else if s.Runtime.Detail != "" {
		text += " (" + s.Runtime.Detail + ")"
	}
	if !s.Loaded {
		text += ", not enabled"
	}
	return text
}
