package claudecli

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/sys/proc"
)

const toolsNote = "\n\nEvery tool's name starts with " + toolPrefix + ", which instructions leave out. " +
	"The working directory in your environment note is not the one that the tools use."

// launch is what is fixed when a process starts. A request that needs another needs a new process.
type launch struct {
	argv, env []string
	system    string
	tools     []model.ToolSpec
}

func newLaunch(backend config.CLIBackend, inherited []string, target model.Target, req model.Request) launch {
	l := launch{system: cmp.Or(req.System, "You are a helpful assistant."), tools: req.Tools}
	if len(req.Tools) > 0 {
		l.system += toolsNote
	}
	l.argv = []string{
		backend.Program(), "--print", "--verbose", "--model=" + modelName(target.ID),
		"--input-format", "stream-json", "--output-format", "stream-json", "--include-partial-messages",
		// Settings bring hooks, plugins and API keys. The login is not among them.
		"--setting-sources", "", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		"--permission-mode", "dontAsk", "--allowedTools", "mcp__" + serverName,
	}
	l.env = append(slices.DeleteFunc(slices.Clone(inherited), steersClaude), switches()...)
	switch req.Thinking {
	case "", "adaptive":
	case "off":
		l.env = append(l.env, "MAX_THINKING_TOKENS=0")
	case "minimal":
		l.argv = append(l.argv, "--effort", "low")
	default:
		l.argv = append(l.argv, "--effort", req.Thinking)
	}
	if target.MaxTokens > 0 {
		l.env = append(l.env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS="+strconv.Itoa(target.MaxTokens))
	}
	for _, name := range slices.Sorted(maps.Keys(backend.Env)) {
		l.env = append(l.env, name+"="+backend.Env[name].Value())
	}
	// Tool calls and their token are not for a proxy.
	direct := strings.TrimPrefix(cmp.Or(proc.Getenv(l.env, "no_proxy"), proc.Getenv(l.env, "NO_PROXY"))+",127.0.0.1", ",")
	if !strings.HasPrefix(direct, "*,") {
		l.env = append(l.env, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return l
}

// steersClaude reports whether a variable could move the program to a metered key,
// another account or another service, or have it report its prompts.
func steersClaude(entry string) bool {
	entry = strings.ToUpper(entry)
	return strings.HasPrefix(entry, "ANTHROPIC_") || strings.HasPrefix(entry, "CLAUDE") || strings.HasPrefix(entry, "OTEL_")
}

// switches turn off what the gateway does itself, and what would reach around its policy.
func switches() []string {
	return []string{
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
		"DISABLE_COMPACT=1",
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// With attachments, "@path" in a message reads that file.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
		"ENABLE_TOOL_SEARCH=false",
		"MCP_TOOL_TIMEOUT=" + strconv.FormatInt(2*keepFor.Milliseconds(), 10),
		"MAX_MCP_OUTPUT_TOKENS=" + strconv.Itoa(maxResult),
	}
}

// modelName turns OpenClaw's short names, such as opus-4.6, into their family's.
func modelName(id string) string {
	switch family, _, _ := strings.Cut(strings.ToLower(id), "-"); family {
	case "opus", "sonnet", "haiku":
		return family
	default:
		return id
	}
}
