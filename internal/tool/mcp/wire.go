package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const (
	// maxMessage is the most bytes in one message from a server.
	maxMessage = 16 << 20
	// farewell is how long a server gets to end its session in good order.
	farewell = 500 * time.Millisecond
)

var errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)

// wire carries one connection's messages.
type wire interface {
	transport() sdk.Transport
	// explain adds what the wire knows about a failure.
	explain(err error) error
	// cut ends all reads and writes, and what was started for them.
	cut()
}

// dial returns the wire that a server's settings ask for. It is cut when life ends.
func dial(life context.Context, s *server, procs *proc.Scope) (wire, error) {
	settings := s.settings
	if settings.Problem != "" {
		return nil, errors.New(settings.Problem)
	}
	if strings.TrimSpace(settings.Command) != "" {
		return startProgram(s, procs)
	}
	endpoint, err := url.Parse(strings.TrimSpace(settings.URL))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, fmt.Errorf(`mcp.servers.%s needs a "command", or a "url" that starts with http:// or https://`, s.name)
	}
	r := &remote{endpoint: endpoint, headers: settings.Headers, base: http.DefaultTransport.(*http.Transport).Clone()}
	switch kind := strings.ToLower(strings.TrimSpace(cmp.Or(settings.Transport, settings.Type))); kind {
	case "", "sse":
	case "streamable-http", "http":
		r.streamable = true
	default:
		return nil, fmt.Errorf(`mcp.servers.%s has a url and the transport %.40q; use "streamable-http" or "sse"`, s.name, kind)
	}
	r.life = life
	return r, nil
}

// remote is a server that is reached over HTTP.
type remote struct {
	life       context.Context
	endpoint   *url.URL
	headers    map[string]config.Secret
	streamable bool
	base       *http.Transport
	// status is that of the first answer.
	status atomic.Int32
}

func (r *remote) transport() sdk.Transport {
	client := &http.Client{Transport: r}
	if r.streamable {
		return &sdk.StreamableClientTransport{Endpoint: r.endpoint.String(), HTTPClient: client, MaxEventSize: maxMessage}
	}
	return &sdk.SSEClientTransport{Endpoint: r.endpoint.String(), HTTPClient: client, MaxEventSize: maxMessage}
}

func (r *remote) explain(err error) error {
	switch status := r.status.Load(); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf(`%w; give it a valid token in "headers", since OAuth sign-in is not supported`, err)
	case status < http.StatusBadRequest || status > http.StatusNotAcceptable:
		return err
	case r.streamable:
		return fmt.Errorf(`%w; check its url, or try transport: "sse"`, err)
	default:
		return fmt.Errorf(`%w; check its url, or try transport: "streamable-http"`, err)
	}
}

func (r *remote) cut() { r.base.CloseIdleConnections() }

// RoundTrip sends the configured headers to the configured origin alone, wherever
// a redirect leads, and lets no request outlive the connection.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, done := r.bound(req)
	req = req.Clone(ctx)
	if req.URL.Scheme == r.endpoint.Scheme && strings.EqualFold(req.URL.Host, r.endpoint.Host) {
		for name, value := range r.headers {
			req.Header.Set(name, value.Value())
		}
	}
	resp, err := r.base.RoundTrip(req)
	if err != nil {
		done()
		return nil, err
	}
	r.status.CompareAndSwap(0, int32(resp.StatusCode))
	if forgotten, isCall := ctx.Value(forgottenKey{}).(*atomic.Bool); isCall && r.hasForgotten(req, resp.StatusCode) {
		forgotten.Store(true)
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
	}
	resp.Body = body{resp.Body, done}
	return resp, nil
}

func (r *remote) bound(req *http.Request) (ctx context.Context, done func()) {
	if req.Method == http.MethodDelete {
		// This ends the server's session, after the connection's life has ended.
		req.Close = true
		return context.WithTimeout(req.Context(), farewell)
	}
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(r.life, cancel)
	return ctx, func() { stop(); cancel() }
}

// body calls done when it is closed.
type body struct {
	io.ReadCloser
	done func()
}

// Read rewords the limit's error, which speaks of a request.
func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = errTooLarge
	}
	return n, err
}

func (b body) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
