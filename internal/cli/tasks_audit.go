package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/duration"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

func (e *env) tasksAuditCommand() *cobra.Command {
	var params protocol.AuditParams
	cmd := &cobra.Command{Use: "audit", Short: "Find tasks that are stuck, interrupted, lost or undelivered", Args: usage.Args(), Example: "  openclaw tasks audit --severity error"}
	usage.Choice(cmd, &params.Severity, "severity", "Only findings of this `LEVEL`", protocol.SeverityWarn, protocol.SeverityError)
	usage.Choice(cmd, &params.Code, "code", "Only findings with this `CODE`", protocol.AuditCodes()...)
	usage.Var(cmd, &params.Limit, "limit", usage.AtLeast(1), "At most `N` findings (default and most 500)")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		payload, err := e.fetch(cmd.Context(), r, "tasks.audit", params)
		return e.show(payload, err, e.printAudit)
	}
	return cmd
}

func (e *env) printAudit(audit protocol.TaskAudit) {
	if audit.Count == 0 {
		e.Stdout.Linef("No findings.")
		return
	}
	e.Stdout.Linef("Errors: %d. Warnings: %d. Shown: %d.", audit.Summary.Errors, audit.Summary.Warnings, audit.Displayed)
	for _, finding := range audit.Findings {
		style := term.Yellow
		if finding.Severity == protocol.SeverityError {
			style = term.Red
		}
		e.Stdout.Linef("%s %s (%s): %s", e.Stdout.Paint(style, finding.Code), term.Clean(finding.Token),
			duration.Rough(time.Duration(finding.AgeMs)*time.Millisecond), finding.Detail)
	}
}

func (e *env) tasksMaintenanceCommand() *cobra.Command {
	var params protocol.MaintenanceParams
	cmd := &cobra.Command{Use: "maintenance", Short: "Take up interrupted tasks and delete old ones", Args: usage.Args(), Example: "  openclaw tasks maintenance --apply"}
	cmd.Flags().BoolVar(&params.Apply, "apply", false, "Make the changes; without it they are only counted")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if params.Apply {
			r.offline = editLocally
		}
		payload, err := e.fetch(cmd.Context(), r, "tasks.maintenance", params)
		return e.show(payload, err, func(result protocol.TaskMaintenance) {
			upkeep := result.Maintenance.Tasks
			if params.Apply {
				e.Stdout.Linef("Queued to resume: %d. Ended: %d. Deleted: %d.", upkeep.Recovered, upkeep.Reconciled, upkeep.Pruned)
				return
			}
			e.Stdout.Linef("To resume: %d. To end: %d. To delete: %d.", upkeep.Recovered, upkeep.Reconciled, upkeep.Pruned)
			e.note("Nothing was changed. To do it: openclaw tasks maintenance --apply")
		})
	}
	return cmd
}
