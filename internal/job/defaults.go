package job

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
)

const (
	maxDerivedName = 60
	maxAgentID     = 64
)

// settle gives each value its one spelling, fills in defaults and drops what
// does not belong to the schedule's or the payload's kind.
func (j *Job) settle() {
	j.Schedule.settle()
	tools := j.Payload.ToolsAllow
	if j.Payload.settle(); j.HasTools() {
		j.Payload.ToolsAllow = tools
	}
	j.AgentID = canonicalAgentID(j.AgentID)
	j.WakeMode = cmp.Or(j.WakeMode, WakeNow)
	j.SessionTarget = j.canonicalTarget()
	if j.Name == "" {
		j.Name = j.derivedName()
	}
	if j.Delivery == nil && j.SessionTarget != Main {
		j.Delivery = &Delivery{}
	}
	if d := j.Delivery; d != nil && (d.Mode == "" || d.Mode == "deliver") {
		d.Mode = Announce
	}
}

func (s *Schedule) settle() {
	switch s.Kind = s.impliedKind(); s.Kind {
	case At:
		if at, err := absoluteTime(s.At, s.TZ); err == nil {
			*s = Schedule{Kind: At, At: plainjson.Time(at)}
		}
	case Every:
		*s = Schedule{Kind: Every, EveryMs: s.EveryMs, AnchorMs: s.AnchorMs, anchored: s.anchored}
	case Cron:
		*s = Schedule{Kind: Cron, Expr: s.Expr, TZ: s.TZ, StaggerMs: s.StaggerMs}
	default:
		s.settleSource()
	}
}

// impliedKind is the kind that was given, else the one that the fields suggest, else "".
func (s Schedule) impliedKind() string {
	switch {
	case s.Kind != "":
		return s.Kind
	case s.At != "":
		return At
	case s.EveryMs != 0:
		return Every
	case s.Expr != "":
		return Cron
	case s.Job != "":
		return After
	case s.Command != "":
		return OnExit
	case s.Argv != nil:
		return Stream
	}
	return ""
}

func (p *Payload) settle() {
	switch p.Kind = p.impliedKind(); p.Kind {
	case Text:
		*p = Payload{Kind: Text, Text: cmp.Or(p.Text, p.Message)}
	case SystemEvent:
		*p = Payload{Kind: SystemEvent, Text: cmp.Or(p.Text, p.Message), ToolsAllow: p.ToolsAllow}
	case AgentTurn:
		*p = Payload{
			Kind: AgentTurn, Message: cmp.Or(p.Message, p.Text), Model: p.Model, Fallbacks: p.Fallbacks,
			Thinking: thinkingLevel(p.Thinking), TimeoutSeconds: p.TimeoutSeconds,
			LightContext: p.LightContext, AllowUnsafeExternalContent: p.AllowUnsafeExternalContent, ToolsAllow: p.ToolsAllow,
		}
	case Script:
		*p = Payload{Kind: Script, Script: p.Script, TimeoutSeconds: p.TimeoutSeconds, ToolBudget: p.ToolBudget}
	case Command:
		*p = Payload{
			Kind: Command, Argv: p.Argv, Cwd: p.Cwd, Env: p.Env, Input: p.Input, TimeoutSeconds: p.TimeoutSeconds,
			NoOutputTimeoutSeconds: p.NoOutputTimeoutSeconds, OutputMaxBytes: p.OutputMaxBytes,
		}
	}
}

// impliedKind is the kind that was given, else the one that the fields suggest, else "".
func (p *Payload) impliedKind() string {
	for _, kind := range [...]string{SystemEvent, AgentTurn, Command, Text, Script} {
		if strings.EqualFold(p.Kind, kind) {
			return kind
		}
	}
	switch {
	case p.Kind != "":
		return p.Kind
	case p.Message != "":
		return AgentTurn
	case p.Script != "":
		return Script
	case len(p.Argv) > 0:
		return Command
	case p.Model != "" || p.Thinking != "" || p.Fallbacks != nil || p.ToolsAllow != nil || p.LightContext,
		p.Text != "" && p.TimeoutSeconds != nil:
		return AgentTurn
	case p.Text != "":
		return SystemEvent
	case p.Cwd != "" || p.Env != nil || p.Input != "" || p.NoOutputTimeoutSeconds != 0 || p.OutputMaxBytes != 0:
		return Command
	}
	return ""
}

// thinkingLevel is the standard spelling of a level, and leaves any other word for the check to name.
func thinkingLevel(word string) string {
	level, _ := run.ParseThinking(word)
	return cmp.Or(level, word)
}

// canonicalTarget reads Current as Isolated, as OpenClaw runs it: binding it to a
// session happens when it is asked for, not whenever the job is read.
func (j *Job) canonicalTarget() string {
	target := j.SessionTarget
	switch lower := strings.ToLower(target); {
	case lower == Main, lower == "" && j.Payload.Kind == SystemEvent:
		return Main
	case lower == Isolated, lower == Current, lower == "":
		return Isolated
	case len(target) >= len(SessionPrefix) && strings.EqualFold(target[:len(SessionPrefix)], SessionPrefix):
		return SessionPrefix + strings.TrimSpace(target[len(SessionPrefix):])
	}
	return target
}

func canonicalAgentID(id string) string {
	if id == "" {
		return ""
	}
	parts := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
	id = strings.TrimLeft(strings.Join(parts, "-"), "-")
	return cmp.Or(id[:min(len(id), maxAgentID)], "main")
}

func (j *Job) derivedName() string {
	p := &j.Payload
	text := cmp.Or(p.Message, p.Text, strings.Join(p.Argv, " "))
	if len(p.Argv) == 3 && (p.Argv[1] == "-lc" || p.Argv[1] == "-c") {
		text = p.Argv[2] // the shell's command line says more than the shell's name
	}
	if line, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); line != "" {
		return clip(strings.TrimSpace(line), maxDerivedName)
	}
	switch s := j.Schedule; s.Kind {
	case Cron:
		return clip("Cron: "+s.Expr, maxDerivedName)
	case Every:
		return "Every: " + strconv.FormatInt(s.EveryMs, 10) + "ms"
	case At:
		return "One-shot"
	}
	return "Cron job"
}
