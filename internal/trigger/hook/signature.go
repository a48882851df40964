package hook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/duration"
)

// maxSkew is how far a signed timestamp may be from this clock, as Stripe, Slack and
// Standard Webhooks all advise.
const maxSkew = 5 * time.Minute

// claim is what a request says of its signature. Every scheme is HMAC-SHA256 over a
// prefix and the raw body.
type claim struct {
	// header is where the signatures should be.
	header     string
	signatures []string
	// prefix is empty for a scheme that signs no timestamp.
	prefix, timestamp string
	id                string
}

func readClaim(s *config.HookSignature, headers map[string]string) claim {
	switch s.Scheme {
	case "github":
		const header = "x-hub-signature-256"
		return claim{header: header, signatures: tagged(headers[header], "sha256=", ","), id: headers["x-github-delivery"]}
	case "stripe":
		const header = "stripe-signature"
		at := cmp.Or(tagged(headers[header], "t=", ",")...)
		return claim{header: header, signatures: tagged(headers[header], "v1=", ","), prefix: at + ".", timestamp: at}
	case "slack":
		const header = "x-slack-signature"
		at := headers["x-slack-request-timestamp"]
		return claim{header: header, signatures: tagged(headers[header], "v0=", ","), prefix: "v0:" + at + ":", timestamp: at}
	case "standard":
		// Svix, from which the standard comes, sends the same under its own name.
		get := func(name string) string { return cmp.Or(headers["webhook-"+name], headers["svix-"+name]) }
		id, at := get("id"), get("timestamp")
		return claim{header: "webhook-signature", signatures: tagged(get("signature"), "v1,", " "), prefix: id + "." + at + ".", timestamp: at, id: id}
	default:
		header := strings.ToLower(s.Header)
		return claim{header: header, signatures: strings.Fields(strings.TrimPrefix(headers[header], "sha256=")), id: headers[strings.ToLower(s.IDHeader)]}
	}
}

// tagged returns the items of a list that start with a tag, without it.
func tagged(list, tag, separator string) (values []string) {
	for item := range strings.SplitSeq(list, separator) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(item), tag); ok {
			values = append(values, value)
		}
	}
	return values
}

// verify returns the sender's id for a request with a valid signature, which may be empty.
func verify(s *config.HookSignature, headers map[string]string, body []byte, now time.Time) (id string, err error) {
	c := readClaim(s, headers)
	if len(c.signatures) == 0 {
		return "", fmt.Errorf("there is no signature in the header %s", c.header)
	}
	if !slices.ContainsFunc(s.Secrets, func(secret config.Secret) bool { return c.signedWith(s.Key(secret), body) }) {
		return "", errors.New("the signature does not match; check that both sides have the same secret")
	}
	if c.prefix == "" {
		return c.id, nil
	}
	seconds, err := strconv.ParseInt(c.timestamp, 10, 64)
	if err != nil {
		return "", errors.New("the signature has no timestamp")
	}
	if now.Sub(time.Unix(seconds, 0)).Abs() > maxSkew {
		return "", fmt.Errorf("the timestamp is more than %s from this machine's clock", duration.Format(maxSkew))
	}
	switch s.Scheme {
	case "stripe":
		c.id = gjson.GetBytes(body, "id").Str
	case "slack":
		c.id = gjson.GetBytes(body, "event_id").Str
	}
	// What has no id, such as a slash command, is still taken only once.
	return cmp.Or(c.id, keyOf(c.prefix, string(body))), nil
}

func (c claim) signedWith(key, body []byte) bool {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(c.prefix))
	mac.Write(body)
	want := mac.Sum(nil)
	return len(key) > 0 && slices.ContainsFunc(c.signatures, func(text string) bool {
		got, err := hex.DecodeString(text)
		if err != nil {
			got, err = base64.StdEncoding.DecodeString(text)
		}
		return err == nil && hmac.Equal(got, want)
	})
}

// checksCertificate reports whether a request is Slack's check of the certificate, which it does not sign.
func (c *call) checksCertificate(signed []*config.HookMapping) bool {
	form, _ := url.ParseQuery(string(c.body[:min(len(c.body), 1<<10)]))
	return form.Get("ssl_check") == "1" && slices.ContainsFunc(signed, func(m *config.HookMapping) bool { return m.Signature.Scheme == "slack" })
}

// greeting returns the answer to a request with which a sender only checks the address.
func (c *call) greeting() *answer {
	switch {
	case c.auth == "github" && c.headers["x-github-event"] == "ping", c.auth == "slack" && c.payload.Get("ssl_check").Exists():
		return &answer{}
	case c.auth == "slack" && c.payload.Get("type").Str == "url_verification":
		return &answer{Challenge: c.payload.Get("challenge").Str}
	}
	return nil
}
