// Package browser is the tool that lets a model use the user's Chromium or Chrome.
//
// Runs share one browser, which lives only while one of them has a tab. Each run
// sees its own tabs alone. Every connection of the browser goes through a proxy in
// this process, which judges the address as it dials.
//
// The package speaks the DevTools protocol itself, because it needs few commands,
// must bound a message's size, and must take over a pop-up before its scripts run.
package browser

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
	"github.com/openclawgo/openclaw-go/internal/sys/netguard"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	startTimeout = time.Minute
	pollInterval = 50 * time.Millisecond
)

// Browser starts and stops the browser for the runs of one process.
type Browser struct {
	procs *proc.Scope
	dial  netguard.DialFunc
	// overPort has the browser listen on a port, where a child cannot be given pipes.
	overPort bool

	// turn is held to change what follows. It is a channel so that a run can stop waiting.
	turn chan struct{}
	// running has more than one browser only after the config has changed, or one has crashed.
	running []*instance
	closed  bool
}

// New starts nothing. procs must live until after Close.
func New(procs *proc.Scope) *Browser {
	return &Browser{procs: procs, overPort: runtime.GOOS == "windows", turn: make(chan struct{}, 1)}
}

// Close stops the browser, whatever tabs it has, and waits until it is gone.
func (b *Browser) Close() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	for _, in := range b.running {
		in.stop()
	}
	b.running, b.closed = nil, true
}

// acquire returns a browser that follows a config. The caller releases it.
func (b *Browser) acquire(ctx context.Context, cfg *config.Config) (*instance, error) {
	wanted, err := planOf(cfg)
	if err != nil {
		return nil, err
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if b.closed {
		return nil, proc.ErrClosed
	}
	for _, in := range b.running {
		if in.conn.alive() && reflect.DeepEqual(in.plan, wanted) {
			in.users++
			return in, nil
		}
	}
	in := &instance{plan: wanted, users: 1, tabs: map[string]*tab{}}
	if err := b.start(ctx, in, cfg); err != nil {
		in.stop()
		return nil, fmt.Errorf("start the browser: %w", err)
	}
	b.running = append(b.running, in)
	return in, nil
}

func (b *Browser) start(ctx context.Context, in *instance, cfg *config.Config) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, run.Fail(run.Timeout, "it was not ready within %s", startTimeout))
	defer cancel()
	if in.proxy, err = startProxy(in.plan.policy.Dialer(b.dial)); err != nil {
		return err
	}
	in.ends = append(in.ends, in.proxy.close)
	if in.plan.endpoint != nil {
		return in.attach(ctx)
	}
	return in.launch(ctx, b.procs, cfg, b.overPort)
}

// release stops a browser after its last user. The next start waits for that, and so finds the profile free.
func (b *Browser) release(in *instance) {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	in.users--
	if i := slices.Index(b.running, in); i >= 0 && in.users == 0 {
		b.running = slices.Delete(b.running, i, i+1)
		in.stop()
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	bell.Sleep(ctx, d)
	return context.Cause(ctx)
}
