package export

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/openclawgo/openclaw-go/internal/sys/filecopy"
)

// isLeftOut reports whether a path in the state directory is this program's, is
// OpenClaw 2026.9's, or is written afresh.
func isLeftOut(relative string) bool {
	return matches(relative, "openclaw-go", "state", "tmp", "logs", "cron", "openclaw.json*", "agents/*/sessions", "agents/*/agent/openclaw-agent.sqlite*")
}

func matches(relative string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, filepath.ToSlash(relative))
		return matched
	})
}

// copyFiles copies the rest of the state directory: workspaces, skills, credentials.
func (w *writer) copyFiles(ctx context.Context) error { return w.copyTree(ctx, w.cfg.Paths.State, ".") }

func (w *writer) copyTree(ctx context.Context, root, place string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	draft, err := filepath.EvalSymlinks(w.draft)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(from string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		relative, err := filepath.Rel(root, from)
		relative = filepath.Join(place, relative)
		switch to, out := w.path(relative), from == draft || isLeftOut(relative); {
		case out && entry.IsDir():
			return fs.SkipDir
		case out || err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o700)
		case entry.Type().IsRegular():
			return filecopy.Copy(from, to)
		case entry.Type() == fs.ModeSymlink:
			return w.copyLink(ctx, from, relative)
		}
		return nil
	})
}

// copyLink keeps a link. What is written afterwards must not go through it into the
// original, so one on the way to such a file gives way to a copy of its target.
func (w *writer) copyLink(ctx context.Context, from, relative string) error {
	if matches(relative, ".env", "credentials", "credentials/*", "agents", "agents/*", "agents/*/agent", "agents/*/agent/*") {
		if info, err := os.Stat(from); err == nil && info.IsDir() {
			return w.copyTree(ctx, from, relative)
		}
		return filecopy.Copy(from, w.path(relative))
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, w.path(relative))
}
