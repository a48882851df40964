package payload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclawgo/openclaw-go/internal/channel"
	"github.com/openclawgo/openclaw-go/internal/reply"
	"github.com/openclawgo/openclaw-go/internal/run"
	"github.com/openclawgo/openclaw-go/internal/sys/netguard"
	"github.com/openclawgo/openclaw-go/internal/tool"
	"github.com/openclawgo/openclaw-go/internal/tool/file"
)

// maxMedia is how many files one reply may attach.
const maxMedia = 20

// attachMedia settles a reply's MEDIA: lines. One that may be sent stays, with a path
// made absolute, and its file is copied if the reply is for a chat. Any other becomes
// a note, so that the reader knows what is missing.
func (t *Turns) attachMedia(ctx context.Context, scope *tool.Scope, outcome *run.Outcome) {
	var seen []string
	toChat := scope.Request.Delivery.Announce || scope.Request.Source == run.Heartbeat
	outcome.Text = reply.ReplaceMedia(outcome.Text, func(source string) string {
		if source = scope.Config.Redact(source); !channel.IsURL(source) {
			source = scope.Path(channel.PathOf(source))
		}
		if slices.Contains(seen, source) || len(seen) > maxMedia {
			return ""
		}
		if seen = append(seen, source); len(seen) > maxMedia {
			return fmt.Sprintf("(Further files are not attached: a reply may have %d.)", maxMedia)
		}
		attachment, err := mediaAt(scope, source, nil)
		if err == nil && toChat {
			var kept []run.File
			kept, err = t.Keep(ctx, scope.Request.Delivery, attachment)
			outcome.Files = append(outcome.Files, kept...)
		}
		if err != nil {
			return fmt.Sprintf("(Not attached: %s - %v.)", source, err)
		}
		outcome.Media = append(outcome.Media, source)
		return reply.MediaPrefix + source
	})
}

// mediaAt lets a reply reach only what the run's tools could. A nil dial is the real network.
func mediaAt(scope *tool.Scope, source string, dial netguard.DialFunc) (channel.Attachment, error) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(scope.Tools, name) })
	}
	switch isURL := channel.IsURL(source); {
	case isURL && !has("web_fetch", "browser", "exec", "message"):
		return channel.Attachment{}, errors.New("this run has no tool that reaches the web")
	case isURL && !looksPublic(source):
		return channel.Attachment{}, errors.New("only a public address can be attached")
	case isURL:
		return channel.FromWeb(netguard.Client(dial), source), nil
	case !has("read"):
		return channel.Attachment{}, errors.New("this run does not have the read tool")
	}
	open := func(context.Context) (io.ReadCloser, error) { return file.Open(scope, source) }
	opened, err := file.Open(scope, source)
	if err != nil {
		return channel.Attachment{}, err
	}
	return channel.Attachment{Name: filepath.Base(source), Open: open}, opened.Close()
}

// looksPublic judges a URL that may be handed to a caller and never dialled here.
// A download is judged again, by the address that it connects to.
func looksPublic(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return netguard.IsPublic(addr)
	}
	// An ending that is a number is an address in another spelling.
	_, ending, dotted := strings.CutLast(host, ".")
	return dotted && ending != "" && ending[0] > '9' && !slices.Contains([]string{"localhost", "local", "internal", "lan"}, ending)
}
