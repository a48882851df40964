package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
)

const (
	// minPrefix is the shortest start of an id that names a job.
	minPrefix = 4
	// walkBatch is how many jobs one query of Walk reads.
	walkBatch = 64
	// someJobs awaits a condition.
	someJobs = `SELECT ` + columns + ` FROM jobs WHERE NOT removed AND `
)

// ErrNotFound is the error for a name or id that no job has.
var ErrNotFound = errors.New("cron job not found")

// Find returns the job with an id, else with a name or a declaration key, else with an id that starts so.
func (s *Service) Find(ref string) (*Record, error) {
	// With a broken file the last good jobs are the jobs.
	_ = s.file.Refresh()
	return find(s.DB, ref)
}

// Get returns the job with exactly this id, or nil.
func (s *Service) Get(id string) (*Record, error) { return load(s.DB, id) }

func find(q store.Querier, ref string) (*Record, error) {
	r, err := findWhole(q, ref)
	if !errors.Is(err, ErrNotFound) || len(ref) < minPrefix {
		return r, err
	}
	matches, err := store.All(q, scan, someJobs+`substr(id, 1, length($1)) = $1 ORDER BY seq LIMIT 5`, ref)
	return sole(ref, matches, err)
}

// findWhole is find for a reference that is stored, which the start of an id cannot be:
// a job that is added later may start the same.
func findWhole(q store.Querier, ref string) (*Record, error) {
	if r, err := load(q, ref); r != nil || err != nil {
		return r, err
	}
	matches, err := store.All(q, scan, someJobs+`name = $1 ORDER BY seq LIMIT 5`, searchable(ref))
	if err == nil && len(matches) == 0 {
		matches, err = declared(q, ref)
	}
	return sole(ref, matches, err)
}

func sole(ref string, matches []*Record, err error) (*Record, error) {
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, fmt.Errorf("%w: %s", ErrNotFound, ref)
	case len(matches) == 1:
		return matches[0], nil
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.ID
	}
	return nil, run.Fail(run.Invalid, "%q names more than one job: use an id, such as %s", ref, strings.Join(ids, " or "))
}

// declared returns the jobs with a declaration key, of which only an edit of the file makes two.
func declared(q store.Querier, key string) ([]*Record, error) {
	return store.All(q, scan, `SELECT `+columns+` FROM jobs WHERE declared <> '' AND declared = $1 AND NOT removed ORDER BY seq LIMIT 5`, key)
}

// Filter selects and orders jobs. A zero field selects all.
type Filter struct {
	// Enabled selects by that flag. Invalid jobs are listed with the enabled ones, so as to be seen.
	Enabled                 *bool
	AgentID, DeclarationKey string
	// Text is looked for in the name, the description, the agent and the id.
	Text string
	// SortBy is "nextRunAtMs", which is the default, "updatedAtMs" or "name".
	SortBy        string
	Descending    bool
	Limit, Offset int
}

// List returns a page of jobs, and how many match in all.
func (s *Service) List(f Filter) (page []*Record, total int, err error) {
	total, err = s.Walk(f, func(batch []*Record) error {
		page = append(page, batch...)
		return nil
	})
	return page, total, err
}

// Walk is List for any number of jobs. It holds two batches of them at a time, and
// visit may use the database. A job that is removed meanwhile may be left out.
func (s *Service) Walk(f Filter, visit func(batch []*Record) error) (total int, err error) {
	seqs, total, err := s.matching(f)
	if err != nil {
		return 0, err
	}
	var loads []func() ([]*Record, error)
	for some := range slices.Chunk(seqs, walkBatch) {
		loads = append(loads, sync.OnceValues(func() ([]*Record, error) { return s.loadEach(some) }))
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	for i := range loads {
		// Loading is most of the work, so that of the next batch begins now. Its result waits.
		if i+1 < len(loads) {
			next := loads[i+1]
			ahead.Go(func() { _, _ = next() })
		}
		batch, err := loads[i]()
		if loads[i] = nil; err != nil {
			return 0, err
		}
		if err := visit(batch); err != nil {
			return 0, err
		}
	}
	return total, nil
}

// loadEach returns the jobs at up to walkBatch places, in that order.
func (s *Service) loadEach(seqs []int64) ([]*Record, error) {
	// The last place is repeated, so that any number of them is the same statement.
	places := make([]any, walkBatch)
	for i := range places {
		places[i] = seqs[min(i, len(seqs)-1)]
	}
	var where store.Where
	where.And(`NOT removed AND seq IN (?`+strings.Repeat(`, ?`, walkBatch-1)+`)`, places...)
	records, err := store.All(s.DB, scan, `SELECT `+columns+` FROM jobs`+where.SQL(), where.Args...)
	slices.SortFunc(records, func(a, b *Record) int { return slices.Index(seqs, a.seq) - slices.Index(seqs, b.seq) })
	return records, err
}

// matching returns only where the jobs are, which spares the database a sort of their text.
func (s *Service) matching(f Filter) (seqs []int64, total int, err error) {
	_ = s.file.Refresh()
	var where store.Where
	where.And(`NOT removed`)
	if f.Enabled != nil {
		where.And(`enabled = ? OR (invalid <> '' AND ?)`, *f.Enabled, *f.Enabled)
	}
	if f.AgentID != "" {
		agentID := config.AgentID(f.AgentID)
		where.And(`agent_id = ? OR (agent_id = '' AND ?)`, agentID, agentID == s.Config().DefaultAgent())
	}
	if f.DeclarationKey != "" {
		where.And(`declared = ?`, f.DeclarationKey)
	}
	if f.Text != "" {
		where.Contains(`name || ' ' || about || ' ' || agent_id || ' ' || lower(id)`, f.Text)
	}
	order, ok := map[string]string{"": "next_at", "nextRunAtMs": "next_at", "updatedAtMs": "updated_at", "name": "name"}[f.SortBy]
	if !ok {
		return nil, 0, run.Fail(run.Invalid, "cannot sort by %q: use nextRunAtMs, updatedAtMs or name", f.SortBy)
	}
	if f.Descending {
		order += " DESC"
	}
	query := `SELECT seq FROM jobs` + where.SQL() + `ORDER BY ` + order + ` NULLS LAST, id`
	if f.Limit <= 0 && f.Offset == 0 {
		seqs, err = store.All(s.DB, store.Column[int64], query, where.Args...)
		return seqs, len(seqs), err
	}
	if total, err = store.One(s.DB, store.Column[int], `SELECT count(*) FROM jobs`+where.SQL(), where.Args...); err != nil {
		return nil, 0, err
	}
	if f.Limit <= 0 {
		f.Limit = total
	}
	query += ` LIMIT ` + where.Arg(f.Limit) + ` OFFSET ` + where.Arg(f.Offset)
	seqs, err = store.All(s.DB, store.Column[int64], query, where.Args...)
	return seqs, total, err
}

// Status is the state of the scheduler.
type Status struct {
	Jobs, Invalid int
	// Next is when the next job runs, or zero.
	Next time.Time
}

// Status counts the jobs.
func (s *Service) Status() (Status, error) {
	_ = s.file.Refresh()
	return store.One(s.DB, func(row store.Row) (status Status, err error) {
		err = row.Scan(&status.Jobs, &status.Invalid, store.Time(&status.Next))
		return status, err
	}, `SELECT count(*), count(NULLIF(invalid, '')), min(next_at) FROM jobs WHERE NOT removed`)
}
