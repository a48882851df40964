package queue

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

// Search is Runs for those that mention a text, in any case: in the reply, the error, the
// job's id or name, or the channel. It also returns how many do, whatever the limit.
//
// It reads every selected run. The match is not left to the database, which knows the
// case of ASCII only, and would see JSON's names and escapes.
func (h History) Search(q store.Querier, text string) (page iter.Seq2[*run.Run, error], total int, err error) {
	seqs, err := h.mentioning(q, strings.ToLower(text))
	if !h.OldestFirst {
		slices.Reverse(seqs)
	}
	total, seqs = len(seqs), seqs[min(h.Offset, len(seqs)):]
	if h.Limit > 0 {
		seqs = seqs[:min(h.Limit, len(seqs))]
	}
	return func(yield func(*run.Run, error) bool) {
		for _, seq := range seqs {
			// It may have been pruned since.
			r, err := store.One(q, scan, `SELECT `+columns+` FROM runs WHERE seq = $1`, seq)
			if (r != nil || err != nil) && !yield(r, err) {
				return
			}
		}
	}, total, err
}

// mentioning goes from the oldest run on: that is their order on the disk, which then reads ahead.
func (h History) mentioning(q store.Querier, lower string) (seqs []int64, err error) {
	h.OldestFirst, h.Limit = true, 0
	query, args := h.query(`seq, COALESCE(job_id, ''), outcome, request, sent`)
	for row, err := range store.Each(q, new(searched).scanner(), query, args...) {
		if err != nil {
			return nil, err
		}
		if row.mentions(lower) {
			seqs = append(seqs, row.seq)
		}
	}
	return seqs, nil
}

// searched is a run as it is stored, since decoding it would take longer than all the rest.
type searched struct {
	seq                           int64
	jobID, outcome, request, sent string
}

func (s *searched) scanner() func(store.Row) (*searched, error) {
	into := []any{&s.seq, &s.jobID, &s.outcome, &s.request, &s.sent}
	return func(row store.Row) (*searched, error) { return s, row.Scan(into...) }
}

func (s *searched) mentions(lower string) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), lower) }
	// Most runs lack most of these members, which a look for the name tells quickest.
	in := func(doc, name, path string) bool { return strings.Contains(doc, name) && has(gjson.Get(doc, path).Str) }
	return has(s.jobID) || in(s.request, `label"`, "label") ||
		in(s.outcome, `text"`, "text") || in(s.outcome, `failure"`, "failure.message") || in(s.outcome, `skip"`, "skip.detail") ||
		in(s.request, `channel"`, "delivery.route.channel") || in(s.sent, `channel"`, "route.channel")
}
