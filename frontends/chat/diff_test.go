package chat

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/catena/catena/engine/tools"
)

func TestADiffNumbersItsLinesAsTheFileDoes(t *testing.T) {
	const same = "1\n2\n\n4\n5\n6\n7\n8\n"
	change := &tools.Change{Old: new("a\n" + same + "z\n"), New: "b\n" + strings.Repeat("c", 30) + "\n" + same + "y\n", Line: 98}
	want := `
   98 -a
   98 +b
   99 +ccccccccccccccccccccccc
      ↪ccccccc
  100  1
  101  2
  102
    ⋮
  105  6
  106  7
  107  8
  107 -z
  108 +y`
	var got string
	for _, row := range (&pane{color: true}).diff("a.txt", change, 30) {
		got += "\n" + strings.TrimRight(ansi.Strip(row), " ")
	}
	if got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}
