package mail

import (
	"encoding/base64"
	"encoding/hex"
	"io"
	"mime"
	"strings"

	"github.com/emersion/go-message/textproto"
)

// Mail is often written by scripts, and mail programs show it all the same. The standard library's
// readers stop at its first fault, which would lose the rest of a text without a word.

// parameters takes a field such as Content-Type apart, also if it lacks quotes or has a semicolon too many.
func parameters(field string) (kind string, params map[string]string) {
	kind, params, err := mime.ParseMediaType(field)
	if err == nil {
		return kind, params
	}
	kind, rest, _ := strings.Cut(field, ";")
	params = map[string]string{}
	for parameter := range strings.SplitSeq(rest, ";") {
		name, value, _ := strings.Cut(parameter, "=")
		params[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, "\" \t")
	}
	return strings.ToLower(strings.TrimSpace(kind)), params
}

// content returns the bytes of a part. One that breaks off is read as far as it goes.
func content(header textproto.Header, body io.Reader) []byte {
	data, _ := io.ReadAll(io.LimitReader(body, maxPart))
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "quoted-printable":
		return fromQuotedPrintable(string(data))
	case "base64":
		return fromBase64(string(data))
	}
	return data
}

// fromQuotedPrintable takes lines of any length, and leaves what is no escape as it is.
func fromQuotedPrintable(text string) (data []byte) {
	for line := range strings.Lines(text) {
		line, goesOn := strings.CutSuffix(strings.TrimRight(line, " \t\r\n"), "=")
		for i := 0; i < len(line); i++ {
			if line[i] == '=' && i+2 < len(line) {
				if longer, err := hex.AppendDecode(data, []byte(line[i+1:i+3])); err == nil {
					data, i = longer, i+2
					continue
				}
			}
			data = append(data, line[i])
		}
		if !goesOn {
			data = append(data, '\r', '\n')
		}
	}
	return data
}

// fromBase64 takes pieces that were encoded one by one, with or without padding.
func fromBase64(text string) (data []byte) {
	for piece := range strings.SplitSeq(strings.Join(strings.Fields(text), ""), "=") {
		var err error
		if data, err = base64.RawStdEncoding.AppendDecode(data, []byte(piece)); err != nil {
			break
		}
	}
	return data
}
