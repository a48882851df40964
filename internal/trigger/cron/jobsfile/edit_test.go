package jobsfile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/json5"
)

func located(t *testing.T, text string) *File {
	t.Helper()
	file := &File{content: strings.NewReader(text)}
	file.Sum, _ = file.read(file.survey)
	if err := file.Locate(nil); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return file
}

func docOf(t *testing.T, file *File, item Item) []byte {
	t.Helper()
	doc, err := file.Job(item)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// author writes a jobs.json as people do, and remembers what is in it.
type author struct {
	*rand.Rand
	newline  string
	serial   int
	comments []string
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) gap() (text string) {
	for range a.IntN(3) {
		a.serial++
		words := fmt.Sprint("note ", a.serial, ".", a.pick("", ", x", ` "it's ]`, " // {", " /* é"))
		switch a.IntN(4) {
		case 0:
			text, a.comments = text+"// "+words+a.newline, append(a.comments, words)
		case 1:
			text, a.comments = text+"/* "+words+" */", append(a.comments, words)
		default:
			text += a.pick(" ", "\t", a.newline, a.newline+"    ")
		}
	}
	return text
}

func (a *author) job(id string) string {
	message := a.pick(`"http://x/*y*/"`, `'it\'s, ]'`, `"\"\\"`, `"\u003c😀"`)
	if a.IntN(100) == 0 {
		message = `"` + strings.Repeat("longer than a chunk ", chunk/10) + `"`
	}
	return "{" + a.gap() + a.pick(`"id"`, "id", "'jobId'") + `: "` + id + `",` + a.gap() + "message: " + message + a.pick("", ",") + a.gap() + "}"
}

func TestEditGivesTheRightJobsAndKeepsTheRest(t *testing.T) {
	for seed := range uint64(2000) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 1))}
		a.newline = a.pick("\n", "\r\n")
		head, tail := a.pick("", "\ufeff")+a.gap(), a.newline
		if a.IntN(3) > 0 {
			head, tail = head+"{version: 1,"+a.gap()+`"jobs": `, a.gap()+", extra: [1]}"+tail
		}
		var changes []Change
		var want, untouched []string
		parts := []string{head, "[", a.gap()}
		for i, count := 0, a.IntN(5); i < count; i++ {
			id, outside := fmt.Sprint("job-", i), len(a.comments)
			written := a.job(id)
			switch doc := fmt.Sprintf(`{"id":%q,"text":"a\u003cb\n","list":[],"n":1e3}`, id); a.IntN(3) {
			case 0:
				changes, a.comments = append(changes, Change{Key: id}), a.comments[:outside]
			case 1:
				changes, want = append(changes, Change{id, []byte(doc)}), append(want, doc)
			default:
				same, _ := json5.ToJSON([]byte(written))
				want, untouched = append(want, string(same)), append(untouched, written)
			}
			if parts = append(parts, written, a.gap()); i < count-1 || a.IntN(2) == 0 {
				parts = append(parts, ",", a.gap())
			}
		}
		text := strings.Join(parts, "") + "]" + tail
		for i := range a.IntN(3) {
			doc := fmt.Sprintf(`{"id":"new-%d","state":{}}`, i)
			changes, want = append(changes, Change{fmt.Sprint("new-", i), []byte(doc)}), append(want, doc)
		}

		file, out := located(t, text), new(strings.Builder)
		if err := file.edit(out, changes); err != nil {
			t.Fatal(err)
		}
		result := out.String()
		reread := located(t, result)
		layout, found := file.Layout, reread.Layout
		var got []string
		for _, item := range found.Items {
			got = append(got, string(docOf(t, reread, item)))
		}
		for what, ok := range map[string]bool{
			"the jobs":             slices.Equal(got, want),
			"the layout":           layout.sum == found.sum && layout.open == found.open && layout.close == found.close && slices.Equal(layout.Items, found.Items),
			"the text around":      strings.HasPrefix(result, head) && strings.HasSuffix(result, tail),
			"comments, other jobs": !slices.ContainsFunc(append(untouched, a.comments...), func(s string) bool { return strings.Count(result, s) != 1 }),
			"the line ends":        a.newline == "\n" || strings.Count(result, "\n") == strings.Count(result, "\r\n"),
		} {
			if !ok {
				t.Fatalf("seed %d: wrong: %s\nbefore:\n%s\nafter:\n%s", seed, what, text, result)
			}
		}
	}
}

func TestEveryItemHasAKeyOfItsOwn(t *testing.T) {
	const nameless = `{"name":"x"}`
	first := located(t, "["+nameless+"]").Layout
	given := fmt.Sprintf(`{"id":%q}`, first.Items[0].Key)
	for name, text := range map[string]string{
		"the same id twice":             `[{"id":"a"},{"id":"a"},{"jobId":" a "}]`,
		"the same text twice":           "[" + nameless + "," + nameless + ",7,7,null]",
		"a copy after its id was given": "[" + given + "," + nameless + "]",
		"a copy before the original":    "[" + nameless + "," + given + "]",
	} {
		file := located(t, text)
		layout, keys := file.Layout, map[string]bool{}
		for _, item := range layout.Items {
			if id := IDOf(docOf(t, file, item)); keys[item.Key] || id != "" && !keys[id] && item.Key != id {
				t.Errorf("%s: keys %v", name, layout.Items)
			}
			keys[item.Key] = true
		}
	}
}

func TestSaveYieldsToAnotherWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.json")
	file, err := Open(path)
	if err == nil {
		err = file.Locate(nil)
	}
	if err := errors.Join(err, os.WriteFile(path, []byte("[]"), 0o600)); err != nil {
		t.Fatal(err)
	}
	err = file.Save([]Change{{"a", []byte(`{"id":"a"}`)}})
	if kept, _ := os.ReadFile(path); !errors.Is(err, ErrChanged) || string(kept) != "[]" {
		t.Errorf("got %v, and the file holds %s", err, kept)
	}
}

func TestAnEditInPlaceAfterOpeningIsNeitherReadNorLost(t *testing.T) {
	const before = `[{"id":"a","n":1} /* x */ , {"id":"b"}]`
	for _, after := range []string{`[{"id":"a","n":2} /* x */ , {"id":"b"}]`, `[{"id":"a","n":"} // x ** ' {"id":"b"}]`, `[{"id"`, ""} {
		path := filepath.Join(t.TempDir(), "jobs.json")
		err := os.WriteFile(path, []byte(before), 0o600)
		file, openErr := Open(path)
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(file.Locate(nil), os.WriteFile(path, []byte(after), 0o600)); err != nil {
			t.Fatal(err)
		}
		// A coarse clock gives both writes the same time.
		file.Stamp = StampOf(path)
		_, readErr := file.Job(file.Layout.Items[0])
		err = file.Save([]Change{{"a", []byte(`{"id":"a"}`)}})
		file.Close()
		if kept, _ := os.ReadFile(path); !errors.Is(readErr, ErrChanged) || !errors.Is(err, ErrChanged) || string(kept) != after {
			t.Errorf("reading gave %v and saving %v; the file holds %s, want %s", readErr, err, kept, after)
		}
	}
}

func TestOfTwoIDsInAJobTheLastCounts(t *testing.T) {
	for doc, want := range map[string]string{`{"id":"a","id":"b"}`: "b", `{"id":"a","note":{"id":"b"}}`: "a"} {
		if got := IDOf([]byte(doc)); got != want {
			t.Errorf("%s has the id %q", doc, got)
		}
	}
}
