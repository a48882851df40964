package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

// inherited are the variables that a program needs to run at all, on Unix and on Windows.
const inherited = "HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER " +
	"APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"

// maxStderr is how many bytes of a program's last words explain its failure.
const maxStderr = 2000

// program is a server that speaks on its standard input and output.
type program struct{ *proc.Process }

func startProgram(s *server, procs *proc.Scope) (wire, error) {
	settings, paths := s.settings, s.cfg.Paths
	wanted := strings.Fields(inherited)
	spec := proc.Spec{Argv: append([]string{strings.TrimSpace(settings.Command)}, settings.Args...)}
	spec.Env = slices.DeleteFunc(s.cfg.ToolEnv(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(wanted, strings.ToUpper(name))
	})
	for name, value := range settings.Env {
		spec.Env = append(spec.Env, name+"="+value.Value())
	}
	if strings.HasPrefix(spec.Argv[0], "~") {
		spec.Argv[0] = paths.Expand(spec.Argv[0])
	}
	if dir := strings.TrimSpace(cmp.Or(settings.Cwd, settings.WorkingDirectory)); dir != "" {
		spec.Dir = paths.Expand(dir)
	}
	process, err := procs.Start(spec)
	if err != nil {
		return nil, fmt.Errorf("check mcp.servers.%s: %w", s.name, err)
	}
	return program{process}, nil
}

func (p program) transport() sdk.Transport {
	lines := bufio.NewScanner(p.Stdout)
	lines.Buffer(nil, maxMessage)
	return &sdk.IOTransport{Reader: io.NopCloser(&messages{lines: lines}), Writer: p.Stdin, MaxLineLength: -1}
}

func (p program) explain(err error) error {
	select {
	case <-p.Done():
		if !errors.Is(err, errSlowStart) {
			err = fmt.Errorf("its program exited with code %d (%w)", p.ExitCode(), err)
		}
	case <-time.After(farewell):
	}
	if said := strings.TrimSpace(p.StderrTail()); said != "" {
		return fmt.Errorf("%w; it printed: %s", err, clip.Tail(said, maxStderr))
	}
	return err
}

func (p program) cut() { p.Dismiss(farewell) }

// messages passes on the lines that are JSON-RPC. Many servers print a banner or
// a log between them, which would end the session.
type messages struct {
	lines *bufio.Scanner
	rest  []byte
}

func (m *messages) Read(into []byte) (int, error) {
	for len(m.rest) == 0 {
		if !m.lines.Scan() {
			if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
				return 0, errTooLarge
			}
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(m.lines.Bytes(), []byte("\uFEFF")))
		if gjson.GetBytes(line, "jsonrpc").Str == "2.0" && json.Valid(line) {
			m.rest = append(bytes.Clone(line), '\n')
		}
	}
	n := copy(into, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}
