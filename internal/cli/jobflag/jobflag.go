// Package jobflag turns the flags of `cron add` into a job, and those of
// `cron edit` into a patch. It refuses flags that contradict each other; whether
// the job itself is valid is for the scheduler to say.
package jobflag

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openclawgo/openclaw-go/internal/cli/usage"
	"github.com/openclawgo/openclaw-go/internal/job"
)

// Object is a JSON object: a job, a patch, or a part of one.
type Object = map[string]any

// Flags are the job flags of one command.
type Flags struct {
	cmd   *cobra.Command
	flags *pflag.FlagSet
	// doc has a member for each flag that was given.
	doc Object
	// owners holds the flags that write each member, so that two cannot disagree.
	owners     map[string][]string
	paths      []string
	toggles    []toggle
	schedule   *ScheduleFlags
	readScript usage.Parser[string]
	// short means that the schedule was an argument.
	edit, short bool
}

// ForAdd declares the flags of a new job on cmd. readScript returns the text of a file.
func ForAdd(cmd *cobra.Command, readScript usage.Parser[string]) *Flags {
	return declare(cmd, false, readScript)
}

// ForEdit declares the flags of a change to a job on cmd.
func ForEdit(cmd *cobra.Command, readScript usage.Parser[string]) *Flags {
	return declare(cmd, true, readScript)
}

// Job returns the job that the flags describe. Relative times count from now.
func (f *Flags) Job(now time.Time) (Object, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if name, _ := f.doc["name"].(string); name == "" && !f.short {
		return nil, usage.Errorf("Missing --name. The name works wherever the job's id does.")
	}
	if f.doc["schedule"] == nil {
		schedule, err := f.schedule.Schedule(now)
		if err != nil {
			return nil, err
		}
		f.doc["schedule"] = schedule
	}
	if err := f.resolveEnd(now); err != nil {
		return nil, err
	}
	if f.kind() == "" {
		return nil, usage.Errorf("Choose exactly one payload: --system-event or --message, or --command, --script or --text for a job without a model.")
	}
	if f.doc["declarationKey"] == nil {
		setDefault(f.doc, "enabled", true)
	}
	setDefault(f.doc, "wakeMode", "now")
	if f.kind() == job.SystemEvent {
		setDefault(f.doc, "sessionTarget", "main")
	}
	setDefault(f.doc, "sessionTarget", "isolated")
	return f.doc, f.defaultDelivery()
}

// Patch returns the change that the flags describe, and nothing else. It calls
// current only if the meaning of a flag depends on the job as it is.
func (f *Flags) Patch(now time.Time, current func() (*job.Job, error)) (Object, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if f.schedule.Given() {
		schedule, err := f.schedule.patch(now, current)
		if err != nil {
			return nil, err
		}
		f.doc["schedule"] = schedule
	}
	if err := f.resolveEnd(now); err != nil {
		return nil, err
	}
	if err := f.implyAnnounce(current); err != nil {
		return nil, err
	}
	if len(f.doc) == 0 {
		return nil, usage.Errorf("Nothing to change. Give at least one flag, such as --message or --every.")
	}
	return f.doc, nil
}

// resolveEnd reads --until in the zone of --tz. Without that, the job's own zone holds.
func (f *Flags) resolveEnd(now time.Time) error {
	text, _ := f.doc["until"].(string)
	if text == "" || f.TZ() == "" {
		return nil
	}
	end, err := job.ParseAt(text, f.TZ(), now)
	if err != nil {
		return usage.Invalid("until", err)
	}
	f.doc["until"] = end.Format(time.RFC3339Nano)
	return nil
}

// implyAnnounce has a best-effort flag turn announcing on, as it does in OpenClaw,
// unless that would cost the job its webhook.
func (f *Flags) implyAnnounce(current func() (*job.Job, error)) error {
	if len(f.given("best-effort-deliver", "no-best-effort-deliver")) == 0 || member(f.doc, "delivery")["mode"] != nil {
		return nil
	}
	old, err := current()
	if err == nil && (old.Delivery == nil || old.Delivery.Mode != job.Webhook) {
		f.set("delivery.mode", job.Announce)
	}
	return err
}

// TZ is the value of --tz.
func (f *Flags) TZ() string { return f.schedule.TZ() }

func (f *Flags) given(names ...string) []string { return usage.Given(f.flags, names...) }

// own records that a flag writes the member at path.
func (f *Flags) own(name, path string) {
	if f.owners[path] == nil {
		f.paths = append(f.paths, path)
	}
	f.owners[path] = append(f.owners[path], name)
}

// value declares a flag whose parsed text becomes the member at a dotted path.
func value[T any](f *Flags, name, path string, parse usage.Parser[T], help string, choices ...string) {
	f.own(name, path)
	usage.Var(f.cmd, new(T), name, func(text string) (T, error) {
		parsed, err := parse(text)
		if err == nil {
			f.set(path, parsed)
		}
		return parsed, err
	}, help, choices...)
}

func (f *Flags) text(name, path, help string) { value(f, name, path, trimmed, help) }

func (f *Flags) choice(name, path, help string, choices ...string) {
	value(f, name, path, usage.OneOf(choices...), help+": "+strings.Join(choices, ", "), choices...)
}

// toggle declares a switch that sets the member at a dotted path to a constant.
func (f *Flags) toggle(name, path string, constant any, help string) {
	f.own(name, path)
	f.flags.Bool(name, false, help)
	f.toggles = append(f.toggles, toggle{name, path, constant})
}

type toggle struct {
	name, path string
	constant   any
}

func (f *Flags) set(path string, v any) {
	if parent, key, nested := strings.Cut(path, "."); nested {
		member(f.doc, parent)[key] = v
	} else {
		f.doc[path] = v
	}
}

// member returns the object under key, which it makes if there is none.
func member(doc Object, key string) Object {
	child, ok := doc[key].(Object)
	if !ok {
		child = Object{}
		doc[key] = child
	}
	return child
}

func setDefault(doc Object, key string, v any) {
	if _, ok := doc[key]; !ok {
		doc[key] = v
	}
}

// clear declares the switch of `cron edit` that removes the member at a path.
func (f *Flags) clear(name, path, help string) {
	if f.edit {
		f.toggle("clear-"+name, path, nil, help)
	}
}

// script declares a flag that names a file of JavaScript.
func (f *Flags) script(name, path, help string) {
	value(f, name, path, f.readScript, help)
	usage.OfferFiles(f.cmd, name)
}
