package channel

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/run"
)

const (
	saveTimeout  = 5 * time.Minute
	sniffBytes   = 512
	maxNameBytes = 120
)

// IsURL reports whether a file's source is on the web, and not on disk.
func IsURL(source string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(source), "://")
	return strings.Contains(source, "://") && (scheme == "http" || scheme == "https")
}

// PathOf returns the path of a source on disk, which may be written as a file: URL.
func PathOf(source string) string {
	written, isURL := strings.CutPrefix(source, "file://")
	if name, err := url.PathUnescape(written); isURL && err == nil {
		return name
	}
	return written
}

// FromDisk is the attachment at a path.
func FromDisk(name string) Attachment {
	return Attachment{Name: filepath.Base(name), Open: func(context.Context) (io.ReadCloser, error) {
		// Opening a pipe would block.
		if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", name)
		}
		return os.Open(name)
	}}
}

// FromWeb is the attachment at a URL. Its errors name only the site, since the rest may be a secret.
func FromWeb(client *http.Client, address string) Attachment {
	var name string
	if parsed, err := url.Parse(address); err == nil {
		name = path.Base(parsed.Path)
	}
	return Attachment{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, errors.New("its URL is not valid")
		}
		response, err := client.Do(request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return nil, fmt.Errorf("%s: %w", run.Site(address), failed.Err)
		} else if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusOK {
			response.Body.Close()
			return nil, run.Fail(run.KindOfStatus(response.StatusCode), "%s answered HTTP %d", run.Site(address), response.StatusCode)
		}
		return response.Body, nil
	}}
}

// Save copies an attachment into a new file in dir, which only its owner can read.
// It refuses one that is empty or larger than limit.
func (a Attachment) Save(ctx context.Context, dir string, limit int64) (File, error) {
	file := File{Name: safeName(a.Name), MediaType: a.MediaType}
	err := a.save(ctx, dir, limit, &file)
	if err != nil {
		if file.Path != "" {
			_ = os.Remove(file.Path) // the first error is the one to tell
		}
		return File{}, fmt.Errorf("the file %s: %w", file.Name, err)
	}
	return file, nil
}

func (a Attachment) save(ctx context.Context, dir string, limit int64, file *File) error {
	tooLarge := run.Fail(run.Invalid, "it is larger than the limit of %.4g MB; raise the channel's mediaMaxMb, or send a link", float64(limit)/(1<<20))
	if a.Size > limit {
		return tooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	source, err := a.Open(ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	content := bufio.NewReader(io.LimitReader(source, limit+1))
	head, err := content.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if len(head) == 0 {
		return run.Fail(run.Invalid, "it is empty")
	}
	file.MediaType = cmp.Or(file.MediaType, mediaType(file.Name, head))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	out, err := os.CreateTemp(dir, "*-"+file.Name)
	if err != nil {
		return err
	}
	file.Path = out.Name()
	size, err := io.Copy(out, content)
	if size > limit {
		err = tooLarge
	}
	return cmp.Or(err, out.Sync(), out.Close())
}

// mediaType trusts the content where that is telling, and else the name.
func mediaType(name string, head []byte) string {
	kind := http.DetectContentType(head)
	if strings.HasPrefix(kind, "text/") || kind == "application/octet-stream" || kind == "application/zip" {
		kind = cmp.Or(mime.TypeByExtension(filepath.Ext(name)), kind)
	}
	kind, _, _ = strings.Cut(kind, ";")
	return kind
}

// safeName makes a sender's name for a file fit for a path and a header.
func safeName(name string) string {
	name = strings.Trim(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name), " ._")
	// The end has the extension.
	return cmp.Or(clip.Tail(name, maxNameBytes), "file")
}
