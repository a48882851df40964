package mirror

import (
	"bufio"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/openclawgo/openclaw-go/internal/store"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
)

const (
	// stateRows is the query for a stateRow.
	stateRows = `SELECT id, updated_at, identity, state FROM jobs WHERE NOT removed`
	// afterKey follows the id in a job's line. Its quotes keep it out of any id.
	afterKey = `: {"updatedAtMs": `
	// stateChunk is how much of the file is read or written at a time.
	stateChunk = 32 << 10
)

// stateRow is what the state file has of one job.
type stateRow struct {
	id, identity, state string
	updatedAt           int64
}

// scanner reads each row into r, so that the many of them make little garbage.
func (r *stateRow) scanner() func(store.Row) (*stateRow, error) {
	into := []any{&r.id, &r.updatedAt, &r.identity, &r.state}
	return func(row store.Row) (*stateRow, error) { return r, row.Scan(into...) }
}

// stateWriter writes a line for each job. An error sticks, and comes out at the end.
type stateWriter struct {
	out       *bufio.Writer
	separator string
	scratch   []byte
}

func writeStateFile(path string, fill func(*stateWriter) error) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	out := bufio.NewWriterSize(file, stateChunk)
	_, _ = out.WriteString("{\n  \"version\": 1,\n  \"jobs\": {")
	if err := fill(&stateWriter{out: out, separator: "\n"}); err != nil {
		return err
	}
	_, _ = out.WriteString("\n  }\n}\n")
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

func (w *stateWriter) line(text []byte) {
	_, _ = w.out.WriteString(w.separator)
	_, _ = w.out.Write(text)
	w.separator = ",\n"
}

// row writes nothing for nil.
func (w *stateWriter) row(r *stateRow) {
	if r == nil {
		return
	}
	text := strconv.AppendInt(append(appendKey(w.scratch[:0], r.id), afterKey...), r.updatedAt, 10)
	text = gjson.AppendJSONString(append(text, `, "scheduleIdentity": `...), r.identity)
	w.scratch = append(append(append(text, `, "state": `...), r.state...), '}')
	w.line(w.scratch)
}

func appendKey(out []byte, id string) []byte {
	return gjson.AppendJSONString(append(out, "    "...), id)
}
