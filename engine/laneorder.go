package engine

import (
	"cmp"
	"slices"
)

// CompareLanes orders the lanes of the task that forked: a parallel's as its file has them, and a
// map's by index. If the task was tried again, the lanes of each attempt stay together.
func (f Forked) CompareLanes(a, b Address) int {
	return cmp.Or(CompareLanes(a.Parent(), b.Parent()), cmp.Compare(f.position(a), f.position(b)), CompareLanes(a, b))
}

func (f Forked) position(lane Address) int {
	name, _ := lane.LaneName()
	return slices.Index(f.Names, name)
}
