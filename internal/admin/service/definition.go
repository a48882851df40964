package service

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/skill"
)

const (
	stateVariable = "OPENCLAW_STATE_DIR"
	tokenVariable = "OPENCLAW_GATEWAY_TOKEN"
	// settings are the variables that the runtime and child processes read, and that hold no secret.
	settings = "PATH TZ LANG LC_ALL SHELL SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NO_PROXY no_proxy " +
		"OPENCLAW_HOME OPENCLAW_GATEWAY_PORT OPENCLAW_LOG_LEVEL OPENCLAW_SKIP_CRON OPENCLAW_SKIP_GMAIL_WATCHER " +
		"HTTP_PROXY HTTPS_PROXY http_proxy https_proxy"
)

// definition is what a manager is told. Other users may see it, so it holds no secret.
type definition struct {
	argv []string
	dir  string
	env  map[string]string
}

// prepare sees to it that the service will have what a gateway in this shell has.
func (s *Service) prepare(ctx context.Context, o Options, inherited map[string]string) (d definition, notes []string, err error) {
	if strings.ContainsAny(o.Program, `"'\`) || strings.ContainsFunc(o.Program+s.paths.State, unicode.IsControl) {
		return d, nil, fmt.Errorf("a service cannot run %q in %q; use paths without quotes, backslashes or line breaks", o.Program, s.paths.State)
	}
	if o.Token != "" {
		if err := config.SaveVariables(s.paths, map[string]string{tokenVariable: o.Token}); err != nil {
			return d, nil, err
		}
	}
	if notes, err = s.save(inherited, "OpenClaw's service"); err != nil {
		return d, nil, err
	}
	if _, err := config.EnsureToken(ctx, s.paths); err != nil {
		return d, notes, err
	}
	cfg, err := config.LoadResolved(ctx, s.paths)
	if err != nil {
		return d, notes, fmt.Errorf("the gateway would not start: %w", err)
	}
	d = definition{argv: []string{o.Program, "gateway"}, dir: s.paths.State, env: map[string]string{stateVariable: s.paths.State, "OPENCLAW_CONFIG_PATH": s.paths.Config}}
	if s.paths.Profile != "" {
		d.env["OPENCLAW_PROFILE"] = s.paths.Profile
	}
	if o.Port != 0 {
		d.argv = append(d.argv, "--port", strconv.Itoa(o.Port))
	}
	keys, left := d.sortVariables(cfg)
	more, err := s.save(keys, "this shell")
	if notes = append(notes, more...); len(left) > 0 {
		notes = append(notes, fmt.Sprintf("The service does not get %s from this shell. If a job needs one, add it to %s.", strings.Join(left, ", "), s.paths.Dotenv()))
	}
	return d, notes, err
}

// sortVariables puts the shell's settings into the definition. It returns the keys
// that the gateway uses, and the names of others that a job might.
func (d definition) sortVariables(cfg *config.Config) (keys map[string]string, left []string) {
	// Listing the skills has the config note the variables that they need.
	for _, agent := range cfg.AllAgents() {
		skill.List(cfg, agent)
	}
	keys = map[string]string{}
	saved, _ := config.ReadVariables(cfg.Paths.Dotenv()) // save reports what is wrong with it
	for name, value := range cfg.ShellVariables() {
		switch isSetting := slices.Contains(strings.Fields(settings), name); {
		case isSetting && strings.Contains(value, "@") && strings.HasSuffix(strings.ToUpper(name), "_PROXY"):
			left = append(left, name)
		case isSetting:
			d.env[name] = value
		case d.env[name] != "":
		case cfg.Uses(name):
			keys[name] = value
		case config.LooksSecret(name) && saved[name] == "":
			left = append(left, name)
		}
	}
	slices.Sort(left)
	return keys, left
}

// Lacking names the keys that a resolved config has from this shell, and that are not saved.
func Lacking(cfg *config.Config) []string {
	keys, _ := definition{env: map[string]string{}}.sortVariables(cfg)
	saved, _ := config.ReadVariables(cfg.Paths.Dotenv())
	return slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(name string) bool { return saved[name] != "" })
}

// save adds variables to .env, which only its owner can read. One that is there stays.
func (s *Service) save(variables map[string]string, from string) (notes []string, err error) {
	saved, err := config.ReadVariables(s.paths.Dotenv())
	if err != nil {
		return nil, err
	}
	fresh := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if saved[name] == "" {
			fresh[name] = variables[name]
		} else if saved[name] != variables[name] {
			notes = append(notes, fmt.Sprintf("%s has another value in %s than in %s, and the service uses the file's.", name, from, s.paths.Dotenv()))
		}
	}
	if len(fresh) > 0 {
		notes = append(notes, fmt.Sprintf("Copied %s from %s to %s, where the service reads its keys.", strings.Join(slices.Sorted(maps.Keys(fresh)), ", "), from, s.paths.Dotenv()))
	}
	return notes, config.SaveVariables(s.paths, fresh)
}

// inherit finds the user's variables in OpenClaw's definition and in the files that go with it.
func (s *Service) inherit(definition []byte) (map[string]string, error) {
	variables := s.manager.variables(definition)
	_, file := s.manager.place()
	for _, name := range []string{"gateway.systemd.env", filepath.Join("service-env", strings.TrimSuffix(filepath.Base(file), ".plist")+".env")} {
		more, err := config.ReadVariables(filepath.Join(s.paths.State, name))
		if err != nil {
			return nil, err
		}
		maps.Copy(variables, more)
	}
	maps.DeleteFunc(variables, func(name, value string) bool {
		isOwn := strings.HasPrefix(name, "OPENCLAW_") && !config.LooksSecret(name)
		return isOwn || value == "" || slices.Contains(strings.Fields(settings+" HOME TMPDIR NODE_USE_SYSTEM_CA"), name)
	})
	return variables, nil
}

// Program is the path by which this program was called, so that a link such as a
// package manager's still leads to it after an upgrade.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	called, _ := exec.LookPath(os.Args[0])
	called, _ = filepath.Abs(called)
	a, _ := os.Stat(self)
	if b, err := os.Stat(called); err == nil && os.SameFile(a, b) {
		return called, nil
	}
	return self, nil
}
