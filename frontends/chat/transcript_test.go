package chat

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestABrokenLineIsTakenWholeAndFitsANarrowerScreen(t *testing.T) {
	var script transcript
	line := strings.Repeat("語", 50)
	_, _ = script.Write([]byte(line + "\nend\n"))
	got := strings.Join(script.take(1, 40), "")
	for script.hasLines() {
		row := strings.Join(script.take(1, 10), "")
		if got += row; ansi.StringWidth(row) > 10 {
			t.Errorf("%q is wider than the screen", row)
		}
	}
	if got != line+"end" {
		t.Errorf("the rows are %q", got)
	}
}

func BenchmarkTakingManyWideLines(b *testing.B) {
	text := []byte(strings.Repeat(strings.Repeat("語", 30)+"\n", 100_000))
	for b.Loop() {
		var script transcript
		for _, _ = script.Write(text); script.hasLines(); {
			script.take(20, 40)
		}
	}
}
