package importer

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const sampleID = "9897d4c9-ee0a-4e14-b8f6-3ef4d63b5d9b"

func put(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// oneRow reads a store in dir whose only row has the given members.
func oneRow(t *testing.T, dir, members string) Session {
	t.Helper()
	sessions, err := Sessions(put(t, dir, "sessions.json", `{k: {sessionId: "id", `+members+`}}`))
	if err != nil || len(sessions) != 1 {
		t.Fatalf("got %+v, %v", sessions, err)
	}
	return sessions[0]
}

func TestOpenClawsSessionsAreRead(t *testing.T) {
	sessions, err := Sessions(filepath.Join("testdata", "sessions.json"))
	if err != nil || len(sessions) != 3 {
		t.Fatalf("got %+v, %v", sessions, err)
	}
	want := Session{
		Key: "agent:main:main", ID: sampleID, File: filepath.Join("testdata", sampleID+".jsonl"),
		Provider: "fake", Model: "echo", Usage: transcript.Usage{Input: 100, Output: 10}, PromptTokens: 100,
		Route:     run.Route{Channel: "telegram", To: "42"},
		UpdatedAt: time.UnixMilli(1799123451126), StartedAt: time.UnixMilli(1799123119302),
		LastInteractionAt: time.UnixMilli(1799123171893),
		LastHeartbeatText: "pong", LastHeartbeatAt: time.UnixMilli(1799123261567),
	}
	if !reflect.DeepEqual(sessions[2], want) {
		t.Errorf("got  %+v\nwant %+v", sessions[2], want)
	}
	if job := sessions[0]; job.Label != "Cron: Hourly report" || job.File != "" {
		t.Errorf("got %+v", job)
	}
}

func TestStoresAsUsersLeaveThem(t *testing.T) {
	if sessions, err := Sessions(filepath.Join(t.TempDir(), "none.json")); err != nil || sessions != nil {
		t.Errorf("a missing file gave %v, %v", sessions, err)
	}
	for _, test := range []struct {
		name, text string
		rows       int
		problem    string
	}{
		{"empty", "\n", 0, ""},
		{"JSON5 with a BOM", bom + "{\r\n// mine\r\na: {sessionId: 'x',},}", 1, ""},
		{"bad rows", `{a: null, b: 7, c: [], d: {}, e: {sessionId: "x", label: 3, origin: "y", updatedAt: {}}}`, 1, ""},
		{"cut off", `{"a": {"sessionId": `, 0, "sessions.json: line 1"},
		{"a list", `[]`, 0, "not an object"},
	} {
		sessions, err := Sessions(put(t, t.TempDir(), "sessions.json", test.text))
		if len(sessions) != test.rows || (err == nil) != (test.problem == "") || err != nil && !strings.Contains(err.Error(), test.problem) {
			t.Errorf("%s: got %+v, %v", test.name, sessions, err)
		}
	}
}

func TestLastRoute(t *testing.T) {
	for members, want := range map[string]run.Route{
		`deliveryContext: {channel: "telegram", to: "telegram:-100", threadId: 7}, lastChannel: "telegram", lastTo: -100, lastAccountId: "b"`: {
			Channel: "telegram", To: "-100", Thread: "7", Account: "b"},
		`lastChannel: "Telegram", lastTo: "tg:group:-5:topic:9"`:                                            {Channel: "telegram", To: "-5", Thread: "9"},
		`lastChannel: "discord", lastTo: "channel:1", origin: {provider: "telegram", to: "1", threadId: 2}`: {Channel: "discord", To: "channel:1"},
		`route: {channel: "telegram", target: {to: "3"}, thread: {id: 4}}`:                                  {Channel: "telegram", To: "3", Thread: "4"},
		`lastChannel: "webchat", lastTo: "x", origin: {provider: "telegram", to: "telegram:42"}`:            {Channel: "telegram", To: "42"},
		`lastChannel: "telegram", origin: {provider: "heartbeat", to: "heartbeat"}`:                         {},
	} {
		if got := oneRow(t, t.TempDir(), members).Route; got != want {
			t.Errorf("%s: got %+v, want %+v", members, got, want)
		}
	}
}

func TestOnlyTheUsersModelChoiceIsKept(t *testing.T) {
	for members, want := range map[string]string{
		``:                                      "p/a/m",
		`modelOverrideSource: "user"`:           "p/a/m",
		`modelOverrideSource: "auto"`:           "",
		`modelOverrideFallbackOriginModel: "o"`: "",
	} {
		if got := oneRow(t, t.TempDir(), `providerOverride: "p", modelOverride: "a/m", `+members).ChosenModel; got != want {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}

func TestSettingsCarryOver(t *testing.T) {
	got := oneRow(t, t.TempDir(), `thinkingLevel: "high", verboseLevel: "on", fastMode: false,
		heartbeatTaskState: {mail: 5}, totalTokens: 9, totalTokensFresh: false`)
	want := Session{Key: "k", ID: "id", Thinking: "high", Verbose: "on", Fast: new(false), HeartbeatTasks: map[string]int64{"mail": 5}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTheTranscriptBesideTheStoreIsPreferredAndDatesTheRow(t *testing.T) {
	dir := t.TempDir()
	const header = `{"type":"session","timestamp":"2027-01-05T04:26:09.653Z"}`
	original := put(t, t.TempDir(), "id-topic-7.jsonl", header)
	members := `updatedAt: 1900000000000, sessionFile: "` + filepath.ToSlash(original) + `"`
	if got := oneRow(t, dir, members); filepath.Clean(got.File) != original {
		t.Errorf("got %q, want %q", got.File, original)
	}
	beside, start := put(t, dir, "id-topic-7.jsonl", header), time.UnixMilli(1799123169653)
	if got := oneRow(t, dir, members); got.File != beside || !got.StartedAt.Equal(start) || !got.LastInteractionAt.Equal(start) {
		t.Errorf("got %+v", got)
	}
}
