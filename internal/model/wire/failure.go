package wire

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	// maxErrorBytes is how much of an error's body is read.
	maxErrorBytes = 64 << 10
	// maxRetryAfter is the longest Retry-After that is believed.
	maxRetryAfter = 24 * time.Hour
)

// problem is what a provider says of an error.
type problem struct {
	message, code string
	// names are its code, its type, and what else the provider has to tell errors apart.
	names []string
	// wait is Gemini's Retry-After, which is in the body.
	wait time.Duration
}

// problemOf reads OpenAI's {"error": {...}}, and the shapes that other servers use.
func problemOf(body []byte) problem {
	if !json.Valid(body) {
		if text := oneLine(string(body)); !strings.HasPrefix(text, "<") {
			return problem{message: text}
		}
		return problem{} // A proxy's web page says no more than its status.
	}
	doc := gjson.ParseBytes(body)
	if doc.IsArray() {
		doc = doc.Get("0")
	}
	if inner := doc.Get("error"); inner.IsObject() {
		doc = inner
	}
	p := problem{
		message: cmp.Or(doc.Get("message").String(), doc.Get("error").Str, doc.Get("detail").String(), doc.Str),
		code:    doc.Get("code").String(),
	}
	// OpenRouter has the error of the provider behind it in its metadata.
	if raw := doc.Get("metadata.raw").String(); raw != "" {
		p.message += ": " + cmp.Or(gjson.Get(raw, "error.message").Str, raw)
	}
	p.message = oneLine(p.message)
	p.names = append(words(doc.Get("details.#.reason")), p.code, doc.Get("type").Str, doc.Get("metadata.error_type").Str, doc.Get("details.error_code").Str,
		doc.Get("metadata.limit_source").Str)
	// OpenRouter's moderation and guardrails may have no type, and come as a 403 that is no fault of the key.
	if doc.Get("metadata.flagged_input").Exists() || doc.Get("metadata.patterns").Exists() {
		p.names = append(p.names, "content_filter")
	}
	wait, _ := time.ParseDuration(doc.Get("details.#.retryDelay|0").Str) // Most errors have none.
	p.wait = min(max(wait, 0), maxRetryAfter)
	return p
}

// oneLine makes a server's text safe for a terminal and a log.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

func (p problem) is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.names, name) })
}

// says is for the errors that servers give the same code as any other bad request.
func (p problem) says(phrases ...string) bool {
	message := strings.ToLower(p.message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// failure classifies by status, except where the provider's code knows better.
func (p problem) failure(target model.Target, status int, lead string) *run.Failure {
	kind, advice := run.KindOfStatus(status), ""
	keys := "models.providers." + target.Provider
	switch {
	case p.is("openrouter_in_flight_budget"): // It comes as a 402, but passes once earlier requests are settled.
		kind = run.RateLimit
	case status == http.StatusPaymentRequired || p.is("insufficient_quota", "billing_hard_limit_reached", "billing_error",
		"enforced_spend_limit_reached", "contract_spend_limit_reached", "openrouter_key_limit", "openrouter_guardrail_budget", "openrouter_workspace_budget"),
		status == http.StatusBadRequest && p.says("credit balance is too low", "you have reached your specified"): // Anthropic
		// It comes as a 429 or a 400, but neither a wait nor other words mend it.
		kind, advice = run.Auth, "check the credit and the limits of the account at "+target.Provider
	case p.overflows(status):
		kind, advice = run.Overflow, overflowAdvice(target)
	case p.is("content_filter", "content_policy_violation", "invalid_prompt", "bio_policy", "misalignment_policy_violation", "image_content_policy_violation", "refusal"):
		kind, advice = run.Denied, "reword the message, or use another model"
	case kind == run.Auth || p.is("API_KEY_INVALID") || p.says("incorrect api key provided"): // Gemini's and xAI's come as a 400.
		kind, advice = run.Auth, "check "+target.KeyOrigin()
	case p.says("does not support tools"): // Ollama
		advice = "choose a model that does, or set its compat.supportsTools to false in " + keys + ".models"
	case status == http.StatusNotFound:
		advice = "check the model's id and " + keys + ".baseUrl"
	case status < http.StatusBadRequest:
		advice = "set " + keys + ".baseUrl to the address that it redirects to"
	}
	message := lead + ": " + cmp.Or(p.message, http.StatusText(status), "no reason given")
	if advice != "" {
		message += " (" + advice + ")"
	}
	return &run.Failure{Kind: kind, Message: message, RetryAfter: p.wait}
}

// statusFailure describes a response that is not a success.
func statusFailure(target model.Target, resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // The status is enough if the body is lost.
	failure := problemOf(body).failure(target, resp.StatusCode, fmt.Sprint("HTTP ", resp.StatusCode))
	failure.RetryAfter = cmp.Or(retryAfter(resp.Header, time.Now()), failure.RetryAfter)
	return failure
}

// StreamFailure describes an error that comes after a status of 200.
func StreamFailure(target model.Target, body []byte) error {
	p := problemOf(body)
	status, _ := strconv.Atoi(p.code)
	switch {
	case status >= 400 && status < 600:
	case p.is("rate_limit_exceeded", "rate_limit_error"):
		status = http.StatusTooManyRequests
	case p.is("overloaded_error", "server_is_overloaded"):
		status = http.StatusServiceUnavailable
	case p.is("invalid_api_key", "authentication_error", "permission_error"):
		status = http.StatusUnauthorized
	// Responses has a dozen codes for an image that it cannot use.
	case p.is("invalid_request_error", "data_residency_mismatch"), strings.Contains(p.code, "image"):
		status = http.StatusBadRequest
	case p.is("timeout_error"):
		status = http.StatusRequestTimeout
	default:
		status = http.StatusInternalServerError
	}
	return p.failure(target, status, "the provider broke off with an error")
}

// retryAfter reads OpenAI's header in milliseconds, else the standard one.
func retryAfter(header http.Header, now time.Time) time.Duration {
	if ms, _ := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); ms > 0 {
		return time.Duration(min(ms/1000, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return min(run.RetryAfter(header.Get("Retry-After"), now), maxRetryAfter)
}

// connectionFailure describes a request that got no response.
func connectionFailure(target model.Target, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // The URL may hold credentials.
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return run.Fail(run.Invalid, "no secure connection to %s: %v (check models.providers.%s.baseUrl)", target.Host(), err, target.Provider)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return model.UnreachableError{Failure: run.Fail(run.Network,
			"cannot connect: %v (check that the server is up, and models.providers.%s.baseUrl)", err, target.Provider)}
	}
	return run.Fail(run.Network, "the request to %s failed: %v", target.Host(), err)
}

// brokenOff describes a body that ended before its answer did; err may be nil.
func brokenOff(err error) error {
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(tooLong.Limit)
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return tooLarge(maxReplyBytes)
	}
	return run.Fail(run.Network, "the connection closed before the reply was complete: %v", cmp.Or(err, io.ErrUnexpectedEOF))
}

func tooLarge(limit int64) error {
	return run.Fail(run.Invalid, "the reply is larger than %d MiB: set maxTokens for the model", limit>>20)
}
