package chat

import (
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/frontends/internal/progress"
)

// maxLaneNotes is how many remarks the lanes of a run may leave on a terminal.
const maxLaneNotes = 5

// widestFork is the one whose progress says most, or nil.
func (v *view) widestFork() (widest *progress.Lanes) {
	for _, w := range v.work.ByAddress() {
		if l := w.Lanes; l != nil && (widest == nil || l.Total > widest.Total || l.Total == widest.Total && l.At < widest.At) {
			widest = l
		}
	}
	return widest
}

// laneAround names the innermost lane that holds an address, or gives "".
func (v *view) laneAround(at engine.Address, width int) string {
	for w := range v.work.Around(at) {
		if w.Lane != nil {
			return glimpse(laneName(v.placeOf(w.At), w.Lane.Label), width)
		}
	}
	return ""
}

// laneName gives a lane's address and, for a map, the start of its item. It is not yet [Printable].
func laneName(at engine.Address, label string) string {
	if at.Spells(label) {
		return at.String()
	}
	return at.String() + " " + strings.Join(strings.Fields(label), " ")
}

func laneCounts(l *progress.Lanes) string {
	text := fmt.Sprintf("%d/%d done", l.Done, l.Total)
	if l.Failed > 0 {
		text += fmt.Sprintf(", %d failed", l.Failed)
	}
	return text
}

// forkStatus keeps the counts whole: the bar and the name give way to them.
func forkStatus(place string, l *progress.Lanes, width int) string {
	const widestBar, narrowestBar = 24, 6
	name := clip(PrintableLine(place), max(width/3, 2))
	longest := &progress.Lanes{Total: l.Total, Done: l.Total, Failed: l.Total}
	cells := min(widestBar, width-len([]rune(name))-len(laneCounts(longest))-2)
	if cells < narrowestBar {
		return laneCounts(l)
	}
	full := cells * (l.Done + l.Failed) / max(l.Total, 1)
	return name + " " + strings.Repeat("█", full) + strings.Repeat("░", max(cells-full, 0)) + " " + laneCounts(l)
}

// mayNote rations the remarks of lanes on a terminal, where thousands would bury all else.
func (v *view) mayNote(at engine.Address) bool {
	if !at.InLane() || !v.log.terminal || v.opts.Steps {
		return true
	}
	v.laneNotes++
	if v.laneNotes == maxLaneNotes+1 {
		v.note(dim, "Further remarks from lanes are left out; --steps shows them all.")
	}
	return v.laneNotes <= maxLaneNotes
}

// noteAt makes a remark that says which lane it is from.
func (v *view) noteAt(at engine.Address, s style, text string) {
	if !v.mayNote(at) {
		return
	}
	if lane := v.laneAround(at, v.log.width()*2/5); lane != "" {
		text = lane + ": " + text
	}
	v.note(s, text)
}

func (v *view) endLane(lane *work, e engine.LaneEnded) {
	if agents := v.agentsAround(e.At); agents != nil && agents.At == e.At.Parent() && v.progress && !agents.Call.Hidden {
		v.endAgent(lane, e)
	} else if e.Outcome == engine.Failed && v.log.terminal {
		v.noteAt(e.At, red, glimpse(e.Error, 2*v.log.width()))
	}
	if fork := v.work.At(e.At.Parent()); fork != nil && fork.Call != nil && fork.Lanes != nil {
		fork.View.output = laneCounts(fork.Lanes)
	}
}

// Brief rounds a duration to what a person cares to read.
func Brief(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}
