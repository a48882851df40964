package channel

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"testing"
)

func TestAFileWithoutEndIsRefusedAtTheLimitAndLeavesNothing(t *testing.T) {
	for size, wantOpened := range map[int64]bool{0: true, 1: true, 1 << 40: false} {
		dir, opened := t.TempDir(), false
		_, err := Attachment{Name: "a.bin", Size: size, Open: func(context.Context) (io.ReadCloser, error) {
			opened = true
			return io.NopCloser(rand.Reader), nil
		}}.Save(t.Context(), dir, 1<<20)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "limit of 1 MB") || len(left) > 0 || opened != wantOpened {
			t.Errorf("said to have %d bytes: got %v, opened %v, left %v", size, err, opened, left)
		}
	}
}

func TestOnlyAFileURLIsUnescaped(t *testing.T) {
	for source, want := range map[string]string{"file:///a%20b/M%C3%A4rz.pdf": "/a b/März.pdf", "file:///100%.png": "/100%.png", "a%20b": "a%20b"} {
		if got := PathOf(source); got != want {
			t.Errorf("%s gives %s", source, got)
		}
	}
}
