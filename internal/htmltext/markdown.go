package htmltext

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/sys/netguard"
)

const (
	// maxText bounds what a page becomes, which long links can make larger than its HTML.
	maxText = 4 << 20
	// maxIndent is how far nested lists and quotations are indented.
	maxIndent = 24
)

// writer turns HTML into Markdown or plain text in one pass, so that no page can
// make it slow. Its reader is a model, so it escapes nothing but a cell's bars.
type writer struct {
	base  *url.URL
	plain bool
	out   strings.Builder

	// indent starts every line.
	indent string
	// What comes before the next word is held back, so that empty elements leave nothing.
	breaks  int
	space   bool
	opening string
	// bullet is a held-back list marker, which takes the place of the end of indent.
	bullet string
	// oneLine counts the enclosing links, headings and cells, in which breaks become spaces.
	oneLine int
	inCell  bool
}

func (w *writer) full() bool { return w.out.Len() > maxText }

func (w *writer) breakLines(count int) {
	if w.oneLine > 0 {
		w.space = true
	} else if w.bullet == "" {
		w.breaks = max(w.breaks, count)
	}
}

// word writes what is held back, and then word.
func (w *writer) word(word string) {
	if w.full() {
		return
	}
	switch start := w.out.Len() == 0; {
	case start || w.breaks > 0:
		if !start {
			w.out.WriteString("\n\n"[:w.breaks])
		}
		w.out.WriteString(w.indent[:max(len(w.indent)-len(w.bullet), 0)] + w.bullet)
	case w.space:
		w.out.WriteByte(' ')
	}
	if w.inCell {
		word = strings.ReplaceAll(word, "|", `\|`)
	}
	w.out.WriteString(w.opening)
	w.out.WriteString(word)
	w.breaks, w.space, w.opening, w.bullet = 0, false, "", ""
}

func (w *writer) text(text string) {
	for text != "" {
		trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
		w.space = w.space || len(trimmed) < len(text)
		end := strings.IndexFunc(trimmed, unicode.IsSpace)
		if end < 0 {
			end = len(trimmed)
		}
		if end > 0 {
			w.word(trimmed[:end])
		}
		text = trimmed[end:]
	}
}

func (w *writer) children(n *html.Node) {
	for child := n.FirstChild; child != nil && !w.full(); child = child.NextSibling {
		w.node(child)
	}
}

func (w *writer) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(n.Data)
		return
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.block(2, func() { w.inOneLine(n, "######"[:n.Data[1]-'0']+" ", "") })
	case atom.P, atom.Dl, atom.Figure, atom.Article, atom.Section, atom.Hr:
		w.block(2, func() { w.children(n) })
	case atom.Div, atom.Br, atom.Dt, atom.Dd, atom.Tr, atom.Li, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Aside,
		atom.Address, atom.Details, atom.Summary, atom.Figcaption, atom.Caption, atom.Form, atom.Fieldset, atom.Legend, atom.Center:
		w.block(1, func() { w.children(n) })
	case atom.Td, atom.Th, atom.Button, atom.Label:
		w.space = true
		w.children(n)
		w.space = true
	case atom.Blockquote:
		w.block(2, func() { w.indented("> ", n) })
	case atom.Ul, atom.Ol, atom.Menu:
		w.block(1, func() { w.list(n) })
	case atom.Pre:
		w.block(2, func() { w.preformatted(n) })
	case atom.Table:
		w.block(2, func() { w.table(n) })
	default:
		w.inline(n)
	}
}

func (w *writer) inline(n *html.Node) {
	switch n.DataAtom {
	case atom.A:
		if target := w.resolve(attribute(n, "href")); target != "" {
			w.inOneLine(n, "[", "]("+target+")")
		} else {
			w.children(n)
		}
	case atom.Img:
		if alt, source := clip.Line(attribute(n, "alt"), maxLabel), w.resolve(attribute(n, "src")); alt != "" && source != "" {
			w.word("![" + alt + "](" + source + ")")
		} else {
			w.text(alt)
		}
	case atom.B, atom.Strong:
		w.between(n, "**", "**")
	case atom.I, atom.Em:
		w.between(n, "*", "*")
	case atom.Del, atom.S, atom.Strike:
		w.between(n, "~~", "~~")
	case atom.Code, atom.Kbd:
		w.between(n, "`", "`")
	case atom.Sup:
		w.between(n, "^", "")
	default:
		w.children(n)
	}
}

func (w *writer) block(breaks int, content func()) {
	w.breakLines(breaks)
	content()
	w.breakLines(breaks)
}

// between puts marks around an element's text, if it has any.
func (w *writer) between(n *html.Node, opening, closing string) {
	// Without their marks, an old price reads as today's, and 10^6 as 106.
	if w.plain && opening != "~~" && opening != "^" {
		opening, closing = "", ""
	}
	held, before := w.opening, w.out.Len()
	w.opening += opening
	if w.children(n); w.out.Len() > before {
		w.out.WriteString(closing)
	} else {
		w.opening = held
	}
}

func (w *writer) inOneLine(n *html.Node, opening, closing string) {
	w.oneLine++
	w.between(n, opening, closing)
	w.oneLine--
}

// resolve returns the absolute form of a link that leads to another page, or "".
func (w *writer) resolve(link string) string {
	if w.plain || link == "" || link[0] == '#' {
		return ""
	}
	target, err := w.base.Parse(link)
	if err != nil || !netguard.IsWeb(target) && target.Scheme != "mailto" {
		return ""
	}
	target.User = nil
	return strings.ReplaceAll(target.String(), " ", "%20")
}

func (w *writer) indented(by string, n *html.Node) {
	outer := w.indent
	if len(outer) < maxIndent {
		w.indent += by
	}
	w.children(n)
	w.indent = outer
}

func (w *writer) list(n *html.Node) {
	number, err := strconv.Atoi(attribute(n, "start"))
	if err != nil {
		number = 1
	}
	for item := range n.ChildNodes() {
		if item.DataAtom != atom.Li || w.oneLine > 0 {
			w.node(item)
			continue
		}
		bullet := "- "
		if n.DataAtom == atom.Ol {
			bullet = fmt.Sprintf("%d. ", number)
			number++
		}
		w.breaks, w.bullet = max(w.breaks, 1), bullet
		w.indented(strings.Repeat(" ", len(bullet)), item)
		w.bullet = ""
	}
}

func (w *writer) preformatted(n *html.Node) {
	code := strings.Trim(textOf(n), "\n")
	if w.oneLine > 0 || code == "" {
		w.text(code)
		return
	}
	if !w.plain {
		bar := "```"
		if strings.Contains(code, bar) {
			bar = "~~~~"
		}
		_, language, _ := strings.Cut(attribute(first(n, atom.Code), "class"), "language-")
		language, _, _ = strings.Cut(language, " ")
		code = bar + language + "\n" + code + "\n" + bar
	}
	for row := range strings.SplitSeq(code, "\n") {
		w.word(row)
		w.breakLines(1)
	}
}

// table writes a table of data as rows, and one that lays a page out as blocks.
func (w *writer) table(n *html.Node) {
	rows := dataRows(n)
	if rows == nil || w.oneLine > 0 {
		w.children(n)
		return
	}
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Caption {
			w.node(child)
		}
	}
	taken := map[int]int{}
	for i, row := range rows {
		columns := w.row(row, i, taken)
		if w.breakLines(1); i == 0 && !w.plain {
			w.word(strings.Repeat("|---", columns) + "|")
			w.breakLines(1)
		}
	}
}

// row writes a table's row. Taken has, for a column, the first row that no cell from above reaches into.
func (w *writer) row(row *html.Node, index int, taken map[int]int) (columns int) {
	const maxSpan = 20
	endCell := func() {
		w.space = true
		w.word("|")
		columns++
	}
	w.word("|")
	w.oneLine++
	for cell := range row.ChildNodes() {
		if !isCell(cell) {
			continue
		}
		for taken[columns] > index && !w.full() {
			endCell()
		}
		w.space, w.inCell = true, true
		w.children(cell)
		w.inCell = false
		width, _ := strconv.Atoi(attribute(cell, "colspan"))
		height, _ := strconv.Atoi(attribute(cell, "rowspan"))
		for range min(max(width, 1), maxSpan) {
			if height > 1 {
				taken[columns] = index + height
			}
			endCell()
		}
	}
	w.oneLine--
	return columns
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

// dataRows returns a table's rows, or nil if it serves only to lay a page out.
func dataRows(table *html.Node) []*html.Node {
	var rows []*html.Node
	cells := 0
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table, atom.H1, atom.H2, atom.Pre:
			return nil
		case atom.Tr:
			rows = append(rows, n)
		case atom.Td, atom.Th:
			cells++
		}
	}
	if len(rows) < 2 || cells <= len(rows) || attribute(table, "role") == "presentation" {
		return nil
	}
	return rows
}
