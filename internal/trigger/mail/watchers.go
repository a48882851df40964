// Package mail watches mailboxes: Gmail through the program gog, which posts to the
// gmail hook, and any other through IMAP. Package hook makes the runs.
package mail

import (
	"context"
	"crypto/x509"
	"log/slog"
	"net"
	"reflect"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/backoff"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
	"github.com/openclawgo/openclaw-go/internal/trigger/hook"
)

// Options are what Watchers are made of.
type Options struct {
	DB     *store.DB
	Config func() *config.Config
	Procs  *proc.Scope
	// Take is hook.Service.TakeMail.
	Take func(ctx context.Context, account string, mail hook.Mail, advance func(*store.Tx) error) error
	// LookupTXT finds the DNS records by which a sender is verified.
	LookupTXT func(ctx context.Context, name string) ([]string, error)
	// Dial reaches an IMAP server, whose certificate is checked against Roots, or else the system's.
	Dial  func(ctx context.Context, network, address string) (net.Conn, error)
	Roots *x509.CertPool
	// Clustered reports whether gateways are serving a database that several may share.
	Clustered func() bool
	Log       *slog.Logger
}

// Watchers keeps one watcher running for each mailbox of the config.
type Watchers struct {
	Options
	// Gateway is where gog is to post. It is set before Run.
	Gateway *net.TCPAddr
	// changed rings for the config, and news for states.
	changed, news bell.Bell

	mu sync.Mutex
	// states is nil except during Run.
	states map[string]State
}

// New returns watchers that do nothing until Run.
func New(options Options) *Watchers {
	return &Watchers{Options: options, changed: bell.New(), news: bell.New()}
}

// Rouse has Run look at the config again. That also gives each blocked watcher another try.
func (w *Watchers) Rouse() { w.changed.Ring() }

// watcher is the watch of one mailbox under some settings.
type watcher struct {
	address  string
	settings any
	run      func(context.Context, Report)
	// stop returns once nothing of the watcher is left.
	stop func()
}

// Run watches until ctx ends. It may then be called again.
func (w *Watchers) Run(ctx context.Context) {
	w.setStates(map[string]State{})
	defer w.setStates(nil)
	var publishing sync.WaitGroup
	defer publishing.Wait()
	publishing.Go(func() { w.publish(ctx) })
	running := map[string]*watcher{}
	for ctx.Err() == nil {
		// A ring from before this look at the config is no reason for another.
		select {
		case <-w.changed:
		default:
		}
		wanted := w.wanted()
		for name, old := range running {
			if next := wanted[name]; next == nil || !reflect.DeepEqual(old.settings, next.settings) || w.blocked(name) {
				old.stop()
				delete(running, name)
			}
		}
		for name, next := range wanted {
			if running[name] == nil {
				running[name] = next
				w.start(ctx, name, next)
			}
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
		}
	}
	for _, old := range running {
		old.stop()
	}
}

func (w *Watchers) wanted() map[string]*watcher {
	cfg, wanted := w.Config(), map[string]*watcher{}
	if hooks := cfg.Hooks; hooks.Enabled && hooks.Gmail.Account != "" && cfg.Getenv("OPENCLAW_SKIP_GMAIL_WATCHER") != "1" {
		g := NewGmail(cfg, w.Gateway)
		wanted[config.GmailHook] = &watcher{address: g.Account, settings: []any{g.serveArgs(), g.startArgs(), g.Tailscale, g.RenewEveryMinutes}, run: func(ctx context.Context, report Report) {
			g.Watch(ctx, w.Procs, w.Log, report)
		}}
	}
	for id, account := range cfg.IMAP {
		box := &mailbox{Options: w.Options, id: id, account: account}
		wanted["imap/"+id] = &watcher{address: account.User, settings: account, run: box.watch}
	}
	return wanted
}

func (w *Watchers) start(ctx context.Context, name string, next *watcher) {
	report := func(status Status, problem error) {
		state := State{Name: name, Address: next.address, Status: status}
		if problem != nil {
			state.Problem = w.Config().Redact(problem.Error())
		}
		w.note(state)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	report(Starting, nil)
	running.Go(func() { next.run(ctx, report) })
	next.stop = func() {
		cancel()
		running.Wait()
		w.forget(name)
	}
}

const (
	firstPause   = 2 * time.Second
	longestPause = 5 * time.Minute
	// steadyAfter is how long a watcher must have lasted for its failure to count as the first.
	steadyAfter = time.Minute
)

// nextPause follows the last pause, and the failure of a try that began at a time.
func nextPause(last time.Duration, began time.Time) time.Duration {
	if time.Since(began) >= steadyAfter {
		last = 0
	}
	return backoff.Next(last, firstPause, longestPause)
}

// blockage is a failure that trying again will not mend.
type blockage struct{ error }

func (b blockage) Unwrap() error { return b.error }
