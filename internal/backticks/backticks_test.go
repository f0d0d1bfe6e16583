package backticks

import "testing"

func TestAMarkIsLongerThanAnyRowInItsText(t *testing.T) {
	for text, want := range map[string][2]int{"": {1, 3}, "é": {1, 3}, "`a` `b`": {2, 3}, "``\n``": {3, 3}, "```go": {4, 4}, "` ````": {5, 5}} {
		if got := [2]int{len(Beyond(text, 1)), len(Fence(text))}; got != want {
			t.Errorf("the span's mark and the fence of %q have %v backticks, want %v", text, got, want)
		}
	}
}
