package openai

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

type chunkLog []string

func (l *chunkLog) Chunk(thought, text string) { *l = append(*l, thought, text) }
func (*chunkLog) Notice(string)                {}

const usualChunk = `{"id":"c","choices":[{"index":0,"delta":{"content":"@"},"finish_reason":null}]}`

// readChunks reads a chunk for each text, which takes the place of the shape's @.
func readChunks(shape string, texts []string, moulded bool) (outcome []any, parsed int) {
	var said chunkLog
	r := &replyReader{sink: &said}
	for _, text := range texts {
		if !moulded {
			r.mould = mould{}
		}
		outcome = append(outcome, fmt.Sprint(r.take([]byte(strings.Replace(shape, "@", text, 1)))))
	}
	return append(outcome, said, r.result, r.finished, r.calls, r.reasoning), r.mould.misses
}

func FuzzAMouldReadsAsParsingDoes(f *testing.F) {
	for _, shape := range []string{
		usualChunk,
		`{"choices":[{"delta":{"content":"@","reasoning":"r"}}]}`,
		`{"choices":[{"delta":{"content":"@","tool_calls":[{"function":{"arguments":"x"}}]}}]}`,
		`{"other":{"content":"@"},"choices":[{"delta":{"content":"a"}}]}`,
		`{"choices":[{"delta":{"content":"a"}},{"delta":{"content":"@"}}]}`,
		`{"choices":[{"message":{"content":"@"}}]}`,
	} {
		for _, text := range []string{"é b", "", `\n\u00e9`, `x","refusal":"no`, `"`, `\`, "\t", "\xff"} {
			f.Add(shape, text)
		}
	}
	f.Fuzz(func(t *testing.T, shape, text string) {
		texts := []string{"a", "a", text, "b"}
		got, _ := readChunks(shape, texts, true)
		if want, _ := readChunks(shape, texts, false); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

func TestLikeChunksAreNotParsed(t *testing.T) {
	if _, parsed := readChunks(usualChunk, strings.Fields("only the first two are parsed"), true); parsed != 2 {
		t.Errorf("%d chunks were parsed", parsed)
	}
}
