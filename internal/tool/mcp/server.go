package mcp

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/backoff"
	"github.com/openclawgo/openclaw-go/internal/tool"
)

const (
	defaultStartLimit = 30 * time.Second
	defaultCallLimit  = time.Minute
	// slowPatience is how long a turn waits for a server whose last start timed out.
	slowPatience = 3 * time.Second

	// firstBackoff doubles with each failure in a row, up to maxBackoff.
	firstBackoff = 5 * time.Second
	maxBackoff   = 5 * time.Minute
	// maxReason is how many characters of a failure are logged and shown.
	maxReason = 3000
)

// server is one entry of mcp.servers, until the config changes it.
type server struct {
	pool     *Pool
	name     string
	settings *config.MCPServer
	cfg      *config.Config
	shared   *link

	tools []listedTool
	// failure is why the last start failed, and no other is tried before retryAt.
	failure  error
	timedOut bool
	backoff  time.Duration
	retryAt  time.Time
	// logged is the last fault in the log, which is not repeated until a call has worked.
	logged string
}

func (s *server) startLimit() time.Duration {
	return cmp.Or(time.Duration(s.settings.ConnectionTimeoutMs)*time.Millisecond, defaultStartLimit)
}

func (s *server) callLimit() time.Duration {
	return cmp.Or(time.Duration(s.settings.RequestTimeoutMs)*time.Millisecond, defaultCallLimit)
}

func (s *server) known() []listedTool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.tools
}

// linkOf returns the link that a run uses.
func (s *server) linkOf(scope *tool.Scope) *link {
	if !scope.Request.Payload.Turn.Isolated {
		return s.shared
	}
	return tool.Hold(scope.Held, fmt.Sprintf("mcp %p", s), func() (*link, func()) {
		own := &link{server: s, procs: scope.Procs}
		return own, own.closeAndWait
	})
}

// failed notes a start that did not work. The caller holds the pool's lock.
func (s *server) failed(err error, timedOut bool) {
	s.failure, s.timedOut = err, timedOut
	s.backoff = backoff.Next(s.backoff, firstBackoff, maxBackoff)
	s.retryAt = time.Now().Add(s.backoff)
}

// started notes a start that worked. The caller holds the pool's lock.
func (s *server) started(tools []listedTool) {
	s.tools, s.failure, s.timedOut, s.backoff, s.retryAt = tools, nil, false, 0, time.Time{}
}

// report logs a fault, unless the log already says the same of this server.
func (s *server) report(message string, err error) {
	s.pool.mu.Lock()
	repeated := s.logged == message
	s.logged = message
	s.pool.mu.Unlock()
	if !repeated {
		s.pool.log.Warn(message, "server", s.name, "err", err)
	}
}

// reason is an error's text, fit to show. Some services keep their key in the
// path of their URL, so only its host is named.
func (s *server) reason(err error) string {
	text := err.Error()
	if u, err := url.Parse(strings.TrimSpace(s.settings.URL)); err == nil && len(u.RequestURI()) > 1 {
		text = strings.ReplaceAll(text, u.Host+u.RequestURI(), u.Host)
	}
	return clip.Chars(s.cfg.Redact(text), maxReason)
}
