package cron

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tidwall/pretty"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/mirror"
)

// Bequeath writes all jobs, their state and their history to another folder, as the
// files of OpenClaw 2026.5. Each job passes through adapt, which may change its definition.
func (s *Service) Bequeath(dir string, adapt func(r *Record, doc []byte) []byte) error {
	records, err := store.All(s.DB, scan, `SELECT `+columns+` FROM jobs WHERE NOT removed ORDER BY seq`)
	if err != nil {
		return err
	}
	var docs [][]byte
	for _, r := range records {
		// What is not even an object would only be dropped there.
		if bytes.HasPrefix(r.doc, []byte("{")) {
			docs = append(docs, jobsfile.WithEmptyState(adapt(r, r.doc)))
		}
	}
	jobs := pretty.Pretty(fmt.Appendf(nil, `{"version":1,"jobs":[%s]}`, bytes.Join(docs, []byte(","))))
	return errors.Join(atomicfile.Write(filepath.Join(dir, "jobs.json"), jobs), s.mirror.Export(dir))
}

// MarkUnwritten has the next start write every job and its history to the files, for
// a database that comes from several machines. There must be no jobs.json.
func MarkUnwritten(tx *store.Tx) error {
	if err := tx.Do(`UPDATE jobs SET dirty = TRUE`); err != nil {
		return err
	}
	return mirror.LogAll(tx)
}
