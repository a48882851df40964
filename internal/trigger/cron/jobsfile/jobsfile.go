// Package jobsfile reads jobs.json, and changes single jobs in it. The file is the
// user's: every other job, comment and blank line stays as it was written.
package jobsfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"uuid"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/openclawgo/openclaw-go/internal/json5"
	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

// MaxBytes is the largest jobs.json or state file: several hundred thousand jobs.
const MaxBytes = 256 << 20

// ErrChanged means that someone else wrote the file after it was read.
var ErrChanged = errors.New("the file keeps changing")

// File is jobs.json as it was at one moment.
type File struct {
	path string
	// Stamp is zero for a file that does not exist.
	Stamp Stamp
	// Sum is the checksum of the content.
	Sum    int64
	data   []byte
	layout *Layout
}

// Layout is where the jobs are in a file. Finding that out is the costly part of
// reading, so it can be kept for the next time.
type Layout struct {
	sum int64
	// open and close are the offsets of the list's brackets.
	open, close int
	Items       []Item
	// Irregular means that some job goes by a key that is not an id in the file.
	Irregular bool
}

// Item is one element of the list of jobs.
type Item struct {
	// Key is the job's id. For a job with none, or with an earlier job's, it is made
	// from the job's text, and so is the same at each reading.
	Key string
	json5.Span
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
func Checksum(data []byte) int64 { return int64(xxhash.Sum64(data)>>1) | 1 }

// Read reads the file at path. One that does not exist has no jobs.
func Read(path string) (*File, error) {
	file := &File{path: path, Stamp: StampOf(path)}
	var err error
	if file.data, err = smallfile.Read(path, MaxBytes); errors.Is(err, fs.ErrNotExist) {
		file.data, file.Stamp = []byte("{\n  \"version\": 1,\n  \"jobs\": []\n}\n"), Stamp{}
	} else if err != nil {
		return nil, err
	}
	file.Sum = Checksum(file.data)
	return file, nil
}

// Missing reports whether there is no such file.
func (f *File) Missing() bool { return f.Stamp == Stamp{} }

// Locate finds the jobs. known is the layout of an earlier reading, or nil.
func (f *File) Locate(known *Layout) (*Layout, error) {
	if known != nil && known.sum == f.Sum && !known.Irregular {
		f.layout = known
		return known, nil
	}
	if len(bytes.TrimSpace(f.data)) == 0 {
		return nil, errors.New("it is empty")
	}
	list, err := json5.Elements(f.data, "jobs")
	if errors.Is(err, json5.ErrNoArray) {
		return nil, errors.New(`it has no "jobs" list`)
	} else if err != nil {
		return nil, err
	}
	layout := &Layout{sum: f.Sum, open: list.Open, close: list.Close, Items: make([]Item, len(list.Items))}
	taken := make(map[string]bool, len(list.Items))
	for i, span := range list.Items {
		layout.Items[i].Span = span
		if id := IDOf(f.Job(layout.Items[i])); id != "" && !taken[id] {
			layout.Items[i].Key, taken[id] = id, true
		} else {
			layout.Irregular = true
		}
	}
	f.makeKeys(layout.Items, taken)
	f.layout = layout
	return layout, nil
}

// makeKeys gives a key to each item that has none. A key that was made for the same
// text before may since have become a job's id, and so be taken.
func (f *File) makeKeys(items []Item, taken map[string]bool) {
	copies := map[string]int{}
	for i := range items {
		for items[i].Key == "" {
			doc := f.Job(items[i])
			copies[string(doc)]++
			sum := sha256.Sum256(fmt.Append(doc, copies[string(doc)]))
			if key := uuid.UUID(sum[:16]).String(); !taken[key] {
				items[i].Key = key
			}
		}
	}
}

// Job returns an item of a located file as compact JSON.
func (f *File) Job(item Item) []byte {
	// Locating has checked the whole file.
	doc, _ := json5.ToJSON(f.data[item.Start:item.End])
	return doc
}

// IDOf returns the id that a job is written with, if any.
func IDOf(doc []byte) string {
	for _, name := range []string{"id", "jobId"} {
		if id := gjson.GetBytes(doc, name); id.Type == gjson.String || id.Type == gjson.Number {
			if text := strings.TrimSpace(id.String()); text != "" {
				return text
			}
		}
	}
	return ""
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

// Save writes a file that Edit made. It fails with ErrChanged rather than replace
// one that has been written since it was read.
func (f *File) Save() error {
	out, err := atomicfile.Create(f.path)
	if err != nil {
		return err
	}
	defer out.Abort()
	if _, err := out.Write(f.data); err != nil {
		return err
	}
	// The slow step comes before the check, to leave an editor the least time to slip in.
	if err := out.Sync(); err != nil {
		return err
	}
	if StampOf(f.path) != f.Stamp {
		return ErrChanged
	}
	return out.Commit()
}
