package job

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
	"github.com/openclawgo/openclaw-go/internal/typo"
)

// maxRequestFields is far more than any level of a job has names for.
const maxRequestFields = 100

// A request is what a caller sent to make or change a job.
type request struct {
	doc object
	// asked is doc as it was read, with no defaults.
	asked Job
}

// New makes a job from the params of cron.add. Beyond what Parse checks, it
// refuses unknown fields, a schedule with no slot ahead and chat delivery on a
// main job. schedule.at may be anything that ParseAt takes.
func New(params []byte, id string, now time.Time) (*Job, error) {
	r, err := readRequest("the job", params, nil, now)
	if err != nil {
		return nil, err
	}
	for _, key := range [...]string{"id", "createdAtMs"} {
		if !absent(r.doc.take(key)) {
			return nil, invalid("%s is given to a job when it is added: leave it out", key)
		}
	}
	return r.build(id, now.UnixMilli(), nil, now)
}

// build makes the job that a request describes in full. old is the one that it replaces, or nil.
func (r *request) build(id string, createdAtMs int64, old *Job, now time.Time) (*Job, error) {
	r.doc.set("id", quote(id))
	r.doc.set("createdAtMs", writeNumber(createdAtMs))
	r.bindCurrent(&r.doc)
	j, err := Parse([]byte(r.doc.String()))
	if err != nil {
		return nil, err
	}
	if old != nil && j.Schedule.sameAs(old.Schedule) {
		j.Schedule = old.Schedule
	} else if err := j.Schedule.Validate(now); err != nil {
		return nil, err
	} else {
		j.Schedule.pin(now)
	}
	if err := cmp.Or(j.checkEnd(old, now), j.checkMainIsSilent()); err != nil {
		return nil, err
	}
	if j.OneShot() && j.DeleteAfterRun == nil && (old == nil || old.DeleteAfterRun != nil) {
		j.DeleteAfterRun = new(true)
	}
	return j.stored()
}

// checkEnd refuses an end that is being set and leaves the job no time to run.
func (j *Job) checkEnd(old *Job, now time.Time) error {
	if j.Until == "" || old != nil && old.End().Equal(j.End()) {
		return nil
	}
	if j.Over(now) {
		return fmt.Errorf("%w: %s. Current time: %s", ErrOver, plainjson.Time(j.End()), plainjson.Time(now))
	}
	if first, ok := j.Schedule.Next(j.ID, now); old == nil && ok && j.Over(first) {
		return invalid("until (--until) is %s, before the job's first run at %s", plainjson.Time(j.End()), plainjson.Time(first))
	}
	return nil
}

// stored is the job as it will be read back, which also holds it to the size limit.
func (j *Job) stored() (*Job, error) {
	next, err := Parse(j.Doc())
	if err != nil {
		return nil, err
	}
	return next, nil
}

// pin writes down the defaults that a schedule gets at the moment it is set.
func (s *Schedule) pin(now time.Time) {
	switch {
	case s.Kind == Every && !s.hasAnchor():
		s.AnchorMs = now.UnixMilli()
	case s.Kind == Cron && s.staggerWindow() > 0:
		s.StaggerMs = new(s.staggerWindow())
	}
}

func (j *Job) checkMainIsSilent() error {
	if j.SessionTarget == Main && j.Delivery != nil && j.Delivery.Mode == Announce {
		return invalid(`delivery to a chat is not for main jobs, which answer on the main session's route: remove delivery, or use sessionTarget "isolated"`)
	}
	return nil
}

// readRequest reads a job or a patch. An unknown field passes only if base, the
// job being patched, has it.
func readRequest(what string, params []byte, base object, now time.Time) (*request, error) {
	if err := checkSize(what, len(params)); err != nil {
		return nil, err
	}
	text := strings.TrimSpace(string(params))
	if err := checkSyntax(what, text); err != nil {
		return nil, err
	}
	r := &request{doc: upgrade(unwrap(split(text)))}
	fields := r.asked.fields()
	misread := readFields(fields, r.doc).asError()
	if err := cmp.Or(checkKnown("", fields, r.doc, base), misread); err != nil {
		return nil, err
	}
	return r, cmp.Or(r.resolveSchedule(now), r.resolveEnd(base, now))
}

// resolveEnd replaces a relative or local until with the instant that it means now.
func (r *request) resolveEnd(base object, now time.Time) error {
	if r.asked.Until == "" {
		return nil
	}
	zone := r.asked.Schedule.TZ
	if !r.doc.has("schedule") {
		zone = gjson.Get(base.get("schedule"), "tz").Str
	}
	end, err := ParseAt(r.asked.Until, zone, now)
	if err != nil {
		return invalid("until (--until): %v", err)
	}
	r.doc.set("until", quote(plainjson.Time(end)))
	return nil
}

// unwrap takes a job out of the envelope that some clients put around it.
func unwrap(doc object) object {
	if len(doc) == 1 && doc.only("job", "data") && isObject(doc[0].raw) {
		return split(doc[0].raw)
	}
	return doc
}

// resolveSchedule refuses a schedule that could be of two kinds, and replaces a
// relative or local time with the instant that it means now.
func (r *request) resolveSchedule(now time.Time) error {
	s := r.asked.Schedule
	if s.Kind == "" && (s.At != "" && s.EveryMs != 0 || s.Expr != "" && s.impliedKind() != Cron) {
		return invalid("schedule has more than one of at, everyMs and expr: keep one, or set schedule.kind")
	}
	if s.Kind == "" && s.impliedKind() != After && s.Job != "" {
		return invalid("schedule has both a time and a job to follow: keep one, or set schedule.kind")
	}
	if s.impliedKind() != At || s.At == "" {
		return nil
	}
	at, err := ParseAt(s.At, s.TZ, now)
	if err != nil {
		return invalid("schedule.at: %v", err)
	}
	schedule := split(r.doc.get("schedule"))
	schedule.set("at", quote(plainjson.Time(at)))
	r.doc.set("schedule", schedule.String())
	return nil
}

// bindCurrent ties the job in doc to its session key, if that was asked for.
// Without a key, Current reads as Isolated.
func (r *request) bindCurrent(doc *object) {
	var key string
	readFields([]field{{"sessionKey", (*word)(&key)}}, *doc)
	if key != "" && strings.EqualFold(r.asked.SessionTarget, Current) {
		doc.set("sessionTarget", quote(SessionPrefix+key))
	}
}

func checkKnown(path string, fields []field, doc, base object) error {
	if len(doc) > maxRequestFields {
		return invalid("%s has %d fields and the limit is %d", cmp.Or(strings.TrimSuffix(path, "."), "the job"), len(doc), maxRequestFields)
	}
	for _, m := range doc {
		i := indexOf(fields, m.key)
		if i < 0 {
			if !base.has(m.key) {
				return unknownField(path, clip(m.key, maxQuoted), fields)
			}
			continue
		}
		if inner, ok := fields[i].value.(section); ok {
			if err := checkKnown(path+m.key+".", inner.fields(), split(m.raw), split(base.get(m.key))); err != nil {
				return err
			}
		}
	}
	return nil
}

// placeOf knows the features that people write at the top of a job, under their flag's name.
// The nearest name there would mislead: "id" for "if", "notify" for "notifyOn".
func placeOf(name string) string {
	return map[string]string{
		"if": "trigger.command", "gate": "trigger.command", "after": "schedule.job",
		"notifyon": "delivery.notifyOn", "remindevery": "delivery.remindEveryMs", "remindeveryms": "delivery.remindEveryMs", "alsoto": "delivery.alsoTo",
	}[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]
}

// Misplaced returns each such field that a hand edit has left in the job, and where it belongs.
func (j *Job) Misplaced() (found [][2]string) {
	for _, m := range split(j.source) {
		if place := placeOf(m.key); place != "" {
			found = append(found, [2]string{m.key, place})
		}
	}
	return found
}

func unknownField(path, name string, fields []field) error {
	if place := placeOf(name); place != "" && path == "" {
		return invalid("unknown field %q: did you mean %q?", name, place)
	}
	names := make([]string, len(fields))
	nearest, best := "", max(2, len(name)/3)+1
	for i, f := range fields {
		names[i] = f.name
		known, given := strings.ToLower(f.name), strings.ToLower(name)
		distance := typo.Distance(known, given)
		if len(given) > 3 && strings.HasPrefix(known, given) {
			distance = min(distance, 2) // "timeout" for "timeoutSeconds"
		}
		if distance < best {
			nearest, best = f.name, distance
		}
	}
	if nearest != "" {
		return invalid("unknown field %q: did you mean %q?", path+name, path+nearest)
	}
	return invalid("unknown field %q: the fields there are %s", path+name, strings.Join(names, ", "))
}
