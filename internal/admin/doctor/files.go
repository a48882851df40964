package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/admin/service"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
)

type files struct {
	paths config.Paths
	// cfg is nil if the config cannot be loaded, and fault is then why.
	cfg   *config.Config
	fault error
	// served means that a gateway is running.
	served bool
}

// Files runs the checks that only read files. usable says whether those of Live can follow.
func Files(ctx context.Context, paths config.Paths, served bool, p Params) (result Result, usable bool) {
	f := files{paths: paths, served: served}
	f.cfg, f.fault = config.Load(paths)
	usable = f.fault == nil
	result.run(p, "config", func(n *notes) error { return f.checkConfig(ctx, n) })
	result.run(p, "permissions", f.checkPermissions)
	result.run(p, "database", func(n *notes) error {
		usable = f.checkDatabase(ctx, n) && usable
		return nil
	})
	if f.cfg != nil {
		result.run(p, "ignored", f.checkIgnored)
		result.run(p, "service", func(n *notes) error { return f.checkService(ctx, n) })
	}
	return result, usable
}

func (f files) checkConfig(ctx context.Context, n *notes) error {
	edit := "correct it in " + f.paths.Config
	if f.fault != nil {
		finding := n.advise(Error, f.fault.Error(), edit)
		if finding.Path = config.IssueOf(f.fault).Path; exists(f.paths.Config + ".bak") {
			finding.Fix += "; an earlier version is in " + f.paths.Config + ".bak"
		}
		return nil
	}
	if f.cfg.Missing {
		n.add(Warning, "openclaw setup", "There is no config at %s.", f.paths.Config).Repair = func() error {
			_, err := config.EnsureToken(ctx, f.paths)
			return err
		}
	}
	for _, miss := range f.cfg.NearMisses {
		n.add(Warning, edit, "%s", miss.Message).Path = miss.Path
	}
	// Some files, such as models.json, are only read with the secrets.
	resolved, err := config.LoadResolved(ctx, f.paths)
	fullest := cmp.Or(resolved, f.cfg)
	for _, remark := range fullest.Remarks(false) {
		n.advise(Warning, fullest.Redact(remark), edit)
	}
	if err != nil && f.served {
		n.advise(Warning, "A gateway that is started from this shell would fail: "+err.Error(), edit)
	} else if err != nil {
		n.advise(Error, "The gateway cannot start: "+err.Error(), edit)
	}
	return nil
}

func (f files) checkIgnored(n *notes) error {
	var sections []string
	bySection := map[string][]string{}
	for _, path := range f.cfg.Ignored {
		section, _, _ := strings.Cut(path, ".")
		if bySection[section] = append(bySection[section], path); len(bySection[section]) == 1 {
			sections = append(sections, section)
		}
	}
	for _, section := range sections {
		paths := bySection[section]
		n.add(Info, "nothing, if you may go back to OpenClaw; else: openclaw config unset '"+paths[0]+"'",
			"Only OpenClaw acts on %s.", strings.Join(paths, ", ")).Path = paths[0]
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f files) checkPermissions(n *notes) error {
	p := f.paths
	private := []string{p.State, p.Config, p.Config + ".bak", p.Dotenv(), p.Private(), p.Database(), filepath.Join(p.State, "credentials")}
	if f.cfg != nil {
		private = append(append(private, f.cfg.Files()...), f.cfg.Cron.Store)
		for _, agent := range f.cfg.AllAgents() {
			private = append(private, agent.ProfilesFile())
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(private))) {
		info, err := os.Stat(path)
		if err != nil || runtime.GOOS == "windows" || info.Mode()&0o077 == 0 {
			continue
		}
		mode := info.Mode().Perm() &^ 0o077
		n.add(Warning, fmt.Sprintf("chmod %o '%s'", mode, path), "%s is open to other users (mode %o).", path, info.Mode().Perm()).Repair =
			func() error { return os.Chmod(path, mode) }
	}
	if !exists(p.State) {
		return nil
	}
	probe, err := os.CreateTemp(p.State, ".doctor-")
	if err == nil {
		_, err = probe.WriteString("room")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		n.add(Error, "make room on its disk, or give it to this user with chown -R", "Nothing can be written to %s: %v", p.State, err)
	}
	return nil
}

// checkDatabase reports whether the database is fit to be opened.
func (f files) checkDatabase(ctx context.Context, n *notes) bool {
	if f.cfg != nil && f.cfg.Store.URL.IsSet() {
		n.add(Info, "pg_amcheck", "The database is PostgreSQL, whose integrity is not checked here.")
		return true
	}
	if !exists(f.paths.Database()) {
		return true
	}
	err := store.QuickCheck(ctx, f.paths.Database())
	if errors.Is(err, store.ErrNewer) {
		n.add(Error, "install a newer openclaw, or: openclaw backup restore FILE --force", "%v", err)
	} else if err != nil {
		n.add(Error, "stop the gateway, then: openclaw backup restore FILE --force. Without a backup, move "+f.paths.Database()+
			"* away: jobs and their history are read from their files again, and conversations are lost", "%v", err)
	}
	return err == nil
}

func (f files) checkService(ctx context.Context, n *notes) error {
	s, err := service.For(runtime.GOOS, f.paths)
	if err != nil {
		return nil //nolint:nilerr // this system has no services to check
	}
	switch status := s.Status(ctx); {
	case !status.Installed:
		n.add(Info, "openclaw gateway install", "The gateway is not installed as a service, so nothing here starts it after a reboot.")
	case status.Foreign && (status.Loaded || status.Running()):
		n.add(Warning, "openclaw gateway install --force", "OpenClaw's own service is on (%s), and would run the same jobs.", status.File)
	case status.Foreign:
		n.add(Info, "openclaw gateway install --force", "The service in %s is OpenClaw's, and is off.", status.File)
	case !status.Running():
		n.add(Warning, "openclaw logs; then: openclaw gateway start", "The service is not running (%s%s).", status.Runtime.Status, prefixed(": ", status.Runtime.Detail))
	case !status.Loaded:
		n.add(Warning, "openclaw gateway install", "The service does not start at login.")
	default:
		if cfg, err := config.LoadResolved(ctx, f.paths); err == nil {
			if names := service.Lacking(cfg); len(names) > 0 {
				n.add(Warning, "openclaw gateway install", "The service lacks %s, which only this shell has.", strings.Join(names, ", "))
			}
		}
	}
	return nil
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
