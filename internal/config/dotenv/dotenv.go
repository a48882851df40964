// Package dotenv reads and edits the text of a .env file.
package dotenv

import (
	"fmt"
	"maps"
	"strings"
)

// Parse follows Node's dotenv, which OpenClaw uses: a line that it cannot read
// is skipped and "$" is plain text. Go's dotenv libraries differ on both.
func Parse(text string) map[string]string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	variables := map[string]string{}
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if at := strings.IndexAny(line, "=:"); at >= 0 {
			name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[:at]), "export "))
			if IsName(strings.ToUpper(name)) {
				variables[name], rest = cutValue(strings.TrimLeft(text[at+1:], " \t"))
			}
		}
		text = rest
	}
	return variables
}

// cutValue returns the value that text starts with, and the lines after it.
func cutValue(text string) (value, rest string) {
	if end := closingQuote(text); end > 0 {
		after, rest, _ := strings.Cut(text[end+1:], "\n")
		if after = strings.TrimSpace(after); after == "" || after[0] == '#' {
			value = text[1:end]
			if text[0] == '"' {
				value = strings.ReplaceAll(strings.ReplaceAll(value, `\n`, "\n"), `\r`, "\r")
			}
			return value, rest
		}
	}
	line, rest, _ := strings.Cut(text, "\n")
	value, _, _ = strings.Cut(line, "#")
	return strings.TrimSpace(value), rest
}

func closingQuote(text string) int {
	if text == "" || strings.IndexByte("\"'`", text[0]) < 0 {
		return -1
	}
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] && text[i-1] != '\\' {
			return i
		}
	}
	return -1
}

// Set returns text with a variable set. It tries each way to write one until it reads back as meant.
func Set(text, name, value string) (string, error) {
	want := Parse(text)
	want[name] = value
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var others strings.Builder
	for line := range strings.Lines(text) {
		if _, defines := Parse(line)[name]; !defines {
			others.WriteString(line)
		}
	}
	for _, rest := range []string{others.String(), text} {
		for _, quote := range []string{"'", `"`, "`", ""} {
			if result := rest + name + "=" + quote + value + quote + "\n"; maps.Equal(Parse(result), want) {
				return result, nil
			}
		}
	}
	return "", fmt.Errorf("the value of %s cannot be put in such a file; keep it in a file of its own, and refer to that under secrets.providers", name)
}

// NameChars are those that a name is made of.
const NameChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

// IsName reports whether text is the name of a variable, in upper case.
func IsName(text string) bool {
	return text != "" && text[0] >= 'A' && strings.TrimLeft(text, NameChars) == ""
}
