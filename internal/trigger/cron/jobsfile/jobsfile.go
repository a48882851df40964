// Package jobsfile reads jobs.json, and changes single jobs in it. The file is the
// user's: every other job, comment and blank line stays as it was written.
//
// The file may be large, so it is never held. Whatever reads it a second time checks
// that it still finds what the first reading did, and fails with ErrChanged if not.
package jobsfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

// MaxBytes is the largest jobs.json or state file: several hundred thousand jobs.
const MaxBytes = 256 << 20

const (
	// noJobs stands for a file that does not exist.
	noJobs = "{\n  \"version\": 1,\n  \"jobs\": []\n}\n"
	// chunk is how much is read or written at a time.
	chunk = 32 << 10
)

// ErrChanged means that someone else wrote the file after it was opened.
var ErrChanged = errors.New("the file keeps changing")

// readers are kept since every change of a job reads the file several times.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, chunk) }}

// File is jobs.json as it was at one moment.
type File struct {
	path string
	// Stamp is zero for a file that does not exist.
	Stamp Stamp
	// Sum is the checksum of the content.
	Sum int64
	// Layout is set by Locate.
	Layout *Layout

	content io.ReaderAt
	size    int
	// blank means that it holds only white space, and crlf that its lines end as on Windows.
	blank, crlf bool
}

// Open opens the file at path. One that does not exist has no jobs.
func Open(path string) (*File, error) {
	f := &File{path: path, Stamp: StampOf(path), blank: true}
	var err error
	if f.content, _, err = smallfile.Open(path, MaxBytes); errors.Is(err, fs.ErrNotExist) {
		f.content, f.Stamp = strings.NewReader(noJobs), Stamp{}
	} else if err != nil {
		return nil, err
	}
	if f.Sum, err = f.read(f.survey); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close may be called more than once.
func (f *File) Close() {
	if file, ok := f.content.(io.Closer); ok {
		// Nothing was written to it.
		_ = file.Close()
	}
}

// Missing reports whether there is no such file.
func (f *File) Missing() bool { return f.Stamp == Stamp{} }

// read has the content read from its start, and returns the checksum of as much as was.
func (f *File) read(use func(*bufio.Reader) error) (int64, error) {
	in, hash := readers.Get().(*bufio.Reader), xxhash.New()
	defer readers.Put(in)
	in.Reset(io.TeeReader(io.NewSectionReader(f.content, 0, MaxBytes), hash))
	err := use(in)
	return nonzero(hash.Sum64()), err
}

// reread is read for all of the content, which must be what Open found.
func (f *File) reread(use func(*bufio.Reader) error) error {
	sum, err := f.read(use)
	if err == nil && sum != f.Sum {
		return ErrChanged
	}
	return err
}

func (f *File) survey(in *bufio.Reader) error {
	for {
		text, err := in.Peek(chunk)
		if f.size == 0 {
			f.crlf = bytes.Contains(text[:min(len(text), 4096)], []byte("\r\n"))
		}
		f.size, f.blank = f.size+len(text), f.blank && len(bytes.TrimSpace(text)) == 0
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		_, _ = in.Discard(chunk) // what has been peeked at is there
	}
}

// Stamp tells cheaply whether a file has been written.
type Stamp struct {
	Size    int64 `json:"size"`
	ModTime int64 `json:"modTime"`
}

// Within reports whether the file was written less than d ago.
func (s Stamp) Within(d time.Duration) bool { return time.Since(time.Unix(0, s.ModTime)).Abs() < d }

// StampOf returns a file's stamp, which is zero if it cannot be seen.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}

// Checksum is never zero.
func Checksum(data []byte) int64 { return nonzero(xxhash.Sum64(data)) }

func nonzero(hash uint64) int64 { return int64(hash>>1) | 1 }

// IDOf returns the id that a job is written with, if any.
func IDOf(doc []byte) string {
	for _, name := range []string{"id", "jobId"} {
		if id := lastMember(doc, name); id.Type == gjson.String || id.Type == gjson.Number {
			if text := strings.TrimSpace(id.String()); text != "" {
				return text
			}
		}
	}
	return ""
}

// lastMember returns a member of compact JSON. Of a repeated key the last counts, as in JavaScript.
func lastMember(doc []byte, name string) gjson.Result {
	member := gjson.GetBytes(doc, name)
	if bytes.Count(doc, []byte(`"`+name+`":`)) > 1 {
		for key, value := range gjson.ParseBytes(doc).ForEach {
			if key.Str == name {
				member = value
			}
		}
	}
	return member
}

// WithEmptyState returns a job as OpenClaw writes it to the file.
func WithEmptyState(doc []byte) []byte {
	if !gjson.ParseBytes(doc).IsObject() {
		return doc
	}
	// Setting a plain member of an object cannot fail.
	doc, _ = sjson.SetRawBytes(doc, "state", []byte("{}"))
	return doc
}
