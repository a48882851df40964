package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxPathSteps is how many keys a path may have.
const maxPathSteps = 32

// keyPath leads to a value. A step is a key, or an index in decimal.
type keyPath struct {
	steps []string
	// indexes marks the steps written as [0], for which a missing parent becomes a list.
	indexes map[int]bool
}

// parsePath reads a path such as agents.list[0].id, models["a/b.c"].alias or a\.b.
func parsePath(text string) (keyPath, error) {
	p := keyPath{indexes: map[int]bool{}}
	for rest := strings.TrimSpace(text); len(p.steps) < maxPathSteps; {
		var step string
		var ok bool
		if strings.HasPrefix(rest, "[") {
			p.indexes[len(p.steps)] = len(rest) > 1 && '0' <= rest[1] && rest[1] <= '9'
			step, rest, ok = cutBracket(rest[1:])
		} else {
			step, rest, ok = cutKey(rest)
		}
		if !ok || step == "" || step == includeKey {
			break
		}
		if p.steps = append(p.steps, step); rest == "" {
			return p, nil
		}
		rest = strings.TrimPrefix(rest, ".")
	}
	if len(p.steps) == maxPathSteps {
		return p, fmt.Errorf("a config path has at most %d steps", maxPathSteps)
	}
	return p, fmt.Errorf(`%s is not a config path; write it as agents.list[0].id, with a key that holds a dot as models["a/b.1"]`, quote(text))
}

func cutBracket(text string) (step, rest string, ok bool) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		step, _ = strconv.Unquote(quoted)
		rest, ok = strings.CutPrefix(text[len(quoted):], "]")
		return step, rest, ok
	}
	step, rest, ok = strings.Cut(text, "]")
	return strings.Trim(step, " '"), rest, ok
}

func cutKey(text string) (step, rest string, ok bool) {
	var key []byte
	for text != "" && text[0] != '.' && text[0] != '[' {
		if text[0] == '\\' && len(text) > 1 {
			text = text[1:]
		}
		key, text = append(key, text[0]), text[1:]
	}
	return strings.TrimSpace(string(key)), text, true
}

func extend(steps []string, step string) []string { return append(slices.Clip(steps), step) }
