package app

import (
	"errors"
	"io"
	"log/slog"
	"reflect"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/channel/discord"
	"github.com/openclawgo/openclaw-go/internal/channel/imsg"
	"github.com/openclawgo/openclaw-go/internal/channel/matrix"
	"github.com/openclawgo/openclaw-go/internal/channel/mattermost"
	"github.com/openclawgo/openclaw-go/internal/channel/slack"
	"github.com/openclawgo/openclaw-go/internal/channel/telegram"
	"github.com/openclawgo/openclaw-go/internal/channel/webhook"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/delivery"
)

// drivers has a line for each type of account. Making a driver must be quick and start
// nothing. One that is an io.Closer is closed once its account has changed or gone.
func (c *chats) drivers() []driver {
	return []driver{
		driverOf(telegram.New),
		driverOf(logging(c.log, slack.New)),
		driverOf(logging(c.log, discord.New)),
		driverOf(logging(c.log, mattermost.New)),
		driverOf(logging(c.log, matrix.New)),
		driverOf(c.newIMessage),
		driverOf(c.children.plugins.WhatsApp),
		driverOf(c.children.plugins.Channel),
	}
}

// driver makes the Chat of an account, or returns errOtherService.
type driver func(config.Account) (channel.Chat, error)

var errOtherService = errors.New("this program has no driver for it")

func driverOf[A any, D channel.Chat](create func(A) (D, error)) driver {
	return func(account config.Account) (channel.Chat, error) {
		own, ok := any(account).(*A)
		if !ok {
			return nil, errOtherService
		}
		chat, err := create(*own)
		if err != nil {
			return nil, err
		}
		return chat, nil
	}
}

// logging gives a log to a driver that needs one.
func logging[A, D any](log *slog.Logger, create func(A, *slog.Logger) (D, error)) func(A) (D, error) {
	return func(account A) (D, error) { return create(account, log) }
}

// chats keeps the drivers of the current config, made when first needed.
type chats struct {
	live     *config.Live
	children *children
	log      *slog.Logger

	mu       sync.Mutex
	madeFor  *config.Config
	channels delivery.Channels
	closing  sync.WaitGroup
}

func (c *chats) current() delivery.Channels {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cfg := c.live.Get(); cfg != c.madeFor {
		old := c.channels
		c.channels = c.make(cfg)
		c.madeFor = cfg
		c.retire(old)
	}
	return c.channels
}

func (c *chats) make(cfg *config.Config) delivery.Channels {
	webhooks := webhook.New(cfg.Cron.WebhookToken.Value(), cfg.Cron.WebhookSSRFPolicy.BlockedHostnames...)
	channels := delivery.Channels{Chats: map[string]delivery.Service{}, Webhook: webhooks}
	if c.children.hooks.Load(cfg.Plugins) {
		channels.Hook = c.children.hooks
	}
	for name, configured := range cfg.Chats() {
		service := delivery.Service{Accounts: map[string]delivery.Account{}, DefaultAccount: configured.Default, Bound: cfg.BoundAccounts(name)}
		for id, settings := range configured.Accounts {
			account, ok := c.channels.Chats[name].Accounts[id]
			if !ok || !reflect.DeepEqual(settings, c.madeFor.Chats()[name].Accounts[id]) {
				if account.Chat, account.Fault = c.driverFor(settings); account.Fault != nil {
					c.log.Error("a chat account cannot be used", "channel", name, "account", id, "err", account.Fault)
				}
			}
			shared := settings.Shared()
			account.DefaultTo, account.MaxFileBytes, account.AdmitsGroup = string(shared.DefaultTo), shared.MaxFileBytes(), shared.AdmitsGroup
			account.AllowFrom, account.Owners = cfg.People(name, shared.AllowFrom), cfg.Owners(name, shared)
			service.Accounts[id] = account
		}
		channels.Chats[name] = service
	}
	return channels
}

func (c *chats) driverFor(settings config.Account) (channel.Chat, error) {
	for _, create := range c.drivers() {
		if chat, err := create(settings); !errors.Is(err, errOtherService) {
			return chat, err
		}
	}
	return nil, errOtherService
}

// retire closes those of the old drivers that are no longer in use.
func (c *chats) retire(old delivery.Channels) {
	for name, service := range old.Chats {
		for id, account := range service.Accounts {
			if closer, ok := account.Chat.(io.Closer); ok && account.Chat != c.channels.Chats[name].Accounts[id].Chat {
				c.closing.Go(func() {
					if err := closer.Close(); err != nil {
						c.log.Warn("a chat account was not closed cleanly", "channel", name, "account", id, "err", err)
					}
				})
			}
		}
	}
}

// close closes every driver. The channels can still be asked about routes.
func (c *chats) close() {
	c.mu.Lock()
	kept := c.channels
	c.channels = delivery.Channels{}
	c.retire(kept)
	c.channels = kept
	c.mu.Unlock()
	c.closing.Wait()
}

func (c *chats) newIMessage(account config.IMessageAccount) (*imsg.Driver, error) {
	return imsg.New(account, c.children.procs, c.children.env), nil
}
