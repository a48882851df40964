package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

// Setup is what `webhooks gmail setup` is told beyond the settings themselves.
type Setup struct {
	Project, PushEndpoint string
	// OwnHookURL says that HookURL is to be saved. Otherwise it follows the gateway's port.
	OwnHookURL bool
	// Step is told what is about to be done.
	Step func(string)
}

// Summary is what a setup has made. It holds both tokens, for scripts that need them.
type Summary struct {
	ProjectID    string `json:"projectId"`
	Topic        string `json:"topic"`
	Subscription string `json:"subscription"`
	PushEndpoint string `json:"pushEndpoint"`
	HookURL      string `json:"hookUrl"`
	HookToken    string `json:"hookToken"`
	PushToken    string `json:"pushToken"`
	Serve        any    `json:"serve"`
}

// SetUp makes the topic, the subscription and the tunnel, starts the watch and saves the
// settings. Each step keeps what is there already, so it can be repeated after a failure.
func (g *Gmail) SetUp(ctx context.Context, procs *proc.Scope, s Setup) (*Summary, error) {
	if err := g.complete(s); err != nil {
		return nil, err
	}
	programs := []string{"gcloud", "gog"}
	if g.tunnelled() {
		programs = append(programs, "tailscale")
	}
	if err := g.needs(programs...); err != nil {
		return nil, err
	}
	project, topic, err := g.locateTopic(ctx, procs, s.Project)
	if err != nil {
		return nil, err
	}
	g.Topic = "projects/" + project + "/topics/" + topic
	change, err := g.change(ctx, s)
	if err == nil {
		_, err = config.Preview(g.cfg.Paths, change)
	}
	if err != nil {
		return nil, err
	}
	endpoint, err := g.provision(ctx, procs, s, project, topic)
	if err != nil {
		return nil, fmt.Errorf("%w\nThe earlier steps stay done, and the config is unchanged. Mend this and run the same command again", err)
	}
	// The subscription has the push token now, so that is saved before anything else can fail.
	if _, err := config.Edit(ctx, g.cfg.Paths, change); err != nil {
		return nil, err
	}
	s.Step("Starting the watch")
	if err := g.renew(ctx, procs); err != nil {
		return nil, fmt.Errorf("%w\nAll else is set up and saved. Mend this and run the same command again", err)
	}
	return &Summary{project, g.Topic, g.Subscription, endpoint, g.HookURL, g.HookToken.Value(), g.PushToken.Value(), g.Serve}, nil
}

// complete fills in what neither the flags nor the config have said.
func (g *Gmail) complete(s Setup) error {
	endpoint, err := url.Parse(s.PushEndpoint)
	if err != nil || s.PushEndpoint != "" && (endpoint.Scheme != "https" || endpoint.Host == "") {
		return errors.New("--push-endpoint must be an https:// URL, since Pub/Sub pushes to no other")
	}
	if token := endpoint.Query().Get("token"); token != "" {
		g.PushToken = config.Plain(token)
	}
	g.HookToken, g.PushToken = cmp.Or(g.HookToken, config.Plain(config.NewToken())), cmp.Or(g.PushToken, config.Plain(config.NewToken()))
	if g.Tailscale.Mode == "" && s.PushEndpoint != "" {
		g.Tailscale.Mode = "off"
	}
	if g.Tailscale.Mode = cmp.Or(g.Tailscale.Mode, "funnel"); !g.tunnelled() && s.PushEndpoint == "" {
		return errors.New("without Tailscale, Google needs another way to this machine: give its URL with --push-endpoint")
	}
	g.SettlePaths()
	return nil
}

// SettlePaths minds that Tailscale takes its own path off a request, unless its target says otherwise.
func (g *Gmail) SettlePaths() {
	g.Serve.Path = "/" + strings.Trim(g.Serve.Path, "/")
	if !g.tunnelled() {
		return
	}
	if g.Tailscale.Path = "/" + strings.Trim(cmp.Or(g.Tailscale.Path, g.Serve.Path), "/"); g.Tailscale.Target == "" {
		g.Serve.Path = "/"
	}
}

// locateTopic takes the project from the flag, the topic's path, or gog's OAuth client,
// in whose project Google demands the topic to be.
func (g *Gmail) locateTopic(ctx context.Context, procs *proc.Scope, project string) (_, topic string, err error) {
	topic = cmp.Or(g.Topic, "gog-gmail-watch")
	if parts := strings.Split(topic, "/"); len(parts) == 4 && parts[0] == "projects" && parts[2] == "topics" {
		project, topic = cmp.Or(project, parts[1]), parts[3]
	}
	if number := g.projectNumber(); project == "" && number != "" {
		project, err = g.run(ctx, procs, "gcloud", "projects", "list", "--filter", "projectNumber="+number, "--format", "value(projectId)")
	}
	if project = strings.TrimSpace(project); project == "" && err == nil {
		err = errors.New("the Google Cloud project is not known: give the one of gog's OAuth client with --project")
	}
	return project, topic, err
}

// projectNumber is what the id of gog's OAuth client starts with, or "". gog keeps that
// with its data, and on a Mac and in early releases with its config.
func (g *Gmail) projectNumber() string {
	home, _ := os.UserHomeDir()
	configs, _ := os.UserConfigDir()
	for _, dir := range [][2]string{
		{g.cfg.Getenv("GOG_DATA_DIR"), ""}, {g.cfg.Getenv("GOG_HOME"), "data"}, {g.cfg.Getenv("XDG_DATA_HOME"), "gogcli"},
		{home, ".local/share/gogcli"}, {configs, "gogcli"},
	} {
		if data, err := os.ReadFile(filepath.Join(dir[0], dir[1], "credentials.json")); err == nil && dir[0] != "" {
			number, _, _ := strings.Cut(gjson.GetBytes(data, "client_id").Str, "-")
			return number
		}
	}
	return ""
}

// provision returns the URL to which Pub/Sub now pushes.
func (g *Gmail) provision(ctx context.Context, procs *proc.Scope, s Setup, project, topic string) (endpoint string, err error) {
	gcloud := func(args ...string) error {
		_, err := g.run(ctx, procs, slices.Concat([]string{"gcloud"}, args, []string{"--project", project, "--quiet"})...)
		return err
	}
	s.Step("Enabling the Gmail and Pub/Sub APIs in " + project)
	if _, err = g.run(ctx, procs, "gcloud", "config", "set", "project", project, "--quiet"); err == nil {
		err = gcloud("services", "enable", "gmail.googleapis.com", "pubsub.googleapis.com")
	}
	if err != nil {
		return "", err
	}
	s.Step("Letting Gmail publish to the topic " + topic)
	if gcloud("pubsub", "topics", "describe", topic) != nil {
		err = gcloud("pubsub", "topics", "create", topic)
	}
	if err == nil {
		err = gcloud("pubsub", "topics", "add-iam-policy-binding", topic,
			"--member", "serviceAccount:gmail-api-push@system.gserviceaccount.com", "--role", "roles/pubsub.publisher")
	}
	if endpoint = s.PushEndpoint; err == nil && endpoint == "" {
		s.Step("Opening " + g.Tailscale.Path + " with tailscale " + g.Tailscale.Mode)
		endpoint, err = g.expose(ctx, procs)
	}
	if err != nil {
		return "", err
	}
	if endpoint, err = withToken(endpoint, g.PushToken.Value()); err != nil {
		return "", err
	}
	s.Step("Pointing the subscription " + g.Subscription + " at this machine")
	// By default Pub/Sub deletes a subscription after 31 days without a successful push.
	if gcloud("pubsub", "subscriptions", "describe", g.Subscription) == nil {
		return endpoint, gcloud("pubsub", "subscriptions", "update", g.Subscription, "--push-endpoint", endpoint, "--expiration-period", "never")
	}
	return endpoint, gcloud("pubsub", "subscriptions", "create", g.Subscription, "--topic", topic, "--push-endpoint", endpoint, "--expiration-period", "never")
}

// withToken adds what gog demands of every push.
func withToken(endpoint, token string) (string, error) {
	address, err := url.Parse(endpoint)
	if err != nil {
		return "", fmt.Errorf("the push endpoint: %w", err)
	}
	query := address.Query()
	query.Set("token", token)
	address.RawQuery = query.Encode()
	return address.String(), nil
}

// change is the edit that saves the settings.
func (g *Gmail) change(ctx context.Context, s Setup) (config.Change, error) {
	type object = map[string]any
	tailscale := object{"mode": g.Tailscale.Mode}
	gmail := object{
		"account": g.Account, "label": g.Label, "topic": g.Topic, "subscription": g.Subscription, "includeBody": *g.IncludeBody,
		"maxBytes": g.MaxBytes, "renewEveryMinutes": g.RenewEveryMinutes, "serve": g.Serve, "tailscale": tailscale,
	}
	hooks := object{"enabled": true, "path": g.cfg.Hooks.Path, "gmail": gmail}
	if presets := g.cfg.Hooks.Presets; !slices.Contains(presets, config.GmailHook) {
		hooks["presets"] = append(slices.Clip(presets), config.GmailHook)
	}
	if s.OwnHookURL {
		gmail["hookUrl"] = g.HookURL
	}
	if g.tunnelled() {
		tailscale["path"] = g.Tailscale.Path
	}
	if g.Tailscale.Target != "" {
		tailscale["target"] = g.Tailscale.Target
	}
	// A token that is unchanged stays as it is written, which may be a reference.
	hookToken, pushToken, err := g.cfg.GmailTokens(ctx)
	if hookToken != g.HookToken.Value() {
		hooks["token"] = g.HookToken.Value()
	}
	if pushToken != g.PushToken.Value() {
		gmail["pushToken"] = g.PushToken.Value()
	}
	return config.Change{Value: object{"hooks": hooks}, Mode: config.Patch}, err
}
