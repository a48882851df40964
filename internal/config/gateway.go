package config

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

const (
	defaultPort = 18789
	devPort     = 19001

	tokenVariable    = "OPENCLAW_GATEWAY_TOKEN"
	passwordVariable = "OPENCLAW_GATEWAY_PASSWORD"
	portVariable     = "OPENCLAW_GATEWAY_PORT"

	tokenFileName = "gateway-token"
	tokenBytes    = 24
)

// Gateway configures the server, and how clients reach it.
type Gateway struct {
	_ struct{} `foreign:"allowRealIpFallback channelHealthCheckMinutes channelMaxRestartsPerHour channelStaleEventThresholdMinutes handshakeTimeoutMs http nodes push tailscale tls tools trustedProxies webchat" newer:"cliAgents portals publicOrigin roles terminal"`

	Mode           string `json:"mode" oneof:"local remote"`
	Port           int    `json:"port" min:"1" max:"65535"`
	Bind           string `json:"bind" oneof:"loopback lan tailnet auto custom"`
	CustomBindHost string `json:"customBindHost"`
	Auth           struct {
		_ struct{} `foreign:"allowTailscale trustedProxy" newer:"identityScopes"`

		Mode      string    `json:"mode" oneof:"token password none trusted-proxy"`
		Token     Secret    `json:"token"`
		Password  Secret    `json:"password"`
		RateLimit RateLimit `json:"rateLimit"`
	} `json:"auth"`
	Remote struct {
		_ struct{} `foreign:"enabled remotePort sshIdentity sshTarget tlsFingerprint transport" newer:"edgeAuth sshHostKeyPolicy"`

		URL      string `json:"url"`
		Token    Secret `json:"token"`
		Password Secret `json:"password"`
	} `json:"remote"`
	ControlUI struct {
		_ struct{} `foreign:"allowExternalEmbedUrls allowInsecureAuth chatMessageMaxWidth dangerouslyAllowHostHeaderOriginFallback dangerouslyDisableDeviceAuth embedSandbox root" newer:"automaticallyFetchFavicons communityInvite environment experimental github sessionObserver"`

		Enabled        *bool    `json:"enabled"`
		BasePath       string   `json:"basePath"`
		AllowedOrigins []string `json:"allowedOrigins"`
	} `json:"controlUi"`
	Reload struct {
		_ struct{} `foreign:"debounceMs deferralTimeoutMs"`

		Mode string `json:"mode" oneof:"off restart hot hybrid"`
	} `json:"reload"`
}

func (c *Config) settleGateway() error {
	if text := strings.TrimSpace(c.Getenv(portVariable)); text != "" {
		port, err := strconv.ParseUint(text[strings.LastIndexByte(text, ':')+1:], 10, 16)
		if err != nil || port == 0 {
			return fmt.Errorf("%s is %s; set it to a port from 1 to 65535, or unset it", portVariable, quote(text))
		}
		c.Gateway.Port = int(port)
	}
	section := c.source.root.get("gateway")
	if c.Gateway.Bind == "custom" && c.Gateway.CustomBindHost == "" {
		return section.get("bind").errorf(`"custom" needs an address; set gateway.customBindHost`)
	}
	if enabled := section.get("tls", "enabled"); enabled != nil && enabled.text == "true" {
		c.warnf("gateway.tls is not supported, so connections are not encrypted; put a TLS proxy in front of the gateway")
	}
	c.settleAuthMode()
	return nil
}

// settleAuthMode leaves the mode as "token" or "password".
func (c *Config) settleAuthMode() {
	auth := &c.Gateway.Auth
	switch auth.Mode {
	case "none", "trusted-proxy":
		c.warnf("gateway.auth.mode %q is treated as \"token\": this gateway always needs a token", auth.Mode)
		auth.Mode = "token"
	case "":
		auth.Mode = "token"
		passwordOnly := auth.Password.IsSet() || c.Getenv(passwordVariable) != "" && c.Getenv(tokenVariable) == ""
		if passwordOnly && !auth.Token.IsSet() {
			auth.Mode = "password"
		}
	}
}

// GatewayCredential is the token or password that the server demands and that a
// client sends, or "" if there is none. It resolves no other secret.
func (c *Config) GatewayCredential(ctx context.Context) (string, error) {
	secret := c.credential
	if !secret.IsSet() {
		var err error
		if secret, err = c.findCredential(); err != nil {
			return "", err
		}
	}
	return c.resolveAlone(ctx, secret)
}

func (c *Config) findCredential() (Secret, error) {
	auth, remote := c.Gateway.Auth, c.Gateway.Remote
	token, password := c.secretVariable(tokenVariable), c.secretVariable(passwordVariable)
	order := []Secret{token, auth.Token, remote.Token}
	if auth.Mode == "password" {
		order = []Secret{password, auth.Password, remote.Password}
	}
	if c.Gateway.Mode == "remote" {
		order = append([]Secret{remote.Token, token, password, remote.Password}, order...)
	}
	for _, secret := range order {
		if secret.IsSet() {
			return secret, nil
		}
	}
	data, err := smallfile.Read(c.Paths.Private(tokenFileName), maxSecretBytes)
	if err != nil && !isMissing(err) {
		return Secret{}, fmt.Errorf("read the gateway token: %w", err)
	}
	return Plain(trimSecret(string(data))), nil
}

// firstConfig is plain JSON with only keys that OpenClaw accepts too.
const firstConfig = `{
  "gateway": {
    "mode": "local",
    "auth": {
      "mode": "token",
      "token": %q
    }
  }
}
`

// EnsureToken sees to it that the gateway has a credential. With no config file it
// writes one and reports a first start. A config that exists is the user's, so a
// token that it lacks goes to a file of its own.
func EnsureToken(ctx context.Context, paths Paths) (firstStart bool, err error) {
	c, err := Load(paths)
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(paths.State, 0o700); err != nil {
		return false, fmt.Errorf("create the state directory: %w", err)
	}
	if c.Missing {
		return true, atomicfile.Write(paths.Config, fmt.Appendf(nil, firstConfig, NewToken()))
	}
	if err := ctx.Err(); err != nil {
		return false, err
	}
	// A reference counts without being resolved: its command may prompt, or be slow.
	if secret, err := c.findCredential(); err != nil || secret.IsSet() {
		return false, err
	}
	return false, atomicfile.Write(paths.Private(tokenFileName), []byte(NewToken()+"\n"))
}

// NewToken makes a credential that cannot be guessed.
func NewToken() string {
	token := make([]byte, tokenBytes)
	_, _ = rand.Read(token) // documented never to fail
	return hex.EncodeToString(token)
}

// RateLimit is how many wrong credentials a source may show in a window, and how long it is then locked out.
type RateLimit struct {
	_ struct{} `foreign:"exemptLoopback"`

	MaxAttempts int   `json:"maxAttempts"`
	WindowMs    int64 `json:"windowMs"`
	LockoutMs   int64 `json:"lockoutMs"`
}

// PagePath is where the gateway serves the control page. It ends in a slash, and is
// empty if the page is turned off.
func (c *Config) PagePath() string {
	page := c.Gateway.ControlUI
	if isOff(page.Enabled) {
		return ""
	}
	return strings.TrimSuffix(path.Join("/", strings.TrimSpace(page.BasePath)), "/") + "/"
}
