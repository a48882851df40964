package mail

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/store/storetest"
	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
	"github.com/openclawgo/openclaw-go/internal/trigger/hook"
)

// office is watchers and a mail server in memory.
type office struct {
	*Watchers
	t     *testing.T
	user  *imapmemserver.User
	port  int
	cfg   atomic.Pointer[config.Config]
	taken chan hook.Mail
	stop  func()
}

// newOffice offers STARTTLS with the certificates, if there are any, and then no login without it.
func newOffice(t *testing.T, certificates ...tls.Certificate) *office {
	t.Parallel()
	var startTLS *tls.Config
	if certificates != nil {
		startTLS = &tls.Config{Certificates: certificates}
	}
	o := &office{t: t, user: imapmemserver.NewUser("me", "pass-1234"), taken: make(chan hook.Mail, 100)}
	must(t, o.user.Create("INBOX", nil))
	users := imapmemserver.New()
	users.AddUser(o.user)
	server := imapserver.New(&imapserver.Options{
		InsecureAuth: startTLS == nil, TLSConfig: startTLS, Logger: log.New(io.Discard, "", 0),
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return users.NewSession(), nil, nil
		},
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	o.port = listener.Addr().(*net.TCPAddr).Port
	db := storetest.Open(t)
	o.Watchers = New(Options{DB: db, Config: o.cfg.Load, Log: slog.New(slog.DiscardHandler), Take: func(_ context.Context, _ string, mail hook.Mail, advance func(*store.Tx) error) error {
		defer func() { o.taken <- mail }()
		return db.Write(advance)
	}})
	o.Clustered = func() bool { return false }
	// Every host is this server.
	o.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, listener.Addr().String())
	}
	o.configure("")
	return o
}

func (o *office) configure(settings string) {
	o.cfg.Store(configWith(o.t, fmt.Sprintf(`port: %d, senderAuth: {min: "unverified"}, %s`, o.port, settings)))
	o.Rouse()
}

func (o *office) start(until Status) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { o.Run(ctx) })
	o.stop = func() { cancel(); running.Wait() }
	o.t.Cleanup(o.stop)
	o.await(until)
}

// awaitProblem waits for the watcher to fail in a way.
func (o *office) awaitProblem(want string) {
	o.t.Helper()
	if !rig.Until(time.Minute, func() bool { return strings.Contains(fmt.Sprint(o.States()), want) }) {
		o.t.Fatalf("want %s, got %v", want, o.States())
	}
}

func (o *office) await(status Status) {
	o.t.Helper()
	if !rig.Until(time.Minute, func() bool { states := o.States(); return len(states) == 1 && states[0].Status == status }) {
		o.t.Fatalf("want %s, got %v", status, o.States())
	}
}

func (o *office) deliver(from, subject string, arrived time.Time) {
	_, err := o.user.Append("INBOX", bytes.NewReader(crlf("From: "+from+"\nSubject: "+subject+"\n\ntext")), &imap.AppendOptions{Time: arrived})
	must(o.t, err)
}

// expect checks what is taken next: a mail's subject, or why it is refused.
func (o *office) expect(want string) {
	o.t.Helper()
	select {
	case mail := <-o.taken:
		if mail.Subject+mail.Refusal != want {
			o.t.Fatalf("got %+v, want %s", mail, want)
		}
	case <-time.After(time.Minute):
		o.t.Fatalf("no mail %s; %v", want, o.States())
	}
}

func TestTheCursorSurvivesARestartAndANewNumbering(t *testing.T) {
	const kim = "kim@example.com"
	o, hourAgo := newOffice(t), time.Now().Add(-time.Hour)
	o.deliver(kim, "older", hourAgo.Add(-time.Hour))
	o.deliver(kim, "there before", hourAgo)
	o.start(Watching)
	o.stop()
	o.deliver("x@other.example", "spam", hourAgo)
	o.deliver(kim, "while down", hourAgo)
	o.start(Watching)
	o.expect("x@other.example is not in allowedSenders")
	o.expect("while down")
	o.stop()

	must(t, o.user.Delete("INBOX"))
	must(t, o.user.Create("INBOX", nil))
	o.deliver(kim, "long gone from memory", hourAgo.Add(-time.Minute))
	o.deliver(kim, "there before", time.Now())
	o.deliver(kim, "during the move", hourAgo.Add(time.Minute))
	o.deliver(kim, "while down", hourAgo)
	o.start(Watching)
	o.expect("during the move")
	o.stop()
	o.deliver(kim, "afterwards", hourAgo.Add(-time.Minute))
	o.start(Watching)
	o.expect("afterwards")
}

func TestAWrongPasswordStopsTheWatcherUntilTheConfigChanges(t *testing.T) {
	o := newOffice(t)
	o.configure(`password: "wrong-1234"`)
	o.start(Blocked)
	if problem := o.States()[0].Problem; !strings.Contains(problem, "refused the login") {
		t.Error(problem)
	}
	o.configure("")
	o.await(Watching)
}

func TestPausesGrowAndStartAgainAfterASteadyRun(t *testing.T) {
	var last time.Duration
	var pauses []time.Duration
	for range 100 {
		last = nextPause(last, time.Now())
		pauses = append(pauses, last)
	}
	if got := fmt.Sprint(pauses[:3], pauses[99], nextPause(last, time.Now().Add(-time.Hour))); got != "[2s 4s 8s] 5m0s 2s" {
		t.Error(got)
	}
}

func TestAPasswordThatCannotBeHadBlocksOnlyItsWatcher(t *testing.T) {
	o := newOffice(t)
	o.configure(`password: "${NO_SUCH_IMAP_PASSWORD}"`)
	o.start(Blocked)
	o.awaitProblem("NO_SUCH_IMAP_PASSWORD")
	o.configure("")
	o.await(Watching)
}

func TestSTARTTLSNeedsACertificateForTheHost(t *testing.T) {
	// Its certificate is for example.com.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	o := newOffice(t, lender.TLS.Certificates...)
	o.Roots = x509.NewCertPool()
	o.Roots.AddCert(lender.Certificate())
	o.configure(`host: "example.com"`)
	o.start(Watching)
	o.deliver("kim@example.com", "in private", time.Now())
	o.expect("in private")
	o.configure(`host: "other.example"`)
	o.awaitProblem("not other.example")
	o.configure(`host: "example.com", secure: true`)
	o.awaitProblem("secure: false for STARTTLS")
}

func TestNoPasswordGoesToAnotherMachineWithoutTLS(t *testing.T) {
	o := newOffice(t)
	o.configure(`host: "example.com"`)
	o.start(Retrying)
	o.awaitProblem("the password is not sent without TLS")
}

func TestAnotherGatewayKnowsHowTheWatchersAreDoing(t *testing.T) {
	steward := newOffice(t)
	steward.Clustered = func() bool { return true }
	other := &office{Watchers: New(steward.Options), t: t}
	steward.start(Watching)
	other.await(Watching)
	steward.configure(`mailbox: "Nowhere"`)
	other.awaitProblem("Nowhere")
	// With every gateway down, what the last one said no longer holds.
	if other.Clustered = func() bool { return false }; len(other.States()) != 0 {
		t.Error(other.States())
	}
}
