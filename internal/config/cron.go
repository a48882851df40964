package config

import (
	"cmp"
	"path/filepath"
)

// Cron configures the scheduler.
type Cron struct {
	Enabled           *bool  `json:"enabled"`
	Store             string `json:"store" is:"store"`
	MaxConcurrentRuns int    `json:"maxConcurrentRuns" min:"1"`
	Retry             struct {
		MaxAttempts *int     `json:"maxAttempts"`
		BackoffMs   []int64  `json:"backoffMs"`
		RetryOn     []string `json:"retryOn" oneof:"rate_limit overloaded network timeout server_error"`
	} `json:"retry"`
	WebhookToken Secret `json:"webhookToken"`
	// Webhook is where jobs stored with "notify": true post their result.
	Webhook string `json:"webhook"`
	// WebhookSSRFPolicy needs no exceptions, as the operator's own URLs may be private.
	WebhookSSRFPolicy struct {
		_ struct{} `foreign:"allowedHostnames allowIpv6UniqueLocalRange allowRfc2544BenchmarkRange dangerouslyAllowPrivateNetwork"`

		BlockedHostnames []string `json:"blockedHostnames"`
	} `json:"webhookSsrfPolicy"`
	// SessionRetention is zero when isolated sessions are kept for ever.
	SessionRetention Retention `json:"sessionRetention"`
	RunLog           struct {
		MaxBytes  Bytes `json:"maxBytes"`
		KeepLines int   `json:"keepLines" min:"1"`
	} `json:"runLog"`
	FailureAlert struct {
		Enabled        *bool  `json:"enabled"`
		After          int    `json:"after" min:"1"`
		CooldownMs     *int64 `json:"cooldownMs"`
		IncludeSkipped bool   `json:"includeSkipped"`
		Destination
	} `json:"failureAlert"`
	FailureDestination Destination `json:"failureDestination"`
	SkipMissedJobs     bool        `json:"skipMissedJobs"`
	// Budget is for the model calls of all jobs together, as run.ParseBudget reads it.
	Budget   string `json:"budget" is:"budget"`
	Triggers struct {
		Enabled *bool `json:"enabled"`
	} `json:"triggers"`
}

// TriggersOn reports whether jobs may have gates, scripts and streams.
func (c Cron) TriggersOn() bool { return !isOff(c.Triggers.Enabled) }

// On reports whether jobs fire. They can be edited and run by hand either way.
func (c Cron) On() bool { return !isOff(c.Enabled) }

// Destination is where failure notices go.
type Destination struct {
	Mode      string `json:"mode" oneof:"announce webhook"`
	Channel   string `json:"channel"`
	To        Text   `json:"to"`
	AccountID string `json:"accountId"`
}

func (c *Config) settleCron() {
	cron := &c.Cron
	cron.Store = c.Paths.Expand(cmp.Or(cron.Store, filepath.Join(c.Paths.State, "cron", "jobs.json")))
	if c.Getenv("OPENCLAW_SKIP_CRON") == "1" {
		cron.Enabled = new(false)
	}
	if len(cron.Retry.BackoffMs) == 0 {
		cron.Retry.BackoffMs = []int64{30_000, 60_000, 300_000}
	}
	if len(cron.Retry.RetryOn) == 0 {
		cron.Retry.RetryOn = []string{"rate_limit", "overloaded", "network", "timeout", "server_error"}
	}
}
