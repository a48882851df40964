package chat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/backoff"
	"github.com/openclawgo/openclaw-go/internal/sys/bell"
)

const (
	firstPause = 500 * time.Millisecond
	// The longest pauses after a failure that may pass, and after one that needs a person.
	maxPause, maxStuckPause = 30 * time.Second, 5 * time.Minute
	// steadyAfter is how long a connection must last for earlier failures to be forgotten.
	steadyAfter = time.Minute
)

// station runs the listener of one account, and is its channel.Inbox.
type station struct {
	*Service
	address
	listener channel.Listener
	stop     context.CancelFunc
	stopped  chan struct{}
	// retry ends a pause between two tries.
	retry bell.Bell

	// status is guarded by the service's lock.
	status Status
}

// Run keeps a listener running for each account that takes messages, until ctx ends. It may then be called again.
func (s *Service) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer s.setStations(nil)
	defer group.Wait()
	for s.setStations(map[address]*station{}); ctx.Err() == nil; {
		s.reconcile(ctx, &group)
		if s.publish() != nil {
			s.news.Wait(ctx, time.Second)
			continue
		}
		select {
		case <-s.news:
		case <-ctx.Done():
		}
	}
}

func (s *Service) setStations(stations map[address]*station) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stations = stations
}

// Retry has the accounts of some channels that wait to connect again do so now.
func (s *Service) Retry(channels ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for at, st := range s.stations {
		if slices.Contains(channels, at.channel) {
			st.retry.Ring()
		}
	}
}

// Rouse has Run look at the config again.
func (s *Service) Rouse() { s.news.Ring() }

// survey returns every account in order, with what the config tells of it, and the listeners that are to run.
func (s *Service) survey() (all []Status, listeners map[address]channel.Listener) {
	cfg, chats := s.Config(), s.Outbox.Channels().Chats
	listeners, holders := map[address]channel.Listener{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(chats)) {
		service := chats[name]
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(service.Accounts)), func(id string) bool { return id == service.DefaultAccount })
		for _, id := range slices.Insert(others, 0, service.DefaultAccount) {
			account, settings, status := service.Accounts[id], cfg.ChatAccount(name, id), Status{Channel: name, Account: id}
			listener, listens := account.Chat.(channel.Listener)
			login := name + " " + id
			if sole, ok := account.Chat.(channel.Sole); ok {
				login = name + ":" + sole.Login()
			}
			optional, isOptional := account.Chat.(channel.Optional)
			switch {
			case account.Fault != nil:
				status.Error = cfg.Redact(account.Fault.Error())
			case !listens:
				status.Note = "it only sends"
			case isOptional && optional.Lacks() != "":
				status.Note = "it only sends, since it has no " + optional.Lacks()
			case settings.DMPolicy == "disabled" && settings.GroupPolicy == "disabled":
				status.Note = "it only sends, since dmPolicy and groupPolicy are disabled"
			case holders[login] != "":
				status.Note = "it only sends, since the account " + holders[login] + " listens with the same token"
			default:
				listeners[address{name, id}], holders[login] = listener, id
			}
			all = append(all, status)
		}
	}
	return all, listeners
}

func (s *Service) reconcile(ctx context.Context, group *sync.WaitGroup) {
	_, wanted := s.survey()
	s.mu.Lock()
	defer s.mu.Unlock()
	old := maps.Clone(s.stations)
	for at, st := range old {
		if wanted[at] != st.listener {
			st.stop()
			delete(s.stations, at)
		}
	}
	for at, listener := range wanted {
		if s.stations[at] != nil {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		st := &station{Service: s, address: at, listener: listener, stop: stop, stopped: make(chan struct{}), retry: bell.New()}
		st.status = Status{Channel: at.channel, Account: at.account, Listening: true}
		s.stations[at] = st
		group.Go(func() {
			defer close(st.stopped)
			// Two listeners of one account would take each other's messages.
			if before := old[at]; before != nil {
				<-before.stopped
			}
			st.run(ctx)
		})
	}
}

func (st *station) run(ctx context.Context) {
	for pause := time.Duration(0); ctx.Err() == nil; {
		err := st.listener.Listen(ctx, st)
		if ctx.Err() != nil {
			return
		}
		failure := run.Fail(run.Network, "the connection was closed")
		if err != nil {
			failure = run.FailureOf(err)
		}
		limit := maxPause
		if needsPerson(failure) {
			limit = maxStuckPause
		}
		if st.lost(failure) {
			pause = 0
		}
		pause = backoff.Next(pause, firstPause, limit)
		if st.retry.Wait(ctx, max(pause, failure.RetryAfter)) {
			pause = 0
		}
	}
}

func needsPerson(failure *run.Failure) bool {
	return !failure.Kind.Transient() && failure.Kind != run.Other
}

// Connected notes that messages can arrive.
func (st *station) Connected(self string) {
	defer st.changed()
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.status.Failures < 2 {
		st.Log.Info("connected", "channel", st.channel, "account", st.account, "as", self)
	}
	st.status.Connected, st.status.Self, st.status.ConnectedAt, st.status.Settled = true, self, time.Now(), true
}

// lost notes a failure, and reports whether it ended a steady connection. The same one is logged once.
func (st *station) lost(failure *run.Failure) (steady bool) {
	defer st.changed()
	reason := st.Config().Redact(failure.Message)
	st.mu.Lock()
	defer st.mu.Unlock()
	if steady = st.status.Connected && time.Since(st.status.ConnectedAt) >= steadyAfter; steady {
		st.status.Failures = 0
	}
	if steady || reason != st.status.Error {
		st.Log.Warn("a chat account is not connected, and will be tried again", "channel", st.channel, "account", st.account, "err", reason)
	}
	st.status.Failures++
	st.status.Connected, st.status.Error, st.status.Settled = false, reason, st.status.Settled || needsPerson(failure)
	return steady
}
