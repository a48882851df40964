// Package cli is the openclaw command. It parses flags, calls the gateway's
// methods and prints; what a method does is the gateway's business.
//
// Results go to standard output and all else to standard error, so that --json
// always parses. A command loads and opens only what it needs.
package cli

import (
	"context"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/admin/export"
	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/version"
)

// Host is what the commands need from the process and the rest of the program.
type Host struct {
	Stdin          io.Reader
	Stdout, Stderr *term.Stream
	// Notify is signal.Notify.
	Notify func(c chan<- os.Signal, signals ...os.Signal)

	// Serve runs the gateway until ctx ends.
	Serve func(ctx context.Context, options ServeOptions) error
	// ErrConfig matches the errors of Serve that a restart cannot cure.
	ErrConfig error
	// Embed offers the gateway's methods in this process. Without execute it only
	// reads and edits.
	Embed func(ctx context.Context, paths config.Paths, execute bool, stderr io.Writer) (protocol.Caller, error)
	// Login and Logout link and unlink an account of a plugin's channel.
	Login  func(ctx context.Context, paths config.Paths, channel, account string, show func(text, picture string)) (self string, err error)
	Logout func(ctx context.Context, paths config.Paths, channel, account string) error
	// MoveStore copies the database to a PostgreSQL URL or, with "", to SQLite.
	MoveStore func(ctx context.Context, paths config.Paths, url string) (rows int, place string, err error)
	// Import takes in what OpenClaw has left, and Export writes a state directory for it.
	Import func(ctx context.Context, paths config.Paths, stderr io.Writer) error
	Export func(ctx context.Context, paths config.Paths, dir string, stderr io.Writer) (export.Result, error)
	// GatewayURL is where the gateway of a config listens.
	GatewayURL func(cfg *config.Config) string
	// Dial connects to a gateway with a token or a password.
	Dial func(ctx context.Context, url, credential string) (protocol.Caller, error)
}

// ServeOptions are the flags of `openclaw gateway`. A zero value leaves it to the config.
type ServeOptions struct {
	Paths          config.Paths
	Port           int
	Bind, Token    string
	LogLevel       slog.Level
	Stdout, Stderr io.Writer
}

// env is one call of the program.
type env struct {
	Host

	// The global flags.
	profile, logLevel  string
	dev, noColor, json bool

	loaded *config.Config
	// reported means that a failure is already in the JSON on standard output.
	reported bool
	// signals is where untilSignalled listens.
	signals chan os.Signal
}

// Main runs a command line, and returns the exit code.
func Main(ctx context.Context, host Host, args []string) int {
	e := &env{Host: host}
	root := e.rootCommand(args)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = e.Stdout.Err()
	}
	if err == nil {
		return exitOK
	}
	e.applyNoColor()
	if cmd.Name() == "agent" && !e.reported {
		e.reportAgentUsage(args, err)
	}
	e.printError(cmd, err)
	return e.exitCode(err)
}

func (e *env) topCommands(args []string) commands {
	return commands{
		"agent":     e.agentCommand,
		"channels":  e.channelsCommand,
		"import":    e.importCommand,
		"export":    e.exportCommand,
		"backup":    e.backupCommand,
		"health":    e.healthCommand,
		"logs":      e.logsCommand,
		"doctor":    e.doctorCommand,
		"setup":     e.setupCommand,
		"status":    e.statusCommand,
		"config":    e.configCommand,
		"cron":      func() *cobra.Command { return e.cronCommand(args) },
		"dashboard": e.dashboardCommand,
		"gateway":   e.gatewayCommand,
		"message":   e.messageCommand,
		"models":    e.modelsCommand,
		"pairing":   e.pairingCommand,
		"sessions":  e.sessionsCommand,
		"skills":    e.skillsCommand,
		"store":     e.storeCommand,
		"system":    e.systemCommand,
		"tasks":     e.tasksCommand,
		"webhooks":  e.webhooksCommand,
	}
}

func (e *env) rootCommand(args []string) *cobra.Command {
	root := group("openclaw", "Agent turns, scheduled jobs and delivery to chat", e.topCommands(args).neededFor(args)...)
	root.Example = `  openclaw setup
  openclaw status
  openclaw agent --agent main -m "What is on today?"
  openclaw cron add --name disk --every 1h --command "df -h /"
  openclaw cron why disk`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(e.Stdout)
	root.SetErr(e.Stderr)
	root.SetFlagErrorFunc(usage.FlagError)
	root.SetHelpFunc(e.printHelp)
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.PersistentPreRun = func(*cobra.Command, []string) { e.applyNoColor() }
	e.addGlobalFlags(root)

	showVersion := root.Flags().BoolP("version", "V", false, "Print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case !*showVersion:
			return cmd.Help()
		case e.json:
			return e.Stdout.JSON(map[string]string{"version": version.String()})
		}
		e.Stdout.Linef("openclaw %s", version.String())
		return nil
	}
	return root
}

func (e *env) addGlobalFlags(root *cobra.Command) {
	flags := root.Flags()
	flags.BoolVar(&e.json, "json", false, "Print JSON")
	flags.StringVar(&e.profile, "profile", "", "Keep state in ~/.openclaw-`NAME`")
	flags.BoolVar(&e.dev, "dev", false, "Use the profile dev, on port 19001")
	flags.BoolVar(&e.noColor, "no-color", false, "Print without colour")
	usage.Var(root, &e.logLevel, "log-level", usage.OneOf(logLevels()...), "The least `LEVEL` that the gateway logs", logLevels()...)
	usage.Var(root, new(string), "container", func(string) (string, error) {
		return "", usage.Errorf("this program does not enter containers; use: docker exec NAME openclaw ...")
	}, "")
	flags.Lookup("container").Hidden = true
	root.PersistentFlags().AddFlagSet(flags)
}

// commands makes the commands of a group, by name.
type commands map[string]func() *cobra.Command

// neededFor makes only the command that args start with, if there is one: declaring
// every flag of the program takes a noticeable part of a quick call.
func (c commands) neededFor(args []string) []*cobra.Command {
	if len(args) > 0 && c[args[0]] != nil {
		return []*cobra.Command{c[args[0]]()}
	}
	var all []*cobra.Command
	for _, build := range c {
		all = append(all, build())
	}
	return all
}

// group returns a command that only holds others.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: usage.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(members...)
	return cmd
}

func (e *env) applyNoColor() {
	if e.noColor {
		e.Stdout.Color, e.Stderr.Color = false, false
	}
}

func (e *env) paths() (config.Paths, error) {
	if !e.dev {
		return config.Locate(e.profile)
	}
	if e.profile != "" && e.profile != "dev" {
		return config.Paths{}, usage.Errorf("Choose --dev or --profile, not both.")
	}
	return config.Locate("dev")
}

// config loads the config, once.
func (e *env) config() (*config.Config, error) {
	if e.loaded != nil {
		return e.loaded, nil
	}
	paths, err := e.paths()
	if err != nil {
		return nil, err
	}
	e.loaded, err = config.Load(paths)
	return e.loaded, err
}
