package config

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/config/dotenv"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

// environment is the variables that files add. The process's own come first and are never changed.
type environment struct {
	added map[string]string
	// asked has the names for which Getenv has found a value.
	asked sync.Map
}

// Getenv returns a variable of the process, else of ./.env, else of the state
// directory's .env, else of the config's env section. An empty one counts as unset.
func (c *Config) Getenv(name string) string {
	value := os.Getenv(name)
	if c.env == nil {
		return value
	}
	if value = cmp.Or(value, c.env.added[name]); value != "" {
		c.env.asked.LoadOrStore(name, true)
	}
	return value
}

func (c *Config) define(name, value string) {
	// A NUL in one variable would keep every command from starting.
	if name != "" && value != "" && c.Getenv(name) == "" && !strings.ContainsAny(name, "=\x00") && !strings.Contains(value, "\x00") {
		c.env.added[name] = value
	}
}

func (c *Config) readDotenvFiles() {
	own := c.Paths.Dotenv()
	if project := c.projectDotenv(); project != "" {
		c.defineFromProject(project, own)
	}
	for name, value := range c.readDotenv(own) {
		c.define(name, value)
	}
}

func (c *Config) readDotenv(path string) map[string]string {
	data, err := c.source.read(path, maxFileBytes)
	// A folder called .env is a Python environment.
	if err != nil && !isMissing(err) && !errors.Is(err, smallfile.ErrNotRegular) {
		c.warnf("variables are not read from %v", err)
	}
	if slices.Contains(data, 0) {
		c.warnf("variables are not read from %s; save it as UTF-8", path)
		return nil
	}
	return dotenv.Parse(string(data))
}

// defineFromProject reads the working directory's file, which may be a stranger's.
func (c *Config) defineFromProject(path, trusted string) {
	variables := c.readDotenv(path)
	var refused []string
	for name, value := range variables {
		// Without its address, a key for another service would be sent to OpenAI.
		if steersPrograms(name) || name == "OPENAI_API_KEY" && variables["OPENAI_BASE_URL"] != "" {
			refused = append(refused, name)
		} else {
			c.define(name, value)
		}
	}
	if len(refused) > 0 {
		slices.Sort(refused)
		c.warnf("%s may not set %s; to use them, move them to %s", path, strings.Join(refused, ", "), trusted)
	}
}

// steersPrograms reports whether a variable can redirect requests or load code.
func steersPrograms(name string) bool {
	name = strings.ToUpper(name)
	prefix, _, _ := strings.Cut(name, "_")
	return hasWord("OPENCLAW LD DYLD BASH GIT", prefix) ||
		hasWord("PATH HOME SHELL COMSPEC ENV ZDOTDIR NODE_OPTIONS PYTHONPATH PYTHONHOME PERL5OPT RUBYOPT", name) ||
		hasWord("DISCORD_API_URL MATTERMOST_URL", name) || strings.HasSuffix(name, "_BASE_URL") || strings.HasSuffix(name, "_PROXY")
}

// applyVariables defines the config's own variables and replaces ${NAME} throughout.
// Those that use other variables are defined after the plain ones.
func (c *Config) applyVariables() error {
	section := c.source.root.take("env")
	if section != nil {
		if err := section.want(kindObject); err != nil {
			return err
		}
	}
	for _, derived := range []bool{false, true} {
		for _, block := range []*node{section.get("vars"), section} {
			for _, name := range block.names() {
				n := block.members[name]
				if n.kind == kindNull || block == section && n.kind == kindObject || strings.Contains(n.written, "${") != derived {
					continue
				}
				if err := c.defineFromConfig(name, n); err != nil {
					return err
				}
			}
		}
	}
	return c.substitute(c.source.root)
}

func (c *Config) defineFromConfig(name string, n *node) error {
	if n.kind == kindList || n.kind == kindObject {
		return n.want(kindString)
	}
	if err := c.substitute(n); err != nil {
		return err
	}
	if n.unset == "" {
		c.define(name, n.text)
	}
	return nil
}

func (c *Config) substitute(n *node) error {
	if n.kind == kindString && strings.Contains(n.written, "${") {
		return c.substituteString(n)
	}
	for _, child := range n.children() {
		if err := c.substitute(child); err != nil {
			return err
		}
	}
	return nil
}

// substituteString leaves an unset variable as written: whether that is a fault depends on the key.
func (c *Config) substituteString(n *node) error {
	var out strings.Builder
	rest := n.written
	for {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			n.text = out.String() + rest
			return nil
		}
		rest = strings.TrimLeft(after, dotenv.NameChars)
		name := after[:len(after)-len(rest)]
		if !dotenv.IsName(name) || !strings.HasPrefix(rest, "}") {
			out.WriteString(before + "${" + name)
			continue
		}
		rest = rest[1:]
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${" + name + "}")
			continue
		}
		n.variables = append(n.variables, name)
		value := c.Getenv(name)
		if value == "" {
			n.unset, value = name, "${"+name+"}"
		}
		if err := c.source.grow(len(value), n); err != nil {
			return err
		}
		out.WriteString(before + value)
	}
}
