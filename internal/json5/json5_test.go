package json5

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestToJSONTranslates(t *testing.T) {
	tests := []struct{ name, src, want string }{
		{"order of keys", `{ "b": 1, "a": [true, false, null] }`, `{"b":1,"a":[true,false,null]}`},
		{"comments", "/* a */{// b\r a/**/:/***/1 // c\u2028}// d", `{"a":1}`},
		{"trailing commas", `{a:[1,],}`, `{"a":[1]}`},
		{"BOM, CRLF and odd spaces", "\uFEFF{\r\n\ta:\u00a0\v\f1\r\n}\r\n", `{"a":1}`},
		{"bare keys", `{$_a1:1, größe:2, \u0061b:3, null:4}`, `{"$_a1":1,"größe":2,"ab":3,"null":4}`},
		{"quotes", `['a"b\'c', "a'b\"c"]`, `["a\"b'c","a'b\"c"]`},
		{"escapes", `'\x41\x22\v\0\d\n\ud83d\ude00\é'`, `"A\"\u000b\u0000d\n\ud83d\ude00é"`},
		{"continued lines", "'a\\\nb\\\r\nc\\\u2028d'", `"abcd"`},
		{"a raw tab", "'a\tb'", `"a\u0009b"`},
		{"comment marks in text", `"http://a/*b*/"`, `"http://a/*b*/"`},
		{"numbers", `[+1,.5,5.,-.5e+3,5.E2,0xFF,-0x10,0,-0,12345678901234567890]`, `[1,0.5,5,-0.5e+3,5E2,255,-16,0,-0,12345678901234567890]`},
		{"numbers that JSON lacks", `[Infinity,-Infinity,NaN]`, `[null,null,null]`},
	}
	for _, test := range tests {
		if got, err := ToJSON([]byte(test.src)); err != nil || string(got) != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
}

func TestErrorsGiveThePlaceAndWhatWasExpected(t *testing.T) {
	for src, want := range map[string]string{
		"":                     "line 1:1: expected a value",
		"{\r\n é: 1\r\n b: 2}": "line 3:2: expected ',' or '}', found 'b'",
		"\uFEFF{é 1}":          "line 1:4: expected ':'",
		"{a: [1,":              "found the end of the text",
		"[1,,]":                "line 1:4: expected a value",
		"{,}":                  "line 1:2: expected a key",
		"{a: word}":            "text needs quotes",
		"{a: 'x\n'}":           "line 1:5: this string is never closed",
		"{} /* x":              "line 1:4: this comment is never closed",
		"{} {}":                "line 1:4: expected the end",
		"007":                  "cannot start with 0",
		"1e":                   "exponent",
		"0x":                   "hexadecimal",
		`"C:\users"`:           `a backslash is written \\`,
		`"\1"`:                 "expected an escape",
		"\xff\xfe{\x00":        "UTF-16",

		strings.Repeat("[", maxDepth+1): "nested more than",
	} {
		_, err := ToJSON([]byte(src))
		if _, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", src, err, want)
		}
	}
}

func spans(src []byte) (List[Span], error) {
	return Elements(bytes.NewReader(src), "jobs", func(at Span, _ []byte) Span { return at })
}

func TestElementsFindsTheSameWhereverItsWindowEnds(t *testing.T) {
	const valid = "\uFEFF/* é */ {\u00e9: -Infinity,\r\n'jobs' : [ 12345e+10, // x\u2028 {a:'\\u00e9\\\r\n'},\r\n\u00a0 true, 0x1F,\r ], z: [null] } // end"
	read := func(src string, width int) string {
		s := scanner[string]{src: make([]byte, 0, width), from: strings.NewReader(src), listKey: "jobs"}
		s.item = func(at Span, doc []byte) string { return fmt.Sprint(at, string(doc)) }
		return fmt.Sprint(s.find())
	}
	// Each start of the text is an error, or else the whole.
	for end := range len(valid) + 1 {
		for _, src := range []string{valid[:end], valid[:end] + "?" + valid[end:]} {
			want := read(src, window)
			if _, err := ToJSON([]byte(src)); err != nil && !strings.HasSuffix(want, err.Error()) {
				t.Fatalf("%q: got %s, want %v", src, want, err)
			}
			for width := 1; width < len(src); width++ {
				if got := read(src, width); got != want {
					t.Fatalf("%q by %d bytes: got %s, want %s", src, width, got, want)
				}
			}
		}
	}
}

func TestElementsLocatesTheArray(t *testing.T) {
	tests := []struct {
		name, src, array string
		items            []string
	}{
		{"bare", "\uFEFF[ 1 /* , */, {a:[2]}, ] // ]", "[ 1 /* , */, {a:[2]}, ]", []string{"1", "{a:[2]}"}},
		{"member", `{x:{jobs:[0]}, 'jo\x62s': ['a'], y:[3]}`, `['a']`, []string{"'a'"}},
		{"empty", `{jobs:[ ]}`, `[ ]`, nil},
		{"last of two", `{jobs:[1], jobs:[2]}`, `[2]`, []string{"2"}},
	}
	for _, test := range tests {
		list, err := spans([]byte(test.src))
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		var items []string
		for _, span := range list.Items {
			items = append(items, test.src[span.Start:span.End])
		}
		if array := test.src[list.Open : list.Close+1]; array != test.array || !slices.Equal(items, test.items) {
			t.Errorf("%s: got %s with %q", test.name, array, items)
		}
	}
	for _, src := range []string{`{}`, `7`, `{jobs:{}}`, `{x:{jobs:[]}}`, `{jobs:[], jobs:null}`} {
		if _, err := spans([]byte(src)); !errors.Is(err, ErrNoArray) {
			t.Errorf("%s: got %v, want ErrNoArray", src, err)
		}
	}
}

// Whatever is accepted becomes valid JSON, whatever is JSON keeps its meaning,
// and Elements refuses the same documents as ToJSON.
func TestRandomDocumentsAgreeWithTheStandardLibrary(t *testing.T) {
	pieces := []string{
		"{", "}", "[", "]", ",", ":", `"`, "'", `\`, "/", "*", "\n", " ", "-", "+", ".", "e", "0", "1", "x", "u", "é",
		"\x00", "\xff", "null", "NaN", `"a"`, `"a":`, "[1,", "{a:", "00e9", "jobs:",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var src []byte
		for range 1 + random.IntN(7) {
			src = append(src, pieces[random.IntN(len(pieces))]...)
		}
		out, err := ToJSON(src)
		if err == nil && !json.Valid(out) {
			t.Fatalf("%q became %q, which is not JSON", src, out)
		}
		if _, listErr := spans(src); (err == nil) != (listErr == nil || errors.Is(listErr, ErrNoArray)) {
			t.Fatalf("%q: ToJSON says %v, Elements says %v", src, err, listErr)
		}
		var want, got any
		if json.Unmarshal(src, &want) == nil && (Decode(src, &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q: got %v, want %v", src, got, want)
		}
	}
}

func BenchmarkJobsFile(b *testing.B) {
	src := []byte(`{"version": 1, "jobs": [` + strings.Repeat(`
    {
      "id": "4551c46a-23bb-4d35-af36-bf8403be51cf",
      "enabled": true,
      "createdAtMs": 1799123456789,
      "schedule": {
        "kind": "cron",
        "expr": "0 9 * * 1-5"
      },
      "payload": {
        "kind": "agentTurn",
        "message": "Sum up the orders of the last day, and name any that need a reply."
      }
    },`, 10_000) + "]}")
	for name, read := range map[string]func() error{
		"ToJSON":   func() error { _, err := ToJSON(src); return err },
		"Elements": func() error { _, err := spans(src); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			b.ReportAllocs()
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
