package model

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	probeTimeout = 2500 * time.Millisecond
	// probeMemory is how long one finding serves every run.
	probeMemory = 5 * time.Minute
)

// Reachable returns chain without the targets whose provider is on this machine
// or network and is down. Others are not probed. If none is left, the error is a
// *run.Failure of kind Network; if ctx has ended, it is the cause of that.
func (c *Client) Reachable(ctx context.Context, chain []Target) ([]Target, error) {
	var up []Target
	var reasons []string
	for _, target := range chain {
		down := c.prober.check(ctx, target)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case down == nil:
			up = append(up, target)
		default:
			reasons = append(reasons, fmt.Sprintf("%s is not reachable at %s (%v)", target, origin(target), down))
		}
	}
	if len(up) == 0 {
		return nil, run.Fail(run.Network, "the local model %s; start its server, or correct its baseUrl in models.providers",
			strings.Join(reasons, " and "))
	}
	return up, nil
}

// Forget drops the findings that providers are down, so that the next run looks again.
func (c *Client) Forget() {
	c.prober.mu.Lock()
	defer c.prober.mu.Unlock()
	maps.DeleteFunc(c.prober.findings, func(_ string, f finding) bool { return f.down != nil })
}

// prober remembers which local servers answer.
type prober struct {
	transport *http.Transport
	flights   singleflight.Group

	mu       sync.Mutex
	findings map[string]finding // by origin
}

type finding struct {
	at   time.Time
	down error
}

func newProber(dial func(ctx context.Context, network, address string) (net.Conn, error)) *prober {
	return &prober{
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true},
		findings:  map[string]finding{},
	}
}

// check returns why the target's server is down, or nil.
func (p *prober) check(ctx context.Context, target Target) error {
	if !isLocal(target.Host()) {
		return nil
	}
	server := origin(target)
	if known, ok := p.recall(server); ok {
		return known.down
	}
	// The probe serves every caller, so it does not end with the one that began it.
	flight := p.flights.DoChan(server, func() (any, error) {
		known, ok := p.recall(server)
		if !ok {
			began := time.Now()
			known = p.note(server, finding{at: began, down: p.probe(context.WithoutCancel(ctx), target)})
		}
		return nil, known.down
	})
	select {
	case result := <-flight:
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// probe asks for the list of models, without credentials: any answer will do.
// A bare connect would not, since a forwarded port accepts with nothing behind it.
func (p *prober) probe(ctx context.Context, target Target) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("no answer in %v", probeTimeout))
	defer cancel()
	address := origin(target) + strings.TrimRight(target.url().EscapedPath(), "/") + "/models"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	resp, err := p.transport.RoundTrip(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	return nil
}

func (p *prober) recall(server string) (finding, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known, ok := p.findings[server]
	return known, ok && time.Since(known.at) < probeMemory
}

// note keeps the newer of a finding and the one it has, and returns that.
func (p *prober) note(server string, found finding) finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !found.at.Before(p.findings[server].at) {
		p.findings[server] = found
	}
	return p.findings[server]
}

// markUp counts an answer as a probe, so a provider in use is never probed.
func (p *prober) markUp(target Target) {
	if isLocal(target.Host()) {
		p.note(origin(target), finding{at: time.Now()})
	}
}

// doubt withdraws the finding that a server is up, after it refused a call.
func (p *prober) doubt(target Target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if server := origin(target); p.findings[server].down == nil {
		delete(p.findings, server)
	}
}

// origin names a target's server, with no credentials.
func origin(target Target) string {
	base := target.url()
	return base.Scheme + "://" + base.Host
}

func isLocal(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		addr = addr.Unmap()
		return addr.IsLoopback() || addr.IsPrivate() || addr.IsUnspecified()
	}
	host = "." + strings.TrimSuffix(host, ".")
	return strings.HasSuffix(host, ".localhost") || strings.HasSuffix(host, ".local")
}
