package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/model"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/transcript"
)

const (
	// usageWait is how long a stream may stay open after the answer has finished.
	usageWait = 5 * time.Second
	// drainWait is how long to wait after the last event for the end of the body, without
	// which the connection cannot be used again.
	drainWait = 250 * time.Millisecond
	// maxDocumentBytes limits an answer that comes as one JSON document.
	maxDocumentBytes = 32 << 20
)

// errLeft says that the consumer has left the loop.
var errLeft = errors.New("the stream was abandoned")

// replyReader reads one successful response.
type replyReader struct {
	target model.Target
	// emit reports a step of the answer, and whether more is wanted.
	emit func(text string) bool
	// hangUp ends the request, and with it a read that is waiting.
	hangUp func()
	draft  Draft
	state  State
}

// read goes by what the body holds, since servers mislabel it and some ignore
// the wish for a stream.
func (r *replyReader) read(resp *http.Response) (*transcript.Message, error) {
	body := bufio.NewReaderSize(resp.Body, 64)
	first, err := peek(body)
	contentType := resp.Header.Get("Content-Type")
	switch {
	case err != nil:
		err = brokenOff(err)
	case strings.HasPrefix(contentType, "application/x-ndjson"):
		err = r.readLines(body)
	case first == '{' || first == '[':
		err = r.readDocument(body)
	case first == 'd' || first == 'e' || first == ':' || strings.HasPrefix(contentType, "text/event-stream"):
		err = r.readEvents(body)
	default:
		err = r.notAnAnswer(contentType)
	}
	if err != nil {
		return nil, err
	}
	return r.draft.Message()
}

// peek skips white space and a byte order mark, and returns the next character unread.
func peek(body *bufio.Reader) (rune, error) {
	for {
		next, _, err := body.ReadRune()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n\ufeff", next) {
			return next, body.UnreadRune()
		}
	}
}

func (r *replyReader) readDocument(body io.Reader) error {
	data, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), maxDocumentBytes))
	if err != nil {
		return brokenOff(err)
	}
	if err := r.add(data); err != nil {
		return err
	}
	if r.state == Idle {
		return r.notAnAnswer("JSON of another kind")
	}
	return nil
}

// readLines reads a stream that has a JSON document on each line.
func (r *replyReader) readLines(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxDocumentBytes)
	for r.state != Closed {
		if !lines.Scan() {
			return brokenOff(lines.Err())
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := r.add(lines.Bytes()); err != nil {
			return err
		}
	}
	defer time.AfterFunc(drainWait, r.hangUp).Stop()
	_, _ = io.Copy(io.Discard, body) // The answer is whole either way.
	return nil
}

func (r *replyReader) readEvents(body io.Reader) error {
	// The blank line completes a last event that lacks its own.
	completed := io.MultiReader(body, strings.NewReader("\n\n"))
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(completed)})
	linger := time.AfterFunc(usageWait, r.hangUp)
	linger.Stop()
	defer linger.Stop()

	for events.Next() {
		if err := r.addEvent(events.Event()); err != nil {
			return err
		}
		switch r.state {
		case Finished:
			linger.Reset(usageWait)
		case Closed:
			linger.Reset(drainWait)
			_, _ = io.Copy(io.Discard, body) // The answer is whole either way.
			return nil
		}
	}
	if r.state != Finished {
		return brokenOff(events.Err())
	}
	return nil
}

func (r *replyReader) addEvent(event ssestream.Event) error {
	switch data := bytes.TrimSpace(event.Data); {
	case string(data) == "[DONE]":
		r.state = Closed
	case event.Type == "error":
		return StreamFailure(r.target, data)
	case len(data) > 0 && event.Type != "ping":
		return r.add(data)
	}
	return nil
}

// add takes in an event of a stream, or a whole answer.
func (r *replyReader) add(data []byte) error {
	if !json.Valid(data) {
		return run.Fail(run.Network, "the reply broke off, or holds invalid JSON")
	}
	doc := gjson.ParseBytes(data)
	if bytes.Contains(data, []byte(`"error"`)) && isError(doc) {
		return StreamFailure(r.target, data)
	}
	step, err := r.draft.Add(doc)
	r.state = max(r.state, step.State)
	if err == nil && step.State != Idle && !r.emit(step.Text) {
		return errLeft
	}
	return err
}

func isError(doc gjson.Result) bool {
	if doc.IsArray() {
		doc = doc.Get("0")
	}
	problem := doc.Get("error")
	return problem.IsObject() || problem.Str != "" || doc.Get("object").Str == "error" || doc.Get("type").Str == "error"
}

func (r *replyReader) notAnAnswer(got string) error {
	return run.Fail(run.Invalid, "the server's answer (%s) is not of the api %s: check the api of models.providers.%s, and its baseUrl, which usually ends in /v1",
		got, r.target.API, r.target.Provider)
}
