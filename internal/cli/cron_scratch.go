package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) cronScratchCommand() *cobra.Command {
	var text, file string
	var revision int
	cmd := e.jobCommand("scratch", "Read or replace the notes that a job keeps between runs", "  openclaw cron scratch brief\n  openclaw cron scratch brief --set \"Skip the weather\"")
	flags := cmd.Flags()
	flags.StringVar(&text, "set", "", "Replace the notes with `TEXT`")
	flags.StringVar(&file, "file", "", "Replace them with a `FILE`, or - for standard input")
	usage.OfferFiles(cmd, "file")
	flags.Bool("unset", false, "Remove them")
	usage.Var(cmd, &revision, "expected-revision", usage.AtLeast(0), "Write only if their revision is `N`")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		params := protocol.CronScratchParams{ID: args[0], Content: json.RawMessage("null")}
		given := usage.Given(flags, "set", "file", "unset")
		switch {
		case len(given) > 1:
			return usage.AtMostOne(flags, given...)
		case len(given) == 0 && flags.Changed("expected-revision"):
			return usage.Errorf("--expected-revision is for a write: give --set, --file or --unset with it.")
		case len(given) == 0:
			payload, err := e.fetch(cmd.Context(), r, "cron.scratch.get", params.JobRef)
			return e.show(payload, err, e.printScratch)
		case given[0] == "file":
			text, err = e.readFile(file, job.MaxScratch)
		}
		if err == nil && given[0] != "unset" {
			params.Content, err = json.Marshal(text)
		}
		if err != nil {
			return err
		}
		if flags.Changed("expected-revision") {
			params.ExpectedRevision = new(int64(revision))
		}
		result, err := decode[protocol.CronScratch](e.fetch(cmd.Context(), r, "cron.scratch.set", params))
		if err != nil {
			return err
		} else if result.Reason == "" {
			return e.Stdout.JSON(result)
		}
		return fmt.Errorf("the scratch has changed: its revision is %d, not %d. Read it again, then write", result.CurrentRevision, revision)
	}
	return cmd
}

func (e *env) printScratch(result protocol.CronScratch) {
	if result.Scratch != nil {
		e.Stdout.Text(result.Scratch.Content)
	}
}
