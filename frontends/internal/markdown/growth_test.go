package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// hardShapes take a parser or a lexer more than linear time, or make more than linear output.
var hardShapes = []shape{
	{name: "open links", unit: "[a]("},
	{name: "open brackets", unit: "["},
	{name: "open stars", unit: "*a_ "},
	{name: "open ticks", unit: "`a``b```c "},
	{name: "deep quotes", unit: ">"},
	{name: "deep lists", unit: "- + "},
	{name: "blank lines", head: "- a", unit: "\n"},
	{name: "short rows", head: strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n", unit: "b\n"},
	{name: "open comments", head: "```go\n", unit: "/* a\n"},
	{name: "open strings", head: "```js\n", unit: `"\\\\`},
}

// BenchmarkGrowth is linear where the speed at both sizes is the same. The
// terminal gets 16 bytes at a time, and draws its tail after every 64 pieces.
func BenchmarkGrowth(b *testing.B) {
	terminal := func(text string) {
		pieces := 0
		inPieces(text, 100, func() int { return 16 }, func(s *Stream) {
			if pieces++; pieces%64 == 0 {
				s.Tail()
			}
		})
	}
	for _, s := range slices.Concat(longBlocks, hardShapes) {
		for _, to := range []struct {
			name   string
			render func(string)
		}{{"terminal", terminal}, {"page", func(text string) { HTML(text) }}} {
			for _, size := range []int{40_000, 160_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", s.name, to.name, size), func(b *testing.B) {
					text, _ := s.text(size)
					b.SetBytes(int64(len(text)))
					for b.Loop() {
						to.render(text)
					}
				})
			}
		}
	}
}
