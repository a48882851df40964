package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/backoff"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 5 * time.Minute
	// maxSending bounds the requests under way, over all targets.
	maxSending = 64
	// At a stop, requests may start for lastStart and be answered until lastAnswer.
	lastStart  = time.Second
	lastAnswer = 3 * time.Second
)

// senders are the goroutines that send: one for each target with open messages,
// so a target that is down holds up no other.
type senders struct {
	mu sync.Mutex
	// A stop ends these in turn: there is no more waiting for a retry, then no new
	// request, and last those under way are cut off.
	waiting, starting, sending stage
	bells                      map[string]bell.Bell
	places                     chan struct{}
	group                      sync.WaitGroup
	// polled is the last message that Poll has seen.
	polled int64
}

type stage struct {
	context.Context
	end context.CancelFunc
}

func newStage() stage {
	ctx, end := context.WithCancel(context.Background())
	return stage{ctx, end}
}

// Start lets the outbox send. The gateway also takes up what was left unsent.
func (o *Outbox) Start() error {
	s := &o.senders
	s.mu.Lock()
	s.waiting, s.starting, s.sending = newStage(), newStage(), newStage()
	s.bells, s.places = map[string]bell.Bell{}, make(chan struct{}, maxSending)
	s.mu.Unlock()
	return o.Recover()
}

// Stop sends what can go at once, for a moment, and then waits for the requests
// under way. The rest stays stored.
func (o *Outbox) Stop() {
	s := &o.senders
	s.mu.Lock()
	started := s.bells != nil
	if started {
		s.waiting.end()
	}
	s.mu.Unlock()
	if started {
		defer time.AfterFunc(lastStart, s.starting.end).Stop()
		defer time.AfterFunc(lastAnswer, s.sending.end).Stop()
		s.group.Wait()
	}
}

// wake has a target's sender look at its line, and starts one if need be.
func (o *Outbox) wake(target string) {
	s := &o.senders
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bells == nil || s.waiting.Err() != nil {
		return
	}
	if news, ok := s.bells[target]; ok {
		news.Ring()
		return
	}
	line := &line{Outbox: o, target: target, news: bell.New()}
	s.bells[target] = line.news
	s.group.Go(line.run)
}

// line sends the messages for one target, oldest first.
type line struct {
	*Outbox
	target string
	news   bell.Bell
	// backoff is the last pause after a failure, and retryAt its end.
	backoff time.Duration
	retryAt time.Time
}

func (l *line) run() {
	for l.senders.starting.Err() == nil {
		pause, more, err := l.step()
		if err != nil {
			l.log.Error("the outbox cannot use the database", "err", err)
			pause = time.Second
		} else if !more && l.retire() {
			return
		}
		if pause > 0 && l.senders.waiting.Err() != nil {
			return
		}
		// A new message is reason to see at once whether the target is back.
		if pause > 0 && l.news.Wait(l.senders.waiting, pause) {
			l.backoff, l.retryAt = 0, time.Time{}
		}
	}
}

// retire ends the sender, unless a message has come since it last looked.
func (l *line) retire() bool {
	l.senders.mu.Lock()
	defer l.senders.mu.Unlock()
	select {
	case <-l.news:
		return false
	default:
		delete(l.senders.bells, l.target)
		return true
	}
}

// step expires one message or tries one part. If neither is due, it returns how
// long that will take.
func (l *line) step() (pause time.Duration, more bool, err error) {
	const open = `owner = $1 AND target = $2 AND ended_at IS NULL`
	head, err := load(l.db, open, l.self.Pin(), l.target)
	if head == nil || err != nil {
		return 0, false, err
	}
	oldest, err := store.One(l.db, scan, `SELECT `+columns+` FROM outbox WHERE `+open+` ORDER BY expires_at LIMIT 1`, l.self.Pin(), l.target)
	if oldest == nil || err != nil {
		return 0, true, err
	}
	now := l.db.Now()
	if !oldest.expiresAt.After(now) {
		oldest.giveUp("gave up waiting: " + cmp.Or(oldest.sent.Error, head.sent.Error, "earlier messages for this chat took too long"))
		return 0, true, l.record(oldest)
	}
	if wait := max(head.notBefore.Sub(now), l.retryAt.Sub(now)); wait > 0 {
		return min(wait, oldest.expiresAt.Sub(now), maxBackoff), true, nil
	}
	if head.parts == 0 {
		return 0, true, l.screen(head)
	}
	return 0, true, l.try(head)
}

func (l *line) try(m *message) error {
	if driver, err := l.channels().driver(m.sent.Route); err == nil && !l.pacer.wait(l.senders.starting, driver, m.sent.Route) {
		return nil
	}
	select {
	case l.senders.places <- struct{}{}:
		defer func() { <-l.senders.places }()
	case <-l.senders.starting.Done():
		return nil
	}
	var part channel.Part
	var open bool
	m.sent.PossibleDuplicate = m.sent.PossibleDuplicate || m.doubts > 0
	m.doubts++
	err := l.db.WriteUnsynced(l.fenced(func(tx *store.Tx) (err error) {
		if open, err = m.update(tx); err == nil {
			part, err = m.part(tx)
		}
		return err
	}))
	if err != nil || !open {
		return err
	}
	if receipt, err := l.send(m, part); err == nil {
		m.arrived(receipt, l.db.Now())
		l.backoff = 0
	} else {
		l.failed(m, run.FailureOf(err))
	}
	return l.record(m)
}

// failed notes a failure, and sets the pause before the next try.
func (l *line) failed(m *message, failure *run.Failure) {
	now := l.db.Now()
	if m.failed(failure, now); m.sent.Status.Open() {
		l.backoff = backoff.Next(l.backoff, firstBackoff, maxBackoff)
		l.retryAt = now.Add(l.backoff)
	} else {
		l.backoff, l.retryAt = 0, time.Time{}
	}
}

func (l *line) send(m *message, part channel.Part) (channel.Receipt, error) {
	driver, err := l.channels().driver(m.sent.Route)
	if err != nil {
		// The channel was there when the message was stored, and may be put back.
		return channel.Receipt{}, run.Fail(run.Network, "%v", err)
	}
	part.Key = fmt.Sprintf("%.16x-%d", sha256.Sum256([]byte(m.id)), m.position())
	receipt, err := driver.Send(l.senders.sending, m.sent.Route, part)
	if err != nil && l.senders.sending.Err() != nil {
		err = &run.Failure{Kind: run.Network, Message: "stopped while sending", Unsure: true}
	}
	return receipt, err
}

// record stores what happened to a message. It insists, since forgetting that a
// part has arrived would send it twice.
func (l *line) record(m *message) error {
	if m.sent.Status.Undelivered() {
		l.log.Warn("a message was not delivered", "to", m.sent.Route.String(), "run", m.runID, "err", m.sent.Error)
	} else if m.sent.Tries == 1 {
		l.log.Warn("a message will be sent again", "to", m.sent.Route.String(), "run", m.runID, "err", m.sent.Error)
	}
	for {
		err := l.db.Write(l.fenced(func(tx *store.Tx) error { return l.save(tx, m) }))
		if err == nil || errors.Is(err, store.ErrClosed) || !bell.Sleep(l.senders.sending, time.Second) {
			return err
		}
	}
}
