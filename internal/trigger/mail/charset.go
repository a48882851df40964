package mail

import (
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// lookup returns the charset of a label, or nil. The charsets are those that web pages need
// too: go-message's own table would add to every start of the program.
func lookup(label string) encoding.Encoding {
	dashed := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(label)), "_", "-")
	// Windows, Java and Python each have their own way to write a code page's number.
	page := strings.TrimPrefix(dashed, "x-")
	for _, prefix := range []string{"windows", "win", "cp", "ms", "ibm", "-"} {
		page = strings.TrimPrefix(page, prefix)
	}
	switch page {
	case "437":
		return charmap.CodePage437
	case "850":
		return charmap.CodePage850
	case "852":
		return charmap.CodePage852
	}
	alias := map[string]string{
		"932": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5", "866": "ibm866", "65001": "utf-8",
		"50220": "iso-2022-jp", "50221": "iso-2022-jp", "51932": "euc-jp", "51949": "euc-kr", "54936": "gb18030",
		"sjis-win": "shift_jis", "eucjp": "euc-jp", "eucjp-win": "euc-jp", "iso-2022-jp-ms": "iso-2022-jp",
		"euckr": "euc-kr", "uhc": "euc-kr", "euc-cn": "gbk", "latin-1": "latin1",
	}[page]
	for _, spelling := range []string{label, dashed, alias, "windows-" + page} {
		if found, name := charset.Lookup(spelling); found != nil && name != "replacement" {
			return found
		}
	}
	return nil
}

// words decodes header fields.
func words() *mime.WordDecoder {
	return &mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
		found := lookup(label)
		if found == nil {
			return nil, fmt.Errorf("unknown charset %q", label)
		}
		return found.NewDecoder().Reader(input), nil
	}}
}

// decode returns text in a charset as UTF-8. Without a label that fits, it is taken for
// UTF-8 if it can be, then for what an HTML meta element says, and else for Windows-1252.
func decode(data []byte, label string) string {
	found := lookup(label)
	// Mail that calls itself ASCII is often UTF-8. The last name is the one that cron uses.
	if name := strings.ToLower(label); found == nil || name == "us-ascii" || name == "ascii" || name == "ansi_x3.4-1968" {
		if utf8.Valid(data) {
			return string(data)
		}
		found, _, _ = charset.DetermineEncoding(data, "")
	}
	decoded, _ := found.NewDecoder().Bytes(data)
	return strings.ToValidUTF8(string(decoded), "\uFFFD")
}
