package config

import (
	"context"
	"reflect"
	"time"
)

// maxIgnoredNamed is how many ignored keys their one warning names.
const maxIgnoredNamed = 40

// document is the whole file: the Config, and the sections that only loading needs.
type document struct {
	_ struct{} `foreign:"acp approvals audio broadcast cli commitments crestodian diagnostics discovery logging media memory nodeHost security surfaces talk ui update web" newer:"attachments cloudWorkers desktop telemetry transcripts tts worktreeAcceleration worktreeRoot" quiet:"$schema channels env meta wizard"`

	Config
	Secrets secretSettings `json:"secrets"`
	Auth    authSettings   `json:"auth"`
}

type authSettings struct {
	_ struct{} `foreign:"cooldowns" quiet:"profiles"`

	// Order lists each provider's auth profiles by preference.
	Order map[string][]string `json:"order"`
}

// Load reads and checks the config, and fills in its defaults. A missing file is an
// empty config. Load resolves no reference to a secret, so it is quick and runs nothing.
func Load(paths Paths) (*Config, error) {
	c := newConfig(paths)
	if err := c.load(); err != nil {
		return nil, err
	}
	return c, nil
}

// LoadResolved is Load for a process that calls models and sends messages. It also
// resolves the secrets of every enabled feature, and adds the providers that come
// from the environment and from models.json.
func LoadResolved(ctx context.Context, paths Paths) (*Config, error) {
	c, err := Load(paths)
	if err != nil {
		return nil, err
	}
	if err := c.resolve(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// newConfig holds the defaults, which the keys of the file then replace.
func newConfig(paths Paths) *Config {
	c := &Config{Paths: paths, source: &source{}, env: &environment{added: map[string]string{}}, guard: newGuard()}

	c.Gateway.Port, c.Gateway.Bind, c.Gateway.Reload.Mode = defaultPort, "loopback", "hybrid"
	if paths.Profile == "dev" {
		c.Gateway.Port = devPort
	}
	limit := &c.Gateway.Auth.RateLimit
	limit.MaxAttempts, limit.WindowMs, limit.LockoutMs = 10, 60_000, 300_000

	c.Models.Providers = map[string]*Provider{}
	agents := &c.Agents.Defaults
	agents.MaxConcurrent, agents.BootstrapMaxChars, agents.BootstrapTotalMaxChars = 4, 12_000, 60_000
	c.Session.Scope = "per-sender"
	c.Tools.Exec.TimeoutSec = 1800

	c.Cron.MaxConcurrentRuns = 8
	c.Cron.Retry.MaxAttempts = new(3)
	c.Cron.SessionRetention = Retention(24 * time.Hour)
	c.Cron.RunLog.MaxBytes, c.Cron.RunLog.KeepLines = 2_000_000, 2000
	return c
}

func (c *Config) load() error {
	c.readDotenvFiles()
	steps := []func() error{c.readRoot, c.applyVariables, c.decodeRoot, c.settleGateway, c.settleAgents, c.settleChat, c.settleHooks, c.settlePlugins}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	c.settleSession()
	c.settleCron()
	c.settleHeadless()
	c.guardWrittenCredentials()
	return nil
}

func (c *Config) decodeRoot() error {
	if err := respell(c.source.root); err != nil {
		return err
	}
	doc := document{Config: *c}
	var d decoder
	if err := d.decodeStruct(c.source.root, reflect.ValueOf(&doc).Elem()); err != nil {
		return err
	}
	*c = doc.Config
	if err := c.decodeChannels(&d); err != nil {
		return err
	}
	if err := c.decodeIMAP(&d); err != nil {
		return err
	}
	c.secrets, c.authOrder = &doc.Secrets, doc.Auth.Order
	c.Warnings, c.NearMisses = append(c.Warnings, d.warnings...), d.nearMisses
	if c.Ignored = d.ignored; len(c.Ignored) > 0 {
		c.Warnings = append(c.Warnings, c.ignoredWarning())
	}
	return nil
}

func (c *Config) resolve(ctx context.Context) error {
	credential, err := c.findCredential()
	if err != nil {
		return err
	}
	c.adoptModelsFiles()
	var b batch
	b.add(credential, func(s Secret) { c.credential = s })
	b.add(c.Cron.WebhookToken, func(s Secret) { c.Cron.WebhookToken = s })
	c.addProviderSecrets(&b)
	c.addChatSecrets(&b)
	c.addWebSecrets(&b)
	c.addMCPSecrets(&b)
	c.addHookSecrets(&b)
	c.addSkillSecrets(&b)
	c.addStoreSecret(&b)
	if err := c.addPluginSecrets(&b); err != nil {
		return err
	}
	if err := b.resolve(ctx, c); err != nil {
		return err
	}
	c.guardResolved(&b)
	c.resolveIMAP(ctx)
	c.settleProfiles(ctx)
	return c.checkHookCredentials()
}
