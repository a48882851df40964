package cli

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// maxJobsFile leaves room for a request's envelope in one frame.
const maxJobsFile = 20 << 20

func (e *env) cronExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the jobs without their state, for cron apply", Example: "  openclaw cron export > jobs.json5", Args: usage.Args()}
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return e.print(e.fetch(cmd.Context(), r, "cron.export", noParams{}))
	}
	return cmd
}

func (e *env) cronApplyCommand() *cobra.Command {
	var file string
	var params protocol.CronApplyParams
	cmd := &cobra.Command{
		Use: "apply -f FILE", Short: "Make the jobs as a file describes them, all or none", Args: usage.Args(),
		Long: `Make the jobs as a file describes them, all or none, and show the difference.
The file is JSON5, as cron export prints it. A job is matched by its
declarationKey, else its id, else its name, and keeps its history.`,
		Example: "  openclaw cron apply -f jobs.json5 --dry-run\n  openclaw cron apply -f jobs.json5 --prune",
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "The `FILE` of jobs, or - to read standard input")
	usage.OfferFiles(cmd, "file")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "Show the difference, and change nothing")
	cmd.Flags().BoolVar(&params.Prune, "prune", false, "Remove the jobs of an earlier apply that the file lacks")
	r := addReachFlags(cmd, callTimeout, editLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if params.Jobs, err = e.readJobs(file); err != nil {
			return err
		}
		if params.DryRun {
			r.offline = readLocally
		}
		payload, err := e.fetch(cmd.Context(), r, "cron.apply", params)
		return e.show(payload, err, e.printApplied)
	}
	return cmd
}

// readJobs refuses a file that has no list of jobs, which with --prune would remove them all.
func (e *env) readJobs(name string) ([]json.RawMessage, error) {
	if name == "" {
		return nil, usage.Errorf("Missing -f FILE. To start one: openclaw cron export > jobs.json5")
	}
	text, err := e.readFile(name, maxJobsFile)
	if err != nil {
		return nil, err
	}
	data, err := json5.ToJSON([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	list := gjson.ParseBytes(data)
	if list.IsObject() {
		list = list.Get("jobs")
	}
	if !list.IsArray() {
		return nil, fmt.Errorf(`%s has no list of jobs: write it as {"jobs": [...]}`, name)
	}
	jobs := []json.RawMessage{}
	for _, one := range list.ForEach {
		jobs = append(jobs, json.RawMessage(one.Raw))
	}
	return jobs, nil
}

func (e *env) printApplied(applied protocol.CronApplied) {
	counts := map[string]int{}
	for _, step := range applied.Jobs {
		switch counts[step.Action]++; step.Action {
		case job.Added:
			e.Stdout.Linef("%s", e.Stdout.Paint(term.Green, "+ "+term.Clean(step.Name)))
		case job.Removed:
			e.Stdout.Linef("%s", e.Stdout.Paint(term.Red, "- "+term.Clean(step.Name)))
		case job.Updated:
			e.Stdout.Linef("%s", e.Stdout.Paint(term.Yellow, "~ "+term.Clean(step.Name)))
		case job.Expired:
			e.warn(fmt.Sprintf("The job %q is left out, as its time has passed.", step.Name))
		}
		for _, change := range step.Changes {
			e.Stdout.Linef("    %s", term.Clean(fmt.Sprintf("%s: %s -> %s", change.Path, cmp.Or(string(change.From), "(none)"), cmp.Or(string(change.To), "(none)"))))
		}
	}
	e.Stdout.Linef("%d added, %d updated, %d removed, %d unchanged.", counts[job.Added], counts[job.Updated], counts[job.Removed], counts[job.Unchanged])
	if applied.DryRun {
		e.note("Dry run: nothing was changed.")
	}
}
