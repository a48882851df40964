package hook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	// bodyTimeout is how long a sender has to send its body, and again to read the answer.
	bodyTimeout = 30 * time.Second
	// maxGmailBody bounds a batch of mail, and maxDrained what is read of a refused body.
	maxGmailBody = 32 << 20
	maxDrained   = 64 << 20
	// retrySeconds is how long a sender is asked to wait when there is no room.
	retrySeconds = "30"
)

// Mount returns the service if the request is for it, and else nil.
func (s *Service) Mount(r *http.Request) http.Handler {
	hooks := &s.Config().Hooks
	if rest, ok := strings.CutPrefix(r.URL.Path, hooks.Path); hooks.Enabled && ok && (rest == "" || rest[0] == '/') {
		return s
	}
	return nil
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := s.admit(w, r)
	if c == nil {
		return
	}
	// A sender that gives up waiting for a transform may never send again, so the work goes on.
	a, err := s.take(context.WithoutCancel(r.Context()), c)
	switch {
	case err != nil:
		s.refuse(w, c, refusalOf(err))
	case a.outcome == protocol.HookFiltered:
		w.WriteHeader(http.StatusNoContent)
	case a.wait:
		s.await(w, r, a)
	default:
		respond(w, http.StatusOK, a)
	}
}

// admit returns an authentic request as a call, and answers any other.
func (s *Service) admit(w http.ResponseWriter, r *http.Request) *call {
	cfg := s.Config()
	c := &call{cfg: cfg, at: s.DB.Now(), path: strings.Trim(strings.TrimPrefix(r.URL.Path, cfg.Hooks.Path), "/"), query: r.URL.Query()}
	signed := mappingsFor(cfg, c.path, func(s *config.HookSignature) bool { return s != nil })
	if c.mappings = mappingsFor(cfg, c.path, unsigned); hasToken(r, cfg) && (len(signed) == 0 || len(c.mappings) > 0) {
		c.auth = byToken
	}
	switch {
	case c.query.Has("token"):
		say(w, http.StatusBadRequest, "The hook token must be sent as Authorization: Bearer <token> or X-OpenClaw-Token, never in the URL.")
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		say(w, http.StatusMethodNotAllowed, "Method Not Allowed")
	case c.auth == "" && len(signed) == 0:
		s.turnAway(w, r, errors.New("the token is missing or wrong"))
	case c.path == "":
		say(w, http.StatusNotFound, "Not Found")
	default:
		if !s.read(w, r, c) {
			return nil
		}
		err := c.verify(signed)
		if c.auth != "" {
			s.Throttle(r, true)
			return c
		}
		if c.checksCertificate(signed) {
			respond(w, http.StatusOK, answer{})
			return nil
		}
		s.turnAway(w, r, err)
	}
	return nil
}

func hasToken(r *http.Request, cfg *config.Config) bool {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	offered := cmp.Or(strings.TrimSpace(bearer), r.Header.Get("X-Openclaw-Token"))
	// Digests have one length, so the comparison tells nothing of the token's.
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(cfg.Hooks.Token.Value()))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && offered != ""
}

// verify gives the call those of some mappings whose signature it has, if there are any.
func (c *call) verify(signed []*config.HookMapping) (failure error) {
	var valid []*config.HookMapping
	for _, m := range signed {
		if id, err := verify(m.Signature, c.headers, c.body, c.at); err != nil {
			failure = cmp.Or(failure, err)
		} else if valid = append(valid, m); len(valid) == 1 {
			c.auth, c.senderID = m.Signature.Scheme, id
		}
	}
	if len(valid) > 0 {
		c.mappings = valid
	}
	return failure
}

// turnAway stores nothing, so that strangers cannot fill the history.
func (s *Service) turnAway(w http.ResponseWriter, r *http.Request, why error) {
	if wait := s.Throttle(r, false); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		say(w, http.StatusTooManyRequests, "Too Many Requests")
		return
	}
	s.Log.Warn("refused a hook that is not authentic", "path", shortName(r.URL.Path), "address", r.RemoteAddr, "reason", why)
	say(w, http.StatusUnauthorized, "Unauthorized")
}

func bodyLimit(c *call) int64 {
	hooks := &c.cfg.Hooks
	if c.path != config.GmailHook || c.auth != byToken {
		return int64(hooks.MaxBodyBytes)
	}
	// gog sends a hundred changes at once, and never again. JSON makes a mail's text longer.
	return max(int64(hooks.MaxBodyBytes), min(maxGmailBody, 100*(3*int64(hooks.Gmail.MaxBytes)+8192)))
}

// read gives the call its headers and body, or answers the request and returns false.
func (s *Service) read(w http.ResponseWriter, r *http.Request, c *call) bool {
	c.headers = make(map[string]string, len(r.Header)+1)
	c.headers["host"] = r.Host
	for name, values := range r.Header {
		if !slices.Contains([]string{"Authorization", "X-Openclaw-Token"}, name) {
			c.headers[strings.ToLower(name)] = strings.Join(values, ", ")
		}
	}
	control, limit := http.NewResponseController(w), bodyLimit(c)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	_ = control.SetWriteDeadline(time.Time{})
	var body bytes.Buffer
	var err error
	if r.ContentLength <= limit {
		_, err = body.ReadFrom(io.LimitReader(r.Body, limit+1))
	}
	switch c.body = body.Bytes(); {
	case max(r.ContentLength, int64(len(c.body))) > limit:
		s.Log.Warn("refused a hook whose body is over hooks.maxBodyBytes", "path", shortName(r.URL.Path), "limit", limit)
		// To close on unread data resets the connection, and the sender would never see the answer.
		_ = control.EnableFullDuplex()
		w.Header().Set("Connection", "close")
		respond(w, http.StatusRequestEntityTooLarge, answer{Error: "payload too large"})
		_ = control.Flush()
		_, _ = io.CopyN(io.Discard, r.Body, maxDrained)
	case errors.Is(err, os.ErrDeadlineExceeded):
		respond(w, http.StatusRequestTimeout, answer{Error: "request body timeout"})
	case err != nil:
		respond(w, http.StatusBadRequest, answer{Error: "the body broke off"})
	default:
		// A deadline that passed would end the request's context.
		_ = control.SetReadDeadline(time.Time{})
		return true
	}
	return false
}

func (s *Service) refuse(w http.ResponseWriter, c *call, r *refusal) {
	if r.status >= http.StatusInternalServerError {
		s.Log.Error("a hook failed", "path", shortName(c.path), "delivery", c.id, "err", r)
	}
	switch r.status {
	case http.StatusNotFound:
		say(w, r.status, "Not Found")
		return
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", retrySeconds)
	}
	respond(w, r.status, answer{Error: c.cfg.Redact(r.message)})
}

// await answers once the run has ended and its result has had a first try at delivery.
func (s *Service) await(w http.ResponseWriter, r *http.Request, a answer) {
	ended, err := s.Queue.Await(r.Context(), a.RunID, func(now *run.Run) bool {
		return now == nil || now.State.Ended() && now.Sent.Status != run.Pending
	})
	if err != nil {
		respond(w, http.StatusServiceUnavailable, answer{RunID: a.RunID, Error: "the wait was cut short; the run is stored and goes on"})
		return
	}
	if ended != nil {
		a.Completion = completionOf(ended)
	}
	respond(w, http.StatusOK, a)
}

func respond(w http.ResponseWriter, status int, a answer) {
	a.OK = status == http.StatusOK
	body, _ := json.Marshal(a) // It holds only text, numbers and flags.
	send(w, status, "application/json; charset=utf-8", body)
}

func say(w http.ResponseWriter, status int, text string) {
	send(w, status, "text/plain; charset=utf-8", []byte(text))
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bodyTimeout))
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
