// Package clip shortens text, and never within a character.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Size returns how many bytes the first characters of text take.
func Size(text string, characters int) int {
	for i := range text {
		if characters--; characters < 0 {
			return i
		}
	}
	return len(text)
}

// Chars returns the first limit characters of text, and an ellipsis if there are more.
func Chars(text string, limit int) string {
	if size := Size(text, limit); size < len(text) {
		return text[:size] + "…"
	}
	return text
}

// Line is Chars of a text whose every run of white space has become one space.
func Line(text string, limit int) string {
	return Chars(strings.Join(strings.Fields(text), " "), limit)
}

// Head returns the valid UTF-8 among the first size bytes of text.
func Head(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), max(size, 0))], "")
}

// Tail returns the valid UTF-8 among the last size bytes of text.
func Tail(text string, size int) string {
	return strings.ToValidUTF8(text[len(text)-min(len(text), max(size, 0)):], "")
}

// Whole leaves out a last character whose other bytes are still to come.
func Whole[T string | []byte](text T) T {
	for i := len(text) - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(string(text[i:])) {
			return text[:i]
		}
	}
	return text
}
