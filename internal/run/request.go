// Package run defines the unit of work. A turn from the CLI, a job's slot and a
// heartbeat each become one Run, which is stored before it is acknowledged.
package run

import (
	"encoding/json"
	"time"

	"github.com/openclawgo/openclaw-go/internal/transcript"
)

// Source is what started a run. Each source has a lane with its own limit on
// concurrent runs, so that one cannot starve another.
type Source string

// The sources.
const (
	CLI       Source = "cli"
	Cron      Source = "cron"
	Heartbeat Source = "heartbeat"
	// Chat is a message that a person wrote in a chat.
	Chat Source = "chat"
	// Hook is a webhook or a mail.
	Hook Source = "hook"
	// Subagent is a run that another has started.
	Subagent Source = "subagent"
)

// Sources returns them all.
func Sources() []Source { return []Source{CLI, Cron, Heartbeat, Chat, Hook, Subagent} }

// Request is all that is needed to execute a run, now or after a restart.
type Request struct {
	// ID is also the idempotency key: a second request with it starts nothing.
	ID         string `json:"-"`
	Source     Source `json:"-"`
	SessionKey string `json:"-"`
	JobID      string `json:"-"`

	AgentID string `json:"agentId"`
	// Label names the run for people: a job's name, or the caller's label.
	Label string `json:"label,omitempty"`
	// Slot is the scheduled time that a job's run is for, and zero for a manual run.
	Slot time.Time `json:"slot,omitzero"`
	// Retry counts the earlier runs for the same slot.
	Retry int `json:"retry,omitempty"`
	// Parent is set for a subagent whose result goes to another run.
	Parent *Parent `json:"parent,omitempty"`
	// Tasks are those of HEARTBEAT.md that a heartbeat is for.
	Tasks []string `json:"tasks,omitempty"`
	// Patient leaves word of a hook's failure for the next heartbeat, instead of waking the agent.
	Patient bool `json:"patient,omitempty"`
	// Gate, Input and Payer are set for a job that has them. A subagent keeps the Payer.
	Gate  *Gate  `json:"gate,omitempty"`
	Input *Input `json:"input,omitempty"`
	Payer *Payer `json:"payer,omitempty"`
	// Memory is what the job's script left last time. It is set at each claim.
	Memory json.RawMessage `json:"-"`
	// Timeout counts from the start of execution; zero is no limit.
	Timeout  time.Duration `json:"timeout,omitempty"`
	Payload  Payload       `json:"payload"`
	Delivery Delivery      `json:"delivery,omitzero"`
}

// Parent is the run that started a subagent.
type Parent struct {
	RunID      string `json:"runId"`
	SessionKey string `json:"sessionKey"`
	// Depth is 1 for the child of a run that has no parent itself.
	Depth int `json:"depth"`
	// Used is how much of its timeout the parent had used at the time.
	Used time.Duration `json:"used,omitempty"`
}

// Depth is how many ancestors a run has.
func (r Request) Depth() int {
	if r.Parent == nil {
		return 0
	}
	return r.Parent.Depth
}

// Kind is what a run does.
type Kind string

// The payload kinds.
const (
	TurnKind    Kind = "turn"
	CommandKind Kind = "command"
	TextKind    Kind = "text"
	// EventKind leaves Text in the inbox of the session Inbox.
	EventKind Kind = "event"
	// ResetKind gives the session a new transcript, and replies with Text.
	ResetKind Kind = "reset"
	// ScriptKind is JavaScript.
	ScriptKind Kind = "script"
)

// Payload is the work itself. The fields that Kind needs are set.
type Payload struct {
	Kind    Kind     `json:"kind"`
	Turn    *Turn    `json:"turn,omitempty"`
	Command *Command `json:"command,omitempty"`
	Script  *Script  `json:"script,omitempty"`
	Text    string   `json:"text,omitempty"`
	Inbox   string   `json:"inbox,omitempty"`
}

// Turn is a message for an agent, which answers it with a model and tools.
type Turn struct {
	Message string             `json:"message"`
	Images  []transcript.Block `json:"images,omitempty"`
	// SessionID names the transcript of a session that has none yet.
	SessionID string `json:"sessionId,omitempty"`
	// SessionLabel names a session that has no label yet.
	SessionLabel string `json:"sessionLabel,omitempty"`
	// SpawnedBy is the session whose subagent this is.
	SpawnedBy string `json:"spawnedBy,omitempty"`
	// Isolated starts from an empty transcript.
	Isolated bool `json:"isolated,omitempty"`
	// Reset gives the session a new transcript first.
	Reset bool `json:"reset,omitempty"`
	// LastRoute makes the chat of the run's Delivery the session's last route.
	LastRoute bool `json:"lastRoute,omitempty"`
	// Person is the id of who wrote the message, if that chat is a direct one.
	Person string `json:"person,omitempty"`
	// Alias is another name under which the config may list that chat, if it is a group.
	Alias string `json:"alias,omitempty"`
	// Guest means that no owner asked for the turn, which writes to no chat but its own.
	Guest bool `json:"guest,omitempty"`
	// Public means that others than an owner take part, so MEMORY.md stays out.
	Public bool `json:"public,omitempty"`
	// Unattended means that no person asked for the turn or waits for it.
	Unattended bool `json:"unattended,omitempty"`
	// Reminder means that the turn passes on a job's words. Whatever it says, however short, is for the user.
	Reminder bool `json:"reminder,omitempty"`
	// Inbox is the session whose system events the turn is shown, if any.
	Inbox string `json:"inbox,omitempty"`
	// OnlyForEvents skips the turn if that inbox is empty when it starts.
	OnlyForEvents bool `json:"onlyForEvents,omitempty"`
	// Preflight skips the turn if its models are all local and down.
	Preflight bool `json:"preflight,omitempty"`

	Model string `json:"model,omitempty"`
	// Fallbacks replaces the configured fallbacks unless it is nil.
	Fallbacks []string `json:"fallbacks,omitzero"`
	Thinking  string   `json:"thinking,omitempty"`
	// Verbose, "on" or "off", is saved on the session.
	Verbose string `json:"verbose,omitempty"`
	// Tools narrows the agent's tools unless it is nil.
	Tools []string `json:"tools,omitzero"`
	// ToolRules each take further tools away.
	ToolRules []ToolRule `json:"toolRules,omitempty"`
	// LightContext leaves the workspace files out of the system prompt.
	LightContext bool   `json:"lightContext,omitempty"`
	ExtraSystem  string `json:"extraSystem,omitempty"`
}

// ToolRule keeps the tools that Allow covers, if it has entries, and Deny does not.
type ToolRule struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// Command is a program to run without a model.
type Command struct {
	Argv  []string          `json:"argv"`
	Dir   string            `json:"dir,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Input string            `json:"input,omitempty"`
	// QuietLimit ends a command that prints nothing for this long; zero is no limit.
	QuietLimit time.Duration `json:"quietLimit,omitempty"`
	// MaxOutput is how many bytes of each stream are kept; zero is the default.
	MaxOutput int `json:"maxOutput,omitempty"`
}

// Delivery says what becomes of a run's reply.
type Delivery struct {
	// Announce sends the reply to a chat.
	Announce bool `json:"announce,omitempty"`
	// Route is the chat as it was asked for, which may be partial or empty. It is
	// also where the message tool sends when it is given no target.
	Route Route `json:"route,omitzero"`
	// Sessions are those whose last route fills in what Route leaves open, in order.
	Sessions []string `json:"sessions,omitempty"`
	// Sender, if set, is the agent whose own account sends where Route names none.
	Sender string `json:"sender,omitempty"`
	// Else is used when Route names no chat and no session has a last route.
	Else Route `json:"else,omitzero"`
	// Automatic means that no person chose this moment to send, so a chat taken
	// from a session must be on the channel's allowlist.
	Automatic bool `json:"automatic,omitempty"`
	// Inbox, if set, is the session in which the reply is left as a system event.
	Inbox string `json:"inbox,omitempty"`
	// Webhook, if set, is sent the record of a job's run.
	Webhook Route `json:"webhook,omitzero"`
	// Also are further chats for a job's result.
	Also []Route `json:"also,omitempty"`
	// BestEffort means that a job's run is complete even if its result never arrives.
	BestEffort bool `json:"bestEffort,omitempty"`
	// Known is the Fingerprint of a result that is not to be sent. It is set at each claim.
	Known string `json:"-"`
	// Awaited means that a caller waits for the result, so tries are few.
	Awaited bool `json:"awaited,omitempty"`
}

// CopyTo is the delivery of a copy to one more chat, from the same sender.
func (d Delivery) CopyTo(chat Route) Delivery {
	return Delivery{Route: chat, Sessions: d.Sessions, Sender: d.Sender}
}
