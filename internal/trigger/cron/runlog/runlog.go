// Package runlog is the history of jobs in OpenClaw's form: a run as an entry, and the
// files under cron/runs that hold one entry a line.
package runlog

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/queue"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/plainjson"
	"github.com/openclawgo/openclaw-go/internal/trigger/cron/jobsfile"
)

// MaxSummary is how many characters of a reply a list of runs shows.
const MaxSummary = 2000

// Append adds runs to a log.
func Append(path string, runs []*run.Run) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// A last line that was cut short must not take the next one with it.
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, jobsfile.StampOf(path).Size-1); last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	for i := 0; err == nil && i < len(runs); i++ {
		err = writeLine(file, runs[i])
	}
	return errors.Join(err, file.Close())
}

// Rewrite replaces a log with the runs of a job whose first try at delivery is over.
func Rewrite(path string, q store.Querier, jobID string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	out := bufio.NewWriter(file)
	for r, err := range (queue.History{JobID: jobID, OldestFirst: true}).Runs(q) {
		if err == nil && r.Sent.Status != run.Pending {
			err = writeLine(out, r)
		}
		if err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

func writeLine(out io.Writer, r *run.Run) error {
	entry := EntryOf(r)
	entry.Summary = clip.Chars(entry.Summary, MaxSummary)
	line, err := plainjson.Marshal(entry)
	if err == nil {
		_, err = out.Write(append(line, '\n'))
	}
	return err
}
