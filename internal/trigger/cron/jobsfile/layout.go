package jobsfile

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"uuid"

	"github.com/openclawgo/openclaw-go/internal/json5"
)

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
	// Sum is the checksum of the job as compact JSON.
	Sum        int64
	start, end int32
}

// Locate finds the jobs. known is the layout of an earlier reading, or nil.
func (f *File) Locate(known *Layout) error {
	if known != nil && known.sum == f.Sum && !known.Irregular {
		f.Layout = known
		return nil
	}
	if f.blank {
		return errors.New("it is empty")
	}
	var list json5.List[Item]
	err := f.reread(func(in *bufio.Reader) (err error) {
		list, err = json5.Elements(in, "jobs", func(at json5.Span, doc []byte) Item {
			return Item{IDOf(doc), Checksum(doc), int32(at.Start), int32(at.End)}
		})
		return err
	})
	if errors.Is(err, json5.ErrNoArray) {
		return errors.New(`it has no "jobs" list`)
	} else if err != nil {
		return err
	}
	layout := &Layout{sum: f.Sum, open: list.Open, close: list.Close, Items: list.Items}
	if layout.Irregular, err = f.makeKeys(layout.Items); err == nil {
		f.Layout = layout
	}
	return err
}

// makeKeys gives a key to each item that has no id of its own. A key that was made for
// the same text before may since have become a job's id, and so be taken.
func (f *File) makeKeys(items []Item) (made bool, err error) {
	taken := make(map[string]bool, len(items))
	for i, item := range items {
		if taken[item.Key] {
			items[i].Key = ""
		}
		taken[item.Key] = true
	}
	copies := map[int64]int{}
	for i, item := range items {
		for items[i].Key == "" {
			doc, err := f.Job(item)
			if err != nil {
				return false, err
			}
			copies[item.Sum]++
			sum := sha256.Sum256(fmt.Append(doc, copies[item.Sum]))
			if key := uuid.UUID(sum[:16]).String(); !taken[key] {
				items[i].Key = key
			}
		}
	}
	return len(copies) > 0, nil
}

// Job returns an item as compact JSON.
func (f *File) Job(item Item) ([]byte, error) {
	text := make([]byte, item.end-item.start)
	if _, err := f.content.ReadAt(text, int64(item.start)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	doc, err := json5.ToJSON(text)
	if err != nil || Checksum(doc) != item.Sum {
		return nil, ErrChanged
	}
	return doc, nil
}
