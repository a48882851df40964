package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/protocol"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/task"
)

const defaultTasks = 100

func (a *API) addTasks(m methods) {
	add(m, "tasks.list", protocol.ScopeRead, a.tasksList)
	add(m, "tasks.get", protocol.ScopeRead, func(ctx context.Context, p protocol.TaskRef) (object, error) {
		found, err := a.tasksShow(ctx, p)
		return object{"task": task.Summarize(found)}, err
	})
	add(m, "tasks.cancel", protocol.ScopeWrite, a.tasksCancel)
	courier := task.Courier{Outbox: a.Outbox, Cron: a.Cron}
	add(m, "tasks.retry", protocol.ScopeWrite, a.eachTask(courier.Retry))
	add(m, "tasks.dismiss", protocol.ScopeWrite, a.eachTask(courier.Dismiss))

	// These serve the tasks commands, which in OpenClaw open its database instead.
	add(m, "tasks.query", protocol.ScopeRead, func(_ context.Context, p protocol.TasksParams) (protocol.TaskPage[protocol.Task], error) {
		filter, err := taskFilter(p)
		if err != nil {
			return protocol.TaskPage[protocol.Task]{}, err
		}
		return task.List(a.DB, a.Config.Get(), filter)
	})
	add(m, "tasks.show", protocol.ScopeRead, a.tasksShow)
	add(m, "tasks.notify", protocol.ScopeWrite, a.tasksNotify)
	add(m, "tasks.audit", protocol.ScopeRead, func(_ context.Context, p protocol.AuditParams) (protocol.TaskAudit, error) {
		return task.Audit(a.DB, a.Config.Get(), a.Runner.Self, p)
	})
	add(m, "tasks.maintenance", protocol.ScopeAdmin, func(ctx context.Context, p protocol.MaintenanceParams) (protocol.TaskMaintenance, error) {
		return task.Keeper{DB: a.DB, Self: a.Runner.Self, Queue: a.Queue, Recover: a.Runner.Recover}.Maintain(ctx, p.Apply)
	})
}

func taskFilter(p protocol.TasksParams) (task.Filter, error) {
	filter := task.Filter{
		Runtime: p.Runtime, AgentID: p.AgentID, SessionKey: p.SessionKey, Cursor: p.Cursor,
		Limit: min(cmp.Or(max(p.Limit, 0), defaultTasks), protocol.MaxTasks),
	}
	if len(p.Status) > 0 && json.Unmarshal(p.Status, &filter.Statuses) != nil {
		filter.Statuses = []string{string(p.Status)}
		// What is not a string stays as it was written, and is refused below.
		_ = json.Unmarshal(p.Status, &filter.Statuses[0])
	}
	for i, status := range filter.Statuses {
		if status == protocol.TaskCompleted {
			filter.Statuses[i] = protocol.TaskSucceeded
		} else if !slices.Contains(protocol.TaskStatuses(), status) {
			return filter, protocol.Invalid("invalid params: the status %.40q is not one of completed, %s", status, strings.Join(protocol.TaskStatuses(), ", "))
		}
	}
	return filter, nil
}

func (a *API) tasksList(_ context.Context, p protocol.TasksParams) (result protocol.TaskPage[protocol.TaskSummary], err error) {
	filter, err := taskFilter(p)
	if err != nil {
		return result, err
	}
	if slices.Contains(filter.Statuses, protocol.TaskFailed) {
		filter.Statuses = append(filter.Statuses, protocol.TaskLost)
	}
	page, err := task.List(a.DB, a.Config.Get(), filter)
	result.Tasks, result.NextCursor = make([]protocol.TaskSummary, len(page.Tasks)), page.NextCursor
	for i, listed := range page.Tasks {
		result.Tasks[i] = task.Summarize(listed)
	}
	return result, err
}

func findTask(q store.Querier, p protocol.TaskRef) (*run.Run, error) {
	found, err := task.Find(q, p.TaskID)
	if found == nil && err == nil {
		err = protocol.Invalid("task not found: %s", p.TaskID)
	}
	return found, err
}

func (a *API) tasksShow(_ context.Context, p protocol.TaskRef) (protocol.Task, error) {
	found, err := findTask(a.DB, p)
	if err != nil {
		return protocol.Task{}, err
	}
	return task.Describe(a.DB, a.Config.Get(), found)
}

func (a *API) tasksCancel(ctx context.Context, p protocol.TaskCancelParams) (protocol.TaskCancellation, error) {
	found, err := task.Find(a.DB, p.TaskID)
	if found == nil || err != nil {
		return protocol.TaskCancellation{Reason: "Task not found."}, err
	}
	result := protocol.TaskCancellation{Found: true}
	aborted, err := a.Runner.Abort(ctx, found.ID)
	if err != nil {
		return result, err
	}
	if result.Cancelled = aborted != nil; !result.Cancelled {
		result.Reason = "Task is already terminal."
	}
	// The run may have come to an end of its own since it was found.
	now, err := task.Find(a.DB, found.ID)
	if now == nil || err != nil {
		return result, err
	}
	described, err := task.Describe(a.DB, a.Config.Get(), now)
	result.Task = new(task.Summarize(described))
	return result, err
}

func (a *API) tasksNotify(_ context.Context, p protocol.TaskNotifyParams) (notice protocol.TaskNotice, err error) {
	found, err := findTask(a.DB, p.TaskRef)
	if err != nil {
		return notice, err
	}
	err = a.DB.Write(func(tx *store.Tx) error {
		// As read here, a run that has not ended is sure to find the policy when it does.
		current, err := findTask(tx, protocol.TaskRef{TaskID: found.ID})
		if err == nil {
			notice, err = task.Notifier{Outbox: a.Outbox}.SetPolicy(tx, a.Config.Get(), current, p.Policy)
		}
		return err
	})
	return notice, err
}

// eachTask makes a method of a change to one task's deliveries. A task that refuses
// the change does not keep the others from it.
func (a *API) eachTask(change func(*store.Tx, *run.Run) (int, error)) func(context.Context, protocol.TaskIDsParams) (protocol.TaskResults, error) {
	return func(_ context.Context, p protocol.TaskIDsParams) (all protocol.TaskResults, err error) {
		if len(p.TaskIDs) == 0 || len(p.TaskIDs) > protocol.MaxTasks {
			return all, protocol.Invalid("invalid params: taskIds must name from 1 to %d tasks", protocol.MaxTasks)
		}
		for _, id := range p.TaskIDs {
			result := protocol.TaskResult{TaskID: id}
			err := a.DB.Write(func(tx *store.Tx) error {
				found, err := task.Find(tx, id)
				if found == nil {
					return cmp.Or[error](err, run.Fail(run.Invalid, "there is no such task. To see the ids: openclaw tasks list"))
				}
				result.Deliveries, err = change(tx, found)
				return err
			})
			if refusal, ok := errors.AsType[*run.Failure](err); ok {
				result.Reason = refusal.Message
			} else if result.OK = true; err != nil {
				return all, err
			}
			all.Results = append(all.Results, result)
		}
		return all, nil
	}
}
