package markup

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
)

func shown(markdown string) string {
	return Parse(markdown).KeepLinks(func(link string) bool { return strings.HasPrefix(link, "https://") }).Plain()
}

func limit(units int) Limits {
	return Limits{Text: units, Rendered: units, RuneCost: utf16.RuneLen, FormatCost: func(Format) int { return 0 }}
}

func TestPlainTextComesThroughAsWritten(t *testing.T) {
	for _, text := range []string{
		"a<b and c>d", "<tag>", "<div>\nx\n</div>", "<!-- note -->", "&amp; &copy;", "<ann@example.com>", "vector<std::string>",
		"snake_case_name", "__init__.py", "2*3*4", "2**3**4", "(a)*(b)*(c)", "*/5 * * * *", "*.go and logs/*/a/*/b", "~5 to 10~",
		`C:\Users\_ann\.config\*.txt`, `\\server\share`, "in C:\\temp\\\nnext", `C:\.cache`, `{"a":"\"b\""}`, `^\d+\.\d+$`,
		"one\ntwo\n\nthree", "trace:\n    at main\n    at run", "[1]: https://example.com", "handlers[i](event) and f[0]()",
		"Title\n=====", "2024. A year\n1999. Another", "+ added", "-", "#", ">", "https://example.com/_a_/b_c_",
		strings.Repeat("**a** ", maxMarkdownBytes/5),
	} {
		if got := shown(text); got != text {
			t.Errorf("%.80q is shown as %.80q", text, got)
		}
	}
}

func TestBlocksAreLaidOut(t *testing.T) {
	for _, tt := range []struct{ name, markdown, want string }{
		{"lists", "Do:\n- a\n  - b\n- [x] c\n- [ ] d\n\n1) e\n\n2) f", "Do:\n• a\n  • b\n☑ c\n☐ d\n\n1) e\n\n2) f"},
		{"blank lines", "# a\nb\n\n**c**\n\n`d`\n\n[e]\n\n> f\n>\n> g\n\n---\n\n```\nh\n```\n\n- [ ] i\n\n  j", "a\nb\n\nc\n\nd\n\n[e]\n\nf\n\ng\n\n———\n\nh\n\n☐ i\n\n  j"},
		{"emphasis before punctuation", "**Note:** *a*, (_b_) ***c***.", "Note: a, (b) c."},
		{"escapes", `\*a\* my\_file 1\.`, "*a* my_file 1."},
		{"links", `[a **b**](https://x.io "t") <https://y.io> ![](https://z.io)`, `a b (https://x.io) "t" https://y.io https://z.io`},
		{"a saved file", "\ufeff# T\r\n\r\na\r\nb\xff", "T\n\na\nb\ufffd"},
		{"code on the fence's line", "```ls -l\npwd\n```", "ls -l\npwd"},
		{"a table", "T\n\n| a | n |\n|---|--:|\n| 日本 | 1 |\n| **x** | 200 | extra |\n| y |", "T\n\na    |   n\n-----|----\n日本 |   1\nx    | 200 | extra\ny    |"},
		{"deep quotes", strings.Repeat(">", maxDepth+2) + "a", ">>a"},
	} {
		if got := shown(tt.markdown); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestSpansCarryTheirWholeFormat(t *testing.T) {
	got := Parse("> **a _b_**~~c~~\n\n这**是**`d`\n```go\nx\n```")
	want := Text{
		{"a ", Format{Style: Quote | Bold}}, {"b", Format{Style: Quote | Bold | Italic}}, {"c", Format{Style: Quote | Strike}},
		{"\n\n这", Format{}}, {"是", Format{Style: Bold}}, {"d", Format{Style: Code}}, {"\n", Format{}},
		{"x", Format{Style: Pre, Language: "go"}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestBoldBesidePunctuationNeedsNoSpaceInChineseJapaneseOrKorean(t *testing.T) {
	for source, want := range map[string]string{
		"**重要：**これは**「テスト」**です": "[重要：]これは[「テスト」]です",
		"**注意:**明天 **50%**입니다":  "[注意:]明天 [50%]입니다",
		"名前（*必須）と（*任意）":         "名前（*必須）と（*任意）",
	} {
		var got strings.Builder
		for _, span := range Parse(source) {
			if span.Style != 0 {
				span.Text = "[" + span.Text + "]"
			}
			got.WriteString(span.Text)
		}
		if got.String() != want {
			t.Errorf("%s gives %s", source, &got)
		}
	}
}

func TestSplitPrefersTheLargestBoundary(t *testing.T) {
	const family = "👨‍👩‍👧"
	for _, tt := range []struct {
		name, text string
		want       []string
	}{
		{"paragraph", "aaa\n\nbb\ncc dd", []string{"aaa", "bb\ncc dd"}},
		{"line, keeping indentation", "aaaa\n  bb cc", []string{"aaaa", "  bb cc"}},
		{"word", "aaaa bbbbb cc", []string{"aaaa bbbbb", "cc"}},
		{"sentence without a space", "1. 今日は雨。明日は晴れ。", []string{"1. 今日は雨。", "明日は晴れ。"}},
		{"character", "aaaaaaaaa😀", []string{"aaaaaaaaa", "😀"}},
		{"emoji sequence", "aaaaa" + family, []string{"aaaaa", family}},
		{"flags", "🇩🇪🇫🇷🇯🇵", []string{"🇩🇪🇫🇷", "🇯🇵"}},
		{"nothing visible", strings.Repeat(" \n", 20), nil},
	} {
		var got []string
		for _, part := range (Text{{Text: tt.text}}).Split(limit(10)) {
			got = append(got, part.Plain())
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q", tt.name, got)
		}
	}
}

func TestNoWordIsLostInParsingOrSplitting(t *testing.T) {
	pieces := []string{
		"*", "**", "_", "~~", "`", "```", "\n```\n", "\n", "\n", "\n\n", " ", "    ", "\t", "> ", "- ", "1. ", "# ", "[", "]", "](", ")", "![",
		"<", ">", "|", "\n-|-\n", "---", `\`, `"`, ":", "&", "[ ] ", "😀",
	}
	random := rand.New(rand.NewPCG(3, 4))
	squeeze := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsSpace), "") }
	for range 30000 {
		var source, rejoined strings.Builder
		var letters []rune
		for i := range random.IntN(20) {
			source.WriteString(pieces[random.IntN(len(pieces))])
			if random.IntN(5) == 0 {
				letters = append(letters, 'α'+rune(i))
				source.WriteRune('α' + rune(i))
			}
		}
		text := Parse(source.String()).KeepLinks(func(string) bool { return false })
		if slices.ContainsFunc(letters, func(r rune) bool { return !strings.ContainsRune(text.Plain(), r) }) {
			t.Fatalf("%q is shown as %q", source.String(), text.Plain())
		}
		units := 2 + random.IntN(20)
		for _, part := range text.Split(limit(units)) {
			if Units(part.Plain()) > units || squeeze(part.Plain()) == "" {
				t.Fatalf("%q at %d has the part %q", source.String(), units, part.Plain())
			}
			rejoined.WriteString(part.Plain())
		}
		if squeeze(rejoined.String()) != squeeze(text.Plain()) {
			t.Fatalf("%q at %d is split into %q", source.String(), units, rejoined.String())
		}
	}
}

func BenchmarkParseAndSplit(b *testing.B) {
	units := []string{
		"word ", "x", "\u0301", "**a** b\n", ">", "> ", "- ", "- a\n", "[", "]", "[a](", "[a](<", "[a](b (", "[a]", "![[", "[*a ", "[a](b) ", "*a _b ", "a* ", "*a b_ ",
		"*", "~~a ", "<", "<a:", "`a``", "\\``", "a|", "a|b\n-|-\n", "\n", " ", "a\n", "\\",
	}
	texts := map[string]string{}
	for _, unit := range units {
		texts[unit] = strings.Repeat(unit, maxMarkdownBytes/len(unit))
	}
	const eighth = maxMarkdownBytes / 8
	texts["nested styles"] = strings.Repeat("*a ", eighth) + strings.Repeat("a* ", eighth)
	texts["nested images"] = strings.Repeat("![", eighth) + strings.Repeat("](a)", eighth)
	texts["nested brackets"] = strings.Repeat("[", 4*eighth) + strings.Repeat("]", 4*eighth)
	texts["wide table"] = strings.Repeat("a|", eighth) + "\n" + strings.Repeat("-|", eighth) + strings.Repeat("\na", eighth)
	texts["open brackets"] = strings.Repeat("[\n", 2*eighth) + strings.Repeat("[a](b)\n", eighth/2)
	texts["4 MiB"] = strings.Repeat("😀", 1<<20)
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Parse(text).KeepLinks(func(string) bool { return false }).Split(limit(4000))
			}
		})
	}
}
