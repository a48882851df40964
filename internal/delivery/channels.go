// Package delivery gets a run's words to where they belong: it resolves the route,
// and keeps the outbox from which every message is sent, and sent again if need be.
package delivery

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/run"
)

// Channels is what can be sent to under one config.
type Channels struct {
	// Chats maps a name such as "telegram" to its accounts.
	Chats map[string]Service
	// Webhook serves routes whose channel is run.WebhookChannel.
	Webhook channel.Driver
	// Hook is nil unless a message-sending hook is configured.
	Hook Hook
}

// Service is a chat service that is configured.
type Service struct {
	Accounts       map[string]Account
	DefaultAccount string
	// Bound maps an agent to the first account that a binding gives it.
	Bound map[string]string
}

// Account is one identity on a chat service.
type Account struct {
	Chat channel.Chat
	// AllowFrom and Owners have the ids of the people whom the operator has named, or "*".
	AllowFrom, Owners []string
	// AdmitsGroup reports whether the config lets the bot be in the group at a canonical target.
	AdmitsGroup func(to, alias string) bool
	// DefaultTo is the target for a message that has no other.
	DefaultTo string
	// MaxFileBytes is the size of the largest file that it sends.
	MaxFileBytes int64
	// Fault is why the account's config cannot be used, in which case it has no Chat.
	Fault error
}

func (c Channels) names() []string { return slices.Sorted(maps.Keys(c.Chats)) }

// account returns the account of a route, and its id.
func (c Channels) account(route run.Route) (Account, string, error) {
	service, ok := c.Chats[route.Channel]
	if !ok {
		configured := cmp.Or(strings.Join(c.names(), ", "), "none")
		return Account{}, "", unroutable(run.UnknownChannel, "unsupported channel: %s (configured: %s; channels go under `channels` in openclaw.json)", route.Channel, configured)
	}
	id := cmp.Or(strings.ToLower(route.Account), service.DefaultAccount)
	if _, ok := service.Accounts[id]; !ok && id == "default" {
		id = service.DefaultAccount
	}
	account, ok := service.Accounts[id]
	if !ok {
		return Account{}, "", unroutable(run.UnknownChannel, "%s has no account %q (configured: %s)",
			route.Channel, id, strings.Join(slices.Sorted(maps.Keys(service.Accounts)), ", "))
	}
	if account.Fault != nil {
		return Account{}, "", unroutable(run.UnknownChannel, "the %s account %q cannot be used: %v", route.Channel, id, account.Fault)
	}
	return account, id, nil
}

func (c Channels) driver(route run.Route) (channel.Driver, error) {
	if route.Channel == run.WebhookChannel {
		return c.Webhook, nil
	}
	account, _, err := c.account(route)
	return account.Chat, err
}

// Direct reports whether a resolved route leads to one person.
func (c Channels) Direct(route run.Route) bool {
	account, _, err := c.account(route)
	return err == nil && account.Chat.Direct(route)
}
