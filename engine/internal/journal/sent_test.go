package journal

import (
	"fmt"
	"strings"
	"testing"
)

// foldLoop folds the requests of a tool loop that keeps its last few messages, and gives the bytes to store.
func foldLoop(t *testing.T, rounds, kept int, result func(round int) string) (stored int) {
	t.Helper()
	writer := new(Journal).Writer("s")
	reader := &Reader{}
	reader.parts.Limit = 1 << 30
	var messages []string
	for round := range rounds {
		messages = append(messages, `{"role":"assistant","content":"again"}`, fmt.Sprintf(`{"role":"tool","content":%q}`, result(round)))
		body := fmt.Sprintf(`{"model":"m","messages":[{"role":"system","content":%q},%s],"tools":[%q]}`+"\n",
			strings.Repeat("rule ", 400), strings.Join(messages[max(len(messages)-kept, 0):], ","), strings.Repeat("tool ", 900))
		f := folder{writer: writer}
		folded := f.fold(body)
		stored += len(folded)
		for _, b := range f.blobs {
			stored += len(b.Data)
			reader.parts.Put(b.Digest, []byte(b.Data), 1)
		}
		if got, err := reader.Unfold(folded); err != nil || got != body {
			t.Fatalf("round %d: %v: unfolded %q, want %q", round, err, got, body)
		}
	}
	return stored
}

func TestFoldedRequestsGrowWithALoopAndNotWithItsSquare(t *testing.T) {
	distinct := func(round int) string { return strings.Repeat(fmt.Sprintf("line %04d\n", round), 30) }
	for name, c := range map[string]struct {
		keptShare int
		result    func(int) string
	}{
		"growing":  {1, distinct},
		"shifted":  {4, distinct},
		"all same": {1, func(int) string { return "the same" }},
	} {
		const short, long = 50, 300
		few, many := foldLoop(t, short, 2*short/c.keptShare, c.result), foldLoop(t, long, 2*long/c.keptShare, c.result)
		t.Logf("%s: %d and %d bytes a round", name, few/short, many/long)
		// The instruction and the tools alone take 6,500 bytes.
		if many/long > 2*few/short || many/long > 4000 {
			t.Errorf("%s: %d rounds take %d bytes, and %d take %d", name, short, few, long, many)
		}
	}
}
