package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// DefaultAccount is the id of the account that a channel's own section describes.
const DefaultAccount = "default"

// chatKinds lists the chat services by their key under channels.
func (c *Config) chatKinds() []chatKind {
	return append([]chatKind{
		chatKindOf[TelegramAccount]("telegram", "set botToken, tokenFile or "+telegramTokenVariable),
		chatKindOf[SlackAccount]("slack", "set botToken or SLACK_BOT_TOKEN"),
		chatKindOf[DiscordAccount]("discord", "set token or DISCORD_BOT_TOKEN"),
		chatKindOf[MattermostAccount]("mattermost", "set botToken and baseUrl, or MATTERMOST_BOT_TOKEN and MATTERMOST_URL"),
		chatKindOf[MatrixAccount]("matrix", "set homeserver, and accessToken or else userId and password"),
		chatKindOf[IMessageAccount]("imessage", "enable one"),
		chatKindOf[WhatsAppAccount](WhatsAppChannel, "enable one, and its plugin"),
	}, c.pluginKinds()...)
}

// Channels is what the chat services share. Config.Chats has the services.
type Channels struct {
	_ struct{} `foreign:"clickclack discord feishu googlechat imessage irc line matrix mattermost modelByChannel msteams nextcloud-talk nostr qa-channel qqbot signal slack synology-chat telegram tlon twitch whatsapp zalo zalouser"`

	Defaults struct {
		_ struct{} `foreign:"botLoopProtection contextVisibility"`

		Heartbeat   HeartbeatVisibility `json:"heartbeat"`
		GroupPolicy string              `json:"groupPolicy" oneof:"open allowlist disabled"`
	} `json:"defaults"`
}

// ChatService is a chat service with at least one account that is enabled and complete.
type ChatService struct {
	Accounts map[string]Account
	Default  string
}

// Account points to a service's own account type, which embeds ChatAccount. It is
// merged over its channel's section. In a Config from Load, its secrets may be unresolved.
type Account interface {
	Shared() *ChatAccount
	// settle maps the service's own spelling onto the shared one, adds what comes from
	// the environment, and reports whether the account is complete. Own is where the
	// account is written: for the default account the channel's section, which may be nil.
	// Secret fields that have a key are resolved afterwards.
	settle(c *Config, id string, own *node) bool
}

// Chats returns the configured chat services by name. The caller must not change them.
func (c *Config) Chats() map[string]ChatService { return c.chats }

// ChatAccount returns an account's shared settings, which are empty if there is no such account.
func (c *Config) ChatAccount(channel, id string) *ChatAccount {
	if account, ok := c.chats[channel].Accounts[id]; ok {
		return account.Shared()
	}
	return &ChatAccount{}
}

type chatKind struct {
	// hint says how to complete an account.
	name, hint string
	blank      func() Account
}

func chatKindOf[A any, P interface {
	*A
	Account
}](name, hint string) chatKind {
	return chatKind{name, hint, func() Account { return P(new(A)) }}
}

func (c *Config) decodeChannels(d *decoder) error {
	section := c.source.root.get("channels")
	c.chats = map[string]ChatService{}
	var names []string
	for _, kind := range c.chatKinds() {
		names = append(names, kind.name)
	}
	if section != nil {
		rename(section.get("defaults"), "heartbeatVisibility", "heartbeat")
		if err := d.decodeStruct(section.without(names...), reflect.ValueOf(&c.Channels).Elem()); err != nil {
			return err
		}
	}
	for _, kind := range c.chatKinds() {
		if err := c.decodeChat(d, kind, section.get(kind.name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) decodeChat(d *decoder, kind chatKind, section *node) error {
	written, err := checkAccounts(d, kind, section)
	if err != nil || section.get("enabled").is(kindBool) && section.get("enabled").text == "false" {
		return err
	}
	accounts := map[string]Account{}
	for id, own := range written {
		account := kind.blank()
		if err := cmp.Or(decodeOver(section, account), decodeOver(own, account)); err != nil {
			return err
		}
		if shared := account.Shared(); !isOff(shared.Enabled) && account.settle(c, id, own) {
			c.settleAccess(shared)
			accounts[id] = account
		}
	}
	if len(accounts) > 0 {
		c.chats[kind.name] = ChatService{accounts, chooseAccount(accounts, section.get("defaultAccount").string())}
	} else if section != nil {
		c.warnf("channels.%s has no enabled account that is complete; %s", kind.name, kind.hint)
	}
	return nil
}

// checkAccounts checks each key of a channel's section once, and returns where each account is written.
func checkAccounts(d *decoder, kind chatKind, section *node) (map[string]*node, error) {
	written := map[string]*node{DefaultAccount: section}
	if section == nil {
		return written, nil
	}
	if name := section.get("defaultAccount"); name != nil && !name.is(kindString) {
		return nil, name.want(kindString)
	}
	accounts := section.get("accounts")
	if accounts != nil && !accounts.is(kindObject) {
		return nil, accounts.want(kindObject)
	}
	respellAccount(section)
	err := d.decodeStruct(section.without("accounts", "defaultAccount"), reflect.ValueOf(kind.blank()).Elem())
	for _, name := range accounts.names() {
		if own := accounts.get(name); own != nil && err == nil {
			respellAccount(own)
			written[AgentID(name)], err = own, d.decodeStruct(own, reflect.ValueOf(kind.blank()).Elem())
		}
	}
	return written, err
}

// respellAccount moves dm.policy, dm.allowFrom and dm.enabled to the shared keys.
func respellAccount(account *node) {
	rename(account, "heartbeatVisibility", "heartbeat")
	dm := account.get("dm")
	if !dm.is(kindObject) || len(dm.keys) == 0 {
		return
	}
	for _, keys := range [][2]string{{"policy", "dmPolicy"}, {"allowFrom", "allowFrom"}} {
		if member := dm.take(keys[0]); member != nil && account.get(keys[1]) == nil {
			account.set(keys[1], member)
		}
	}
	if enabled := dm.take("enabled"); enabled != nil && enabled.text == "false" {
		account.adopt("dmPolicy", newString("disabled"))
	}
	if len(dm.keys) == 0 {
		account.take("dm")
	}
}

func chooseAccount(accounts map[string]Account, configured string) string {
	for _, id := range []string{AgentID(cmp.Or(strings.TrimSpace(configured), DefaultAccount)), DefaultAccount} {
		if _, ok := accounts[id]; ok {
			return id
		}
	}
	return slices.Min(slices.Collect(maps.Keys(accounts)))
}

func (c *Config) addChatSecrets(b *batch) {
	for _, service := range c.chats {
		for _, account := range service.Accounts {
			for _, f := range appendFields(nil, reflect.ValueOf(account).Elem()) {
				if secret, ok := reflect.TypeAssert[*Secret](f.value.Addr()); ok {
					b.add(*secret, func(s Secret) { *secret = s })
				}
			}
		}
	}
}

// tokenFile is a secret that is the content of the file named at n.
func (c *Config) tokenFile(n *node) Secret {
	return Secret{ref: secretRef{source: sourceTokenFile, id: c.Paths.Expand(strings.TrimSpace(n.text)), place: n.place()}}
}

// isAccount is for services that need no credential. There a section that lists
// accounts holds only what they share.
func isAccount(id string, own *node) bool {
	return id != DefaultAccount || len(own.get("accounts").names()) == 0
}
