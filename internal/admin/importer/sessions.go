package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const maxStoreSize = 512 << 20

// Session is a row of sessions.json. A field that is missing or has the wrong type is zero.
type Session struct {
	Key, ID string
	// File is where the transcript is, or "" if it is gone.
	File              string
	Label             string
	Thinking, Verbose string
	Fast              *bool
	// ChosenModel is the "provider/model" that the user chose, never an automatic fallback.
	ChosenModel string
	// Provider, Model, Usage and PromptTokens are those of the last run.
	Provider, Model string
	Usage           transcript.Usage
	PromptTokens    int64
	// Route is the chat that the session last spoke in, if any.
	Route run.Route

	UpdatedAt, StartedAt, LastInteractionAt time.Time

	LastHeartbeatText string
	LastHeartbeatAt   time.Time
	// HeartbeatTasks maps a task's name to its last run, in Unix milliseconds.
	HeartbeatTasks map[string]int64
}

// Sessions reads a sessions.json, and returns its rows in the order of their
// keys. A missing file has none, and a row without a session ID is left out.
func Sessions(storePath string) ([]Session, error) {
	rows, err := readStore(storePath)
	if err != nil {
		return nil, fmt.Errorf("read sessions from %s: %w", storePath, err)
	}
	var sessions []Session
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		row := fieldsOf(gjson.ParseBytes(rows[key]))
		session := parseSession(key, row)
		if session.Key == "" || session.ID == "" {
			continue
		}
		session.File = findTranscript(filepath.Dir(storePath), row["sessionFile"].Str, session.ID)
		session.fillTimes()
		sessions = append(sessions, session)
	}
	return sessions, nil
}

func readStore(path string) (map[string]json.RawMessage, error) {
	data, err := smallfile.Read(path, maxStoreSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; move it away to start without its sessions", err)
	}
	if len(bytes.Trim(data, bom+" \t\r\n")) == 0 {
		return nil, nil
	}
	if data, err = json5.ToJSON(data); err != nil {
		return nil, fmt.Errorf("%w; repair the file, or move it away to start without its sessions", err)
	}
	var rows map[string]json.RawMessage
	if json.Unmarshal(data, &rows) != nil {
		return nil, errors.New("it is not an object of sessions by key; repair the file, or move it away to start without them")
	}
	return rows, nil
}

// fields is a JSON object, split once so that reading a field skips no bulky neighbour.
type fields map[string]gjson.Result

func fieldsOf(object gjson.Result) fields { return object.Map() }

func parseSession(key string, row fields) Session {
	session := Session{
		Key:         key,
		ID:          strings.TrimSpace(row["sessionId"].Str),
		Label:       row["label"].Str,
		Thinking:    row["thinkingLevel"].Str,
		Verbose:     row["verboseLevel"].Str,
		ChosenModel: chosenModel(row) + chosenProfile(row),
		Provider:    row["modelProvider"].Str,
		Model:       row["model"].Str,
		Usage: transcript.Usage{
			Input: row["inputTokens"].Int(), Output: row["outputTokens"].Int(),
			CacheRead: row["cacheRead"].Int(), CacheWrite: row["cacheWrite"].Int(),
		},
		Route:             lastRoute(row),
		UpdatedAt:         parseTime(row["updatedAt"]),
		StartedAt:         parseTime(row["sessionStartedAt"]),
		LastInteractionAt: parseTime(row["lastInteractionAt"]),
		LastHeartbeatText: row["lastHeartbeatText"].Str,
		LastHeartbeatAt:   parseTime(row["lastHeartbeatSentAt"]),
	}
	if fast := row["fastMode"]; fast.IsBool() {
		session.Fast = new(fast.Bool())
	}
	if row["totalTokensFresh"].Type != gjson.False {
		session.PromptTokens = row["totalTokens"].Int()
	}
	if tasks := row["heartbeatTaskState"].Map(); len(tasks) > 0 {
		session.HeartbeatTasks = map[string]int64{}
		for name, ran := range tasks {
			session.HeartbeatTasks[name] = ran.Int()
		}
	}
	return session
}

func chosenModel(row fields) string {
	source := row["modelOverrideSource"].Str
	// Rows from before the source was recorded show a fallback by naming its origin.
	automatic := source == "auto" || source == "" && row["modelOverrideFallbackOriginModel"].Str != ""
	provider, model := strings.TrimSpace(row["providerOverride"].Str), strings.TrimSpace(row["modelOverride"].Str)
	switch {
	case automatic || model == "":
		return ""
	case provider == "":
		return model
	default:
		return provider + "/" + model
	}
}

// chosenProfile is "@id" for an auth profile that the user chose. Rows from before the
// source was recorded show an automatic one by counting compactions for it.
func chosenProfile(row fields) string {
	id, source := strings.TrimSpace(row["authProfileOverride"].Str), row["authProfileOverrideSource"].Str
	if id == "" || source == "auto" || source == "" && row["authProfileOverrideCompactionCount"].Exists() {
		return ""
	}
	return "@" + id
}

// findTranscript prefers the file beside the store, because in a copied state
// directory the recorded path leads to the original, or nowhere.
func findTranscript(dir, recorded, id string) string {
	// The path may be another system's, with the other separator.
	candidates := []string{recorded[strings.LastIndexAny(recorded, `/\`)+1:], recorded, filepath.Base(id) + ".jsonl"}
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// fillTimes dates an older row by its transcript's start. UpdatedAt would not
// do: heartbeats and jobs advance it, and would keep a stale session fresh.
func (s *Session) fillTimes() {
	if s.File == "" || !s.StartedAt.IsZero() && !s.LastInteractionAt.IsZero() {
		return
	}
	start := transcriptStart(s.File)
	if s.StartedAt.IsZero() {
		s.StartedAt = start
	}
	if s.LastInteractionAt.IsZero() {
		s.LastInteractionAt = start
	}
}

// parseTime reads Unix milliseconds or an ISO time, and is zero for anything else.
func parseTime(value gjson.Result) time.Time {
	if value.Type == gjson.Number && value.Int() > 0 {
		return time.UnixMilli(value.Int())
	}
	if t, err := time.Parse(time.RFC3339, value.Str); err == nil {
		return time.UnixMilli(t.UnixMilli())
	}
	return time.Time{}
}
