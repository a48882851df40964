// Package wire is what the HTTP drivers share: one try of a request, the event
// stream and the failures that come back, and the work that makes any transcript
// and any tool schema acceptable to a provider.
//
// Of the official SDKs only OpenAI's event stream decoder is linked. Their root
// packages register the types of every service at start, so importing one for any
// purpose adds megabytes to the binary and slows each CLI call. Tests with the
// build tag sdk hold each driver's requests and replies against the SDK's own.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

const (
	// maxWireBytes limits a response. A stream takes some 300 bytes for each token.
	maxWireBytes = 128 << 20
	// idleConnsPerHost lets that many parallel runs keep their connections.
	idleConnsPerHost = 64
	// pingAfter is the silence after which an HTTP/2 connection is checked. All
	// calls to a host share one, so a dead one has to be noticed.
	pingAfter = 30 * time.Second
)

// NewClient returns a pool of connections. It takes proxies from the environment
// and nothing else, so a key meant for one provider cannot reach another.
func NewClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns = 4 * idleConnsPerHost
	transport.MaxIdleConnsPerHost = idleConnsPerHost
	// The tools alone fill the default twice over, which would split every request.
	transport.WriteBufferSize = 16 << 10
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

// checkRedirect follows a redirect only if it repeats the request on the same
// server. Any other comes back as the response, to be reported.
func checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || req.Method != first.Method || req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// Call is one request to a model.
type Call struct {
	Target model.Target
	// Path is joined to the base URL. A first element that the base URL ends in is not doubled.
	Path   string
	Header http.Header
	Body   any
	// Draft receives the answer.
	Draft Draft
}

// Header returns the headers that every request has, with the key in keyHeader,
// or as a bearer token if that is empty. The provider's own headers replace any other.
func Header(target model.Target, keyHeader string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"openclaw-go"}}
	switch key := strings.TrimSpace(target.Key.Value()); {
	case key == "":
	case keyHeader == "" || target.SendsBearer():
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set(keyHeader, key)
	}
	for name, value := range target.Headers {
		header.Set(name, strings.TrimSpace(value.Value()))
	}
	return header
}

// Stream makes the call as model.Driver describes it.
func (c Call) Stream(ctx context.Context, client *http.Client, alive func()) iter.Seq2[model.Event, error] {
	return func(yield func(model.Event, error) bool) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		resp, err := c.post(ctx, client, alive)
		if err != nil {
			yield(model.Event{}, err)
			return
		}
		defer resp.Body.Close()
		reader := replyReader{target: c.Target, draft: c.Draft, hangUp: hangUp, emit: func(text string) bool {
			return yield(model.Event{Text: text}, nil)
		}}
		reply, err := reader.read(resp)
		if !errors.Is(err, errLeft) {
			yield(model.Event{Reply: reply}, err)
		}
	}
}

// post sends the request, and returns the response if its status is a success.
func (c Call) post(ctx context.Context, client *http.Client, alive func()) (*http.Response, error) {
	body, err := plainjson.Marshal(c.Body)
	if err != nil {
		return nil, run.Fail(run.Invalid, "encode the request: %v", err)
	}
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Target.BaseURL, bytes.NewReader(body))
	if err != nil { // Its text would show the URL's credentials.
		return nil, run.Fail(run.Invalid, "models.providers.%s.baseUrl is not a URL", c.Target.Provider)
	}
	path := c.Path
	if first, rest, ok := strings.Cut(path, "/"); ok && strings.HasSuffix(strings.TrimRight(out.URL.Path, "/"), "/"+first) {
		path = rest
	}
	// Joining keeps the query, where Azure has its api-version.
	out.URL.Path = cmp.Or(out.URL.Path, "/")
	out.URL, out.Header = out.URL.JoinPath(path), c.Header
	// llama-server closes a connection just after a stream, without saying so. This
	// header, which is not sent, has the transport repeat a request that finds a kept
	// connection dead.
	out.Header["X-Idempotency-Key"] = nil

	resp, err := client.Do(out)
	if err != nil {
		return nil, connectionFailure(c.Target, err)
	}
	alive()
	resp.Body = meteredBody{http.MaxBytesReader(nil, resp.Body, maxWireBytes), alive}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, statusFailure(c.Target, resp)
	}
	return resp, nil
}

// meteredBody reports that bytes arrive.
type meteredBody struct {
	io.ReadCloser
	alive func()
}

func (b meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.alive()
	}
	return n, err
}
