// Package netguard keeps a URL that a model chose from reaching this machine or
// its private networks.
//
// The check runs on each socket just before it connects, so it judges the address
// that is really dialled: after DNS, and anew for every redirect.
package netguard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/openclawgo/openclaw-go/internal/run"
)

const idleTimeout = 30 * time.Second

// DialFunc connects with a dialer whose Control function is the guard. One that
// does not use the dialer must call Control with the address that it resolved.
type DialFunc func(dialer *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)

// Policy says what may be reached. The zero value is every public address and no other.
type Policy struct {
	// Private allows every address.
	Private bool
	// Trusted hosts may have any address.
	Trusted []string
	// Only, unless it is empty, lists the hosts that may be reached at all.
	// "*.example.com" stands for the subdomains.
	Only []string
	// Blocked hosts, written as in Only, are never reached, whatever else allows them.
	Blocked []string
	// Ranges are allowed although they are not public.
	Ranges []netip.Prefix
	// Advice ends a refusal, and says how to allow what was refused.
	Advice string
}

// Client returns a client that connects only to public addresses, on any port. A
// refusal wraps a *run.Failure of kind Denied. A nil dial is the real network.
// Callers set the time limit, with their request's context.
func Client(dial DialFunc) *http.Client {
	return Policy{Advice: "to use it, set the URL yourself with the CLI or in the config"}.Client(dial)
}

// Client is the package's Client under a policy.
func (p Policy) Client(dial DialFunc) *http.Client {
	// No proxy: it would connect on our behalf, to an address that is never checked.
	return &http.Client{Transport: escaping{&http.Transport{
		DialContext:       p.Dialer(dial),
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   idleTimeout,
	}}}
}

// escaping sends a query as a browser does. net/http escapes only the path, and servers refuse
// the spaces and the letters beyond ASCII that models, and some redirects, leave in a query.
type escaping struct{ *http.Transport }

func (e escaping) RoundTrip(request *http.Request) (*http.Response, error) {
	var query []byte
	for _, b := range []byte(request.URL.RawQuery) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			query = fmt.Appendf(query, "%%%02X", b)
		} else {
			query = append(query, b)
		}
	}
	request = request.Clone(request.Context())
	request.URL.RawQuery = string(query)
	return e.Transport.RoundTrip(request)
}

// Dialer returns a function that makes the connections that the policy allows.
func (p Policy) Dialer(dial DialFunc) func(ctx context.Context, network, address string) (net.Conn, error) {
	if dial == nil {
		dial = (*net.Dialer).DialContext
	}
	guarded := &net.Dialer{Control: p.control()}
	open := &net.Dialer{Control: func(string, string, syscall.RawConn) error { return nil }}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err == nil {
			err = p.CheckName(host)
		}
		switch {
		case err != nil:
			return nil, err
		case p.Private || listed(p.Trusted, host):
			return dial(open, ctx, network, address)
		}
		return dial(guarded, ctx, network, address)
	}
}

// CheckName refuses a host that the policy rules out by its name alone.
func (p Policy) CheckName(host string) error {
	switch {
	case listed(p.Blocked, host):
		return run.Fail(run.Denied, "%s is on the config's list of blockedHostnames", host)
	case len(p.Only) > 0 && !listed(p.Only, host):
		return run.Fail(run.Denied, "%s is not among the hosts that the config allows; %s", host, p.Advice)
	}
	return nil
}

func (p Policy) control() func(network, address string, conn syscall.RawConn) error {
	guardian := ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(p.Ranges...), ssrf.WithAllowedV6Prefixes(p.Ranges...))
	return func(network, address string, conn syscall.RawConn) error {
		if guardian.Safe(network, address, conn) != nil {
			return run.Fail(run.Denied, "%s is not a public address, and a URL that a model chose may reach no other; %s",
				address, p.Advice)
		}
		return nil
	}
}

// IsPublic reports whether the zero Policy allows an address.
func IsPublic(addr netip.Addr) bool {
	network := "tcp6"
	if addr = addr.Unmap(); addr.Is4() {
		network = "tcp4"
	}
	return Policy{}.control()(network, netip.AddrPortFrom(addr, 443).String(), nil) == nil
}

func listed(patterns []string, host string) bool {
	host = plainHost(host)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if domain, ok := strings.CutPrefix(plainHost(pattern), "*."); ok {
			return strings.HasSuffix(host, "."+domain)
		}
		return host == plainHost(pattern)
	})
}

func plainHost(host string) string {
	return strings.ToLower(strings.Trim(strings.TrimSuffix(strings.TrimSpace(host), "."), "[]"))
}

// IsWeb reports whether a URL is http or https, and names a host.
func IsWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
