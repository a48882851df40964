package config

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// GroupChat says what counts as naming the bot in a group.
type GroupChat struct {
	_ struct{} `foreign:"*"`
	// MentionPatterns are regular expressions. An empty list is none, and nil inherits.
	MentionPatterns []string `json:"mentionPatterns"`
}

// Identity is what people call an agent.
type Identity struct {
	_     struct{} `foreign:"*"`
	Name  string   `json:"name"`
	Emoji string   `json:"emoji"`
}

// Mentions are valid patterns for an agent's name. They are compiled when used, which few commands do.
type Mentions []string

// Cut reports whether a text names the agent, and takes the name off if the text begins with it.
func (m Mentions) Cut(text string) (rest string, found bool) {
	shown := visible(text)
	for _, pattern := range m {
		at := regexp.MustCompile(pattern).FindStringIndex(shown)
		if at != nil && strings.Trim(shown[:at[0]], "@ ") == "" {
			return strings.TrimLeft(shown[at[1]:], ":, \n"), true
		}
		found = found || at != nil
	}
	return text, found
}

// mentions returns the patterns at a key that are valid. It is nil only if none are written.
func (c *Config) mentions(key string, group GroupChat) Mentions {
	if group.MentionPatterns == nil {
		return nil
	}
	valid := Mentions{}
	for _, written := range group.MentionPatterns {
		// With one backslash, JSON has made a backspace of \b.
		pattern := "(?i)" + strings.ReplaceAll(written, "\b", `\b`)
		if _, err := regexp.Compile(pattern); err != nil {
			c.warnf("%s.groupChat.mentionPatterns: %s is ignored: %v", key, quote(written), err)
		} else if written != "" {
			valid = append(valid, pattern)
		}
	}
	return valid
}

// agentMentions follows OpenClaw: the agent's own list, else the shared one, else its identity.
func (c *Config) agentMentions(entry AgentEntry, shared Mentions) Mentions {
	if own := c.mentions("agents.list["+quote(entry.ID)+"]", entry.GroupChat); own != nil {
		return own
	}
	if shared != nil {
		return shared
	}
	return entry.Identity.mentions()
}

func (i Identity) mentions() (patterns Mentions) {
	// RE2's \b knows only ASCII.
	const edge = `[^\pL\pN\pM_]`
	// Nobody types the ornaments around a name.
	bare := strings.TrimFunc(i.Name, func(r rune) bool { return unicode.In(r, unicode.So, unicode.Variation_Selector, unicode.White_Space) })
	if words := strings.Fields(literal(cmp.Or(bare, i.Name))); len(words) > 0 {
		patterns = append(patterns, `(?i)(^|`+edge+`)`+strings.Join(words, `\s+`)+`($|`+edge+`)`)
	}
	if emoji := strings.TrimSpace(literal(i.Emoji)); emoji != "" {
		patterns = append(patterns, emoji)
	}
	return patterns
}

// literal is the pattern for a text as Cut sees it, whether or not its emoji ask for colour.
func literal(text string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(visible(strings.ToValidUTF8(text, ""))), "\uFE0F", "\uFE0F?")
}

// visible drops the marks without width, in which phones wrap a name.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
}
