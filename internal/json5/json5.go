// Package json5 reads JSON5 (https://spec.json5.org): JSON with comments,
// trailing commas, single quotes and unquoted keys.
//
// It translates to standard JSON, and locates the elements of an array so that
// a caller can edit a file by splicing bytes and leave its comments alone.
package json5

import (
	"encoding/json"
	"fmt"
)

// maxDepth is how deeply arrays and objects may nest.
const maxDepth = 200

// SyntaxError says where a document stops being JSON5. It quotes one character
// at most, because documents hold credentials.
type SyntaxError struct {
	// Line and Column count from 1; columns are characters.
	Line, Column int
	Problem      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d:%d: %s", e.Line, e.Column, e.Problem)
}

// Span is the bytes src[Start:End].
type Span struct{ Start, End int }

// ToJSON returns src as compact standard JSON, with keys in their order.
// Infinity and NaN, which JSON lacks, become null.
func ToJSON(src []byte) ([]byte, error) {
	p := parser{src: src, out: make([]byte, 0, len(src)), writing: true}
	if err := p.document(); err != nil {
		return nil, err
	}
	return p.out, nil
}

// Decode reads src into a value, as json.Unmarshal does.
func Decode(src []byte, into any) error {
	data, err := ToJSON(src)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
