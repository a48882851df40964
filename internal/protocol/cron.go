package protocol

import (
	"encoding/json"

	"github.com/openclawgo/openclaw-go/internal/job"
)

// A job on the wire is its stored document with updatedAtMs and state added, and invalid,
// which is not OpenClaw's, if it cannot run as it is written. cron.add takes such a
// document, and it, cron.get and cron.update return one.

// JobRef names a job by its id, its name or a unique prefix of its id. It is the
// params of cron.get, cron.remove, cron.why and cron.preview.
type JobRef struct {
	ID    string `json:"id,omitempty"`
	JobID string `json:"jobId,omitempty"`
}

// Page says which part of a list a result holds.
type Page struct {
	Total      int  `json:"total"`
	Offset     int  `json:"offset"`
	Limit      int  `json:"limit"`
	HasMore    bool `json:"hasMore"`
	NextOffset *int `json:"nextOffset"`
}

// CronStatus is the result of cron.status.
type CronStatus struct {
	Enabled      bool   `json:"enabled"`
	StorePath    string `json:"storePath"`
	Jobs         int    `json:"jobs"`
	NextWakeAtMs *int64 `json:"nextWakeAtMs"`
	// StoreError is what is wrong with jobs.json, and the way out. It is not OpenClaw's.
	StoreError string `json:"storeError,omitempty"`
	// InvalidJobs counts the jobs that cannot run as written. It is not OpenClaw's.
	InvalidJobs int `json:"invalidJobs,omitempty"`
}

// CronListParams are the params of cron.list.
type CronListParams struct {
	IncludeDisabled bool   `json:"includeDisabled,omitempty"`
	Enabled         string `json:"enabled,omitempty"`
	AgentID         string `json:"agentId,omitempty"`
	Query           string `json:"query,omitempty"`
	// Compact leaves out what a job does and where it delivers.
	Compact bool `json:"compact,omitempty"`
	// DeclarationKey selects the job that has it. It is not OpenClaw's.
	DeclarationKey string `json:"declarationKey,omitempty"`
	Limit          int    `json:"limit,omitempty"`
	Offset         int    `json:"offset,omitempty"`
	SortBy         string `json:"sortBy,omitempty"`
	SortDir        string `json:"sortDir,omitempty"`
}

// CronList is the result of cron.list, less the list "jobs" that comes first in it.
type CronList struct {
	Page
	DeliveryPreviews map[string]DeliveryPreview `json:"deliveryPreviews"`
	// StoreError is as in CronStatus.
	StoreError string `json:"storeError,omitempty"`
}

// DeliveryPreview is where a job's result would go if it ran now.
type DeliveryPreview struct {
	Label  string `json:"label"`
	Detail string `json:"detail"`
	// Problem is set when the result would go nowhere, and says how to fix that.
	// It is not OpenClaw's.
	Problem string `json:"problem,omitempty"`
}

// CronUpdateParams are the params of cron.update.
type CronUpdateParams struct {
	JobRef
	Patch json.RawMessage `json:"patch" required:"true"`
}

// CronRemoved is the result of cron.remove.
type CronRemoved struct {
	OK      bool `json:"ok"`
	Removed bool `json:"removed"`
	// Followers names the enabled jobs that ran after it, which nothing starts now. It is not OpenClaw's.
	Followers []string `json:"followers,omitempty"`
}

// CronRunParams are the params of cron.run. Mode is "force", "due" or "if-enabled".
type CronRunParams struct {
	JobRef
	Mode string `json:"mode,omitempty"`
}

// CronRunResult is the result of cron.run.
type CronRunResult struct {
	OK       bool   `json:"ok"`
	Enqueued bool   `json:"enqueued,omitempty"`
	RunID    string `json:"runId,omitempty"`
	Ran      *bool  `json:"ran,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// CronRunsParams are the params of cron.runs.
type CronRunsParams struct {
	JobRef
	Scope            string   `json:"scope,omitempty"`
	RunID            string   `json:"runId,omitempty"`
	Limit            int      `json:"limit,omitempty"`
	Offset           int      `json:"offset,omitempty"`
	Status           string   `json:"status,omitempty"`
	Statuses         []string `json:"statuses,omitempty"`
	DeliveryStatus   string   `json:"deliveryStatus,omitempty"`
	DeliveryStatuses []string `json:"deliveryStatuses,omitempty"`
	Query            string   `json:"query,omitempty"`
	SortDir          string   `json:"sortDir,omitempty"`
	// WaitMs holds the answer until the run RunID has ended, for at most this long.
	// It is not OpenClaw's.
	WaitMs int64 `json:"waitMs,omitempty"`
}

// CronRuns is the result of cron.runs.
type CronRuns struct {
	Entries []job.Entry `json:"entries"`
	Page
}

// CronPreview is the result of cron.preview: what a run of a job would do now.
// The method is not OpenClaw's.
type CronPreview struct {
	JobID      string `json:"jobId"`
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	AgentID    string `json:"agentId"`
	SessionKey string `json:"sessionKey,omitempty"`
	// Prompt is the message for the model, a text job's text, or a script.
	Prompt         string          `json:"prompt,omitempty"`
	Command        []string        `json:"command,omitempty"`
	Models         []string        `json:"models,omitempty"`
	Tools          []string        `json:"tools,omitzero"`
	TimeoutSeconds float64         `json:"timeoutSeconds"`
	Route          DeliveryPreview `json:"route"`
	// Rules are the job's gate, limits and further recipients.
	Rules []Rule `json:"rules,omitempty"`
	// Problems are the reasons for which the run would fail.
	Problems []string `json:"problems,omitempty"`
	// Warnings are what the job asks for and would run without.
	Warnings []string `json:"warnings,omitempty"`
}

// CronWhy is the result of cron.why: a job's situation in plain sentences. The
// method is not OpenClaw's.
type CronWhy struct {
	JobID          string `json:"jobId"`
	Name           string `json:"name"`
	GatewayRunning bool   `json:"gatewayRunning"`
	// Healthy means that nothing stands in the job's way.
	Healthy bool `json:"healthy"`
	// Findings are in the order in which to read them.
	Findings    []Finding  `json:"findings"`
	LastRun     *job.Entry `json:"lastRun,omitempty"`
	NextRunAtMs int64      `json:"nextRunAtMs,omitempty"`
}

// Finding is one thing to know about a job.
type Finding struct {
	// Code is a stable name for scripts, such as "no_route".
	Code    string `json:"code"`
	Text    string `json:"text"`
	Problem bool   `json:"problem,omitempty"`
	// Fix is a command that would put it right.
	Fix string `json:"fix,omitempty"`
}
