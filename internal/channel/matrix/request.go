package matrix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/wire"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

const (
	requestTimeout  = 30 * time.Second
	transferTimeout = 5 * time.Minute
	maxAnswerBytes  = 64 << 20
	maxRefusalBytes = 64 << 10
)

type object = map[string]any

// request is one call of the API. It has a body of JSON or a file, or neither.
type request struct {
	method, path string
	query        url.Values
	body         any
	file         *channel.File
	timeout      time.Duration
}

// api is the path of an endpoint of the client API.
func api(segments ...string) string {
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return "/_matrix/client/v3/" + strings.Join(segments, "/")
}

func refusedWith(err error, status int) bool {
	refused, ok := errors.AsType[*wire.Refusal](err)
	return ok && refused.Status == status
}

// lasting reports whether err is a refusal that trying again will not change, and
// that says nothing about the account as a whole.
func lasting(err error) bool {
	refused, ok := errors.AsType[*wire.Refusal](err)
	return ok && !refused.Kind.Transient() && refused.Status != http.StatusUnauthorized
}

func (d *Driver) get(ctx context.Context, path string, answer any) error {
	return d.call(ctx, request{method: http.MethodGet, path: path}, answer)
}

// call makes a request as the account's user, and decodes the answer unless that is nil.
func (d *Driver) call(ctx context.Context, r request, answer any) error {
	s, err := d.signIn(ctx, nil)
	if err != nil {
		return err
	}
	err = d.exchange(ctx, s.Token, r, answer)
	if refusedWith(err, http.StatusUnauthorized) && d.account.Password.IsSet() {
		if s, err = d.signIn(ctx, s); err == nil {
			err = d.exchange(ctx, s.Token, r, answer)
		}
	}
	return err
}

func (d *Driver) exchange(ctx context.Context, token string, r request, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.timeout, requestTimeout))
	defer cancel()
	body, err := d.open(ctx, token, r)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes))
	if err != nil {
		return d.client.Unanswered(err, false)
	}
	if answer == nil {
		answer = new(any)
	}
	// Events hold whatever their senders put there. One with a field of the wrong type must not block the rest.
	if err := json.Unmarshal(data, answer); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return notMatrix()
	}
	return nil
}

// open returns the body of a successful answer.
func (d *Driver) open(ctx context.Context, token string, r request) (io.ReadCloser, error) {
	outgoing, err := r.build(ctx, d.client.URL(""))
	if err != nil {
		return nil, run.Fail(run.Invalid, "cannot make the request to Matrix: %v", err)
	}
	if token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Transport: d.client.Transport}
	if r.method != http.MethodGet {
		// A redirect would turn a send into a GET, or pass the password on.
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(outgoing)
	if err != nil {
		return nil, d.client.Unanswered(err, false)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // what has come will do
	refused := d.client.Refused(response, said)
	refused.Unsure = false // Only Send can tell that a request posts a message.
	for _, secret := range []string{token, d.account.Password.Value()} {
		if secret != "" {
			refused.Message = strings.ReplaceAll(refused.Message, secret, "***")
		}
	}
	return nil, refused
}

func (r request) build(ctx context.Context, server string) (*http.Request, error) {
	address := strings.TrimSuffix(server+r.path+"?"+r.query.Encode(), "?")
	var body []byte
	if r.body != nil {
		var err error
		if body, err = plainjson.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Content-Type", "application/json")
	if r.file == nil {
		return outgoing, nil
	}
	info, err := os.Stat(r.file.Path)
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Content-Type", cmp.Or(r.file.MediaType, "application/octet-stream"))
	if outgoing.ContentLength = info.Size(); info.Size() > 0 {
		outgoing.GetBody = func() (io.ReadCloser, error) { return os.Open(r.file.Path) }
		outgoing.Body, err = outgoing.GetBody()
	}
	return outgoing, err
}

func notMatrix() *run.Failure {
	return run.Fail(run.ServerError, "the homeserver's address answered, but not as Matrix does; check channels.matrix.homeserver")
}

func explain(refusal *wire.Refusal) {
	var said struct {
		Code         string `json:"errcode"`
		Reason       string `json:"error"`
		RetryAfterMs uint32 `json:"retry_after_ms"`
	}
	// A body that is not JSON leaves Code empty, which says it all.
	_ = json.Unmarshal(refusal.Body, &said)
	refusal.Message = fmt.Sprintf("Matrix refused the request (%d %.60s: %.300s)", refusal.Status, said.Code, said.Reason)
	switch {
	case said.Code == "":
		refusal.Message = fmt.Sprintf("the homeserver's address answered HTTP %d, but not as Matrix does", refusal.Status)
		if !refusal.Kind.Transient() {
			refusal.Message += "; check channels.matrix.homeserver"
		}
	case refusal.Status == http.StatusUnauthorized:
		refusal.Message += "; check channels.matrix.accessToken"
	case refusal.Status == http.StatusForbidden:
		refusal.Kind = run.Denied
	}
	refusal.RetryAfter = max(refusal.RetryAfter, time.Duration(said.RetryAfterMs)*time.Millisecond)
}
