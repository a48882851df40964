package htmltext

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mainContent returns the part of a page that is not the site's frame. It errs on
// the side of keeping, since front pages and lists of links are worth reading too.
func mainContent(doc *html.Node) *html.Node {
	weights := map[*html.Node]int{}
	total := weigh(doc, weights)
	prune(doc, func(n *html.Node) bool {
		// A label on most of a page describes its layout, or the page is a menu.
		return weights[n]*2 < total && isFrame(n)
	})
	total = weigh(doc, weights)
	best := doc
	for n := range doc.Descendants() {
		isMain := n.DataAtom == atom.Main || attribute(n, "role") == "main"
		if isMain && weights[n]*3 > total || n.DataAtom == atom.Article && weights[n]*5 > weights[best]*4 {
			best = n
		}
	}
	return best
}

// weigh counts the bytes of text in each element.
func weigh(n *html.Node, weights map[*html.Node]int) int {
	if n.Type == html.TextNode {
		return len(strings.TrimSpace(n.Data))
	}
	weight := 0
	for child := range n.ChildNodes() {
		weight += weigh(child, weights)
	}
	weights[n] = weight
	return weight
}

func prune(n *html.Node, unwanted func(*html.Node) bool) {
	for child := n.FirstChild; child != nil; {
		next := child.NextSibling
		if child.Type == html.ElementNode && unwanted(child) {
			n.RemoveChild(child)
		} else {
			prune(child, unwanted)
		}
		child = next
	}
}

func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Select, atom.Textarea, atom.Noframes, atom.Annotation:
		return true
	case atom.Html, atom.Body:
		// Some sites hide the whole page until a script has run.
		return false
	}
	style := strings.ToLower(strings.ReplaceAll(attribute(n, "style"), " ", ""))
	return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
			// React streams parts of a page in hidden elements with ids such as "S:1".
			return a.Key == "hidden" && a.Val != "until-found" && !strings.HasPrefix(attribute(n, "id"), "S:")
		})
}

// isFrame reports whether an element is a menu, a banner or the like.
func isFrame(n *html.Node) bool {
	switch attribute(n, "role") {
	case "navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu", "menubar":
		return true
	}
	switch n.DataAtom {
	case atom.Nav, atom.Dialog:
		return true
	case atom.Header, atom.Footer, atom.Aside:
		return !isInContent(n)
	case atom.Div, atom.Ul:
		names := strings.ToLower(attribute(n, "class") + " " + attribute(n, "id"))
		return slices.ContainsFunc(strings.Fields(names), isFrameName)
	}
	return false
}

func isFrameName(name string) bool {
	switch strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", "") {
	case "nav", "navbar", "navigation", "mainnav", "sidebar", "footer", "sitefooter", "siteheader", "breadcrumb", "breadcrumbs",
		"ad", "ads", "advertisement", "share", "sharebuttons", "socialshare", "cookiebanner", "cookieconsent", "cookienotice":
		return true
	}
	return false
}

func isInContent(n *html.Node) bool {
	for parent := range n.Ancestors() {
		if parent.DataAtom == atom.Article || parent.DataAtom == atom.Main || parent.DataAtom == atom.Section {
			return true
		}
	}
	return false
}

// first returns the first element of a kind below n, or else an empty node.
func first(n *html.Node, kind atom.Atom) *html.Node {
	for below := range n.Descendants() {
		if below.DataAtom == kind {
			return below
		}
	}
	return &html.Node{}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// textOf returns the text below n with its spaces and line breaks.
func textOf(n *html.Node) string {
	var text strings.Builder
	for below := range n.Descendants() {
		if below.Type == html.TextNode {
			text.WriteString(below.Data)
		} else if below.DataAtom == atom.Br || below.DataAtom == atom.Div && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
