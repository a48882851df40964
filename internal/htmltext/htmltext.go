// Package htmltext turns HTML into the text that a model reads.
package htmltext

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	noText = "(The page has no text without JavaScript; the browser may show more.)"
	// maxBase is the longest address that a page may put before its links.
	maxBase = 8 << 10
	// maxLabel is how many characters of a title or a picture's description are shown.
	maxLabel = 500
)

// parse reads as a browser without JavaScript does, to which what is in <noscript> is part of the page.
func parse(source string) (*html.Node, error) {
	return html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
}

// Plain returns what a person would see of a piece of HTML, such as a mail, as plain text.
func Plain(source string) (string, error) {
	doc, err := parse(source)
	if err != nil {
		return "", err
	}
	prune(doc, isUnseen)
	w := &writer{plain: true}
	w.node(doc)
	return w.out.String(), nil
}

// Page returns a page's title and content, and whether that is cut at maxText.
func Page(source string, address *url.URL, plain, mainOnly bool) (text string, cut bool, err error) {
	doc, err := parse(source)
	if err != nil {
		return "", false, run.Fail(run.Invalid, "the page cannot be read (%v); try the browser", err)
	}
	w := &writer{base: address, plain: plain}
	if base, err := address.Parse(attribute(first(doc, atom.Base), "href")); err == nil && len(base.String()) <= maxBase {
		w.base = base
	}
	if title := clip.Line(textOf(first(first(doc, atom.Head), atom.Title)), maxLabel); title != "" {
		w.text("Title: " + title)
		w.breakLines(2)
	}
	prune(doc, isUnseen)
	if mainOnly {
		doc = mainContent(doc)
	}
	before := w.out.Len()
	if w.node(doc); w.out.Len() == before {
		w.text(noText)
	}
	return w.out.String(), w.full(), nil
}
