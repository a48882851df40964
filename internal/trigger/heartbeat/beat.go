package heartbeat

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/session"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/workspace"
)

const (
	// maxChecklist is how many characters of HEARTBEAT.md are looked at.
	maxChecklist = 256 << 10
	// defaultTimeout keeps a beat that hangs from holding its session for long.
	defaultTimeout = 10 * time.Minute

	eventsPrompt    = "Deal with the System events above. Pass a reminder on to the user in your own words."
	checklistPrompt = "Heartbeat: go through HEARTBEAT.md, and do not take up old tasks from this chat."
	tasksPrompt     = "Heartbeat: these tasks from HEARTBEAT.md are due. Leave its other tasks alone."
	quietPrompt     = "If nothing needs the user's attention, reply with exactly HEARTBEAT_OK."
)

// beat returns the change that starts a periodic beat, or notes why there is none.
func (s *Service) beat(cfg *config.Config, agent config.Agent, id string, now time.Time) func(*store.Tx) error {
	text, _, err := workspace.Read(agent.Workspace, workspace.Heartbeat, maxChecklist)
	if err != nil {
		s.Log.Warn("the heartbeat checklist cannot be read", "agent", agent.ID, "err", err)
	}
	list, key := parseChecklist(text), session.Within(cfg, agent.ID, agent.Heartbeat.Session)
	request := newRequest(cfg, agent, key, id)
	return func(tx *store.Tx) error {
		reason, err := s.obstacle(tx, agent, request, now)
		if reason == "" && err == nil {
			err = s.remindElsewhere(tx, cfg, agent, key, id)
		}
		if reason == "" && err == nil {
			reason, err = instruct(tx, agent, list, &request, now)
		}
		switch {
		case err != nil:
			return err
		case reason != "":
			return s.note(tx, Event{AgentID: agent.ID, Status: "skipped", Reason: reason})
		}
		_, err = s.Queue.Submit(tx, request)
		return err
	}
}

// remindElsewhere starts a turn for the reminders that jobs have left in an agent's
// other sessions, to which no beat comes.
func (s *Service) remindElsewhere(tx *store.Tx, cfg *config.Config, agent config.Agent, own, id string) error {
	keys, err := session.WithReminders(tx, own)
	for i := 0; err == nil && i < len(keys); i++ {
		if ref, unknown := session.ParseKey(cfg, "", keys[i]); unknown == nil && ref.AgentID == agent.ID {
			_, err = s.Queue.Submit(tx, eventsRequest(cfg, agent, keys[i], id+":"+keys[i]))
		}
	}
	return err
}

// obstacle is why an agent does not beat now, whatever there is to do.
func (s *Service) obstacle(q store.Querier, agent config.Agent, request run.Request, now time.Time) (string, error) {
	switch paused, err := store.Fact[bool](q, pausedFact); {
	case err != nil:
		return "", err
	case paused:
		return "disabled", nil
	case !hoursOf(agent).contain(now):
		return "quiet-hours", nil
	}
	line, err := queue.Line(q, request.SessionKey)
	if slices.ContainsFunc(line, func(r *run.Run) bool { return r.Source == run.Heartbeat || agent.Heartbeat.SkipWhenBusy }) {
		return "requests-in-flight", err
	}
	return "", err
}

// instruct gives a request its message, or returns why there is nothing to do.
func instruct(q store.Querier, agent config.Agent, list checklist, request *run.Request, now time.Time) (string, error) {
	turn := request.Payload.Turn
	events, err := session.Waiting(q, turn.Inbox)
	if err != nil {
		return "", err
	}
	var lastRuns map[string]int64
	if s, err := session.Get(q, request.SessionKey); err != nil {
		return "", err
	} else if s != nil {
		lastRuns = s.Heartbeat.Tasks
	}
	var lines []string
	for _, due := range list.due(lastRuns, now) {
		lines, request.Tasks = append(lines, "- "+due.name+": "+due.prompt), append(request.Tasks, due.name)
	}
	request.Slot = now
	switch {
	case len(lines) > 0:
		lines = slices.Concat([]string{cmp.Or(agent.Heartbeat.Prompt, tasksPrompt)}, lines, []string{quietPrompt})
	case len(list.tasks) == 0 && !list.empty:
		lines = []string{cmp.Or(agent.Heartbeat.Prompt, checklistPrompt+" "+quietPrompt)}
	case len(events) > 0:
		turn.OnlyForEvents = true
	case len(list.tasks) > 0:
		return "no-tasks-due", nil
	default:
		return "empty-heartbeat-file", nil
	}
	if len(events) > 0 {
		lines = slices.Insert(lines, 0, eventsPrompt)
	}
	turn.Message = strings.Join(lines, "\n")
	return "", nil
}

// newRequest is a heartbeat for the events of the session key, less its message.
func newRequest(cfg *config.Config, agent config.Agent, key, id string) run.Request {
	beat := agent.Heartbeat
	request := run.Request{
		ID: id, Source: run.Heartbeat, AgentID: agent.ID, SessionKey: key, Label: "heartbeat",
		Timeout: cmp.Or(time.Duration(beat.TimeoutSeconds)*time.Second, defaultTimeout),
		Payload: run.Payload{Kind: run.TurnKind, Turn: &run.Turn{
			Unattended: true, Inbox: key, Isolated: beat.IsolatedSession, Model: beat.Model, LightContext: beat.LightContext,
		}},
		Delivery: run.Delivery{Automatic: true, Sender: agent.ID, Sessions: slices.Compact([]string{key, session.MainKey(cfg, agent.ID)})},
	}
	if beat.IsolatedSession {
		request.SessionKey = session.Within(cfg, agent.ID, key+":heartbeat")
	}
	request.Delivery.Route, _ = beat.Route()
	return request
}

// eventsRequest is a turn that deals with a session's events and nothing else.
func eventsRequest(cfg *config.Config, agent config.Agent, key, id string) run.Request {
	request := newRequest(cfg, agent, key, id)
	request.Payload.Turn.Message, request.Payload.Turn.OnlyForEvents = eventsPrompt+" "+quietPrompt, true
	return request
}
