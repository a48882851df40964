package config

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openclawgo/openclaw-go/internal/duration"
)

const (
	defaultExecTimeoutMs = 5000
	execProtocol         = 1
	// pipeGrace is how long a command's children may hold its output open.
	pipeGrace = 500 * time.Millisecond
)

type execRequest struct {
	ProtocolVersion int      `json:"protocolVersion"`
	Provider        string   `json:"provider"`
	IDs             []string `json:"ids"`
}

type execAnswer struct {
	ProtocolVersion int               `json:"protocolVersion"`
	Values          map[string]string `json:"values"`
	Errors          map[string]struct {
		Message string `json:"message"`
	} `json:"errors"`
}

// openExec asks a command for ids. Its output may hold secrets, so no error quotes it,
// apart from the messages that the protocol has for that.
func (c *Config) openExec(ctx context.Context, name string, p *secretProvider, ids []string) (lookup, error) {
	request, err := json.Marshal(execRequest{execProtocol, name, ids})
	if err != nil {
		return nil, err
	}
	output, err := c.runSecretCommand(ctx, p, request)
	if err != nil {
		return nil, err
	}
	text := trimSecret(string(output))
	if isOff(p.JSONOnly) && len(ids) == 1 && (!strings.HasPrefix(text, "{") || !json.Valid([]byte(text))) {
		_ = json.Unmarshal([]byte(text), &text) // a JSON string loses its quotes, and all else stays as it is
		return func(string) (string, error) { return text, nil }, nil
	}
	var answer execAnswer
	if json.Unmarshal([]byte(text), &answer) != nil || answer.ProtocolVersion != execProtocol {
		return nil, errors.New(`its command must print {"protocolVersion":1,"values":{"ID":"SECRET"}}; ` +
			"for one that prints a single bare secret, set jsonOnly to false")
	}
	return func(id string) (string, error) {
		if failure, failed := answer.Errors[id]; failed {
			return "", fmt.Errorf("secret provider %q refuses %s: %s", name, quote(id), quote(failure.Message))
		}
		if value, ok := answer.Values[id]; ok {
			return value, nil
		}
		return "", fmt.Errorf("secret provider %q has no value for %s; add it, or correct the id", name, quote(id))
	}, nil
}

func (c *Config) runSecretCommand(ctx context.Context, p *secretProvider, request []byte) ([]byte, error) {
	path, err := c.trustedCommand(p)
	if err != nil {
		return nil, err
	}
	timeout := time.Duration(cmp.Or(p.TimeoutMs, defaultExecTimeoutMs)) * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("no answer within %s; raise timeoutMs if it needs longer", duration.Format(timeout)))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	output := &cappedOutput{limit: cmp.Or(p.MaxOutputBytes, maxSecretBytes), stop: stop}
	cmd := exec.CommandContext(ctx, path, p.Args...)
	cmd.Dir, cmd.Env = filepath.Dir(path), c.commandEnv(p)
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = bytes.NewReader(request), output, pipeGrace
	err = cmd.Run()
	if cause := context.Cause(ctx); cause != nil {
		return nil, fmt.Errorf("%s: %w", path, cause)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s: %w; run it by hand to see why", path, err)
	}
	return output.data, nil
}

// trustedCommand returns the file to run, provided that nobody else can have swapped it.
func (c *Config) trustedCommand(p *secretProvider) (string, error) {
	if isRelative(p.Command) {
		return "", fmt.Errorf("its command %s must be an absolute path", quote(p.Command))
	}
	path := c.Paths.Expand(p.Command)
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("find its command: %w", err)
	}
	if _, err := os.Readlink(path); err == nil && !p.AllowSymlinkCommand {
		return "", fmt.Errorf("%s is a symbolic link; name %s instead, or set allowSymlinkCommand", path, target)
	}
	trusts := func(dir string) bool { return isInside(c.Paths.Expand(dir), target) }
	if len(p.TrustedDirs) > 0 && !slices.ContainsFunc(p.TrustedDirs, trusts) {
		return "", fmt.Errorf("%s is outside trustedDirs; add its folder there", target)
	}
	if !p.AllowInsecurePath && permits(target, 0o022) {
		return "", fmt.Errorf("other users can change %s; run chmod go-w on it", target)
	}
	return target, nil
}

func (c *Config) commandEnv(p *secretProvider) []string {
	env := []string{} // nil would pass on the whole environment
	for _, name := range p.PassEnv {
		if value := c.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range p.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// cappedOutput stops a command that prints more than limit bytes.
type cappedOutput struct {
	data  []byte
	limit int
	stop  context.CancelCauseFunc
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	if len(o.data)+len(p) > o.limit {
		err := fmt.Errorf("more than %d bytes of output; raise maxOutputBytes if that is right", o.limit)
		o.stop(err)
		return 0, err
	}
	o.data = append(o.data, p...)
	return len(p), nil
}
