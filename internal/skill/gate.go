package skill

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

// Requirements is what a skill needs of the machine and the config.
type Requirements struct {
	Bins []string
	// AnyBins and OS are met by any one of their names.
	AnyBins, OS []string
	Env         []string
	// Config holds paths in openclaw.json that must be set.
	Config []string
}

// Obstacles says what keeps a skill from being used, with the way to mend each.
func (s Skill) Obstacles() []string {
	var obstacles []string
	say := func(applies bool, parts ...string) {
		if applies {
			obstacles = append(obstacles, strings.Join(parts, ""))
		}
	}
	need := func(names []string, before, between, after string) {
		say(len(names) > 0, before, strings.Join(names, between), after)
	}
	say(s.Fault != "", s.Fault)
	say(s.Disabled, "skills.entries.", s.key, ".enabled is false")
	say(s.Filtered, `it is not in the agent's "skills" list`)
	need(s.Missing.OS, "it is only for ", " or ", "")
	need(s.Missing.Bins, "install ", " and ", "")
	need(s.Missing.AnyBins, "install ", " or ", "")
	need(s.Missing.Env, "set ", " and ", " in skills.entries."+s.key+".env")
	need(s.Missing.Config, "set ", " and ", " in the config")
	return obstacles
}

// gate judges skills, and looks for each program once.
type gate struct {
	cfg      *config.Config
	agent    config.Agent
	path     []string
	programs map[string]bool
	env      []string
}

func (g *gate) judge(s *Skill) {
	entry := g.cfg.Skills.Entries[s.key]
	s.Disabled = !entry.On()
	s.Filtered = g.agent.Skills != nil && !slices.Contains(g.agent.Skills, s.Name)
	if !slices.ContainsFunc(s.requires.OS, isThisSystem) {
		s.Missing.OS = s.requires.OS
	}
	if s.always {
		return
	}
	s.Missing.Bins = slices.DeleteFunc(s.requires.Bins, g.hasProgram)
	if !slices.ContainsFunc(s.requires.AnyBins, g.hasProgram) {
		s.Missing.AnyBins = s.requires.AnyBins
	}
	s.Missing.Env = slices.DeleteFunc(s.requires.Env, func(name string) bool {
		return g.hasVariable(name) || entry.Env[name] != "" || name == s.PrimaryEnv && entry.APIKey.IsSet()
	})
	s.Missing.Config = slices.DeleteFunc(s.requires.Config, func(path string) bool {
		truthy, set := g.cfg.Truthy(path)
		return truthy || !set && (path == "browser.enabled" || path == "browser.evaluateEnabled")
	})
}

// isThisSystem knows Node's names as well as Go's.
func isThisSystem(name string) bool {
	return name == runtime.GOOS || name == "win32" && runtime.GOOS == "windows"
}

// hasVariable goes by what commands get, which is none of the gateway's credentials.
func (g *gate) hasVariable(name string) bool {
	if g.cfg.Getenv(name) == "" {
		return false
	}
	if g.env == nil {
		g.env = g.cfg.ToolEnv()
	}
	return slices.Contains(g.env, name+"="+g.cfg.Getenv(name))
}

// hasProgram searches the PATH that the agent's commands have.
func (g *gate) hasProgram(name string) bool {
	if g.programs == nil {
		g.programs = map[string]bool{}
		g.path = append(g.cfg.PathPrepend(g.agent), filepath.SplitList(g.cfg.Getenv("PATH"))...)
	}
	found, known := g.programs[name]
	if !known {
		found = proc.SearchPath(g.path, name) != ""
		g.programs[name] = found
	}
	return found
}
