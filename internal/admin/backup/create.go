package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/version"
)

// Options say what to back up, and where to.
type Options struct {
	// Output is the archive, or the folder for it. The default is the working directory.
	Output                          string
	OnlyConfig, NoWorkspace, DryRun bool
}

// Created describes a new archive.
type Created struct {
	Manifest
	ArchivePath string   `json:"archivePath"`
	DryRun      bool     `json:"dryRun"`
	Files       int      `json:"files"`
	Warnings    []string `json:"warnings,omitempty"`
}

// plan is a backup in the making.
type plan struct {
	Created
	Options
	paths config.Paths
	// jobsFile is copied together with the database, since each says what it last saw of the other.
	jobsFile string
	// followed are the links whose targets are stored in their place, and left is what is not stored.
	followed, left []string
	// copies maps a file to a snapshot of it.
	copies map[string]string
}

// Create writes an archive that only its owner can read. A gateway may be running.
func Create(ctx context.Context, paths config.Paths, o Options) (Created, error) {
	p := &plan{Options: o, paths: paths, copies: map[string]string{}}
	p.Created = Created{DryRun: o.DryRun, Program: program, Format: format, Version: version.String(), CreatedAt: time.Now().UTC().Truncate(time.Second)}
	if _, err := os.Stat(paths.State); err != nil {
		return Created{}, fmt.Errorf("there is nothing to back up: %w", err)
	}
	p.chooseAssets()
	if err := p.chooseOutput(); err != nil || o.DryRun {
		return p.Created, err
	}
	scratch, err := os.MkdirTemp(paths.State, scratchPrefix)
	if err != nil {
		return Created{}, err
	}
	defer os.RemoveAll(scratch)
	if !o.OnlyConfig {
		if err := errors.Join(p.snapshot(ctx, scratch), p.snapshotPlugins(ctx, scratch)); err != nil {
			return Created{}, err
		}
	}
	file, err := atomicfile.Create(p.ArchivePath)
	if err != nil {
		return Created{}, err
	}
	defer file.Abort()
	if err := p.write(ctx, file); err != nil {
		return Created{}, fmt.Errorf("write %s: %w", p.ArchivePath, err)
	}
	return p.Created, file.Commit()
}

func (p *plan) chooseAssets() {
	files, workspaces := []string{p.paths.Config}, []string{filepath.Join(p.paths.State, "workspace")}
	p.jobsFile = filepath.Join(p.paths.State, "cron", "jobs.json")
	// A broken config is no reason to go without a backup.
	if cfg, err := config.Load(p.paths); err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("what the config keeps outside the state directory is left out, since it cannot be read: %v", err))
	} else {
		files, workspaces, p.jobsFile = cfg.Files(), nil, cfg.Cron.Store
		if cfg.Store.URL.IsSet() && !p.OnlyConfig {
			p.Warnings = append(p.Warnings, "jobs, history and conversations are in PostgreSQL, and not in this backup; save them with pg_dump")
		}
		for _, agent := range cfg.AllAgents() {
			workspaces = append(workspaces, agent.Workspace)
		}
	}
	if !p.OnlyConfig {
		files = append(append([]string{p.paths.State}, files...), p.jobsFile, filepath.Dir(p.paths.Database()))
		// Naming these has them saved even if they are links, as a manager of dotfiles leaves them.
		for _, name := range []string{"agents", "credentials", "exec-approvals.json", "hooks/transforms", "skills"} {
			files = append(files, filepath.Join(p.paths.State, name))
		}
	}
	if p.NoWorkspace || p.OnlyConfig {
		p.left, workspaces = slices.DeleteFunc(workspaces, func(dir string) bool { return dir == p.paths.State }), nil
	}
	for _, source := range append(files, workspaces...) {
		p.add(source)
	}
}

func (p *plan) add(source string) {
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return
	}
	// A config or a workspace is often a link into a repository, or lies behind one.
	for dir := source; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		p.followed = append(p.followed, dir)
	}
	if p.holds(source) {
		return
	}
	name := path.Join(elsewhereDir, strconv.Itoa(len(p.Assets))+"-"+filepath.Base(source))
	if relative, ok := within(p.paths.State, source); ok {
		name = path.Join(stateDir, relative)
	} else if _, ok := within(source, p.paths.State); ok {
		p.Warnings = append(p.Warnings, "the workspace "+source+" is left out, since it holds the state directory and may be a whole home")
		return
	}
	p.Assets = append(p.Assets, Asset{source, name})
}

func (p *plan) holds(source string) bool {
	return slices.ContainsFunc(p.Assets, func(a Asset) bool {
		_, ok := within(a.SourcePath, source)
		return ok
	})
}

func (p *plan) chooseOutput() error {
	output := p.paths.Expand(cmp.Or(p.Output, "."))
	if p.Output == "" && p.holds(output) {
		output = p.paths.Home
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() || strings.HasSuffix(filepath.ToSlash(p.Output), "/") {
		output = filepath.Join(output, p.CreatedAt.Format(stampLayout)+"-openclaw-backup.tar.gz")
	}
	if p.holds(output) {
		return fmt.Errorf("%s is inside what is backed up; choose another place with --output", output)
	}
	if _, err := os.Lstat(output); err == nil {
		return fmt.Errorf("%s exists already; choose another name with --output", output)
	}
	p.ArchivePath = output
	return nil
}

func (p *plan) snapshot(ctx context.Context, scratch string) error {
	database := p.paths.Database()
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := store.CheckFormat(ctx, database); err != nil {
		return err
	}
	// This holds back changes to the jobs file, and no run.
	lock := flock.New(p.paths.Private("jobs.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("wait for the jobs file: %w", err)
	}
	defer lock.Close()
	p.copies[database] = filepath.Join(scratch, "state.db")
	if err := store.Snapshot(ctx, database, p.copies[database]); err != nil {
		return err
	}
	jobs, err := os.ReadFile(p.jobsFile)
	if errors.Is(err, fs.ErrNotExist) {
		p.left = append(p.left, p.jobsFile)
		return nil
	}
	p.copies[p.jobsFile] = filepath.Join(scratch, "jobs.json")
	return errors.Join(err, os.WriteFile(p.copies[p.jobsFile], jobs, 0o600))
}

// snapshotPlugins copies the SQLite databases that plugins have open, such as a WhatsApp login.
func (p *plan) snapshotPlugins(ctx context.Context, scratch string) error {
	return filepath.WalkDir(p.paths.Private("plugins"), func(name string, _ fs.DirEntry, err error) error {
		database, open := strings.CutSuffix(name, "-wal")
		if err != nil || !open || !exists(database) {
			return nil //nolint:nilerr // writing the archive reports what cannot be read
		}
		p.copies[database] = filepath.Join(scratch, strconv.Itoa(len(p.copies)))
		p.left = append(p.left, name, database+"-shm")
		return store.Snapshot(ctx, database, p.copies[database])
	})
}

// skips reports whether a file is left out: by request, or as belonging to a running process.
func (p *plan) skips(source string) bool {
	relative, _ := within(p.paths.Private(), source)
	top, _ := within(p.paths.State, source)
	name := filepath.Base(p.paths.Database())
	return slices.Contains(p.left, source) || strings.HasPrefix(top, asidePrefix) || strings.HasPrefix(top, scratchPrefix) ||
		slices.Contains([]string{"processes", "spawned", "claude", "logs", "gateway.json", "gateway.lock", "jobs.lock", "config.lock", name + "-wal", name + "-shm"}, relative)
}
