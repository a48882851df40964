package exec

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/tool"
)

const (
	// backlogSize is how much of the end of a command's output is always kept. At most twice that is.
	backlogSize = 256 << 10
	// pageSize leaves room in a result for a note and the status.
	pageSize = tool.MaxOutput - 2*statusRoom
	// tailLines is how many lines a log shows when the call does not say.
	tailLines = 200
)

// backlog keeps the end of a command's output, and how far the model has read.
type backlog struct {
	mu   sync.Mutex
	kept []byte
	// dropped counts the bytes before kept, and droppedLines the line ends among them.
	dropped, droppedLines int64
	read                  int64
}

func (b *backlog) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept = append(b.kept, data...)
	if extra := len(b.kept) - backlogSize; extra >= backlogSize {
		b.dropped += int64(extra)
		b.droppedLines += int64(bytes.Count(b.kept[:extra], []byte{'\n'}))
		b.kept = append(b.kept[:0], b.kept[extra:]...)
	}
	return len(data), nil
}

// unread returns what was printed since the last call, or the end of that.
func (b *backlog) unread(final bool) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	fresh := b.kept[max(b.read-b.dropped, 0):]
	skipped := max(b.dropped-b.read, 0)
	if !final {
		fresh = clip.Whole(fresh)
	}
	b.read += skipped + int64(len(fresh))
	text := clean(fresh)
	if extra := len(text) - pageSize; extra > 0 {
		text, skipped = clip.Tail(text, pageSize), skipped+int64(extra)
	}
	if skipped > 0 {
		return fmt.Sprintf("[... %d bytes left out; process log has the latest of them ...]\n%s", skipped, text)
	}
	return text
}

// lines returns up to limit lines from line first on, or the last ones if first is zero.
func (b *backlog) lines(first, limit int64) string {
	b.mu.Lock()
	all, before := clean(b.kept), b.droppedLines
	b.mu.Unlock()
	total := before + int64(strings.Count(all, "\n"))
	if all != "" && !strings.HasSuffix(all, "\n") {
		total++
	}
	if first == 0 {
		if limit == 0 {
			limit = tailLines
		}
		first = total - limit + 1
	}
	first = max(first, before+1)
	var page strings.Builder
	number, shown := before, int64(0)
	for line := range strings.Lines(all) {
		if number++; number < first {
			continue
		}
		if shown > 0 && (shown == limit || page.Len()+len(line) > pageSize) {
			break
		}
		page.WriteString(clip.Head(line, pageSize))
		shown++
	}
	switch shown {
	case total:
		return page.String()
	case 0:
		return fmt.Sprintf("[There are only %d lines.]", total)
	default:
		return fmt.Sprintf("[Lines %d-%d of %d; offset can be %d or more.]\n%s", first, first+shown-1, total, before+1, page.String())
	}
}

func clean(data []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(data), "\uFFFD"), "\x00", "")
}
