package term

import (
	"strings"
	"unicode"
)

// Clean returns text as one line that cannot move the cursor, start an escape
// sequence or reorder what stands around it.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return harmless(r)
	}, text)
}

// CleanLines is Clean for running text: it keeps line feeds and tabs.
func CleanLines(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '\n', '\t':
			return r
		case '\r':
			return -1
		}
		return harmless(r)
	}, text)
}

func harmless(r rune) rune {
	overridesDirection := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	if unicode.IsControl(r) || overridesDirection {
		return unicode.ReplacementChar
	}
	return r
}
