package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	netmail "net/mail"
	"strings"
	"time"

	"github.com/emersion/go-message/textproto"

	"github.com/openclawgo/openclaw-go/internal/clip"
	"github.com/openclawgo/openclaw-go/internal/config"
	"github.com/openclawgo/openclaw-go/internal/htmltext"
	"github.com/openclawgo/openclaw-go/internal/trigger/hook"
)

const (
	// maxPart is how much of one text or HTML part is read.
	maxPart = 4 << 20
	// maxDepth is how far parts are followed into parts.
	maxDepth = 20
	// maxField is how many characters of a header field or a file's name are shown.
	maxField = 1000
)

// split returns as much of a header as can be read, and what follows it.
func split(raw []byte) (textproto.Header, io.Reader) {
	rest := bufio.NewReader(bytes.NewReader(raw))
	header, _ := textproto.ReadHeader(rest)
	return header, rest
}

func headerOf(raw []byte) textproto.Header {
	header, _ := split(raw)
	return header
}

// addresses returns none for a field that leaves them in doubt.
func addresses(field string) []*netmail.Address {
	// A name in a charset that is not known says nothing about the address.
	lenient := &mime.WordDecoder{CharsetReader: func(_ string, input io.Reader) (io.Reader, error) { return input, nil }}
	parser := netmail.AddressParser{WordDecoder: lenient}
	list, err := parser.ParseList(strings.ToValidUTF8(field, "\uFFFD"))
	// Scripts and devices leave a name such as [Alert] unquoted. That is passed over if it holds no other address.
	if name, rest, ok := strings.Cut(field, "<"); err != nil && ok && (!strings.Contains(name, "@") || strings.TrimSpace(name)+">" == rest) {
		list, _ = parser.ParseList("<" + rest)
	}
	return list
}

func writtenAt(raw []byte) time.Time {
	header := headerOf(raw)
	at, _ := netmail.ParseDate(header.Get("Date"))
	return at
}

// fieldText is a header field as one readable line.
func fieldText(value string) string {
	text := decode([]byte(value), "")
	if decoded, err := words().DecodeHeader(text); err == nil {
		text = strings.ToValidUTF8(decoded, "\uFFFD")
	}
	return clip.Line(text, maxField)
}

// readMail makes what it can of any bytes.
func readMail(raw []byte, account *config.IMAPAccount) hook.Mail {
	header, body := split(raw)
	mail := hook.Mail{From: fieldText(header.Get("From")), Date: fieldText(header.Get("Date")), Subject: fieldText(header.Get("Subject"))}
	// What servers add on the way is left out, so that a second copy is the same mail.
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", []string{header.Get("Message-Id"), mail.From, mail.Date, mail.Subject})
	body = io.TeeReader(body, hash)
	if *account.IncludeBody {
		mail.Body = cut(partText(header, body, account.MaxBytes, 0), account.MaxBytes)
	}
	_, _ = io.Copy(io.Discard, body)
	mail.ID = fmt.Sprintf("%.16x", hash.Sum(nil))
	return mail
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip.Head(text, limit) + "\n(The mail is cut here.)"
}

// partText returns the text of a part. It stops gathering once that is over limit.
func partText(header textproto.Header, body io.Reader, limit, depth int) string {
	kind, params := parameters(cmp.Or(header.Get("Content-Type"), "text/plain"))
	disposition, about := parameters(header.Get("Content-Disposition"))
	if strings.HasPrefix(kind, "multipart/") && params["boundary"] == "" {
		// No part can be told from the next, but the words can still be read.
		kind = "text/plain"
	}
	switch {
	case depth > maxDepth:
		return ""
	case strings.HasPrefix(kind, "multipart/"):
		return partsText(textproto.NewMultipartReader(body, params["boundary"]), kind == "multipart/alternative", limit, depth)
	case kind == "message/rfc822":
		inner, rest := split(content(header, body))
		return fmt.Sprintf("(Attached mail from %s: %s)\n%s", fieldText(inner.Get("From")), fieldText(inner.Get("Subject")), partText(inner, rest, limit, depth+1))
	case disposition == "attachment" || kind != "text/plain" && kind != "text/html":
		return "(Attachment: " + fieldText(cmp.Or(about["filename"], params["name"], kind)) + ")"
	}
	text := strings.TrimPrefix(decode(content(header, body), params["charset"]), "\uFEFF")
	if kind == "text/html" {
		var err error
		if text, err = htmltext.Plain(text); err != nil {
			return "(The mail's HTML cannot be read.)"
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

// partsText joins the texts of parts or, of alternatives, takes the plainest that has any.
func partsText(parts *textproto.MultipartReader, alternatives bool, limit, depth int) string {
	var text strings.Builder
	for text.Len() <= limit {
		part, err := parts.NextPart()
		if err != nil {
			break
		}
		next := partText(part.Header, part, limit, depth+1)
		if next != "" && alternatives {
			return next
		}
		if next != "" && text.Len() > 0 {
			text.WriteString("\n\n")
		}
		text.WriteString(next)
	}
	return text.String()
}
