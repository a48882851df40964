package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// RouteError says why a message has nowhere to go.
type RouteError struct {
	Reason  run.SendReason
	Message string
}

func (e *RouteError) Error() string { return e.Message }

func unroutable(reason run.SendReason, format string, args ...any) *RouteError {
	return &RouteError{reason, fmt.Sprintf(format, args...)}
}

// Undeliverable returns the failed delivery that err stands for if it is a *RouteError.
func Undeliverable(err error) (run.Sent, bool) {
	problem, ok := errors.AsType[*RouteError](err)
	if !ok {
		return run.Sent{}, false
	}
	return run.Sent{Status: run.Failed, Reason: problem.Reason, Error: problem.Message}, true
}

// Origin says how the target of a route was found.
type Origin string

// The origins, as cron.list shows them.
const (
	Explicit   Origin = "explicit"
	LastRoute  Origin = "the session's last route"
	Rerouted   Origin = "allowFrom, since the last route is not on it"
	Configured Origin = "the configured default"
)

// Resolve completes the route that was asked for. A chat that it names is never
// swapped for another. What it leaves open comes from the last route of want's
// sessions, and then from the config. An unusable route is a *RouteError.
func (c Channels) Resolve(q store.Querier, want run.Delivery) (run.Route, Origin, error) {
	route, err := want.Route.Normalize()
	if err != nil {
		return route, "", unroutable(run.InvalidTarget, "%v", err)
	}
	// A plugin's channel is a prefix too, which only the config knows. "imessage:" names a service within its channel.
	if name, rest, found := strings.Cut(route.To, ":"); found && route.Channel == "" && name != "imessage" && c.Chats[name].Accounts != nil {
		route.Channel, route.To = name, rest
	}
	if route.Channel == "webchat" {
		return route, "", unroutable(run.InternalChannel, "webchat is not a chat that can be sent to: name a channel such as telegram")
	}
	origin, source := Explicit, session.Session{}
	if route.Channel == "" || route.To == "" {
		if route, origin, err = c.complete(q, route, want, &source); err != nil {
			return route, "", err
		}
	}
	if route.Account == "" && want.Sender != "" {
		if route.Account, err = c.sendersAccount(q, route.Channel, want); err != nil {
			return route, "", err
		}
	}
	var account Account
	if account, route.Account, err = c.account(route); err != nil {
		return route, "", err
	}
	if route.To == "" {
		route.To, origin = account.DefaultTo, Configured
	}
	canonical, err := account.Chat.Target(route)
	switch {
	case err != nil && route.To == "":
		return route, "", unroutable(run.NoTarget, "%v", err)
	case err != nil:
		return route, "", unroutable(run.InvalidTarget, "%v", err)
	case origin == LastRoute && want.Automatic:
		return account.allowed(canonical, source)
	default:
		return canonical, origin, nil
	}
}

// complete fills in a route's channel, and its target if a session has one.
// Then it also sets source to that session.
func (c Channels) complete(q store.Querier, route run.Route, want run.Delivery, source *session.Session) (run.Route, Origin, error) {
	for _, key := range want.Sessions {
		s, err := session.Get(q, key)
		if err != nil {
			return route, "", err
		}
		last := cmp.Or(s, &session.Session{}).Route
		// One service's address means nothing on another.
		if last.To == "" || route.Channel != "" && route.Channel != last.Channel {
			continue
		}
		route.Channel = last.Channel
		if route.To != "" {
			return route, Explicit, nil
		}
		route.To, route.Thread, route.Account = last.To, cmp.Or(route.Thread, last.Thread), cmp.Or(route.Account, last.Account)
		*source = *s
		return route, LastRoute, nil
	}
	if route == (run.Route{}) && want.Else != (run.Route{}) {
		route, _, err := c.Resolve(q, run.Delivery{Route: want.Else, Sender: want.Sender})
		return route, Configured, err
	}
	if route.Channel != "" {
		return route, Explicit, nil
	}
	switch names := c.names(); len(names) {
	case 0:
		return route, "", unroutable(run.InternalChannel, "no chat channel is configured: set TELEGRAM_BOT_TOKEN, or channels.telegram.botToken in openclaw.json")
	case 1:
		route.Channel = names[0]
		return route, Explicit, nil
	default:
		return route, "", unroutable(run.NoTarget, "several channels are configured, so name one: %s", strings.Join(names, ", "))
	}
}

// sendersAccount is the account on which an agent was last written to, else the one that
// is bound to it, else "". With a bot for each agent, the default one is often not in the chat.
func (c Channels) sendersAccount(q store.Querier, name string, want run.Delivery) (string, error) {
	service := c.Chats[name]
	if len(service.Accounts) < 2 {
		return "", nil
	}
	for _, key := range want.Sessions {
		s, err := session.Get(q, key)
		if err != nil {
			return "", err
		}
		last := cmp.Or(s, &session.Session{}).Route
		if _, exists := service.Accounts[last.Account]; exists && last.Channel == name {
			return last.Account, nil
		}
	}
	return service.Bound[want.Sender], nil
}

// respell returns own's route if that leads to the same chat as a resolved route does,
// so that a result is not sent where its agent has written already. A look-up that
// fails leaves the route as it is.
func (c Channels) respell(ctx context.Context, q store.Querier, route run.Route, own run.Delivery) run.Route {
	locator, ok := c.Chats[route.Channel].Accounts[route.Account].Chat.(channel.Locator)
	other, _, err := c.Resolve(q, own)
	if !ok || err != nil || other.To == route.To || other.Channel != route.Channel || other.Account != route.Account || other.Thread != route.Thread {
		return route
	}
	id, err := locator.ChatID(ctx, route)
	if err != nil || id == "" {
		return route
	}
	if otherID, err := locator.ChatID(ctx, other); err != nil || otherID != id {
		return route
	}
	return other
}
