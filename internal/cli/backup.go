package cli

import (
	"context"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/admin/backup"
	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
)

func (e *env) backupCommand() *cobra.Command {
	return group("backup", "Save the installation to one file, or put it back", e.backupCreateCommand(), e.backupRestoreCommand(), e.backupVerifyCommand())
}

func (e *env) backupCreateCommand() *cobra.Command {
	var options backup.Options
	cmd := &cobra.Command{
		Use: "create", Short: "Write config, jobs, history and workspaces to a .tar.gz", Args: usage.Args(),
		Long:    "Write config, keys, jobs, history and workspaces to a .tar.gz. The gateway may be running.",
		Example: "  openclaw backup create --output ~/Backups/ --verify",
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Output, "output", "", "The archive's `PATH`, or its folder (default: here)")
	flags.BoolVar(&options.NoWorkspace, "no-include-workspace", false, "Leave out the agents' workspaces")
	flags.BoolVar(&options.OnlyConfig, "only-config", false, "Only the config, its includes and .env")
	flags.BoolVar(&options.DryRun, "dry-run", false, "Say what would be saved, and write nothing")
	verify := flags.Bool("verify", false, "Read the archive back and check it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		paths, err := e.paths()
		if err != nil {
			return err
		}
		created, err := untilSignalled(cmd.Context(), e, func(ctx context.Context) (backup.Created, error) {
			created, err := backup.Create(ctx, paths, options)
			if err == nil && *verify && !options.DryRun {
				_, err = backup.Verify(ctx, created.ArchivePath)
			}
			return created, err
		})
		if err != nil {
			return err
		}
		return e.printBackup(created)
	}
	return cmd
}

func (e *env) printBackup(created backup.Created) error {
	for _, warning := range created.Warnings {
		e.warn(warning)
	}
	if e.json {
		return e.Stdout.JSON(created)
	}
	if created.DryRun {
		e.Stdout.Linef("Would write %s, with:", term.Clean(created.ArchivePath))
	} else {
		e.Stdout.Linef("Wrote %s. Files: %d, from:", term.Clean(created.ArchivePath), created.Files)
		defer e.note("It holds your keys and conversations, and is not encrypted.")
	}
	for _, asset := range created.Assets {
		e.Stdout.Linef("  %s", term.Clean(asset.SourcePath))
	}
	return nil
}

func (e *env) backupVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify FILE", Short: "Check that a backup could be restored", Args: usage.Args("FILE"), Example: "  openclaw backup verify backup.tar.gz"}
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		manifest, err := untilSignalled(cmd.Context(), e, func(ctx context.Context) (backup.Manifest, error) { return backup.Verify(ctx, args[0]) })
		switch {
		case err != nil:
			return err
		case e.json:
			return e.Stdout.JSON(map[string]any{"ok": true, "archivePath": args[0], "createdAt": manifest.CreatedAt, "assets": manifest.Assets})
		}
		e.Stdout.Linef("The backup of %s is sound.", manifest.CreatedAt.Local().Format(time.DateTime))
		return nil
	}
	return cmd
}

func (e *env) backupRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put a backup into the state directory", Args: usage.Args("FILE"),
		Example:           "  openclaw gateway stop\n  openclaw backup restore backup.tar.gz --force\n  openclaw gateway start",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	force := cmd.Flags().Bool("force", false, "Move aside what is in the way; nothing is deleted")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, err := e.paths()
		if err != nil {
			return err
		}
		done, err := untilSignalled(cmd.Context(), e, func(ctx context.Context) (backup.Restored, error) { return backup.Restore(ctx, paths, args[0], *force) })
		if err != nil {
			return err
		}
		return e.printRestored(done)
	}
	return cmd
}

func (e *env) printRestored(done backup.Restored) error {
	if e.json {
		return e.Stdout.JSON(done)
	}
	e.Stdout.Linef("Restored the backup of %s into %s.", done.CreatedAt.Local().Format(time.DateTime), done.StateDir)
	if done.KeptIn != "" {
		e.Stdout.Linef("What was there is in %s.", done.KeptIn)
	}
	for _, asset := range done.Assets {
		if asset.ArchivePath == "state" && asset.SourcePath != done.StateDir {
			e.warn("The backup is of " + asset.SourcePath + ". Check that the config's paths, such as agents.defaults.workspace, lead to the new place.")
			e.warn("While the original's gateway runs on this machine, commands for this copy reach that gateway and change its jobs. Give the copy another gateway.port first.")
		} else if !strings.HasPrefix(asset.ArchivePath, "state") {
			e.Stdout.Linef("%s was outside the state directory, and is left for you to move back from %s.",
				term.Clean(asset.SourcePath), term.Clean(filepath.Join(done.Elsewhere, path.Base(asset.ArchivePath))))
		}
	}
	if cfg, err := e.config(); err == nil && cfg.Store.URL.IsSet() {
		e.warn("jobs, history and conversations are in PostgreSQL, and stay as they are; restore them from your pg_dump")
		return nil
	}
	e.note("When the gateway starts, it treats the time since the backup as downtime: jobs may catch up, and what was unsent then is sent.")
	return nil
}
