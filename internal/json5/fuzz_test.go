package json5

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

func FuzzToJSON(f *testing.F) {
	for _, seed := range []string{
		"\uFEFF{a: [+1, .5, 0xFF, -Infinity,], /* c */ 'b\\\r\n': '\\x41\\0'} // d", `{"jobs":[{"\ud83d":1e9},"\u2028"]}`, `{\u0061$:5.e1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		out, err := ToJSON(src)
		if err == nil && !json.Valid(out) {
			t.Fatalf("%q became %q, which is not JSON", src, out)
		}
		var want, got any
		if utf8.Valid(src) && bytes.Count(src, []byte("["))+bytes.Count(src, []byte("{")) <= maxDepth && json.Unmarshal(src, &want) == nil {
			if err != nil || json.Unmarshal(out, &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("the JSON %q became %q, %v", src, out, err)
			}
		}
		list, _ := spans(src)
		for _, item := range list.Items {
			if part, err := ToJSON(src[item.Start:item.End]); err != nil || !bytes.Contains(out, part) {
				t.Fatalf("%q has the element %q, %v", src, src[item.Start:item.End], err)
			}
		}
	})
}
