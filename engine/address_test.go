package engine

import (
	"slices"
	"testing"
)

func TestAddressIsReadAsItWasBuilt(t *testing.T) {
	each := Address("").step("each", 1)
	item := each.Item(3)
	judge := item.step("judge", 2)
	call := judge.Retry(1).FirstCall()
	if want := "each[3]/judge#2~1/0"; call.String() != want {
		t.Fatalf("got %s, want %s", call, want)
	}
	if got, want := slices.Collect(call.Outward()), []Address{call, judge.Retry(1), judge, item, each}; !slices.Equal(got, want) {
		t.Errorf("outward: got %v, want %v", got, want)
	}
	if index, isItem := item.ItemIndex(); index != 3 || !isItem || item.Last() != "[3]" || !item.Spells("3") {
		t.Errorf("%s: index %d, %v, last %s", item, index, isItem, item.Last())
	}
	if _, isItem := call.ItemIndex(); isItem || !call.InLane() || each.InLane() {
		t.Errorf("%s must lie in a lane without being one, and %s in none", call, each)
	}
	if CompareLanes(each.Item(9), each.Item(10)) >= 0 {
		t.Error("item 9 must come before item 10")
	}
}

func TestMarksInNamesAreNotSyntax(t *testing.T) {
	for _, name := range []string{"a/b", "x[1]", "]", "50%", "%2F", "a:compact/b", "v~2", "#1", "é +"} {
		step := Address("").step(name, 1)
		if step.Parent() != "" || step.InLane() || step.UnderPart() || step.InCompaction() {
			t.Errorf("the task %q is misread as %s", name, step)
		}
		if got, isLane := step.lane(name).LaneName(); got != name || !isLane {
			t.Errorf("the lane %q is read as %q, %v", name, got, isLane)
		}
	}
}

func TestStepsOfAPart(t *testing.T) {
	part := Address("chat").Part(overflowPart)
	if inside := part.step("summarise", 1); part.UnderPart() || !inside.UnderPart() || !inside.InCompaction() {
		t.Errorf("%s is a compaction, and only %s lies under it", part, inside)
	}
}
