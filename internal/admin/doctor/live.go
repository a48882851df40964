package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/report"
	"github.com/openclawgo/openclaw-go/internal/tool/mcp"
	"github.com/openclawgo/openclaw-go/internal/transcript"
	"github.com/openclawgo/openclaw-go/internal/trigger/chat"
	"github.com/openclawgo/openclaw-go/internal/trigger/mail"
)

// probeLimit is how long a model, a chat service or an MCP server has to answer.
const probeLimit = 45 * time.Second

// Live is the program at work, in a gateway or within a command.
type Live struct {
	*report.Reporter
	Models   *model.Client
	MCP      *mcp.Pool
	Accounts func() []chat.Status
	Watchers func() []mail.State
	// ConfigProblem is why the gateway has refused the config on disk, if it has.
	ConfigProblem func() error
}

// visit is one run of the checks.
type visit struct {
	*Live
	cfg    *config.Config
	agents []config.Agent
	deep   bool
	// jobs reads them once for all checks.
	jobs func() (*survey, error)
}

// Run runs the checks side by side, since some wait for other machines.
func (l *Live) Run(ctx context.Context, p Params) Result {
	ctx, cancel := context.WithTimeoutCause(ctx, probeLimit, fmt.Errorf("no answer within %v", probeLimit))
	defer cancel()
	cfg := l.Config()
	v := visit{Live: l, cfg: cfg, agents: cfg.AllAgents(), deep: p.Deep}
	v.jobs = sync.OnceValues(v.surveyJobs)
	checks := map[string]func(context.Context, *notes) error{
		"gateway": v.checkGateway, "clock": v.checkClock, "models": v.checkModels, "channels": v.checkChannels, "jobs": v.checkJobs,
		"tools": v.checkTools, "mcp": v.checkMCP, "skills": v.checkSkills, "plugins": v.checkPlugins, "hooks": v.checkHooks,
	}
	ids := slices.Sorted(maps.Keys(checks))
	parts := make([]Result, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() { parts[i].run(p, id, func(n *notes) error { return checks[id](ctx, n) }) })
	}
	group.Wait()
	var result Result
	for _, part := range parts {
		result.Checks = append(result.Checks, part.Checks...)
		for _, finding := range part.Findings {
			finding.Message, finding.Fix = v.cfg.Redact(finding.Message), v.cfg.Redact(finding.Fix)
			result.Findings = append(result.Findings, finding)
		}
	}
	return result
}

func (v visit) checkGateway(_ context.Context, n *notes) error {
	if problem := v.ConfigProblem(); problem != nil {
		n.advise(Error, "The gateway runs on an earlier config: "+problem.Error(), "correct the config")
	}
	served, err := v.Self.Served()
	if served || err != nil {
		return err
	}
	status, err := v.Cron.Status()
	severity := Info
	if status.Jobs > 0 {
		severity = Warning
	}
	n.add(severity, "openclaw gateway, or as a service: openclaw gateway install", "The gateway is not running, so no job runs.")
	return err
}

func (v visit) checkModels(ctx context.Context, n *notes) error {
	tried := map[string]bool{}
	for _, agent := range v.agents {
		status, err := model.Survey(v.DB, v.cfg, agent)
		if err != nil {
			return err
		}
		more := "openclaw models status --agent " + agent.ID
		chain, err := model.Chain(v.cfg, agent, model.Choice{})
		if err != nil && agent.Model.Primary == "" {
			n.add(Warning, "openclaw setup", "No model is set up, so only --text and --command jobs work.")
			continue
		}
		for i, problem := range status.Problems {
			if i == 0 && err != nil {
				n.add(Error, "openclaw setup, or: "+more, "%s", problem)
			} else {
				n.add(Warning, more, "%s", problem)
			}
		}
		for _, provider := range status.Auth.Providers {
			for _, key := range provider.Credentials {
				if key.Until != 0 {
					n.add(Warning, more, "A key of %s, from %s, rests after a failure (%s).", key.Provider, key.Source, key.Reason)
				}
			}
		}
		for _, target := range chain {
			if id := target.Ref() + " " + target.KeyOrigin(); !tried[id] {
				tried[id] = true
				v.tryModel(ctx, n, target)
			}
		}
	}
	return nil
}

// tryModel spends tokens only in a deep check.
func (v visit) tryModel(ctx context.Context, n *notes, target model.Target) {
	v.Models.Forget()
	if _, err := v.Models.Reachable(ctx, []model.Target{target}); err != nil {
		n.advise(Error, err.Error(), "openclaw models status")
		return
	}
	if !v.deep {
		return
	}
	request := model.Request{Messages: []transcript.Message{transcript.Say(transcript.User, "Answer with the one word: ok")}}
	if _, err := v.Models.Complete(ctx, target, request, nil); err != nil {
		n.add(Error, "check the model's name, and its key in "+target.KeyOrigin(), "The model %s does not answer: %v", target, err)
	}
}

func (v visit) checkChannels(ctx context.Context, n *notes) error {
	accounts := v.Accounts()
	if len(accounts) == 0 {
		n.add(Info, "openclaw setup", "No chat channel is set up, so results can go only to webhooks and the history.")
	}
	served, err := v.Self.Served()
	for _, s := range accounts {
		name, fix := fmt.Sprintf("The %s account %q", s.Channel, s.Account), "check its token and address under channels."+s.Channel
		account := v.Channels().Chats[s.Channel].Accounts[s.Account]
		listener, listens := account.Chat.(channel.Listener)
		switch {
		case account.Fault != nil:
			n.add(Error, fix, "%s cannot be used: %v", name, account.Fault)
		case s.Connected:
		case s.Error != "":
			n.add(Error, fix, "%s is not connected: %s", name, s.Error)
		case served || !listens || s.Note != "":
			n.add(Info, "openclaw message send --channel "+s.Channel+" -t CHAT -m test", "%s is not listening, so its token is untried%s", name, cmp.Or(prefixed(": ", s.Note), "."))
		case !v.deep:
			n.add(Info, "openclaw doctor --deep", "%s is untried, since the gateway is not running.", name)
		default:
			if _, err := channel.Peek(ctx, listener, nil); err != nil {
				n.add(Error, fix, "%s cannot connect: %v", name, err)
			}
		}
	}
	return err
}

func (v visit) checkMCP(ctx context.Context, n *notes) error {
	names := slices.Sorted(maps.Keys(v.cfg.MCP.Servers))
	faults := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { faults[i] = v.MCP.Check(ctx, v.cfg, name) })
	}
	group.Wait()
	for i, name := range names {
		if path := "mcp.servers." + name; errors.Is(faults[i], mcp.ErrNoTools) {
			n.add(Warning, "check its arguments and filters under "+path, "The MCP server %q offers no tools.", name).Path = path
		} else if faults[i] != nil {
			n.add(Error, "correct "+path+", or set its enabled to false", "The MCP server %q does not start: %v", name, faults[i]).Path = path
		}
	}
	return nil
}
