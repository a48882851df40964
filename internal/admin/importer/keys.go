package importer

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// keyring is the content of config.Paths.ImportedKeys.
type keyring struct {
	Secrets  map[string]string          `json:"secrets,omitempty"`
	Profiles map[string]json.RawMessage `json:"profiles,omitempty"`
	Agents   map[string]keyring         `json:"agents,omitempty"`
	// Checksum is that of the rest as it was copied, and tells whether the user has edited it.
	Checksum int64 `json:"checksum,omitempty,string"`
}

func (k keyring) sum() int64 {
	k.Checksum = 0
	// Each profile is valid JSON, so this cannot fail.
	data, _ := json.Marshal(k)
	return jobsfile.Checksum(data)
}

// keysDue reports whether there is no copy, or an unedited one from before OpenClaw last ran.
func keysDue(paths config.Paths) bool {
	copied := jobsfile.StampOf(paths.ImportedKeys()).ModTime
	if copied == 0 {
		return true
	}
	db := stateDatabase(paths)
	if max(jobsfile.StampOf(db).ModTime, jobsfile.StampOf(db+"-wal").ModTime) <= copied {
		return false
	}
	var keys keyring
	data, err := os.ReadFile(paths.ImportedKeys())
	return err == nil && json.Unmarshal(data, &keys) == nil && keys.Checksum == keys.sum()
}

// Keys copies the keys in OpenClaw's databases to where the config looks for them,
// if that is due. It comes before the config's secrets are resolved.
func Keys(paths config.Paths) error {
	if !HasDatabase(paths) || !keysDue(paths) {
		return nil
	}
	cfg, err := config.Load(paths)
	if err != nil {
		return err
	}
	keys, err := readKeys(cfg)
	if err != nil {
		return fmt.Errorf("%w; repair the file, or move it away to start without what it holds", err)
	}
	keys.Checksum = keys.sum()
	data, err := json.MarshalIndent(keys, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(paths.ImportedKeys(), append(data, '\n'))
}

func readKeys(cfg *config.Config) (keyring, error) {
	keys := keyring{Secrets: map[string]string{}, Agents: map[string]keyring{}}
	err := withDatabase(stateDatabase(cfg.Paths), func(d *database) error {
		for row, err := range d.rows("secret_store_entries", `SELECT name, value FROM secret_store_entries WHERE scope_kind = 'team' AND deleted_at_ms IS NULL`) {
			if err != nil {
				return err
			}
			keys.Secrets[row[0]] = row[1]
		}
		shared, err := d.value("config_machine_state", `SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`)
		keys.Profiles = profilesIn(shared)
		return err
	})
	for _, agent := range cfg.AllAgents() {
		if err == nil {
			err = withDatabase(agentDatabase(agent.Dir), func(d *database) error {
				own, err := d.value("auth_profile_store", `SELECT store_json FROM auth_profile_store WHERE store_key = 'primary'`)
				if profiles := profilesIn(own); len(profiles) > 0 {
					keys.Agents[agent.ID] = keyring{Profiles: profiles}
				}
				return err
			})
		}
	}
	return keys, err
}

// profilesIn leaves out the tokens of a login, which nothing here can use.
func profilesIn(stored string) map[string]json.RawMessage {
	profiles := map[string]json.RawMessage{}
	for id, profile := range gjson.Get(stored, "profiles").Map() {
		if profile.Get("type").Str == config.OAuth {
			profile = profile.Get("{type,provider}")
		}
		if profile.IsObject() && gjson.Valid(profile.Raw) {
			profiles[id] = json.RawMessage(profile.Raw)
		}
	}
	return profiles
}
