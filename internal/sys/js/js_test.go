package js

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

func newRuntime(t *testing.T, env func() []string) *Runtime {
	procs := proc.NewScope(nil)
	r := New(procs, env, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { r.Close(); procs.Close() })
	return r
}

func withNode(t *testing.T) *Runtime {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	t.Parallel()
	return newRuntime(t, os.Environ)
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScripts(t *testing.T) {
	r := withNode(t)
	functions := map[string]Function{
		"tools.echo": func(_ context.Context, args []json.RawMessage) (any, error) { return args, nil },
		"fail":       func(context.Context, []json.RawMessage) (any, error) { return nil, errors.New("refused") },
	}
	for _, c := range []struct{ name, source, want, failure string }{
		{"returns a value", "return {n: trigger.state.n + 1} // done", `{"n":2}`, ""},
		{"gives its result to json", "json(1); json(2)", "2", ""},
		{"null is not undefined", "return null", "null", ""},
		{"returns nothing", "console.log('hello')", "", ""},
		{"globals are frozen", "trigger.state.n = 5; return trigger.state.n", "1", ""},
		{"calls Go", "return Promise.all([tools.echo(1, 'a\u2028b'.length), tools.echo()])", "[[1,3],[]]", ""},
		{"catches Go's error", "try { await fail() } catch (e) { return e.message }", `"refused"`, ""},
		{"throws", "throw new Error('no')", "", "Error: no"},
		{"does not parse", "1;\nlet = = 2", "", "test:2"},
		{"fills the heap", "const all = []; for (;;) all.push(new Array(1e5).fill(1.5))", "", "256 MB"},
		{"fills buffers", "const all = [new Uint8Array(3e8)]; for (;;) all.at(0)", "", "256 MB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			globals := map[string]any{"trigger": json.RawMessage(`{"state":{"n":1}}`)}
			got, err := r.Run(t.Context(), Script{Name: "test", Source: c.source, Globals: globals, Functions: functions})
			if string(got) != c.want || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Fatalf("got %s, %v", got, err)
			}
		})
	}
}

func TestABusyLoopIsStoppedAlone(t *testing.T) {
	r := withNode(t)
	got, err := r.Run(t.Context(), Script{Source: "return await other()", Functions: map[string]Function{
		"other": func(ctx context.Context, _ []json.RawMessage) (any, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, 200*time.Millisecond, errTimeLimit)
			defer cancel()
			_, err := r.Run(ctx, Script{Source: "for (;;) {}"})
			return errors.Is(err, errTimeLimit), nil
		},
	}})
	if string(got) != "true" || err != nil {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestModules(t *testing.T) {
	r, dir := withNode(t), t.TempDir()
	for _, c := range []struct{ file, source, want, failure string }{
		{"default.js", "export default async (c) => c.url.pathname", `"/a"`, ""},
		{"typed.ts", "export function transform(c: {url: URL}): string { return c.url.host }", `"h"`, ""},
		{"common.cjs", "module.exports = { transform: () => { require('fs').writeSync(1, 'noise'); return 1 } }", "1", ""},
		{"none.mjs", "export const other = 1", "", "exports no function as default or transform"},
		{"exits.mjs", "export default () => process.exit(3)", "", "exited with code 3"},
		{"kills.mjs", "export default () => { process.kill(process.pid, 'SIGKILL'); for (;;) {} }", "", "node, which"},
		{"after.mjs", "export default () => 2", "2", ""},
	} {
		got, err := r.Call(t.Context(), Module{
			Path: write(t, dir, c.file, c.source), Exports: []string{"default", "transform"},
			Argument: map[string]string{"url": "http://h/a"}, URLs: []string{"url"},
		})
		if string(got) != c.want || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s: got %s, %v", c.file, got, err)
		}
	}
}

func TestAModuleStaysLoadedUntilAFileOfItChanges(t *testing.T) {
	r, dir := withNode(t), t.TempDir()
	write(t, dir, "step.mjs", "export default 1")
	path := write(t, dir, "count.mjs", "import step from './step.mjs'; let n = 0; export default () => n += step")
	expect := func(want string) {
		t.Helper()
		if got, err := r.Call(t.Context(), Module{Path: path, Exports: []string{"default"}}); string(got) != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	}
	expect("1")
	expect("2")
	write(t, dir, "step.mjs", "export default 7")
	expect("7")
}

func TestAMissingNodeIsNamed(t *testing.T) {
	r := newRuntime(t, func() []string { return []string{"PATH=" + t.TempDir()} })
	if _, err := r.Run(t.Context(), Script{}); err == nil || !strings.Contains(err.Error(), "Node.js 26") {
		t.Fatal(err)
	}
}
