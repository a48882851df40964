// Package workspace reads the Markdown files in which a user tells an agent who it
// is and what to do.
package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclawgo/openclaw-go/internal/clip"
)

// Heartbeat is the file that lists what to check at each heartbeat.
const Heartbeat = "HEARTBEAT.md"

// Read returns at most limit characters of a file, trimmed and with Unix line ends,
// and whether there was more. A missing file is empty.
func Read(dir, name string, limit int) (text string, cut bool, err error) {
	path := filepath.Join(dir, name)
	// Opening a named pipe would wait for a writer.
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return "", false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	limit = max(limit, 0)
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(decoded, int64(limit+1)*utf8.UTFMax))
	if err != nil {
		return "", false, err
	}
	text = strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	size := clip.Size(text, limit)
	return strings.TrimSpace(text[:size]), size < len(text), nil
}
