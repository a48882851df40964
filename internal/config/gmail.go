package config

import (
	"cmp"
	"context"
)

// Gmail configures the watcher that gog runs, and the runs for the mail that it reports.
type Gmail struct {
	Account           string `json:"account"`
	Label             string `json:"label"`
	Topic             string `json:"topic"`
	Subscription      string `json:"subscription"`
	PushToken         Secret `json:"pushToken"`
	HookURL           string `json:"hookUrl"`
	IncludeBody       *bool  `json:"includeBody"`
	MaxBytes          int    `json:"maxBytes" min:"1"`
	RenewEveryMinutes int    `json:"renewEveryMinutes" min:"1" max:"10080"`
	Serve             struct {
		Bind string `json:"bind"`
		Port int    `json:"port" min:"1" max:"65535"`
		Path string `json:"path"`
	} `json:"serve"`
	Tailscale struct {
		// Mode is empty if it is not written, which means off to all but the setup.
		Mode   string `json:"mode" oneof:"off serve funnel"`
		Path   string `json:"path"`
		Target string `json:"target"`
	} `json:"tailscale"`

	Model                      string   `json:"model"`
	Thinking                   string   `json:"thinking"`
	Tools                      []string `json:"tools"`
	AllowUnsafeExternalContent bool     `json:"allowUnsafeExternalContent"`
}

// defaultMailBytes is how much of a mail's text a model is shown.
const defaultMailBytes = 20_000

func (g *Gmail) settle() {
	g.Label, g.Subscription = cmp.Or(g.Label, "INBOX"), cmp.Or(g.Subscription, "gog-gmail-watch-push")
	g.IncludeBody, g.MaxBytes = cmp.Or(g.IncludeBody, new(true)), cmp.Or(g.MaxBytes, defaultMailBytes)
	g.RenewEveryMinutes = cmp.Or(g.RenewEveryMinutes, 720)
	g.Serve.Bind, g.Serve.Port, g.Serve.Path = cmp.Or(g.Serve.Bind, "127.0.0.1"), cmp.Or(g.Serve.Port, 8788), cmp.Or(g.Serve.Path, "/gmail-pubsub")
}

// mapping is the preset.
func (g *Gmail) mapping() *HookMapping {
	m := &HookMapping{
		ID: GmailHook, Name: "Gmail", BuiltIn: true, ForEach: "messages", SessionKey: "hook:gmail:{{messages[0].id}}", Tools: g.Tools,
		MessageTemplate: "New email from {{messages[0].from}}\nSubject: {{messages[0].subject}}\n{{messages[0].snippet}}\n{{messages[0].body}}",
	}
	m.Match.Path = GmailHook
	return m
}

// GmailTokens returns the hook token and the push token, also while hooks are off. It
// resolves no other secret. A token that is not configured is empty.
func (c *Config) GmailTokens(ctx context.Context) (hook, push string, err error) {
	var b batch
	b.add(c.Hooks.Token, func(s Secret) { hook = s.Value() })
	b.add(c.Hooks.Gmail.PushToken, func(s Secret) { push = s.Value() })
	err = b.resolve(ctx, c.scratch())
	return hook, push, err
}
