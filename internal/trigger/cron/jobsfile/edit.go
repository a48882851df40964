package jobsfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/openclawgo/openclaw-go/internal/sys/atomicfile"
)

const (
	listIndent = "  "
	jobIndent  = "    "
)

var comma = []byte(",")

// Change sets the job with a key to Doc, which is compact JSON, or removes it if Doc is nil.
type Change struct {
	Key string
	Doc []byte
}

// Save replaces a located file with one that has the changes made, and closes it. New jobs
// go at the end, in order. The comments inside a job that changes move to just above it.
// It fails with ErrChanged rather than replace a file that has been written since it was opened.
// Otherwise Sum and Layout become those of the new file.
func (f *File) Save(changes []Change) error {
	out, err := atomicfile.Create(f.path)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := f.edit(out, changes); err != nil {
		return err
	}
	// Windows does not replace a file that is open.
	f.Close()
	// The slow step comes before the check, to leave an editor the least time to slip in.
	if err := out.Sync(); err != nil {
		return err
	}
	if StampOf(f.path) != f.Stamp {
		return ErrChanged
	}
	// After the rename, the stamp might already be that of an editor's save.
	f.Stamp = StampOf(out.Draft())
	return out.Commit()
}

// edit writes the content with the changes made.
func (f *File) edit(to io.Writer, changes []Change) error {
	hash := xxhash.New()
	e := editor{out: bufio.NewWriterSize(io.MultiWriter(to, hash), chunk), newline: "\n"}
	if f.crlf {
		e.newline = "\r\n"
	}
	// The layout is changed in place, and until that is done is that of no file.
	f.Layout.sum = 0
	err := f.reread(func(in *bufio.Reader) error {
		e.in = in
		return e.rewrite(f.Layout, changes)
	})
	if err == nil {
		f.Sum = nonzero(hash.Sum64())
		f.Layout.sum = f.Sum
	}
	return err
}

// editor copies a file, and writes its list of jobs anew.
type editor struct {
	in  *bufio.Reader
	out *bufio.Writer
	// read and written count the bytes so far.
	read, written int
	items         []Item
	newline       string
	// held are comments that wait for the comma which must come before them.
	held []byte
}

func (e *editor) rewrite(layout *Layout, changes []Change) error {
	pending := make(map[string][]byte, len(changes))
	for _, change := range changes {
		pending[change.Key] = change.Doc
	}
	head, err := e.readTo(layout.open + 1)
	e.write(head)
	e.items = layout.Items[:0]
	for i := 0; err == nil && i < len(layout.Items); i++ {
		err = e.carry(layout.Items[i], pending)
	}
	if err != nil {
		return err
	}
	gap, err := e.readTo(layout.close)
	if err != nil {
		return err
	}
	e.comments(withoutComma(gap))
	for _, change := range changes {
		if pending[change.Key] != nil {
			e.job(Item{Key: change.Key, Sum: Checksum(change.Doc)}, []byte(e.newline+jobIndent), e.indent(change.Doc))
		}
	}
	if e.write(e.held); e.written > layout.open+1 {
		e.write([]byte(e.newline + listIndent))
	}
	layout.close, layout.Items = e.written, e.items
	_, err = e.in.WriteTo(e.out)
	return cmp.Or(err, e.out.Flush())
}

// carry takes a job of the old file to the new, with the change that is pending for it.
func (e *editor) carry(item Item, pending map[string][]byte) error {
	text, err := e.readTo(int(item.end))
	if err != nil {
		return err
	}
	start := len(text) - int(item.end-item.start)
	gap, text := withoutComma(text[:start]), text[start:]
	switch doc, changed := pending[item.Key]; {
	case !changed:
		e.job(item, gap, text)
		return nil
	case doc != nil:
		item.Sum = Checksum(doc)
		e.job(item, slices.Concat(gap, e.hoist(text)), e.indent(doc))
	default:
		e.comments(gap)
	}
	delete(pending, item.Key)
	return nil
}

// readTo returns the old file's text up to an offset. It holds until the next call.
func (e *editor) readTo(end int) (text []byte, err error) {
	if n := end - e.read; n > e.in.Size() {
		text = make([]byte, n)
		_, err = io.ReadFull(e.in, text)
	} else if text, err = e.in.Peek(n); err == nil {
		_, err = e.in.Discard(n)
	}
	if e.read = end; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, ErrChanged
	}
	return text, err
}

// write leaves an error to the final Flush.
func (e *editor) write(text []byte) {
	_, _ = e.out.Write(text)
	e.written += len(text)
}

func (e *editor) job(item Item, gap, text []byte) {
	if len(e.items) > 0 {
		e.write(comma)
	}
	if len(e.held) > 0 {
		// What is held may end in a comment that runs to the end of its line.
		if e.write(e.held); !bytes.HasPrefix(gap, []byte(e.newline)) {
			e.write([]byte(e.newline))
		}
		e.held = nil
	}
	e.write(gap)
	item.start, item.end = int32(e.written), int32(e.written+len(text))
	e.write(text)
	e.items = append(e.items, item)
}

// comments keeps those of a gap that no job follows any more.
func (e *editor) comments(gap []byte) {
	if gap = bytes.TrimRight(gap, " \t\r\n"); len(gap) == 0 {
		return
	}
	if len(e.held) > 0 && !bytes.HasPrefix(gap, []byte(e.newline)) {
		e.held = append(e.held, e.newline...)
	}
	e.held = append(e.held, gap...)
}

func (e *editor) indent(doc []byte) []byte {
	var text bytes.Buffer
	// A job is valid JSON, having been read or written as such.
	_ = json.Indent(&text, doc, jobIndent, listIndent)
	return bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(e.newline))
}

// hoist returns the comments in a job's text, each on a line of its own.
func (e *editor) hoist(text []byte) (comments []byte) {
	for len(text) > 0 {
		n, comment := token(text)
		if comment {
			comments = append(append(comments, text[:n]...), e.newline+jobIndent...)
		}
		text = text[n:]
	}
	return comments
}

// withoutComma returns what stands between two elements, less their comma.
func withoutComma(gap []byte) []byte {
	// The usual case needs no copy, which counts in a file of thousands of jobs.
	if rest, ok := bytes.CutPrefix(gap, comma); ok {
		return rest
	}
	for i := 0; i < len(gap); {
		if gap[i] == ',' {
			return slices.Concat(gap[:i], gap[i+1:])
		}
		n, _ := token(gap[i:])
		i += n
	}
	return gap
}

// token returns the length of the comment or string with which text starts, or else 1.
// The text may be anything, if the file is being written meanwhile.
func token(text []byte) (n int, comment bool) {
	switch {
	case bytes.HasPrefix(text, []byte("/*")):
		n, comment = bytes.Index(text[2:], []byte("*/"))+4, true
	case bytes.HasPrefix(text, []byte("//")):
		n, comment = bytes.IndexAny(text, "\n\r\u2028\u2029"), true
	case text[0] == '"' || text[0] == '\'':
		for n = 1; n < len(text) && text[n] != text[0]; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		n++
	}
	return max(1, min(n, len(text))), comment
}
