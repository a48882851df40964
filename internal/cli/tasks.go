package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/term"
	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/protocol"
)

// How many tasks a list has, unless --limit says otherwise.
const (
	tasksInTable = 50
	tasksInJSON  = protocol.MaxTasks
)

func (e *env) tasksCommand() *cobra.Command {
	cmd := e.tasksListCommand("tasks", "List, stop and check the runs of jobs and agents")
	cmd.Example += "\n  openclaw tasks cancel agent:main:main"
	cmd.AddCommand(e.tasksListCommand("list", "List tasks: the open ones, then the latest to end"),
		e.tasksShowCommand(), e.tasksCancelCommand(), e.tasksNotifyCommand(), e.tasksAuditCommand(), e.tasksMaintenanceCommand(),
		e.tasksDeliverCommand("retry", "Send a task's failed deliveries again, without running it again", "its deliveries are being sent again"),
		e.tasksDeliverCommand("dismiss", "Give up a task's deliveries that have failed or are being tried", "its deliveries are given up"))
	return cmd
}

// taskList is the JSON of tasks list.
type taskList struct {
	Count   int             `json:"count"`
	Runtime *string         `json:"runtime"`
	Status  *string         `json:"status"`
	Tasks   []protocol.Task `json:"tasks"`
	HasMore bool            `json:"hasMore,omitempty"`
}

func (e *env) tasksListCommand(name, short string) *cobra.Command {
	var runtime, status string
	var limit int
	cmd := &cobra.Command{Use: name, Short: short, Args: usage.Args(), Example: "  openclaw tasks list --runtime cron --status failed"}
	usage.Choice(cmd, &runtime, "runtime", "Only tasks of this `KIND`", protocol.TaskRuntimes()...)
	usage.Choice(cmd, &status, "status", "Only tasks with this `STATUS`", protocol.TaskStatuses()...)
	usage.Var(cmd, &limit, "limit", usage.Limit, "At most `N`, or all (default 50, and 500 with --json)", "all")
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, params := taskList{Tasks: []protocol.Task{}}, protocol.TasksParams{Runtime: runtime}
		if runtime != "" {
			list.Runtime = &runtime
		}
		if status != "" {
			list.Status, params.Status = &status, json.RawMessage(strconv.Quote(status))
		}
		if limit == 0 && e.json {
			limit = tasksInJSON
		}
		err := e.with(cmd.Context(), r, func(c *client) error { return list.fill(cmd.Context(), c, params, cmp.Or(limit, tasksInTable)) })
		if err != nil {
			return err
		}
		return e.printTasks(list)
	}
	return cmd
}

// fill fetches pages until the list has limit tasks, or all.
func (l *taskList) fill(ctx context.Context, c *client, params protocol.TasksParams, limit int) error {
	for l.HasMore = true; l.HasMore && l.Count < limit; {
		params.Limit = min(limit-l.Count, protocol.MaxTasks)
		page, err := decode[protocol.TaskPage[protocol.Task]](c.raw(ctx, "tasks.query", params))
		if err != nil {
			return err
		}
		l.Tasks, params.Cursor = append(l.Tasks, page.Tasks...), page.NextCursor
		l.Count, l.HasMore = len(l.Tasks), page.NextCursor != ""
	}
	return nil
}

func (e *env) printTasks(list taskList) error {
	if list.HasMore {
		defer e.note("There are more. To see the rest: --limit all")
	}
	if e.json {
		return e.Stdout.JSON(list)
	}
	if list.Count == 0 {
		e.Stdout.Linef("No tasks.")
		return nil
	}
	rows, now := make([][]term.Cell, list.Count), time.Now()
	for i, task := range list.Tasks {
		summary := cmp.Or(task.Label, task.Task)
		if result := cmp.Or(task.Error, task.TerminalSummary); result != "" {
			summary += ": " + result
		}
		rows[i] = []term.Cell{
			{Text: task.TaskID, Style: term.Cyan}, {Text: task.Runtime}, {Text: task.Status, Style: taskStyle(task.Status)},
			{Text: strings.TrimPrefix(task.DeliveryStatus, "not_applicable")}, {Text: relative(task.LastEventAt, now)},
			{Text: fmt.Sprintf("%.80s", strings.Join(strings.Fields(summary), " "))},
		}
	}
	e.Stdout.Table([]term.Column{
		{Title: "Task"}, {Title: "Kind", Optional: true}, {Title: "Status"}, {Title: "Delivery", Optional: true},
		{Title: "When", Optional: true}, {Title: "Summary", Min: 12},
	}, rows)
	return nil
}

func taskStyle(status string) term.Style {
	switch status {
	case protocol.TaskFailed, protocol.TaskTimedOut, protocol.TaskLost:
		return term.Red
	case protocol.TaskQueued, protocol.TaskRunning:
		return term.Yellow
	default:
		return term.Plain
	}
}

func taskNotFound(lookup string) error {
	//nolint:staticcheck // Scripts look for these words.
	return fmt.Errorf("Task not found: %s. To see the ids: openclaw tasks list", lookup)
}

// lookUpTask calls a method with params that are sound, so a refusal means that there is no such task.
func (e *env) lookUpTask(ctx context.Context, r *reach, method, lookup string, params any) (json.RawMessage, error) {
	payload, err := e.fetch(ctx, r, method, params)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Code == protocol.InvalidRequest {
		return nil, taskNotFound(lookup)
	}
	return payload, err
}

func (e *env) tasksShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show TASK", Short: "Describe a task, named by its id or its session's key",
		Args: usage.Args("TASK"), Example: "  openclaw tasks show agent:main:main",
	}
	r := addReachFlags(cmd, callTimeout, readLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		payload, err := e.lookUpTask(cmd.Context(), r, "tasks.show", args[0], protocol.TaskRef{TaskID: args[0]})
		return e.show(payload, err, e.printTask)
	}
	return cmd
}

func (e *env) printTask(task protocol.Task) {
	at := func(ms int64) string {
		if ms == 0 {
			return ""
		}
		return time.UnixMilli(ms).Format(time.DateTime) + " (" + relative(ms, time.Now()) + ")"
	}
	var fields []term.Field
	for _, field := range [][2]string{
		{"taskId", task.TaskID}, {"kind", task.Runtime}, {"sourceId", task.SourceID}, {"status", task.Status},
		{"delivery", task.DeliveryStatus}, {"notify", task.NotifyPolicy}, {"agentId", task.AgentID}, {"session", task.ChildSessionKey},
		{"label", task.Label}, {"task", task.Task}, {"createdAt", at(task.CreatedAt)}, {"startedAt", at(task.StartedAt)},
		{"endedAt", at(task.EndedAt)}, {"cleanupAfter", at(task.CleanupAfter)}, {"model", task.Model}, {"usage", taskUsage(task)},
		{"error", task.Error}, {"result", task.TerminalSummary},
	} {
		fields = append(fields, term.Field{Label: field[0], Value: field[1]})
	}
	e.Stdout.Fields(fields...)
}

func taskUsage(task protocol.Task) string {
	if task.Model == "" {
		return ""
	}
	cost := "cost unknown"
	if task.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *task.CostUSD)
	}
	return fmt.Sprintf("%d tokens in (%d from the cache), %d out, %s", task.Usage.Prompt(), task.Usage.CacheRead, task.Usage.Output, cost)
}

func (e *env) tasksCancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel TASK", Short: "Stop a task that is queued or running", Args: usage.Args("TASK"), Example: "  openclaw tasks cancel agent:main:main"}
	r := addReachFlags(cmd, callTimeout, editLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := decode[protocol.TaskCancellation](e.fetch(cmd.Context(), r, "tasks.cancel", protocol.TaskRef{TaskID: args[0]}))
		switch {
		case err != nil:
			return err
		case result.Task == nil:
			return taskNotFound(args[0])
		case !result.Cancelled:
			return fmt.Errorf("the task %s has already ended, as %s", result.Task.ID, result.Task.Status)
		case e.json:
			return e.Stdout.JSON(result)
		}
		e.Stdout.Linef("Cancelled %s (%s).", term.Clean(result.Task.ID), result.Task.Runtime)
		return nil
	}
	return cmd
}

func (e *env) tasksNotifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "notify TASK POLICY", Short: "Choose what a task's chat is told: done_only, state_changes or silent",
		Args: usage.Args("TASK", "POLICY"), Example: "  openclaw tasks notify agent:main:main done_only",
	}
	r := addReachFlags(cmd, callTimeout, editLocally)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := usage.OneOf(protocol.NotifyPolicies()...)(args[1])
		if err != nil {
			return usage.Errorf("Invalid policy %q: %v", args[1], err)
		}
		params := protocol.TaskNotifyParams{TaskID: args[0], Policy: policy}
		payload, err := e.lookUpTask(cmd.Context(), r, "tasks.notify", args[0], params)
		return e.show(payload, err, e.printNotice)
	}
	return cmd
}

func (e *env) printNotice(notice protocol.TaskNotice) {
	e.Stdout.Linef("The notify policy of %s is %s.", term.Clean(notice.Task.TaskID), notice.Task.NotifyPolicy)
	if notice.Chat != "" {
		e.Stdout.Linef("Word of it goes to %s.", term.Clean(notice.Chat))
	} else if notice.Problem != "" {
		e.warn("No message will be sent, since " + notice.Problem)
	}
}
