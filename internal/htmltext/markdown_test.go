package htmltext

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

func convert(t testing.TB, source string, plain bool) string {
	t.Helper()
	text, _, err := Page(source, &url.URL{Scheme: "https", Host: "site.test", Path: "/a/b"}, plain, true)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestHTMLBecomesMarkdown(t *testing.T) {
	const story = "The story itself, which is much longer than all that is around it."
	for _, test := range []struct{ name, source, want string }{
		{"title and heading", "<title> A\nB </title><h2>Head<br>line</h2><p>one\n two</p>", "Title: A B\n\n## Head line\n\none two"},
		{"emphasis hugs its words", "a<b> b </b>c <i></i>x<sup>2</sup> <code>a_b<c></code>", "a **b** c x^2 `a_b`"},
		{"links are absolute", `<a href="../c?x=1">c</a> <a href="#top">top</a> <a href="javascript:go()">go</a><a href=/e></a>`, "[c](https://site.test/c?x=1) top go"},
		{"a base", `<base href="//cdn.test/x/"><img src=p.png alt=Pic><img src=dot.gif>`, "![Pic](https://cdn.test/x/p.png)"},
		{"a card is one link", `<a href=/n><h3>News</h3><p>More</p></a>`, "[### News More](https://site.test/n)"},
		{"lists", "<ol start=9><li><p>a</p><li>b<ul><li>c<li></ul></ol>d", "9. a\n\n10. b\n    - c\nd"},
		{"a quotation", "<blockquote>a<br>b</blockquote>c", "> a\n> b\n\nc"},
		{"code keeps its spaces", "<pre><code class='language-go x'>if a &lt; b {\n\n\tc()\n}\n</code></pre>", "```go\nif a < b {\n\n\tc()\n}\n```"},
		{"code with a block for each line", "<pre><div>a</div><div>b<br></div><div>c</div></pre>", "```\na\nb\nc\n```"},
		{"a table", "<table><tr><th>A<th>B<tr><td>1|2<td><p>x<p>y<tr><td colspan=2>z</table>", "| A | B |\n|---|---|\n| 1\\|2 | x y |\n| z | |"},
		{"a tall cell keeps the columns in line", "<table><tr><th rowspan=2>A<td>1<td>2<tr><td>3<td>4<tr><td>B<td>5</table>", "| A | 1 | 2 |\n|---|---|---|\n| | 3 | 4 |\n| B | 5 |"},
		{"a layout table", "<table><tr><td><p>a<td><p>b</table>", "a\n\nb"},
		{"unseen text", `a<script>b</script><p hidden>c</p><p style="display: none">d</p><!-- e -->`, "a"},
		{"the frame", "<header>Site</header><nav>Menu</nav><div class='x cookie-banner'>Agree</div><p>" + story + "<footer>Legal</footer>", story},
		{"the main part", "<p>Promo</p><main><header>By Ann</header>" + story + "</main>", "By Ann\n" + story},
		{"a front page keeps each article", "<article>one</article><article>two</article>", "one\n\ntwo"},
		{"a page that is a menu", "<nav>Index</nav>", "Index"},
		{"an empty shell", "<div id=app></div>", noText},
	} {
		if got := convert(t, test.source, false); got != test.want {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}

func TestPlainTextHasNoMarks(t *testing.T) {
	if got := convert(t, "<h1>A</h1><a href=/x><b>b</b></a> <img src=c.png alt=c><pre>d  e</pre>", true); got != "A\n\nb c\n\nd  e" {
		t.Errorf("got %q", got)
	}
}

func TestNoWordIsLostInAnyNesting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	tags := strings.Fields("p div b i a ul ol li pre code table tr td th caption blockquote h2 br span")
	for range 1000 {
		var source strings.Builder
		for i := range 30 {
			fmt.Fprintf(&source, "<%s%s href=x> w%dw ", "/"[:random.IntN(4)/3], tags[random.IntN(len(tags))], i)
		}
		got := convert(t, source.String(), random.IntN(2) == 0)
		for i := range 30 {
			if strings.Count(got, fmt.Sprintf("w%dw", i)) != 1 {
				t.Fatalf("word %d of %s: got %q", i, source.String(), got)
			}
		}
	}
}

func TestLongLinksCannotMakeAPageHuge(t *testing.T) {
	got := convert(t, `<base href="/`+strings.Repeat("x", 5000)+`/">`+strings.Repeat("<a href=a>a</a>", 5000), false)
	if len(got) > maxText+maxBase {
		t.Errorf("%d bytes", len(got))
	}
}

func BenchmarkPage(b *testing.B) {
	for name, source := range map[string]string{
		"article":  strings.Repeat("<p>Some words and <a href=/x>a link</a>.</p>", 45_000),
		"comments": strings.Repeat("aaaa<!---->", 180_000),
		"quotes":   strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>a</p>", 250_000),
		"tables":   strings.Repeat("<table><tr><td>", 100) + strings.Repeat("<p>a</p>", 250_000),
		"strays":   strings.Repeat("a</x>", 400_000),
		"base":     `<base href="/` + strings.Repeat("x", 1_000_000) + `/">` + strings.Repeat("<a href=a></a>", 70_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				convert(b, source, false)
			}
		})
	}
}

func TestPlainTextKeepsTheMarksThatChangeANumber(t *testing.T) {
	if got := convert(t, "<del>$30</del> <b>$19<sup>99</sup></b>", true); got != "~~$30~~ $19^99" {
		t.Errorf("got %q", got)
	}
}
