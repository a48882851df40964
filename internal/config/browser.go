package config

import (
	"cmp"
	"strings"
)

// Browser configures the browser tool.
type Browser struct {
	_ struct{} `foreign:"cdpPortRangeStart color extraArgs localCdpReadyTimeoutMs localLaunchTimeoutMs remoteCdpHandshakeTimeoutMs remoteCdpTimeoutMs snapshotDefaults tabCleanup" newer:"allowSystemProfileImport extensionRelay"`

	BrowserProfile
	Enabled         *bool                     `json:"enabled"`
	EvaluateEnabled *bool                     `json:"evaluateEnabled"`
	NoSandbox       bool                      `json:"noSandbox"`
	ActionTimeoutMs int                       `json:"actionTimeoutMs"`
	DefaultProfile  string                    `json:"defaultProfile"`
	Profiles        map[string]BrowserProfile `json:"profiles"`
	SSRFPolicy      struct {
		HostPolicy
		AllowPrivateNetwork bool     `json:"allowPrivateNetwork"`
		HostnameAllowlist   []string `json:"hostnameAllowlist"`
	} `json:"ssrfPolicy"`
}

// BrowserProfile says which browser is used.
type BrowserProfile struct {
	_              struct{} `foreign:"cdpPort color driver mcpArgs mcpCommand userDataDir"`
	ExecutablePath string   `json:"executablePath"`
	CDPURL         string   `json:"cdpUrl"`
	Headless       *bool    `json:"headless"`
	AttachOnly     *bool    `json:"attachOnly"`
}

// On reports whether the browser tool is enabled.
func (b Browser) On() bool { return !isOff(b.Enabled) }

// MayEvaluate reports whether a model may run its own JavaScript in a page.
func (b Browser) MayEvaluate() bool { return !isOff(b.EvaluateEnabled) }

// Profile returns the default profile, with the section's own keys where it has none.
func (b Browser) Profile() BrowserProfile {
	p := b.Profiles[cmp.Or(b.DefaultProfile, "openclaw")]
	return BrowserProfile{
		ExecutablePath: strings.TrimSpace(cmp.Or(p.ExecutablePath, b.ExecutablePath)),
		CDPURL:         strings.TrimSpace(cmp.Or(p.CDPURL, b.CDPURL)),
		Headless:       cmp.Or(p.Headless, b.Headless),
		AttachOnly:     cmp.Or(p.AttachOnly, b.AttachOnly),
	}
}
