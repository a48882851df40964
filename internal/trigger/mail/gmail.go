package mail

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	// watchLifetime is a little less than the seven days after which Google ends a watch.
	watchLifetime = 6 * 24 * time.Hour
	// catchUp is how long Pub/Sub is given to push again what it could not while gog was down.
	catchUp = 5 * time.Minute
	// blockedPause is how long a watcher that needs a person waits to see if one has come.
	blockedPause = 15 * time.Minute
)

// Gmail is the watch of a Gmail account. Google tells Pub/Sub of new mail, Pub/Sub
// pushes to `gog gmail watch serve`, and that reads the mail and posts it to the gateway.
type Gmail struct {
	config.Gmail
	HookToken config.Secret
	cfg       *config.Config
	// revoked says that gog has met a revoked grant since the last renewal. It drops
	// that push, and reads the mail only at the next one, which a renewal brings about.
	revoked atomic.Bool
}

// NewGmail returns the watch that a config asks for, of a gateway at an address.
func NewGmail(cfg *config.Config, gateway *net.TCPAddr) *Gmail {
	g := &Gmail{Gmail: cfg.Hooks.Gmail, HookToken: cfg.Hooks.Token, cfg: cfg}
	host := "127.0.0.1"
	if gateway.IP != nil && !gateway.IP.IsUnspecified() {
		host = gateway.IP.String()
	}
	g.HookURL = cmp.Or(g.HookURL, "http://"+net.JoinHostPort(host, strconv.Itoa(gateway.Port))+cfg.Hooks.Path+"/"+config.GmailHook)
	return g
}

func (g *Gmail) startArgs() []string {
	return []string{"gog", "gmail", "watch", "start", "--account", g.Account, "--label", g.Label, "--topic", g.Topic}
}

// serveArgs leaves out --exclude-labels, which early releases of gog refuse. The hook skips those mails itself.
func (g *Gmail) serveArgs() []string {
	args := []string{
		"gog", "gmail", "watch", "serve", "--account", g.Account, "--bind", g.Serve.Bind, "--port", strconv.Itoa(g.Serve.Port),
		"--path", g.Serve.Path, "--token", g.PushToken.Value(), "--hook-url", g.HookURL, "--hook-token", g.HookToken.Value(),
	}
	if *g.IncludeBody {
		args = append(args, "--include-body")
	}
	return append(args, "--max-bytes", strconv.Itoa(g.MaxBytes))
}

// Check says what keeps the watch from starting, as far as that needs no program to be run.
func (g *Gmail) Check() error {
	for _, setting := range [][2]string{
		{"hooks.gmail.account", g.Account}, {"hooks.gmail.topic", g.Topic},
		{"hooks.gmail.pushToken", g.PushToken.Value()}, {"hooks.token", g.HookToken.Value()},
	} {
		if setting[1] == "" {
			return fmt.Errorf("%s is not set; run: openclaw webhooks gmail setup --account %s", setting[0], cmp.Or(g.Account, "ADDRESS"))
		}
	}
	if err := g.needs("gog"); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(g.Serve.Bind, strconv.Itoa(g.Serve.Port)))
	if err != nil {
		return g.portProblem(err)
	}
	return listener.Close()
}

func (g *Gmail) portProblem(err error) error {
	return fmt.Errorf("gog cannot listen on port %d (%w); stop the other watcher or program there, or change hooks.gmail.serve.port", g.Serve.Port, err)
}

// Watch keeps gog running and Google's watch renewed, until ctx ends.
func (g *Gmail) Watch(ctx context.Context, procs *proc.Scope, log *slog.Logger, report Report) {
	var pause time.Duration
	for exposed := !g.tunnelled(); ctx.Err() == nil; {
		if err := g.Check(); err != nil {
			// Looking again starts nothing.
			report(Blocked, err)
			bell.Sleep(ctx, steadyAfter)
			continue
		}
		if !exposed {
			// Tailscale remembers it, so a failure now need not mean that no push arrives.
			_, err := g.expose(ctx, procs)
			if exposed = err == nil; err != nil {
				log.Warn("the Gmail watcher may not be reachable from Google", "err", err)
			}
		}
		began := time.Now()
		// gog cannot serve without the state that a start leaves, which may be why it keeps exiting.
		err := g.session(ctx, procs, log, report, pause > firstPause)
		switch {
		case ctx.Err() != nil:
		case errors.As(err, new(blockage)):
			report(Blocked, err)
			bell.Sleep(ctx, blockedPause)
		default:
			report(Retrying, err)
			pause = nextPause(pause, began)
			bell.Sleep(ctx, pause)
		}
	}
}

// session is one life of `gog gmail watch serve`.
func (g *Gmail) session(ctx context.Context, procs *proc.Scope, log *slog.Logger, report Report, afresh bool) error {
	// Each start moves gog's cursor to the present, past any mail that came while it was
	// down. So a watch that still holds is renewed only once that mail has been pushed.
	if afresh || time.Since(g.renewedAt()) > watchLifetime {
		if err := g.renew(ctx, procs); err != nil {
			return err
		}
	}
	process, err := procs.Start(proc.Spec{Argv: g.serveArgs(), Env: g.cfg.ToolEnv(), Combined: true})
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	var lastWords string
	var beside sync.WaitGroup
	beside.Go(func() { lastWords = g.relay(process.Stdout, log, end) })
	beside.Go(func() { end(g.keepRenewed(ctx, procs, log)) })
	report(Watching, nil)
	select {
	case <-process.Done():
		// Its last words may still be in the pipe.
		bell.Sleep(ctx, 200*time.Millisecond)
	case <-ctx.Done():
	}
	cause := context.Cause(ctx)
	end(nil)
	process.Stop()
	if beside.Wait(); cause != nil {
		return cause
	}
	return g.gogFailure("gog gmail watch serve", process.ExitCode(), lastWords)
}

// relay logs what gog prints, and returns the last of it. A revoked grant does not make
// gog exit, so it ends the session here; Pub/Sub keeps what it cannot push from then on.
func (g *Gmail) relay(output io.Reader, log *slog.Logger, end func(error)) (last string) {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if line := g.hide(strings.TrimSpace(lines.Text())); line != "" {
			last = line
			log.Info("gog printed", "text", line)
			if strings.Contains(line, revokedGrant) {
				g.revoked.Store(true)
				end(g.signInProblem(errors.New(line)))
			}
		}
	}
	_, _ = io.Copy(io.Discard, output) // A line too long to read must not block gog.
	return last
}

// keepRenewed returns when ctx ends or a renewal is blocked.
func (g *Gmail) keepRenewed(ctx context.Context, procs *proc.Scope, log *slog.Logger) error {
	every := min(time.Duration(g.RenewEveryMinutes)*time.Minute, watchLifetime)
	// Short waits, since timers stand still while the host is suspended.
	for bell.Sleep(ctx, min(every, catchUp)) {
		if time.Since(g.renewedAt()) < every && !g.revoked.Load() {
			continue
		}
		if err := g.renew(ctx, procs); errors.As(err, new(blockage)) {
			return err
		} else if err != nil && ctx.Err() == nil {
			log.Warn("the Gmail watch could not be renewed yet", "err", err)
		}
	}
	return nil
}

// renewal is the last start of a watch. It is in a file, as is gog's own state, which it goes with.
type renewal struct {
	Args []string  `json:"args"`
	At   time.Time `json:"at"`
}

func (g *Gmail) renewalFile() string { return g.cfg.Paths.Private("gmail-watch.json") }

// renewedAt is zero if this watch is not known to have been started.
func (g *Gmail) renewedAt() time.Time {
	var last renewal
	data, err := os.ReadFile(g.renewalFile())
	if err != nil || json.Unmarshal(data, &last) != nil || !slices.Equal(last.Args, g.startArgs()) {
		return time.Time{}
	}
	return last.At
}

func (g *Gmail) renew(ctx context.Context, procs *proc.Scope) error {
	_, err := g.run(ctx, procs, g.startArgs()...)
	if failed, ok := errors.AsType[*exitError](err); ok {
		return g.gogFailure(failed.command, failed.code, failed.said)
	}
	if err != nil {
		return err
	}
	g.revoked.Store(false)
	data, err := json.Marshal(renewal{g.startArgs(), time.Now()})
	if err != nil {
		return err
	}
	return atomicfile.Write(g.renewalFile(), data)
}

// revokedGrant is OAuth's code for a refresh token that is no longer good. gog only prints it.
const revokedGrant = "invalid_grant"

// gog's exit codes for what needs a person. Its early releases have only 1 and gogUsage.
const (
	gogUsage      = 2
	gogAuth       = 4
	gogPermission = 6
	gogConfig     = 10
)

func (g *Gmail) gogFailure(command string, code int, said string) error {
	err := &exitError{command, code, said}
	switch {
	case code == gogAuth || strings.Contains(said, revokedGrant) || strings.Contains(said, "gog auth add"):
		return g.signInProblem(err)
	case strings.Contains(said, "address already in use"):
		return blockage{g.portProblem(err)}
	case code == gogUsage || code == gogPermission || code == gogConfig:
		return blockage{err}
	}
	return err
}

func (g *Gmail) signInProblem(err error) error {
	return blockage{fmt.Errorf("the grant from Google is missing or revoked (%w); run: gog auth add %s --services gmail", err, g.Account)}
}
