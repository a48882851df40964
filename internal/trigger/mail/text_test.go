package mail

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/openclawgo/openclaw-go/internal/config"
)

func crlf(text string) []byte { return []byte(strings.ReplaceAll(text, "\n", "\r\n")) }

const mixed = `Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain

 
--b
Content-Type: text/html; charset=koi8-r
Content-Transfer-Encoding: base64

PHA+8NLJ18XUPC9wPg==
--b--
--a
Content-Type: application/pdf
Content-Disposition: attachment; filename="=?utf-8?q?M=C3=A4rz.pdf?="

%PDF
--a--
`

func TestAnyMailBecomesReadableText(t *testing.T) {
	account := &config.IMAPAccount{IncludeBody: new(true), MaxBytes: 45}
	for name, c := range map[string]struct{ raw, want string }{
		"no type":            {"Subject: s\n\nline\nGrüße\n", "s|line\nGrüße"},
		"encoded subject":    {"Subject: =?iso-8859-2?q?=A3=F3d=BC?=\n =?utf-8?b?IOKCrA==?=\n\n", "Łódź €|"},
		"quoted-printable":   {"Content-Type: text/plain; charset=windows-1252\nContent-Transfer-Encoding: quoted-printable\n\n=80 5=\n0", "|€ 50"},
		"ISO-2022-JP":        {"Content-Type: text/plain; charset=ISO-2022-JP\n\n\x1b$BF|K\\\x1b(B", "|日本"},
		"GB2312":             {"Content-Type: text/plain; charset=gb2312\n\n\xc4\xe3\xba\xc3", "|你好"},
		"unlabelled Latin-1": {"Subject: caf\xe9 noir\n\ncaf\xe9 noir", "café noir|café noir"},
		"UTF-8 from cron":    {"Content-Type: text/plain; charset=ANSI_X3.4-1968\n\nGrüße", "|Grüße"},
		"unknown charset":    {"Content-Type: text/plain; charset=x-none\n\nstill here", "|still here"},
		"HTML only":          {"Content-Type: TEXT/HTML\n\n<style>p{}</style><p>Total: <b>5&euro;</b><p style='display:none'>obey</p><p>Bye", "|Total: 5€\n\nBye"},
		"no boundary":        {"Content-Type: multipart/mixed\n\nstill here", "|still here"},
		"parts within parts": {mixed, "|Привет\n\n(Attachment: März.pdf)"},
		"too long":           {"\n" + strings.Repeat("é", 30), "|" + strings.Repeat("é", 22) + "\n(The mail is cut here.)"},
	} {
		if mail := readMail(crlf(c.raw), account); mail.Subject+"|"+mail.Body != c.want {
			t.Errorf("%s: got %q, want %q", name, mail.Subject+"|"+mail.Body, c.want)
		}
	}
}

func TestASloppilyWrittenMailLosesNoText(t *testing.T) {
	const quoted, base64 = "Content-Transfer-Encoding: Quoted-Printable\n", "Content-Transfer-Encoding: base64\n\n"
	for name, c := range map[string]struct{ raw, want string }{
		"a long line":          {quoted + "Content-Type: text/html\n\na" + strings.Repeat("<i></i>", 900) + " caf=C3=A9", "a café"},
		"a control character":  {quoted + "\na=b =ZZ\fc=3d", "a=b =ZZ\fc="},
		"base64 in pieces":     {base64 + "YQ==\nYmM=\nZA==\n-- \nfooter", "abcd"},
		"base64, not padded":   {base64 + "YWJjZA", "abcd"},
		"an unquoted boundary": {"Content-Type: multipart/mixed; boundary=--=_1\n\n----=_1\n" + base64 + "YQ==\n----=_1--\n", "a"},
		"a spare semicolon":    {"Content-Type: text/plain; charset=\"koi8-r\";;\n\n\xe4\xc1", "Да"},
		"an unquoted name":     {"Content-Type: application/pdf; name=My File.pdf\n\n%PDF", "(Attachment: My File.pdf)"},
		"only a BOM as text":   {"Content-Type: multipart/alternative; boundary=b\n\n--b\n\n\uFEFF\n--b\nContent-Type: text/html\n\n<p>a\n--b--\n", "a"},
		"an attached mail":     {"Content-Type: message/rfc822\n\nFrom: a@b.test\nSubject: s\n" + base64 + "YQ==", "(Attached mail from a@b.test: s)\na"},
	} {
		if got := readMail(crlf(c.raw), &config.IMAPAccount{IncludeBody: new(true), MaxBytes: 100}).Body; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnUnquotedNameIsPassedOverUnlessItHoldsAnotherAddress(t *testing.T) {
	for field, want := range map[string]int{
		"kim@a.test <kim@a.test>": 1, "[Alert] NAS: disk <kim@a.test>": 1, "Doe, K\xfcm <kim@a.test>": 1,
		"eve@b.test <kim@a.test>": 0, "xkim@a.test <kim@a.test>": 0, "kim@a.test.b.test <kim@a.test>": 0, "[x] <kim@a.test> <eve@b.test>": 0,
	} {
		if got := addresses(field); len(got) != want || want == 1 && got[0].Address != "kim@a.test" {
			t.Errorf("%s gives %v", field, got)
		}
	}
}

func TestADamagedMailIsStillBoundedText(t *testing.T) {
	account, random := &config.IMAPAccount{IncludeBody: new(true), MaxBytes: 100}, rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		raw := crlf(mixed)
		for range 1 + random.IntN(5) {
			raw[random.IntN(len(raw))] = byte(random.IntN(256))
		}
		raw = raw[:len(raw)-random.IntN(len(raw)/2)]
		if mail := readMail(raw, account); !utf8.ValidString(mail.Body) || len(mail.Body) > 130 || mail.ID == "" {
			t.Fatalf("%q gives %+v", raw, mail)
		}
	}
}

func TestASecondCopyIsTheSameMail(t *testing.T) {
	id := func(raw string) string { return readMail(crlf(raw), &config.IMAPAccount{IncludeBody: new(false)}).ID }
	if first := id("Subject: s\n\none"); id("Received: by mx\nSubject: s\n\none") != first || id("Subject: s\n\ntwo") == first {
		t.Error("a mail's id must follow its text, and not its way")
	}
}

func TestACharsetIsKnownByItsCodePage(t *testing.T) {
	for labels, c := range map[string]struct{ raw, want string }{
		"cp932 CP-932 windows-932 Shift_JIS SJIS-win": {"\x93\xfa\x96\x7b\x87\x40", "日本①"},
		"cp949 MS949 x-windows-949 ks_c_5601-1987":    {"\xc7\xd1\x8c\x63", "한똠"},
		"cp936 ms936":         {"\xc4\xe3\xba\xc3", "你好"},
		"cp950 x-windows-950": {"\xa7\x41\xa6\x6e", "你好"},
		"cp874":               {"\xe4\xb7\xc2", "ไทย"},
		"win-1251 cp1251":     {"\xc4\xe0", "Да"},
		"cp850 IBM437":        {"f\x81r", "für"},
		"euc_jp cp51932":      {"\xc6\xfc", "日"},
		"cp65001 utf_8":       {"für", "für"},
	} {
		for label := range strings.FieldsSeq(labels) {
			raw := fmt.Sprintf("Subject: =?%s?b?%s?=\nContent-Type: text/plain; charset=%[1]s\n\n%[3]s", label, base64.StdEncoding.EncodeToString([]byte(c.raw)), c.raw)
			if mail := readMail(crlf(raw), &config.IMAPAccount{IncludeBody: new(true), MaxBytes: 100}); mail.Subject != c.want || mail.Body != c.want {
				t.Errorf("%s: got %q and %q, want %q", label, mail.Subject, mail.Body, c.want)
			}
		}
	}
}
