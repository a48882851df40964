package jobflag

import (
	"github.com/spf13/cobra"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/run"
)

func declare(cmd *cobra.Command, edit bool, readScript usage.Parser[string]) *Flags {
	f := &Flags{cmd: cmd, flags: cmd.Flags(), doc: Object{}, owners: map[string][]string{}, edit: edit, readScript: readScript}
	f.declareJob()
	f.declareSchedule()
	f.declareSources()
	f.declarePayload()
	f.declareTurn()
	f.declareCommand()
	f.declareScript()
	f.declareGate()
	f.declareLimits()
	f.declareDelivery()
	f.declareAlert()
	return f
}

func (f *Flags) declareJob() {
	f.text("name", "name", "The job's `NAME`, which works wherever its id does")
	f.text("description", "description", "A `TEXT` for people")
	f.text("display-name", "displayName", "The `NAME` that a list shows")
	f.clear("display-name", "displayName", "Remove the display name")
	if !f.edit {
		value(f, "declaration-key", "declarationKey", filled, "Replace the job with this `KEY`, if there is one")
	}
	if f.edit {
		f.toggle("enable", "enabled", true, "Turn the job on")
		f.toggle("disable", "enabled", false, "Turn the job off")
	} else {
		f.toggle("disabled", "enabled", false, "Add the job turned off")
	}
	f.text("agent", "agentId", "The `ID` of the agent that runs it")
	value(f, "session", "sessionTarget", sessionTarget, "The `SESSION` to run in: main, isolated, current or session:ID", "main", "isolated", "current", "session:")
	f.text("session-key", "sessionKey", "The `KEY` of the session that the job belongs to")
	f.clear("agent", "agentId", "Go back to the default agent")
	f.clear("session-key", "sessionKey", "Remove the session key")
	f.choice("wake", "wakeMode", "`WHEN` a main job's event is read", "now", "next-heartbeat")
}

func (f *Flags) declareSchedule() {
	f.schedule = NewSchedule(f.cmd)
	f.choice("catch-up", "catchUp", "`WHICH` missed slots run late", "once", "all", "none")
	value(f, "catch-up-within", "catchUpWithinMs", millis(usage.Positive(0)), "Skip a slot that is more than `DURATION` late")
	f.toggle("delete-after-run", "deleteAfterRun", true, "Delete a one-shot once it has succeeded, which is the default")
	f.toggle("keep-after-run", "deleteAfterRun", false, "Keep a one-shot once it has succeeded")
}

func (f *Flags) declarePayload() {
	value(f, "message", "payload.message", filled, "Give an agent this `PROMPT`")
	value(f, "system-event", "payload.text", filled, "Tell the main session this `TEXT`")
	value(f, "text", "payload.text", filled, "Send this fixed `TEXT`, without a model")
	value(f, "command", "payload.argv", shellArgv, "Run a shell `COMMAND` and send its output, without a model")
	value(f, "command-argv", "payload.argv", jsonArgv, "As --command, without a shell: a `JSON` array of strings")
	f.script("script", "payload.script", "Run the JavaScript in `FILE` with the agent's tools, without a model")
	value(f, "timeout-seconds", "payload.timeoutSeconds", usage.AtLeast(0), "End a turn or a command after `SECONDS`; 0 is never")
	usage.Section(f.cmd, "Payload", "message")
}

func (f *Flags) declareTurn() {
	f.text("model", "payload.model", "A provider/model, `MODEL` id or alias")
	value(f, "fallbacks", "payload.fallbacks", list, "The `MODELS` to try next; \"\" for none")
	value(f, "thinking", "payload.thinking", run.ParseThinking, "How hard the model thinks: a `LEVEL` from off to max", run.ThinkingLevels()...)
	value(f, "tools", "payload.toolsAllow", list, "Allow only these `TOOLS`, such as read,exec")
	f.toggle("light-context", "payload.lightContext", true, "Leave the workspace files out of the prompt")
	if f.edit {
		f.toggle("no-light-context", "payload.lightContext", false, "Put the workspace files back")
	}
	f.clear("model", "payload.model", "Go back to the agent's model")
	f.clear("fallbacks", "payload.fallbacks", "Go back to the configured fallbacks")
	f.clear("thinking", "payload.thinking", "Go back to the agent's thinking level")
	f.clear("tools", "payload.toolsAllow", "Allow all of the agent's tools")
	usage.Section(f.cmd, "With --message", "model")
}

func (f *Flags) declareCommand() {
	value(f, "command-cwd", "payload.cwd", filled, "The working `DIRECTORY`")
	value(f, "command-env", "payload.env", environment(), "A variable, as `NAME=VALUE`; may be repeated")
	value(f, "command-input", "payload.input", verbatim, "A `TEXT` for standard input")
	value(f, "no-output-timeout-seconds", "payload.noOutputTimeoutSeconds", usage.AtLeast(0), "End a command that is silent for `SECONDS`")
	value(f, "output-max-bytes", "payload.outputMaxBytes", usage.AtLeast(1), "Keep at most `N` bytes of output")
	usage.Section(f.cmd, "With --command", "command-cwd")
}

func (f *Flags) declareDelivery() {
	f.toggle("announce", "delivery.mode", "announce", "Send the result to a chat, which is the default")
	f.toggle("deliver", "delivery.mode", "announce", "")
	f.flags.Lookup("deliver").Hidden = true
	f.toggle("no-deliver", "delivery.mode", "none", "Send the result nowhere")
	f.text("channel", "delivery.channel", "The `CHANNEL`, or last")
	f.text("to", "delivery.to", "The `TARGET`, such as telegram:42")
	value(f, "thread-id", "delivery.threadId", threadID, "The `ID` of a forum topic")
	f.text("account", "delivery.accountId", "The `ACCOUNT` to send from")
	value(f, "webhook", "delivery.to", filled, "POST the result to a `URL` instead")
	f.declareRecipients()
	f.toggle("best-effort-deliver", "delivery.bestEffort", true, "Stay quiet about failures")
	if f.edit {
		f.toggle("no-best-effort-deliver", "delivery.bestEffort", false, "Report failures again")
	}
	f.clear("channel", "delivery.channel", "Remove the channel")
	f.clear("to", "delivery.to", "Remove the target")
	f.clear("thread-id", "delivery.threadId", "Remove the topic")
	f.clear("account", "delivery.accountId", "Remove the account")
	usage.Section(f.cmd, "Delivery", "announce")
}

func (f *Flags) declareAlert() {
	f.flags.Bool("failure-alert", false, "Send an alert when the job fails")
	f.toggle("no-failure-alert", "failureAlert", false, "Send no alert")
	value(f, "failure-alert-after", "failureAlert.after", usage.AtLeast(1), "Alert after `N` failures in a row")
	value(f, "failure-alert-cooldown", "failureAlert.cooldownMs", millis(usage.Duration(0)), "The least `DURATION` between alerts")
	f.toggle("failure-alert-include-skipped", "failureAlert.includeSkipped", true, "Count skipped runs")
	f.toggle("failure-alert-exclude-skipped", "failureAlert.includeSkipped", false, "Do not count skipped runs")
	f.choice("failure-alert-mode", "failureAlert.mode", "The `MODE` of alerts", "announce", "webhook")
	f.text("failure-alert-channel", "failureAlert.channel", "The `CHANNEL` for alerts")
	f.text("failure-alert-to", "failureAlert.to", "The `TARGET` or URL for alerts")
	f.text("failure-alert-account-id", "failureAlert.accountId", "The `ACCOUNT` for alerts")
	usage.Section(f.cmd, "Failure alerts", "failure-alert")
}
