package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

const (
	// callTimeout is the default of --timeout.
	callTimeout = 30 * time.Second
	// probeTimeout is that of the gateway commands, and the limit of any handshake.
	probeTimeout = 10 * time.Second
)

// reach says how a command reaches the gateway.
type reach struct {
	url, token, password string
	port                 int
	timeout              time.Duration
	expectFinal          bool
	offline              offline
}

// offline is what a command does when the gateway cannot be reached.
type offline int

const (
	needGateway offline = iota
	readLocally
	editLocally
	executeLocally
)

// addReachFlags declares the flags that every call of the gateway takes.
func addReachFlags(cmd *cobra.Command, timeout time.Duration, whenDown offline) *reach {
	r := &reach{timeout: timeout, offline: whenDown}
	flags := cmd.Flags()
	flags.StringVar(&r.url, "url", "", "The gateway's ws:// `URL`; needs --token or --password")
	usage.Var(cmd, &r.port, "port", usage.Port, "The `PORT` of a gateway on this machine")
	flags.StringVar(&r.token, "token", "", "The gateway's `TOKEN`")
	flags.StringVar(&r.password, "password", "", "The gateway's `PASSWORD`")
	usage.Var(cmd, &r.timeout, "timeout", usage.Positive(time.Millisecond), "How long to wait for an answer, in `MS` (default "+duration.Format(timeout)+")")
	flags.BoolVar(&r.expectFinal, "expect-final", false, "Wait for the final response of a method that has two")
	flags.Lookup("expect-final").Hidden = true
	usage.Section(cmd, "Connection", "url")
	return r
}

// address returns the gateway's URL. It loads the config unless --url is given, as
// the configured credential never goes to an address from the command line.
func (e *env) address(r reach) (string, error) {
	if r.url != "" {
		if r.port != 0 {
			return "", usage.Errorf("Choose --url or --port, not both.")
		}
		if r.token == "" && r.password == "" {
			return "", usage.Errorf("--url needs --token or --password: the configured credentials are not sent to it.")
		}
		return r.url, nil
	}
	cfg, err := e.config()
	if err != nil {
		return "", err
	}
	if r.port != 0 {
		return fmt.Sprintf("ws://127.0.0.1:%d", r.port), nil
	}
	return e.GatewayURL(cfg), nil
}

func (e *env) dial(ctx context.Context, r reach) (protocol.Caller, error) {
	address, err := e.address(r)
	if err != nil {
		return nil, err
	}
	credential := cmp.Or(r.token, r.password)
	if credential == "" {
		if credential, err = credentialFor(ctx, e.loaded, address); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, min(r.timeout, probeTimeout))
	defer cancel()
	caller, err := e.Dial(ctx, address, credential)
	if is[*protocol.Error](err) && r.token == "" && r.password == "" {
		err = fmt.Errorf("%w\nThe gateway there may belong to another profile, or have been started with --token. "+
			"Give this profile a gateway.port of its own in %s, or set OPENCLAW_GATEWAY_TOKEN", err, shortPath(e.loaded.Paths))
	}
	return caller, err
}

const urlVariable = "OPENCLAW_GATEWAY_URL"

// credentialFor keeps the config's credential from a machine that only a variable names.
func credentialFor(ctx context.Context, cfg *config.Config, address string) (string, error) {
	if address != cfg.Getenv(urlVariable) || address == cfg.Gateway.Remote.URL || !isElsewhere(address) {
		return cfg.GatewayCredential(ctx)
	}
	if credential := cmp.Or(cfg.Getenv("OPENCLAW_GATEWAY_TOKEN"), cfg.Getenv("OPENCLAW_GATEWAY_PASSWORD")); credential != "" {
		return credential, nil
	}
	return "", errors.New(urlVariable + " names another machine, which is not sent the configured credential: set OPENCLAW_GATEWAY_TOKEN too")
}

// isRemote reports whether the gateway keeps its state on another machine.
func isRemote(cfg *config.Config) bool {
	return cfg.Gateway.Mode == "remote" || isElsewhere(cfg.Getenv(urlVariable))
}

func isElsewhere(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Hostname() == "localhost" {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return err != nil || !ip.IsLoopback()
}

// client is an open way to the gateway's methods.
type client struct {
	protocol.Caller
	timeout time.Duration
	// embedded means that the gateway is down, and the methods run in this process.
	embedded bool
}

// connect reaches the gateway or, where r allows it, the state directory.
func (e *env) connect(ctx context.Context, r reach) (*client, error) {
	caller, err := e.dial(ctx, r)
	switch {
	case err == nil:
		return &client{Caller: caller, timeout: r.timeout}, nil
	case !errors.Is(err, protocol.ErrUnreachable) || r.url != "" || r.port != 0 || isRemote(e.loaded):
		return nil, err
	case r.offline == needGateway:
		return nil, fmt.Errorf("%w; start it with: openclaw gateway", err)
	}
	if caller, err = e.Embed(ctx, e.loaded.Paths, r.offline == executeLocally, e.Stderr); err != nil {
		return nil, fmt.Errorf("the gateway is not running, and its state cannot be opened: %w", err)
	}
	return &client{Caller: caller, timeout: r.timeout, embedded: true}, nil
}

// with connects, says so if the gateway is down, and runs work.
func (e *env) with(ctx context.Context, r *reach, work func(*client) error) error {
	c, err := e.connect(ctx, *r)
	if err != nil {
		return err
	}
	if !c.embedded {
		defer func() { _ = c.Close() }() // work may replace the connection.
		return work(c)
	}
	switch r.offline {
	case editLocally:
		e.note("The gateway is not running: changes are saved, but no job runs until you start it with: openclaw gateway")
	case executeLocally:
		e.note("The gateway is not running: sending from this process.")
	default:
		e.note("The gateway is not running: reading the state directory.")
	}
	// Closing an embedded core writes its files, which can fail.
	return errors.Join(work(c), c.Close())
}

// send makes one request, within the timeout.
func (c *client) send(ctx context.Context, request protocol.Request) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	payload, err := c.Call(ctx, request)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer to %s within %s; it may still take effect, and --timeout waits longer: %w", request.Method, duration.Format(c.timeout), err)
	}
	return payload, err
}

func (c *client) raw(ctx context.Context, method string, params any) (json.RawMessage, error) {
	return c.send(ctx, protocol.Request{Method: method, Params: params})
}

// decode reads the result of a call.
func decode[T any](payload json.RawMessage, err error) (T, error) {
	var result T
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(payload, &result); err != nil {
		return result, fmt.Errorf("read the gateway's answer: %w", err)
	}
	return result, nil
}

// fetch makes a command's only call.
func (e *env) fetch(ctx context.Context, r *reach, method string, params any) (payload json.RawMessage, err error) {
	err = e.with(ctx, r, func(c *client) error {
		payload, err = c.raw(ctx, method, params)
		return err
	})
	return payload, err
}

// noParams are the params of a method that takes none.
type noParams struct{}
