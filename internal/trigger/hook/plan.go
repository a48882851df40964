package hook

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/trigger/heartbeat"
)

const (
	// maxItems is the longest list that forEach takes.
	maxItems = 1000
	// maxRendered bounds the messages of one call. Those of a list may each repeat the rest of the body.
	maxRendered = 32 << 20
)

// plan is what a call would start.
type plan struct {
	mapping *config.HookMapping
	// key is the call's idempotency key, if it has one.
	key   string
	steps []step
	// greeting is the answer to a sender's check of the address.
	greeting *answer
	// reason says why there is no step.
	reason string
	wait   bool
}

// step is a run or a wake.
type step struct {
	// key is set for a mail of a batch, which is taken once whatever batch it comes in.
	key     string
	request *run.Request
	wake    heartbeat.Wake
}

// plan returns as much of a plan as there is, with an error too.
func (s *Service) plan(ctx context.Context, c *call) (p plan, err error) {
	if err := c.parse(); err != nil {
		return p, err
	}
	if c.direct() {
		return s.planDirect(c)
	}
	if p.greeting = c.greeting(); p.greeting != nil {
		p.reason = "the sender only checked the address"
		return p, nil
	}
	if p.mapping, p.reason = c.match(); p.mapping == nil && p.reason == "" {
		return p, &refusal{status: http.StatusNotFound, message: fmt.Sprintf("no mapping matches %s/%s", c.cfg.Hooks.Path, shortName(c.path))}
	}
	if p.mapping == nil {
		return p, nil
	}
	p.key = c.key(func() string { return c.payload.Raw })
	if p.key != "" && p.mapping.Transform != nil {
		// A transform may have effects of its own, so a repeat is kept from it.
		if earlier, err := recall(s.DB, p.key); earlier != nil || err != nil {
			return p, err
		}
	}
	if p.steps, err = s.planMapped(ctx, c, p.mapping); len(p.steps) == 0 {
		p.reason = "there is nothing to act on: an empty list, mail that is not incoming, or a transform that returned null"
	}
	return p, err
}

func (s *Service) planDirect(c *call) (plan, error) {
	a, err := c.directAction()
	if err != nil {
		return plan{}, err
	}
	only, err := s.check(c, &config.HookMapping{}, a)
	// A retry may differ in whether it waits.
	key := c.key(func() string { return fmt.Sprintf("%#v", a) })
	return plan{key: key, steps: []step{only}, wait: !a.wake && c.payload.Get("waitForCompletion").Bool()}, err
}

// match returns the first mapping that takes the call, or else why those for its path do not.
func (c *call) match() (*config.HookMapping, string) {
	var reasons []string
	for _, m := range c.mappings {
		reason := c.mismatch(m)
		if m.Match.Source != "" && m.Match.Source != c.payload.Get("source").Str {
			// To OpenClaw's senders that is another address rather than a filter.
			if reason = "source is not " + m.Match.Source; c.auth == byToken {
				continue
			}
		}
		if reason == "" {
			return m, ""
		}
		reasons = append(reasons, m.ID+": "+reason)
	}
	return nil, strings.Join(reasons, "; ")
}

// key is the idempotency key. One that a caller chose counts only with the same content.
func (c *call) key(content func() string) string {
	if c.anew {
		return ""
	}
	if c.senderID != "" {
		return keyOf(c.auth, c.path, c.senderID)
	}
	chosen := cmp.Or(c.headers["idempotency-key"], c.headers["x-openclaw-idempotency-key"], strings.TrimSpace(c.payload.Get("idempotencyKey").Str))
	if chosen == "" {
		return ""
	}
	return keyOf(c.auth, c.path, chosen, content())
}

func (s *Service) planMapped(ctx context.Context, c *call, m *config.HookMapping) (steps []step, err error) {
	rendered := 0
	add := func(payload gjson.Result, key string) error {
		a, err := s.mappedAction(ctx, c, m, payload)
		if a == nil {
			return err
		}
		if rendered += len(a.message) + len(a.text); rendered > maxRendered {
			return &refusal{status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf("the messages for this request are over the limit of %d MiB in all: send it in parts", maxRendered>>20)}
		}
		next, err := s.check(c, m, *a)
		next.key = key
		steps = append(steps, next)
		return err
	}
	list := gjson.Escape(m.ForEach)
	if list == "" && c.isGmail() && c.payload.Get("messages").IsArray() {
		// A template that was written for messages[0] would lose the rest of a batch.
		list = "messages"
	}
	if list == "" {
		err := add(c.payload, "")
		return steps, err
	}
	if err := c.eachItem(list, add); err != nil {
		return nil, err
	}
	return steps, nil
}

// eachItem visits the payload once for each item of a list, as if the list had only that.
func (c *call) eachItem(list string, visit func(payload gjson.Result, key string) error) error {
	items := c.payload.Get(list)
	if !items.IsArray() {
		return nil
	}
	if count := items.Get("#").Int(); count > maxItems {
		return &refusal{status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf("the list has %d items and the limit is %d: send it in parts", count, maxItems)}
	}
	rest, err := sjson.SetRaw(c.payload.Raw, list, "[]")
	if err != nil {
		return err
	}
	account := gjson.Get(rest, "account").Str
	for _, item := range items.Array() {
		key, wanted := c.mailKey(account, item)
		if !wanted {
			continue
		}
		payload, err := sjson.SetRaw(rest, list, "["+item.Raw+"]")
		if err == nil {
			err = visit(gjson.Parse(payload), key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *call) isGmail() bool { return c.path == config.GmailHook }

// mailKey returns the key of an item if that is a mail from gog, and whether the item is to be acted on.
func (c *call) mailKey(account string, item gjson.Result) (key string, wanted bool) {
	if !c.isGmail() {
		return "", true
	}
	if id := item.Get("id").String(); id != "" && !c.anew {
		key = keyOf(config.GmailHook, strings.ToLower(account), id)
	}
	return key, !slices.ContainsFunc(item.Get("labels").Array(), func(label gjson.Result) bool {
		return slices.Contains([]string{"SENT", "DRAFT", "SPAM", "TRASH"}, label.Str)
	})
}
