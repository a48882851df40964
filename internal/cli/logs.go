package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/logfile"
)

// logReader is one call of `openclaw logs`.
type logReader struct {
	*env
	reach             *reach
	params            protocol.LogsParams
	follow, localTime bool
	interval          time.Duration
	// file is the log, if it is on this machine. Otherwise remote asks the gateway for it.
	file   string
	remote *client
}

func (e *env) logsCommand() *cobra.Command {
	l := &logReader{env: e, params: protocol.LogsParams{Limit: 200, MaxBytes: 250_000}, interval: time.Second}
	cmd := &cobra.Command{Use: "logs", Short: "Print the gateway's log", Args: usage.Args(), Example: "  openclaw logs --follow\n  openclaw logs --limit 20 --json"}
	usage.Var(cmd, &l.params.Limit, "limit", usage.Between(1, protocol.MaxLogLines), "Start with the last `N` lines (default 200)")
	usage.Var(cmd, &l.params.MaxBytes, "max-bytes", usage.Between(1, protocol.MaxLogBytes), "Start with at most `N` bytes (default 250000)")
	usage.Var(cmd, &l.interval, "interval", usage.Positive(time.Millisecond), "How often --follow looks, in `MS` (default 1s)")
	cmd.Flags().BoolVarP(&l.follow, "follow", "f", false, "Go on printing new lines, also across a restart")
	cmd.Flags().BoolVar(&l.localTime, "local-time", false, "Show times in this machine's zone, not UTC")
	plain := cmd.Flags().Bool("plain", false, "Print without colour")
	l.reach = addReachFlags(cmd, callTimeout, needGateway)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		e.Stdout.Color = e.Stdout.Color && !*plain
		paths, err := e.paths()
		if err != nil {
			return err
		}
		// The log matters most when the config is broken.
		if cfg, err := e.config(); l.reach.url == "" && l.reach.port == 0 && (err != nil || !isRemote(cfg)) {
			l.file = paths.Log()
		}
		_, err = untilSignalled(cmd.Context(), e, func(ctx context.Context) (any, error) { return nil, l.run(ctx) })
		return err
	}
	return cmd
}

func (l *logReader) run(ctx context.Context) error {
	defer l.disconnect()
	for first := true; ; first = false {
		tail, err := l.read(ctx)
		switch {
		case err == nil:
			l.printTail(tail, first)
			l.params = protocol.LogsParams{Cursor: &tail.Cursor, Limit: protocol.MaxLogLines, MaxBytes: protocol.MaxLogBytes}
		case first || is[*protocol.Error](err) || l.file != "":
			return err
		case l.remote != nil && ctx.Err() == nil:
			l.note("The connection is lost; trying again.")
			l.disconnect()
		}
		if !l.follow || l.Stdout.Err() != nil || !bell.Sleep(ctx, l.interval) {
			return nil
		}
	}
}

func (l *logReader) disconnect() {
	if l.remote != nil {
		_ = l.remote.Close()
		l.remote = nil
	}
}

func (l *logReader) read(ctx context.Context) (tail logfile.Tail, err error) {
	if l.file != "" {
		return logfile.Read(l.file, l.params.Cursor, l.params.Limit, int64(l.params.MaxBytes))
	}
	if l.remote == nil {
		if l.remote, err = l.connect(ctx, *l.reach); err != nil {
			return tail, err
		}
	}
	return decode[logfile.Tail](l.remote.raw(ctx, "logs.tail", l.params))
}

func (l *logReader) printTail(tail logfile.Tail, first bool) {
	switch {
	case first && l.json:
		_ = l.Stdout.JSONLine(map[string]any{"type": "meta", "file": tail.File, "cursor": tail.Cursor, "size": tail.Size})
	case first && len(tail.Lines) == 0:
		l.note("Nothing is in " + tail.File + " yet.")
	case !first && tail.Truncated:
		l.note("Lines came too fast, and some are left out; see " + tail.File)
	}
	for _, line := range tail.Lines {
		l.printLine(line)
	}
}

func (l *logReader) printLine(line string) {
	out := l.Stdout
	entry, ok := logfile.Parse(line)
	if entry.Time = entry.Time.UTC(); l.localTime {
		entry.Time = entry.Time.Local()
	}
	when := entry.Time.Format("2006-01-02T15:04:05.000Z07:00")
	style := map[string]term.Style{"error": term.Red, "warn": term.Yellow, "debug": term.Dim}[entry.Level]
	switch {
	case l.json && ok:
		_ = out.JSONLine(map[string]string{"type": "log", "time": when, "level": entry.Level, "message": entry.Text, "raw": line})
	case l.json:
		_ = out.JSONLine(map[string]string{"type": "raw", "raw": line})
	case ok:
		out.Linef("%s %s %s", out.Paint(term.Dim, when), out.Paint(style, term.Clean(entry.Level)), term.Clean(entry.Text))
	default:
		out.Linef("%s", term.Clean(line))
	}
}
