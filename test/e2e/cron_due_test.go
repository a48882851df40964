package e2e

import (
	"testing"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
)

func TestLookingAtADueJobDoesNotMoveItOn(test *testing.T) {
	test.Parallel()
	t := check.Home(test)
	added := t.OK("cron", "add", "--name", "due", "--every", "100ms", "--text", "tick", "--no-deliver")
	slot := added.Get("state.nextRunAtMs")
	time.Sleep(time.Until(time.UnixMilli(slot.Int() + 200)))
	for _, look := range [][]string{{"cron", "list"}, {"cron", "status"}, {"cron", "why", "due"}, {"status"}} {
		t.CLI(look...)
	}
	t.Has(t.OK("cron", "list", "--json").Stdout, jsonFields{"jobs.0.state.nextRunAtMs": slot.Raw})
}
