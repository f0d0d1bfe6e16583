package files

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine/tools"
)

const (
	wholeChangeBytes = 32 << 10
	contextLines     = 3
)

// change returns the draft as a person is shown it.
func (d draft) change() *tools.Change {
	after := toLF(content{raw: d.raw}.text())
	if !d.old.exists {
		return &tools.Change{New: after}
	}
	before := toLF(d.old.text())
	if len(before)+len(after) <= 2*wholeChangeBytes {
		return &tools.Change{Old: &before, New: after}
	}
	head, tail := commonEnds(before, after)
	for range contextLines + 1 {
		head = strings.LastIndexByte(before[:head], '\n')
		if head < 0 {
			break
		}
	}
	head++
	tail -= skipLines(before[len(before)-tail:], contextLines+1)
	old := strings.Clone(before[head : len(before)-tail])
	return &tools.Change{Old: &old, New: strings.Clone(after[head : len(after)-tail]), Line: 1 + strings.Count(before[:head], "\n")}
}

// opening returns the first lines of a text that is too large to store, and says how much follows.
func opening(text string) string {
	const openingBytes = 512
	if len(text) <= openingBytes {
		return text
	}
	end := strings.LastIndexByte(text[:openingBytes], '\n') + 1
	return fmt.Sprintf("%s[Truncated: %d more bytes are replaced too.]\n", text[:end], len(text)-end)
}

// commonEnds returns how many bytes two texts share at the start, and then at the end.
func commonEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
