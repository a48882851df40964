package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	extast "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// parseDelimiter is stricter than CommonMark about what marks emphasis, so that
// arithmetic, globs and file names keep their characters.
func parseDelimiter(block text.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	length := len(line) - len(rest)
	if length < minimum {
		return nil
	}
	before, after := block.PrecedingCharacter(), ' '
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	run := parser.NewDelimiter(false, false, length, line[0], processor)
	left, right := parser.IsLeftFlankingDelimiterRun(before, after), parser.IsRightFlankingDelimiterRun(before, after)
	// CommonMark wants a space between a mark and the next word if punctuation is on its other side, and these scripts have none.
	if length > 1 && run.Char != '_' && (isCJK(before) || isCJK(after)) {
		left, right = !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	run.CanOpen, run.CanClose = left && mayOpen(before, run, after), right && mayClose(before, run, rest)
	run.Value = text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+length), block.Decoder())
	block.Advance(length)
	pc.PushDelimiter(run)
	return run
}

// strikethrough parses ~~text~~. goldmark's own parser takes a single tilde too, and
// ignores the option that would give it parseDelimiter.
type strikethrough struct{}

func (strikethrough) Trigger() []byte                           { return []byte{'~'} }
func (strikethrough) IsDelimiter(b byte) bool                   { return b == '~' }
func (strikethrough) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (strikethrough) OnMatch(int) ast.Node                      { return extast.NewStrikethrough() }

func (s strikethrough) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	return parseDelimiter(block, 1, s, pc)
}

func mayOpen(before rune, run *parser.Delimiter, after rune) bool {
	switch {
	case run.Char == '~' && run.Length != 2: // ~5 minutes, ~/notes
		return false
	case run.Char == '_' && unicode.IsLetter(before): // snake_case, in any script
		return false
	case run.Length == 1 && (after == '.' || after == '/'): // *.go, */5
		return false
	default: // 2*3*4, logs/*/today
		return !isAlphanumeric(before) && !strings.ContainsRune(`/\)=`, before)
	}
}

func mayClose(before rune, run *parser.Delimiter, rest []byte) bool {
	switch {
	case len(rest) == 0 || run.Char != '_' && run.Length > 1:
		return true
	case run.Char == '~':
		return false
	case len(rest) > 1 && rest[0] == '.' && isAlphanumeric(rune(rest[1])), rest[0] == '(': // __init__.py
		return false
	default:
		return before != '/' && !isAlphanumeric(rune(rest[0]))
	}
}

// isAlphanumeric is for ASCII only: scripts without spaces put emphasis between letters.
func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// isCJK reports whether r is Chinese, Japanese or Korean, their punctuation and wide forms included.
func isCJK(r rune) bool {
	return 0x3000 <= r && r <= 0x30ff || 0xff00 <= r && r <= 0xffef || unicode.In(r, unicode.Han, unicode.Hangul)
}
