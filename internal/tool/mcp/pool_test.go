package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclawgo/openclaw-go/internal/tool"
)

func eachTransport(t *testing.T, extra string, test func(*bench)) {
	for _, transport := range []string{"stdio", "streamable-http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			b := newBench(t)
			b.configure(`{mcp: {servers: {s: {%s, %s}}}}`, b.settings(transport), extra)
			test(b)
		})
	}
}

func TestToolsOfEveryPageAreOfferedAndCalled(t *testing.T) {
	eachTransport(t, "", func(b *bench) {
		r := b.turn(false)
		want := []string{"s__crash", "s__echo", "s__env", "s__fail", "s__grow", "s__hang"}
		if got := tool.Names(r.tools); !slices.Equal(got, want) {
			b.Fatalf("got %v, want %v; the log has %q", got, want, b.read("log"))
		}
		if slices.ContainsFunc(r.tools, func(offered tool.Tool) bool { return offered.ReadOnly }) {
			b.Error("a hint made a tool read-only")
		}
		b.has(string(r.tools[0].Parameters), `"properties":{}`)
		b.has(r.ok("s__echo", `{"id":9007199254740993}`), "9007199254740993")
		r.fails("s__fail", `{"why":"no such note"}`, "no such note")
		r.fails("s__echo", `"{broken"`, "send the call again")
		if b.pool.Close(); b.read("log") != "" {
			b.Errorf("the log has %q", b.read("log"))
		}
	})
}

func TestAServersFilterHidesItsTools(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {toolFilter: {include: ["e*", "fail"], exclude: ["env"]}, %s}}}}`, b.stdio("well"))
	if got, want := tool.Names(b.turn(false).tools), []string{"s__echo", "s__fail"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAChangedListReachesLaterTurns(t *testing.T) {
	eachTransport(t, "", func(b *bench) {
		b.turn(false).ok("s__grow", `{}`)
		b.soon("the new tool", func() bool { return slices.Contains(tool.Names(b.turn(false).tools), "s__new-tool") })
		b.has(b.turn(false).ok("s__new-tool", `{"a":1}`), `"a"`)
	})
}

func TestACallIsCancelledWithItsRun(t *testing.T) {
	eachTransport(t, "", func(b *bench) {
		r, aborted := b.turn(false), errors.New("aborted")
		ctx, abort := context.WithCancelCause(b.Context())
		ended := make(chan error)
		go func() { _, err := r.call(ctx, "s__hang", `{}`); ended <- err }()
		b.soon("the call", func() bool { return strings.Contains(b.read("calls"), "hang") })
		if abort(aborted); !errors.Is(<-ended, aborted) {
			b.Error("the call did not end with the run's cause")
		}
		b.soon("the server to be told", func() bool { return strings.Contains(b.read("calls"), "cancelled") })
		r.ok("s__echo", `{}`)
	})
}

func TestACallThatHangsEndsAtItsLimit(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s, requestTimeoutMs: 50}}}}`, b.stdio("well"))
	b.turn(false).fails("s__hang", `{}`, "requestTimeoutMs", "may or may not have taken effect")
	b.soonNoneRuns()
}

func TestACrashedServerIsStartedAgainAndItsCallIsNotRepeated(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	r := b.turn(false)
	r.fails("s__crash", `{}`, "may or may not have taken effect")
	r.ok("s__echo", `{}`)
	if calls := b.read("calls"); calls != "crash\necho\n" {
		t.Errorf("the calls were %q", calls)
	}
	b.wantServers(2, 1)
}

// refusals are how servers answer for a session that they do not know.
var refusals = []struct {
	status int
	body   string
}{
	{http.StatusNotFound, "no"},
	{http.StatusBadRequest, "no"},
	{http.StatusNotFound, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"no"}}`},
	{http.StatusBadRequest, `{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"no"}}`},
}

func TestACallGoesThroughOnceAfterTheServerHasForgottenItsSession(t *testing.T) {
	for _, refusal := range refusals {
		b := newBench(t)
		server := newServer(filepath.Join(b.dir, "calls"))
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
		var latest, forgotten atomic.Value
		b.configure(`{mcp: {servers: {s: {type: "http", url: %q}}}}`, b.listen(func(w http.ResponseWriter, r *http.Request) {
			switch session := r.Header.Get("Mcp-Session-Id"); {
			case r.Method == http.MethodGet:
				w.WriteHeader(http.StatusMethodNotAllowed)
			case forgotten.Load() == session:
				http.Error(w, refusal.body, refusal.status)
			default:
				latest.Store(session)
				handler.ServeHTTP(w, r)
			}
		}))
		b.turn(false).ok("s__echo", `{}`)
		forgotten.Store(latest.Load())
		if b.turn(false).ok("s__echo", `{}`); strings.Count(b.read("calls"), "echo") != 2 {
			t.Errorf("after %v the calls are %q", refusal, b.read("calls"))
		}
	}
}

func TestACallThatFailsInTheSameWayInALiveSessionIsNotRepeated(t *testing.T) {
	for _, refusal := range refusals {
		b := newBench(t)
		server := newServer(filepath.Join(b.dir, "calls"))
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
		var calls atomic.Int32
		b.configure(`{mcp: {servers: {s: {type: "http", url: %q}}}}`, b.listen(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(strings.NewReader(string(body))); !strings.Contains(string(body), "tools/call") {
				handler.ServeHTTP(w, r)
				return
			}
			calls.Add(1)
			http.Error(w, refusal.body, refusal.status)
		}))
		if b.turn(false).fails("s__echo", `{}`, "may or may not"); calls.Load() != 1 {
			t.Errorf("after %v it was sent %d times", refusal, calls.Load())
		}
	}
}

func TestRunsShareOneServerUntilThePoolCloses(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	b.pool.Reload(b.cfg)
	b.wantServers(0, 0)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			r := b.turn(false)
			defer r.scope.Held.Close()
			if _, err := r.call(t.Context(), "s__echo", `{}`); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	b.wantServers(1, 1)
	b.pool.Close()
	b.wantServers(1, 0)
}

func TestAnIsolatedRunHasItsOwnServerOnlyWhenItNeedsOne(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	first := b.turn(true)
	first.ok("s__echo", `{}`)
	first.scope.Held.Close()
	b.wantServers(1, 0)

	second := b.turn(true)
	b.wantServers(1, 0)
	b.turn(false).ok("s__echo", `{}`)
	second.ok("s__echo", `{}`)
	b.wantServers(3, 2)
	second.scope.Held.Close()
	b.wantServers(3, 1)
}

func TestAnIdleServerClosesAndComesBack(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {sessionIdleTtlMs: 1, servers: {s: {%s}}}}`, b.stdio("well"))
	r := b.turn(false)
	b.soonNoneRuns()
	r.ok("s__echo", `{}`)
	b.soonNoneRuns()
}

func TestAReloadClosesOnlyWhatChanged(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	r := b.turn(false)
	b.configure(`{cron: {enabled: false}, mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	b.turn(false).ok("s__echo", `{}`)
	b.wantServers(1, 1)

	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("differently"))
	b.pool.Reload(b.cfg)
	b.soonNoneRuns()
	b.has(r.ok("s__env", `{}`), "SERVE=differently")

	b.configure(`{}`)
	b.pool.Reload(b.cfg)
	b.soonNoneRuns()
	r.fails("s__echo", `{}`, "taken out of the config")
}

func TestAServerThatCannotStartIsLoggedOnceAndLeftOut(t *testing.T) {
	tests := []struct {
		name     string
		settings func(*bench) string
		want     []string
	}{
		{"exits", func(b *bench) string { return b.stdio("broken") }, []string{"cannot log in with [redacted]"}},
		{"hangs", func(b *bench) string { return b.stdio("silent") + ", connectionTimeoutMs: 50" }, []string{"connectionTimeoutMs"}},
		{"no such program", func(*bench) string { return `command: "no-such-program"` }, []string{"mcp.servers.bad", "no-such-program"}},
		{"no settings", func(*bench) string { return "" }, []string{"needs a"}},
		{"unset variable", func(*bench) string { return `command: "x", env: {A: "${NOBODY_SET_THIS}"}` }, []string{"NOBODY_SET_THIS"}},
		{"refuses", func(b *bench) string {
			return fmt.Sprintf(`url: %q`, b.listen(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
		}, []string{"Unauthorized", "headers"}},
		{"speaks the other transport", func(b *bench) string {
			return strings.Replace(b.settings("streamable-http"), "streamable-http", "sse", 1)
		}, []string{"streamable-http"}},
		{"hangs up", func(b *bench) string {
			return fmt.Sprintf(`url: "%s/secret-path"`, b.listen(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		}, []string{"127.0.0.1"}},
		{"never answers", func(b *bench) string {
			url := b.listen(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() })
			return fmt.Sprintf(`url: %q, type: "http", connectionTimeoutMs: 50`, url)
		}, []string{"connectionTimeoutMs"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			b := newBench(t)
			b.configure(`{mcp: {servers: {bad: {%s}, good: {%s}}}}`, test.settings(b), b.settings("sse"))
			b.turn(false).ok("good__echo", `{}`)
			b.pool.mu.Lock()
			b.pool.servers["bad"].retryAt = time.Time{}
			b.pool.mu.Unlock()
			if got := tool.Names(b.turn(true).tools); len(got) != 6 {
				t.Errorf("the tools are %v", got)
			}
			log := b.read("log")
			if b.has(log, test.want...); strings.Count(log, "\n") != 1 || strings.Contains(log, "secret-") {
				t.Errorf("the log has %q", log)
			}
			b.soonNoneRuns()
		})
	}
}

func TestAFailedServerIsLeftAloneForAWhile(t *testing.T) {
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("broken"))
	b.pool.Reload(b.cfg)
	b.pool.servers["s"].backoff = maxBackoff
	b.turn(false)
	b.turn(true)
	b.soonNoneRuns()
	b.wantServers(1, 0)
}

func TestAProgramGetsOnlyItsOwnVariables(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "gateway-secret-1")
	t.Setenv("UNRELATED", "1")
	b := newBench(t)
	b.configure(`{mcp: {servers: {s: {%s}}}}`, b.stdio("well"))
	env := b.turn(false).ok("s__env", `{}`)
	if b.has(env, "PATH=", "NOTES_TOKEN=[redacted]"); strings.Contains(env, "OPENAI") || strings.Contains(env, "UNRELATED") {
		t.Errorf("the program has %q", env)
	}
}

func TestHeadersDoNotFollowARedirectElsewhere(t *testing.T) {
	b := newBench(t)
	var got atomic.Value
	other := b.listen(func(w http.ResponseWriter, r *http.Request) { got.Store(r.Header.Get("X-Key")); http.NotFound(w, r) })
	url := b.listen(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusTemporaryRedirect) })
	b.configure(`{mcp: {servers: {s: {url: %q, headers: {"X-Key": "remote-secret-1"}}}}}`, url)
	if b.turn(false); got.Load() != nil {
		t.Errorf("the other server was called, with the key %q", got.Load())
	}
}

func TestPolicyDecidesWhetherAServerStarts(t *testing.T) {
	tests := []struct {
		name, tools string
		narrow      []string
		starts      bool
	}{
		{"no policy", `{}`, nil, true},
		{"minimal profile", `{profile: "minimal"}`, nil, false},
		{"profile widened by one tool", `{profile: "minimal", alsoAllow: ["S__echo"]}`, nil, true},
		{"all servers denied", `{deny: ["bundle-mcp"]}`, nil, false},
		{"this server denied", `{deny: ["s__*"]}`, nil, false},
		{"one tool denied", `{deny: ["s__echo"]}`, nil, true},
		{"others allowed", `{allow: ["read", "t__*", "sessions_*"]}`, nil, false},
		{"globs that overlap", `{allow: ["s__e*"]}`, []string{"*ho"}, true},
		{"run without tools", `{}`, []string{}, false},
		{"run with built-in tools", `{}`, []string{"group:openclaw"}, false},
		{"run with one of its tools", `{}`, []string{"s__echo"}, true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			b := newBench(t)
			var asked atomic.Bool
			url := b.listen(func(w http.ResponseWriter, r *http.Request) { asked.Store(true); http.NotFound(w, r) })
			b.configure(`{tools: %s, mcp: {servers: {s: {url: %q}}}}`, test.tools, url)
			if b.turn(false, test.narrow...); asked.Load() != test.starts {
				t.Errorf("asked is %v", asked.Load())
			}
		})
	}
}
