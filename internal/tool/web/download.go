package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/net/publicsuffix"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/fence"
	"github.com/openclawgo/openclaw-go/internal/htmltext"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/netguard"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	defaultMaxBytes  = 2_000_000
	largestMaxBytes  = 10_000_000
	defaultRedirects = 5
	// maxErrorBytes is how much of an error page is read.
	maxErrorBytes = 64 << 10
	// sniffBytes is how much of a body is searched for an XML declaration.
	sniffBytes = 1024
	// Many sites turn away a client that does not claim to be a browser.
	defaultUserAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

// resource is a response's body, decompressed.
type resource struct {
	// url is where the last redirect led.
	url        *url.URL
	redirected bool
	// contentType is the header as sent, and kind the media type in it or else of the body.
	contentType, kind string
	body              []byte
	cut               bool
}

func download(ctx context.Context, dial netguard.DialFunc, settings config.WebFetch, target *url.URL) (*resource, error) {
	site := run.Site(target.String())
	ctx, cancel := withTimeout(ctx, settings.TimeoutSeconds, site)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, unreachable(ctx, site, err)
	}
	request.Header.Set("User-Agent", cmp.Or(settings.UserAgent, defaultUserAgent))
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	request.Header.Set("Accept-Language", "en-US, en;q=0.9, *;q=0.5")
	client := guardedClient(dial, settings)
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return nil, unreachable(ctx, site, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, refusal(site, response)
	}
	limit := min(cmp.Or(settings.MaxResponseBytes, defaultMaxBytes), largestMaxBytes)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "image/") {
		limit = cmp.Or(min(settings.MaxResponseBytes, transcript.MaxImage), transcript.MaxImage)
	}
	got, err := readBody(response, limit)
	if err != nil {
		return nil, unreachable(ctx, site, err)
	}
	return got, nil
}

func guardedClient(dial netguard.DialFunc, settings config.WebFetch) *http.Client {
	policy := netguard.Policy{
		Private: settings.SSRFPolicy.DangerouslyAllowPrivateNetwork,
		Trusted: settings.SSRFPolicy.AllowedHostnames, Blocked: settings.SSRFPolicy.BlockedHostnames,
		Advice: "web_fetch reads public sites only",
	}
	if settings.SSRFPolicy.AllowRFC2544BenchmarkRange {
		policy.Ranges = append(policy.Ranges, netip.MustParsePrefix("198.18.0.0/15"))
	}
	if settings.SSRFPolicy.AllowIPv6UniqueLocalRange {
		policy.Ranges = append(policy.Ranges, netip.MustParsePrefix("fc00::/7"))
	}
	client := policy.Client(dial)
	// Many sites set a cookie and redirect until it comes back. The jar ends with the download.
	client.Jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It never fails.
	redirects := *cmp.Or(settings.MaxRedirects, new(defaultRedirects))
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		if len(before) > redirects {
			return run.Fail(run.Invalid, "the URL redirects more than %d times, which is the limit of tools.web.fetch.maxRedirects", redirects)
		}
		if _, ok := parseURL(next.URL.String()); !ok {
			return run.Fail(run.Invalid, "the URL redirects to something other than an http or https URL of at most %d bytes", maxURL)
		}
		return nil
	}
	return client
}

// readBody counts bytes after the transport has undone gzip, the one encoding that it asks for.
func readBody(response *http.Response, limit int) (*resource, error) {
	if encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding == "br" || encoding == "zstd" || encoding == "deflate" {
		return nil, run.Fail(run.Invalid, "the site answers in %s compression, which was not asked for; try the browser", encoding)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	r := &resource{
		url: response.Request.URL, redirected: response.Request.Response != nil,
		contentType: response.Header.Get("Content-Type"), body: body[:min(len(body), limit)], cut: len(body) > limit,
	}
	if r.kind, _, _ = mime.ParseMediaType(r.contentType); r.kind == "" || strings.HasSuffix(r.kind, "/octet-stream") {
		r.kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	return r, nil
}

// refusal explains a status that is no success, with the start of what the site says.
func refusal(site string, response *http.Response) *run.Failure {
	failure := run.Fail(run.KindOfStatus(response.StatusCode), "%s answered %d %s", site, response.StatusCode, http.StatusText(response.StatusCode))
	if got, err := readBody(response, maxErrorBytes); err == nil {
		got.redirected = false
		if text, _ := got.text(true, true); line(text) != "" {
			failure.Message += "\n" + fence.Wrap("Error page", line(text))
		}
	}
	return failure
}

func (r *resource) isImage() bool {
	return strings.HasPrefix(r.kind, "image/") && r.kind != "image/svg+xml"
}

// text returns HTML as Markdown or plain text, and any other text as it is.
func (r *resource) text(plain, mainOnly bool) (string, error) {
	text, ok := r.decode()
	if !ok {
		return "", run.Fail(run.Invalid, "the URL holds %.80s, and only web pages, text and images can be read; "+
			"look for an HTML version, or download and convert it with a command", r.kind)
	}
	if r.kind != "text/html" && r.kind != "application/xhtml+xml" {
		return text, nil
	}
	text, cut, err := htmltext.Page(text, r.url, plain, mainOnly)
	if r.cut = r.cut || cut; r.redirected {
		text = fmt.Sprintf("URL: %s\n%s", r.url.Redacted(), text)
	}
	return text, err
}

// decode returns the body as UTF-8, unless it is not text.
func (r *resource) decode() (string, bool) {
	encoding, _, certain := charset.DetermineEncoding(r.body, r.contentType)
	if !certain && isUTF8(r.body, r.cut) {
		// The library guesses from the first kilobyte, which is often plain ASCII.
		encoding, _ = charset.Lookup("utf-8")
	} else if declared, _ := charset.Lookup(xmlEncoding(r.body)); !certain && declared != nil {
		encoding = declared
	}
	text, err := encoding.NewDecoder().Bytes(r.body)
	if err != nil || !strings.HasPrefix(r.kind, "text/") && !isText(text) {
		return "", false
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\x00", ""), true
}

// isUTF8 overlooks a last character that a cut has split.
func isUTF8(body []byte, cut bool) bool {
	if cut {
		body = bytes.TrimRightFunc(body, func(r rune) bool { return r == utf8.RuneError })
	}
	return utf8.Valid(body)
}

// isText goes by the content, since text has more media types than can be listed.
func isText(body []byte) bool { return strings.HasPrefix(http.DetectContentType(body), "text/") }

// xmlEncoding returns the encoding that an XML document, such as a feed, declares.
func xmlEncoding(body []byte) string {
	declaration, _, _ := strings.Cut(string(body[:min(len(body), sniffBytes)]), "?>")
	_, value, _ := strings.Cut(declaration, "encoding=")
	if words := strings.Fields(value); len(words) > 0 && strings.HasPrefix(declaration, "<?xml") {
		return strings.Trim(words[0], `"'`)
	}
	return ""
}
