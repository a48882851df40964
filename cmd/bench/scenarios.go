package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/openclawgo/openclaw-go/internal/testkit/check"
	"github.com/openclawgo/openclaw-go/internal/testkit/rig"
)

type scenario struct {
	name   string
	stored int // jobs in jobs.json before the gateway starts
	run    func(trial) error
	config string // a patch, if any
}

// trial is one scenario on one binary, whose gateway is running and warm.
type trial struct {
	*rig.Rig
	put func(figure string, value float64)
	// peak is the most memory that the gateway has had in any step, in megabytes.
	peak *float64
}

func scenarios() []scenario {
	return []scenario{
		{name: "idle", stored: 10, run: trial.idle},
		{name: "cli", stored: 10, run: trial.cli},
		{name: "turns", stored: 10, run: trial.turns},
		{name: "cron", stored: 10, run: func(t trial) error { return t.cron("10 jobs") }},
		{name: "stored", stored: 10_000, run: func(t trial) error { return t.cron("10,000 jobs") }},
		{name: "burst", stored: 10, run: trial.burst},
		{name: "hooks", stored: 10, run: trial.hooks},
	}
}

func (s scenario) measure(of subject, put func(figure string, value float64)) error {
	r, err := rig.New(of.bin, `{"cron":{"maxConcurrentRuns":16},"agents":{"defaults":{"maxConcurrent":16}}}`, cmp.Or(s.config, "{}"), of.patch)
	if err != nil {
		return err
	}
	defer r.Close()
	t := trial{r, put, new(float64)}
	if err := t.writeJobs(s.stored); err != nil {
		return err
	}
	if err := t.Start(); err != nil {
		return err
	}
	if err := t.turn("warm-up"); err != nil {
		return err
	}
	return s.run(t)
}

func (t trial) idle() error {
	t.put("model request for one word, KB", float64(len(t.Seen("model", "")[0].Raw))/1000)
	var starts []float64
	for range 3 {
		t.Stop(syscall.SIGTERM)
		took, err := timed(t.Start)
		if err != nil {
			return err
		}
		starts = append(starts, took)
	}
	t.put("gateway start to first RPC, ms", median(starts))
	if err := t.turn("warm-up"); err != nil {
		return err
	}
	time.Sleep(10 * time.Second)
	_, before := usage(t.Pid())
	time.Sleep(15 * time.Second)
	rss, after := usage(t.Pid())
	t.put("idle memory, MB", rss)
	t.put("idle CPU, ms a minute", (after-before)*4)
	return nil
}

func (t trial) cli() error {
	call := func(figure string, args ...string) error {
		return t.putSample(figure, func() error {
			if res := t.CLI(args...); res.Code != 0 || strings.Contains(res.Stdout, "fallbackFrom") {
				return fmt.Errorf("%s: %+v", figure, res)
			}
			return nil
		})
	}
	// OpenClaw grants a CLI only the scopes of its first call, so that one asks for all.
	t.CLI("cron", "add", "--name", "pairing", "--every", "30d", "--message", "unused")
	listErr := call("`cron list`, ms", "cron", "list", "--json")
	agentErr := call("`agent` through the gateway, ms", "agent", "--agent", "main", "-m", "hi", "--json")
	t.Stop(syscall.SIGTERM)
	return errors.Join(listErr, agentErr, call("`agent --local`, ms", "agent", "--agent", "ops", "-m", "hi", "--json", "--local"))
}

func (t trial) turns() error {
	if err := t.putSample("turn over RPC, ms", func() error { return t.turn("one") }); err != nil {
		return err
	}
	if err := t.putSample("turn with one exec call, ms", func() error {
		_, err := t.Turn("agent:main:tool", `@tool(exec {"command":"true"})@`)
		return err
	}); err != nil {
		return err
	}
	var done atomic.Int64
	took, err := flood(5*time.Second, func() error { return t.turn(fmt.Sprint("s", done.Add(1))) })
	if err != nil {
		return err
	}
	t.put("turns from 16 clients, /s", float64(done.Load())/took.Seconds())
	return nil
}

func (t trial) cron(label string) error {
	var adds, late []float64
	for i, start := 0, time.Now(); i < 3 || i < 15 && time.Since(start) < 15*time.Second; i++ {
		lead := 500 * time.Millisecond
		if i > 0 {
			lead += 2 * time.Duration(slices.Max(adds)) * time.Millisecond
		}
		mark, due := fmt.Sprintf("late-%d.", i), time.Now().Add(lead)
		took, err := timed(func() error { return t.add(check.Job{Message: mark, Schedule: check.In(lead)}) })
		if err != nil {
			return err
		}
		if !rig.Until(2*time.Minute, func() bool { return len(t.Seen("model", mark)) > 0 }) {
			return errors.New("a due job did not fire in 2 minutes")
		}
		adds, late = append(adds, took), append(late, millis(t.Seen("model", mark)[0].At.Sub(due)))
	}
	rss, _ := usage(t.Pid())
	t.put(label+": cron.add, ms", median(adds))
	t.put(label+": due to model request, median ms", median(late))
	t.put(label+": due to model request, worst ms", slices.Max(late))
	t.put(label+": memory, MB", rss)
	return nil
}

func (t trial) burst() error {
	const jobs = 200
	addMillis, err := sample(func() error { return t.add(check.Job{Message: "idle"}) })
	if err != nil {
		return err
	}
	lead := 2*time.Second + 3*jobs*time.Duration(addMillis*float64(time.Millisecond))
	due, schedule := time.Now().Add(lead), check.In(lead)
	for range jobs {
		if err := t.add(check.Job{Message: "burst-job", Schedule: schedule}); err != nil {
			return err
		}
	}
	t.put("200 jobs due at once, runs /s", t.rate("burst-job", jobs, due))
	return nil
}

func (t trial) hooks() error {
	start := time.Now()
	sent, err := t.sendHooks("hooks accepted, /s", "hook-job")
	if err != nil {
		return err
	}
	t.put("hooks run, /s", t.rate("hook-job", sent, start))
	rss, _ := usage(t.Pid())
	t.put("memory after the hooks, MB", rss)
	// A real model takes its time, so the runs then leave the cores to the accepts.
	defer t.World.Release("hooks")
	_, err = t.sendHooks("hooks accepted while the model is busy, /s", "@hold(hooks)@")
	return err
}

// sendHooks puts how fast a flood of hooks is accepted, and returns their number.
func (t trial) sendHooks(figure, message string) (int, error) {
	const hooks = 2000
	var sent atomic.Int64
	took, err := flood(5*time.Second, func() error {
		n := sent.Add(1)
		if code, body := t.Hook("agent", fmt.Sprintf(`{"message":"%s %d","deliver":false}`, message, n)); code != http.StatusOK {
			return fmt.Errorf("a hook was answered with %d: %s", code, body.Raw)
		}
		if n >= hooks {
			return errEnough
		}
		return nil
	})
	if err == nil {
		t.put(figure, float64(sent.Load())/took.Seconds())
	}
	return int(sent.Load()), err
}

// rate is how fast marked requests reached the model, over at most a minute from start.
func (t trial) rate(mark string, want int, start time.Time) float64 {
	// Counting all requests, the warm-up among them, spares the machine a search.
	for time.Since(start) < time.Minute && len(t.World.Requests("model")) < want+1 {
		time.Sleep(200 * time.Millisecond)
	}
	seen := t.Seen("model", mark)
	if len(seen) < want {
		return float64(len(seen)) / time.Since(start).Seconds()
	}
	return float64(len(seen)) / seen[len(seen)-1].At.Sub(start).Seconds()
}

func (t trial) putSample(figure string, f func() error) error {
	value, err := sample(f)
	if err == nil {
		t.put(figure, value)
	}
	return err
}

// writeJobs stores n weekly jobs that are three days from due.
func (t trial) writeJobs(n int) error {
	jobs := make([]string, n)
	for i := range jobs {
		schedule := fmt.Sprintf(`{"kind":"cron","expr":"%d %d * * %d","tz":"Europe/Berlin"}`, i%60, i/60%24, (time.Now().Weekday()+3)%7)
		jobs[i] = check.Job{Message: "stored", Schedule: schedule, Extra: fmt.Sprintf(`,"id":"job-%d","createdAtMs":1,"updatedAtMs":1`, i)}.JSON()
	}
	return t.Write("cron/jobs.json", `{"version":1,"jobs":[`+strings.Join(jobs, ",\n")+`]}`)
}

func (t trial) add(job check.Job) error {
	_, err := t.Call("cron.add", job.JSON())
	return err
}

func (t trial) turn(session string) error {
	res, err := t.Turn("agent:main:"+session, "hi")
	if err == nil && res.Get("result.payloads.0.text").Str != "pong" {
		return errors.New("wrong reply: " + res.Raw)
	}
	return err
}
