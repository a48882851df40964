package job

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// A field binds a JSON name to a value. The tables below, in OpenClaw's order,
// drive reading, writing and the search for unknown names alike.
type field struct {
	name  string
	value codec
}

// A codec converts one value from and to JSON.
type codec interface {
	// read is not called for null or an empty string.
	read(gjson.Result) *misfit
	// write returns "" to leave the field out. old is what the source document had.
	write(old string) string
}

// A misfit is a value of the wrong type or size.
type misfit struct{ path, want, got string }

// A section is a part of a job that has fields of its own.
type section interface{ fields() []field }

// tableRoom holds the longest table. These four are made for every job that is read or
// written, and are inlined, which keeps their tables on the stack.
const tableRoom = 32

func (j *Job) fields() []field      { return j.appendFields(make([]field, 0, tableRoom)) }
func (s *Schedule) fields() []field { return s.appendFields(make([]field, 0, tableRoom)) }
func (p *Payload) fields() []field  { return p.appendFields(make([]field, 0, tableRoom)) }
func (d *Delivery) fields() []field { return d.appendFields(make([]field, 0, tableRoom)) }

func (j *Job) appendFields(table []field) []field {
	return append(table, []field{
		{"id", (*word)(&j.ID)},
		{"declarationKey", (*word)(&j.DeclarationKey)},
		{"displayName", (*word)(&j.DisplayName)},
		{"agentId", (*word)(&j.AgentID)},
		{"sessionKey", (*word)(&j.SessionKey)},
		{"name", (*word)(&j.Name)},
		{"description", (*word)(&j.Description)},
		{"enabled", (*boolean)(&j.Enabled)},
		{"deleteAfterRun", maybeBool{&j.DeleteAfterRun}},
		{"createdAtMs", (*instant)(&j.CreatedAtMs)},
		{"schedule", &j.Schedule},
		{"pacing", optional[Pacing, *Pacing]{&j.Pacing}},
		{"sessionTarget", (*word)(&j.SessionTarget)},
		{"wakeMode", (*keyword)(&j.WakeMode)},
		{"payload", &j.Payload},
		{"delivery", optional[Delivery, *Delivery]{&j.Delivery}},
		{"trigger", optional[Trigger, *Trigger]{&j.Trigger}},
		{"failureAlert", optional[FailureAlert, *FailureAlert]{&j.FailureAlert}},
		{"notify", (*flag)(&j.Notify)},
		{"catchUp", (*keyword)(&j.CatchUp)},
		{"catchUpWithinMs", (*millis)(&j.CatchUpWithinMs)},
		{"until", (*word)(&j.Until)},
		{"maxRuns", (*quantity)(&j.MaxRuns)},
		{"retry", maybeQuantity{&j.Retry}},
		{"budget", (*word)(&j.Budget)},
		{"ping", (*word)(&j.Ping)},
		{"modelAuthored", (*flag)(&j.ModelAuthored)},
	}...)
}

func (s *Schedule) appendFields(table []field) []field {
	return append(table, []field{
		{"kind", (*keyword)(&s.Kind)},
		{"at", (*word)(&s.At)},
		{"everyMs", (*millis)(&s.EveryMs)},
		{"anchorMs", anchor{s}},
		{"expr", (*word)(&s.Expr)},
		{"tz", (*word)(&s.TZ)},
		{"staggerMs", maybeMillis{&s.StaggerMs}},
		{"job", (*word)(&s.Job)},
		{"command", sourceCommand{s}},
		{"cwd", (*prose)(&s.Cwd)},
		{"mode", (*keyword)(&s.Mode)},
		{"match", (*prose)(&s.Match)},
		{"batchMs", (*quantity)(&s.BatchMs)},
		{"maxBatchBytes", (*quantity)(&s.MaxBatchBytes)},
	}...)
}

func (p *Payload) appendFields(table []field) []field {
	return append(table, []field{
		{"kind", (*word)(&p.Kind)},
		{"text", (*prose)(&p.Text)},
		{"message", (*prose)(&p.Message)},
		{"argv", (*arguments)(&p.Argv)},
		{"cwd", (*prose)(&p.Cwd)},
		{"env", (*environment)(&p.Env)},
		{"input", (*prose)(&p.Input)},
		{"model", (*word)(&p.Model)},
		{"fallbacks", (*words)(&p.Fallbacks)},
		{"thinking", (*keyword)(&p.Thinking)},
		{"timeoutSeconds", maybeSeconds{&p.TimeoutSeconds}},
		{"noOutputTimeoutSeconds", (*seconds)(&p.NoOutputTimeoutSeconds)},
		{"outputMaxBytes", (*quantity)(&p.OutputMaxBytes)},
		{"toolBudget", (*quantity)(&p.ToolBudget)},
		{"script", (*prose)(&p.Script)},
		{"lightContext", (*flag)(&p.LightContext)},
		{"allowUnsafeExternalContent", (*flag)(&p.AllowUnsafeExternalContent)},
		{"toolsAllow", (*words)(&p.ToolsAllow)},
	}...)
}

func (d *Delivery) appendFields(table []field) []field {
	return append(table, []field{
		{"mode", (*keyword)(&d.Mode)},
		{"channel", (*keyword)(&d.Channel)},
		{"to", (*word)(&d.To)},
		{"threadId", (*thread)(&d.ThreadID)},
		{"accountId", (*word)(&d.AccountID)},
		{"bestEffort", (*flag)(&d.BestEffort)},
		{"failureDestination", optional[Destination, *Destination]{&d.FailureDestination}},
		{"completionDestination", optional[Destination, *Destination]{&d.CompletionDestination}},
		{"alsoTo", (*words)(&d.AlsoTo)},
		{"notifyOn", (*keyword)(&d.NotifyOn)},
		{"remindEveryMs", (*millis)(&d.RemindEveryMs)},
	}...)
}

func (d *Destination) fields() []field {
	return []field{
		{"mode", (*keyword)(&d.Mode)},
		{"channel", (*keyword)(&d.Channel)},
		{"to", (*word)(&d.To)},
		{"accountId", (*word)(&d.AccountID)},
	}
}

func (a *FailureAlert) fields() []field {
	return append([]field{
		{"after", (*quantity)(&a.After)},
		{"cooldownMs", maybeMillis{&a.CooldownMs}},
		{"includeSkipped", maybeBool{&a.IncludeSkipped}},
	}, a.Destination.fields()...)
}

func (s *Schedule) read(v gjson.Result) *misfit    { return readSection(s.fields(), v) }
func (p *Payload) read(v gjson.Result) *misfit     { return readSection(p.fields(), v) }
func (d *Delivery) read(v gjson.Result) *misfit    { return readSection(d.fields(), v) }
func (d *Destination) read(v gjson.Result) *misfit { return readSection(d.fields(), v) }

func (s *Schedule) write(old string) string    { return writeFields(s.fields(), split(old)) }
func (p *Payload) write(old string) string     { return writeFields(p.fields(), split(old)) }
func (d *Delivery) write(old string) string    { return writeFields(d.fields(), split(old)) }
func (d *Destination) write(old string) string { return writeFields(d.fields(), split(old)) }

func (a *FailureAlert) read(v gjson.Result) *misfit {
	if a.Off = v.Type == gjson.False; a.Off {
		return nil
	}
	if !v.IsObject() {
		return wanted("false or an object", v)
	}
	return readSection(a.fields(), v)
}

func (a *FailureAlert) write(old string) string {
	if a.Off {
		return "false"
	}
	return writeFields(a.fields(), split(old))
}

// optional is a section that may be missing.
type optional[T any, P interface {
	*T
	codec
	section
}] struct{ at **T }

func (optional[T, P]) fields() []field { return P(new(T)).fields() }

func (o optional[T, P]) read(v gjson.Result) *misfit {
	*o.at = new(T)
	return P(*o.at).read(v)
}

func (o optional[T, P]) write(old string) string {
	if *o.at == nil {
		return ""
	}
	return P(*o.at).write(old)
}

func readSection(fields []field, v gjson.Result) *misfit {
	if !v.IsObject() {
		return wanted("an object", v)
	}
	return readFields(fields, split(v.Raw))
}

// readFields reads all that it can, so that an invalid job can still be listed,
// and returns the first misfit.
func readFields(fields []field, source object) (first *misfit) {
	for _, f := range fields {
		raw := source.get(f.name)
		if absent(raw) {
			continue
		}
		if bad := f.value.read(gjson.Parse(raw)); bad != nil {
			bad.path = "." + f.name + bad.path
			first = cmp.Or(first, bad)
		}
	}
	return first
}

// writeFields writes the known fields in the table's order. The unknown ones of
// source keep their own order, each behind the known fields that preceded it.
func writeFields(fields []field, source object) string {
	out := make(object, 0, tableRoom)
	written := 0
	writeUpTo := func(end int) {
		for ; written < end; written++ {
			f := fields[written]
			if raw := f.value.write(source.get(f.name)); raw != "" {
				out = append(out, member{f.name, raw})
			}
		}
	}
	for _, m := range source {
		if i := indexOf(fields, m.key); i >= 0 {
			writeUpTo(i + 1)
		} else {
			out = append(out, m)
		}
	}
	writeUpTo(len(fields))
	return out.String()
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.name == name })
}
