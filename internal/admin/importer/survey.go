package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/job"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// Survey is what an import of a state directory would carry over, and what it would not.
type Survey struct {
	StateDir string `json:"stateDir"`
	// Rival is nil unless OpenClaw is running.
	Rival      *Rival `json:"runningOpenClaw"`
	Jobs       int    `json:"jobs"`
	Scratch    int    `json:"scratch"`
	Runs       int    `json:"runs"`
	Sessions   int    `json:"sessions"`
	Checklists int    `json:"checklists"`
	Keys       int    `json:"keys"`
	Approvals  int    `json:"approvals"`
	Left       []Left `json:"notCarried"`
	// Present is nil before the first import. After it, the counts are of what is new.
	Present *Present `json:"alreadyHere"`

	earlier earlier
}

// Left is something that does not carry over, or not as it is.
type Left struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func (s *Survey) leave(kind, name, reason string) { s.Left = append(s.Left, Left{kind, name, reason}) }

// Look surveys a state directory, and writes nothing to it. OpenClaw may be running.
func Look(cfg *config.Config) Survey {
	s := Survey{StateDir: cfg.Paths.State, Rival: Running(cfg.Paths), Left: []Left{}}
	var unread error
	s.earlier, unread = readEarlier(cfg.Paths)
	s.Present = s.earlier.present
	known := map[string]bool{}
	problems := []error{
		unread,
		s.jobFiles(cfg, known),
		withDatabase(stateDatabase(cfg.Paths), func(d *database) error { return s.stateDatabase(cfg, d, known) }),
		s.keys(cfg),
	}
	for _, agent := range cfg.AllAgents() {
		problems = append(problems, s.sessions(cfg, agent))
		for _, restriction := range tool.Restrictions(cfg, agent) {
			s.leave("tools", agent.ID, restriction)
		}
	}
	for _, key := range cfg.Ignored {
		s.leave("config", key, "has no effect here")
	}
	for _, typo := range cfg.NearMisses {
		s.leave("config", typo.Path, "is no known key, and may be a slip; see `openclaw config validate`")
	}
	for _, err := range problems {
		if err != nil {
			s.leave("file", "unreadable", err.Error())
		}
	}
	return s
}

func (s *Survey) job(id string, j *job.Job) {
	if err := j.Err(); err != nil {
		s.leave("job", cmp.Or(j.Name, id), "is kept, but cannot run: "+err.Error())
	} else if !s.earlier.hasSeen(id) {
		s.Jobs++
	}
}

// jobFiles counts what 2026.5 keeps of jobs, and notes their ids in known.
func (s *Survey) jobFiles(cfg *config.Config, known map[string]bool) error {
	file, err := jobsfile.Open(cfg.Cron.Store)
	if err != nil || file.Missing() {
		return err
	}
	defer file.Close()
	if err := file.Locate(nil); err != nil {
		return fmt.Errorf("%s: %w", cfg.Cron.Store, err)
	}
	for _, item := range file.Layout.Items {
		doc, err := file.Job(item)
		if err != nil {
			return fmt.Errorf("%s: %w", cfg.Cron.Store, err)
		}
		j, _ := job.Parse(doc)
		s.job(item.Key, j)
		known[item.Key] = true
	}
	logs, _ := os.ReadDir(filepath.Join(filepath.Dir(cfg.Cron.Store), "runs"))
	for _, log := range logs {
		if jobID, ok := strings.CutSuffix(log.Name(), ".jsonl"); ok {
			err = errors.Join(err, s.runLog(filepath.Join(filepath.Dir(cfg.Cron.Store), "runs", log.Name()), s.earlier.runs[jobID]))
		}
	}
	return err
}

func (s *Survey) runLog(path string, afterMs int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for line, err := range lines(file) {
		if err != nil {
			return err
		}
		if entry := gjson.GetManyBytes(line.data, "action", "ts"); entry[0].Str == "finished" && entry[1].Int() > afterMs {
			s.Runs++
		}
	}
	return nil
}

func (s *Survey) stateDatabase(cfg *config.Config, d *database, known map[string]bool) error {
	for theirs, err := range d.jobs(cfg) {
		if err != nil {
			return err
		}
		list, isChecklist := checklistOf(cfg, theirs, s.earlier.state.Written)
		switch {
		case isChecklist && theirs.Scratch.UpdatedAtMs <= s.earlier.state.Checklists:
		case isChecklist && list.aside:
			s.leave("heartbeat", theirs.Job.DeclarationKey, list.warning())
		case isChecklist:
			s.Checklists++
		case gjson.GetBytes(theirs.Job.Doc(), "payload.kind").Str == "heartbeat":
			// The config says when to beat.
		case isBuiltIn(theirs.Job):
			s.leave("job", theirs.Job.Name, "is built into OpenClaw, for a feature that is not here")
		case !known[theirs.ID]:
			s.job(theirs.ID, theirs.Job)
		}
		if !isBuiltIn(theirs.Job) && s.earlier.lacksScratch(theirs) {
			s.Scratch++
		}
	}
	runs, runsErr := d.countRuns(s.earlier.state.Runs)
	approved, approvedErr := d.value(approvals, `SELECT count(*) FROM `+approvals+` WHERE updated_at > ?`, s.earlier.state.Approvals)
	s.Runs, s.Approvals = s.Runs+runs, s.Approvals+int(number(approved))
	unsent, err := d.value("delivery_queue_entries", `SELECT count(*) FROM delivery_queue_entries WHERE status = 'pending'`)
	if number(unsent) > 0 {
		s.leave("outbox", "unsent messages", unsent+" still wait in OpenClaw, and are not sent from here")
	}
	return errors.Join(runsErr, approvedErr, err)
}

func (s *Survey) keys(cfg *config.Config) error {
	keys, err := readKeys(cfg)
	s.Keys = len(keys.Secrets)
	rings := append(slices.Collect(maps.Values(keys.Agents)), keys)
	for _, agent := range cfg.AllAgents() {
		// Most have no such file.
		const maxProfiles = 2 << 20
		text, _ := smallfile.Read(agent.ProfilesFile(), maxProfiles)
		rings = append(rings, keyring{Profiles: profilesIn(string(text))})
	}
	logins := map[string]bool{}
	for _, ring := range rings {
		for id, profile := range ring.Profiles {
			logins[id] = gjson.GetBytes(profile, "type").Str == config.OAuth
		}
	}
	for _, id := range slices.Sorted(maps.Keys(logins)) {
		if logins[id] {
			s.leave("login", id, "only OpenClaw can renew an OAuth login; give its provider an API key")
		} else {
			s.Keys++
		}
	}
	if s.Present != nil && (!HasDatabase(cfg.Paths) || !keysDue(cfg.Paths)) {
		s.Keys = 0
	}
	return err
}

func (s *Survey) sessions(cfg *config.Config, agent config.Agent) error {
	rows, err := Sessions(cfg.SessionStore(agent.ID))
	err = errors.Join(err, withDatabase(agentDatabase(agent.Dir), func(d *database) error {
		newer, err := d.sessions()
		rows = append(rows, newer...)
		return err
	}))
	keys := map[string]bool{}
	for _, row := range rows {
		if ref, ok := refOf(cfg, agent.ID, row.Key); ok && row.changedAfter(s.earlier.sessions[agent.ID].LatestMs) {
			keys[ref.Key] = true
		}
	}
	s.Sessions += len(keys)
	return err
}
