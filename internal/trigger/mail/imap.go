package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
)

const (
	// maxBadLogins keeps a wrong password from getting the account locked.
	maxBadLogins = 3
	dialLimit    = 30 * time.Second
	// answerLimit is how long a server may take over one step, the download of a mail included.
	answerLimit = 5 * time.Minute
)

// mailbox is the watch of one IMAP account. It changes nothing on the server, not even a flag.
type mailbox struct {
	Options
	id      string
	account *config.IMAPAccount
}

// connection is one session with the server.
type connection struct {
	*mailbox
	client *imapclient.Client
	// arrived rings when the server tells of new mail.
	arrived bell.Bell
	// watchdog cuts the connection, as the client would wait for ever on a server that has fallen silent.
	watchdog *time.Timer
	cursor   cursor
}

// loginError is a server's refusal of the user or the password.
type loginError struct{ error }

func (m *mailbox) watch(ctx context.Context, report Report) {
	if err := m.account.Unresolved; err != nil {
		report(Blocked, fmt.Errorf("%w; then save the config or restart the gateway", err))
		return
	}
	var pause time.Duration
	for badLogins := 0; ; {
		began := time.Now()
		err := m.session(ctx, func() { badLogins = 0; report(Watching, nil) })
		if ctx.Err() != nil {
			return
		}
		if errors.As(err, new(loginError)) {
			badLogins++
		}
		if badLogins == maxBadLogins {
			report(Blocked, fmt.Errorf("%w; mend the user or password (Gmail and iCloud need an app password), and save the config to try again", err))
			return
		}
		report(Retrying, err)
		if pause = nextPause(pause, began); !bell.Sleep(ctx, pause) {
			return
		}
	}
}

// session reads mail until the connection fails or ctx ends.
func (m *mailbox) session(ctx context.Context, ready func()) error {
	conn, err := m.dial(ctx)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", m.account.Host, err)
	}
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	c := &connection{mailbox: m, arrived: bell.New()}
	c.watchdog = time.AfterFunc(answerLimit, func() { cut(fmt.Errorf("%s has stopped answering", m.account.Host)) })
	defer c.watchdog.Stop()
	if err = c.greet(conn); err == nil {
		defer c.client.Close()
		err = c.open()
	}
	for err == nil {
		if err = c.sweep(ctx); err == nil {
			ready()
			err = c.wait(ctx)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (m *mailbox) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	conn, err := m.Dial(ctx, "tcp", net.JoinHostPort(m.account.Host, strconv.Itoa(m.account.Port)))
	if err != nil || !*m.account.Secure {
		return conn, err
	}
	secured := tls.Client(conn, m.tls())
	if err = secured.HandshakeContext(ctx); err == nil {
		return secured, nil
	}
	_ = conn.Close()
	if errors.As(err, new(tls.RecordHeaderError)) {
		err = fmt.Errorf("port %d does not start with TLS; use port 993, or secure: false for STARTTLS", m.account.Port)
	}
	return nil, err
}

func (m *mailbox) tls() *tls.Config { return &tls.Config{ServerName: m.account.Host, RootCAs: m.Roots} }

func (c *connection) greet(conn net.Conn) (err error) {
	options := &imapclient.Options{
		TLSConfig: c.tls(),
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: func(news *imapclient.UnilateralDataMailbox) {
			if news.NumMessages != nil {
				c.arrived.Ring()
			}
		}},
	}
	if *c.account.Secure || c.account.Local() {
		c.client = imapclient.New(conn, options)
		return nil
	}
	if c.client, err = imapclient.NewStartTLS(conn, options); err != nil {
		return fmt.Errorf("the password is not sent without TLS, and STARTTLS failed: %w; try secure: true and port 993", err)
	}
	return nil
}

// open logs in, and finds the place to go on from.
func (c *connection) open() error {
	err := c.client.Login(c.account.User, c.account.Password.Value()).Wait()
	passing := []imap.ResponseCode{imap.ResponseCodeUnavailable, imap.ResponseCodeLimit, imap.ResponseCodeInUse, imap.ResponseCodeServerBug}
	if refusal, ok := errors.AsType[*imap.Error](err); ok && refusal.Type == imap.StatusResponseTypeNo && !slices.Contains(passing, refusal.Code) {
		return loginError{fmt.Errorf("%s refused the login: %s", c.account.Host, refusal.Text)}
	}
	if err != nil {
		return fmt.Errorf("log in to %s: %w", c.account.Host, err)
	}
	selected, err := c.client.Select(c.account.Mailbox, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("open the mailbox %q: %w", c.account.Mailbox, err)
	}
	return c.resume(selected)
}

// wait returns when there may be new mail. Even with IDLE that is after each poll interval,
// which finds a connection that has died quietly.
func (c *connection) wait(ctx context.Context) (err error) {
	poll := time.Duration(c.account.Watch.PollSeconds) * time.Second
	c.watchdog.Reset(poll + answerLimit)
	var idle *imapclient.IdleCommand
	if c.account.Watch.Mode != "interval" && c.client.Caps().Has(imap.CapIdle) {
		if idle, err = c.client.Idle(); err != nil {
			return err
		}
	}
	select {
	case <-c.arrived:
	case <-time.After(poll):
	case <-c.client.Closed():
		err = fmt.Errorf("%s closed the connection", c.account.Host)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if idle != nil {
		err = cmp.Or(err, idle.Close())
	}
	switch {
	case err != nil:
		return err
	case idle != nil:
		return idle.Wait()
	default:
		// This has the server look for new mail.
		return c.client.Noop().Wait()
	}
}
