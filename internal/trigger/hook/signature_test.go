package hook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/store"
)

func mac(secret, text string) []byte {
	hash := hmac.New(sha256.New, []byte(secret))
	hash.Write([]byte(text))
	return hash.Sum(nil)
}

func asGitHub(secret, event, id, body string) []string {
	return []string{fmt.Sprintf("X-Hub-Signature-256: sha256=%x", mac(secret, body)), "X-GitHub-Event: " + event, "X-GitHub-Delivery: " + id}
}

func asSlack(at time.Time, body string) []string {
	return []string{fmt.Sprint("X-Slack-Request-Timestamp: ", at.Unix()), fmt.Sprintf("X-Slack-Signature: v0=%x", mac("s", fmt.Sprintf("v0:%d:%s", at.Unix(), body)))}
}

// The first three are the examples in each sender's documentation, and the last is from RFC 4231.
func TestPublishedSignaturesPassAndNoAlteredOneDoes(t *testing.T) {
	type headers = map[string]string
	for _, c := range []struct {
		scheme, secret, body string
		at                   int64
		headers              headers
	}{
		{"github", "It's a Secret to Everybody", "Hello, World!", 0, headers{"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}},
		{"slack", "8f742231b10e8888abcd99yyyzzz85a5", "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
			"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
			"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c", 1531420618,
			headers{"x-slack-request-timestamp": "1531420618", "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"}},
		{"standard", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`, 1614265330,
			headers{"webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp": "1614265330", "webhook-signature": "v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="}},
		{"stripe", "whsec_s", `{"id":"evt_1"}`, 1700000000, headers{"stripe-signature": fmt.Sprintf("t=1700000000,v1=00,v1=%x,v0=00", mac("whsec_s", `1700000000.{"id":"evt_1"}`))}},
		{"hmac-sha256", "s", "{}", 0, headers{"x-sig": base64.StdEncoding.EncodeToString(mac("s", "{}"))}},
		{"hmac-sha256", "Jefe", "what do ya want for nothing?", 0, headers{"x-sig": "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"}},
	} {
		t.Run(c.scheme, func(t *testing.T) {
			passes := func(secret string, sent headers, body string, late int64) bool {
				s := &config.HookSignature{Scheme: c.scheme, Header: "X-Sig", Secrets: config.Secrets{config.Plain("b2xk"), config.Plain(secret)}}
				_, err := verify(s, sent, []byte(body), time.Unix(c.at+late, 0))
				return err == nil
			}
			equal(t, passes(c.secret, c.headers, c.body, 300), true)
			equal(t, passes(c.secret, c.headers, c.body, 301), c.at == 0)
			equal(t, passes(c.secret, c.headers, c.body, -301), c.at == 0)
			equal(t, passes(c.secret, c.headers, c.body+" ", 0), false)
			equal(t, passes("bmV3", c.headers, c.body, 0), false)
			equal(t, passes(c.secret, nil, c.body, 0), false)
		})
	}
}

const github = `mappings: [
	{id: "prs", match: {path: "gh", headers: {"X-GitHub-Event": "pull_request"}, body: {action: ["opened", "reopened"], "pr.draft": false}},
		signature: {scheme: "github", secret: ["old-secret", "$HOOK_TEST_SECRET"]}, messageTemplate: "PR {{number}}"},
	{id: "rest", match: {path: "gh", headers: {"x-github-event": "issues"}}, signature: {scheme: "github", secret: "other-secret"}, messageTemplate: "issue"}]`

func TestASignedMappingTakesOnlyItsOwnSignatureAndEachDeliveryOnce(t *testing.T) {
	t.Setenv("HOOK_TEST_SECRET", "new-secret")
	w := newWorld(t, github)
	const body = `{"action":"opened","number":7,"pr":{"draft":false}}`
	w.expect(401, "gh", body, bearer)
	w.expect(401, "gh", body, asGitHub("wrong", "pull_request", "1", body)...)
	w.expect(401, "agent", body, asGitHub("old-secret", "pull_request", "1", body)...)
	w.expect(204, "gh", body, asGitHub("other-secret", "pull_request", "1", body)...)
	w.expect(204, "gh", body, asGitHub("old-secret", "issues", "1", body)...)
	draft := strings.Replace(body, "false", "true", 1)
	w.expect(204, "gh", draft, asGitHub("old-secret", "pull_request", "1", draft)...)
	equal(t, w.expect(200, "gh", "{}", asGitHub("old-secret", "ping", "0", "{}")...), `{"ok":true}`)
	w.wantRuns()

	first := w.expect(200, "gh", body, asGitHub("old-secret", "pull_request", "1", body)...)
	equal(t, w.expect(200, "gh", body, asGitHub("new-secret", "pull_request", "1", body)...), first)
	w.expect(200, "gh", "payload="+body, append(asGitHub("new-secret", "pull_request", "2", "payload="+body), form)...)
	w.wantRuns("PR 7", "PR 7")
	equal(t, strings.Contains(strings.Join(w.cfg.ToolEnv(), " "), "new-secret"), false)
}

func TestSlackIsAnsweredAndItsRetriesAreTakenOnce(t *testing.T) {
	w := newWorld(t, `token: "", mappings: [{match: {path: "slack"}, signature: {scheme: "slack", secret: "s"}, messageTemplate: "{{event_id}}{{command}}"}]`)
	w.expect(401, "agent", `{"message":"m"}`, "Authorization: Bearer ")
	const check, event, command = `{"type":"url_verification","challenge":"abc"}`, `{"event_id":"Ev1"}`, "command=%2Fgo"
	now := time.Now()
	equal(t, w.expect(200, "slack", check, asSlack(now, check)...), `{"ok":true,"challenge":"abc"}`)
	for i := range 2 {
		w.expect(200, "slack", event, asSlack(now.Add(time.Duration(i)*time.Minute), event)...)
		w.expect(200, "slack", command, append(asSlack(now, command), form)...)
	}
	w.expect(200, "slack", "ssl_check=1&token=t&command=%2Funsigned", form)
	w.expect(401, "slack", "command=%2Funsigned", form)
	w.wantRuns("Ev1", "/go")
}

func TestKeysOutlastTheirDeliveriesUntilTheyAreAWeekOld(t *testing.T) {
	w := newWorld(t, "")
	send := func() string { return w.expect(200, "agent", `{"message":"a"}`, bearer, "Idempotency-Key: k") }
	age := func(by time.Duration) {
		w.must(w.DB.Write(func(tx *store.Tx) error {
			w.must(tx.Do(`UPDATE hook_keys SET created_at = created_at - $1`, by.Milliseconds()))
			w.must(tx.Do(`UPDATE hook_deliveries SET received_at = 0`))
			_, err := Prune(tx, 100)
			return err
		}))
	}
	first := send()
	age(Retention - time.Hour)
	left, err := w.List("", 10)
	equal(t, fmt.Sprint(left, err), "[] <nil>")
	equal(t, send(), first)
	age(2 * time.Hour)
	send()
	w.wantRuns("a", "a")
}
