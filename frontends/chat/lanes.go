package chat

import (
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/engine"
)

// maxLaneNotes is how many remarks the lanes of a run may leave on a terminal.
const maxLaneNotes = 5

// A fork counts the lanes of a map or a parallel that has not ended.
type fork struct {
	at                  engine.Address
	total, done, failed int
}

// lanes is what a view knows of the lanes that are running.
type lanes struct {
	forks  map[engine.Address]*fork
	labels map[engine.Address]string
	notes  int
}

func newLanes() lanes {
	return lanes{forks: map[engine.Address]*fork{}, labels: map[engine.Address]string{}}
}

func inLane(at engine.Address) bool { return strings.Contains(string(at), "[") }

func (l *lanes) end(e engine.LaneEnded) {
	delete(l.labels, e.At)
	switch f := l.forks[e.At.Parent()]; {
	case f == nil:
	case e.Outcome == engine.Done:
		f.done++
	case e.Outcome == engine.Failed:
		f.failed++
	}
}

// open starts a count under the step's own address, which a retry of the step takes over.
func (l *lanes) open(e engine.Forked) {
	l.close(stepOf(e.At))
	l.forks[e.At] = &fork{at: e.At, total: e.Lanes}
}

// stepOf takes the attempt off a step's address.
func stepOf(at engine.Address) engine.Address {
	if parent := at.Parent(); parent != at && at[len(parent)] == '~' {
		return parent
	}
	return at
}

// close ends a step's count and returns it, or nil if the step has none.
func (l *lanes) close(step engine.Address) *fork {
	for at, f := range l.forks {
		if stepOf(at) == step {
			delete(l.forks, at)
			return f
		}
	}
	return nil
}

// widest is the fork whose progress says most, or nil.
func (l *lanes) widest() (widest *fork) {
	for _, f := range l.forks {
		if widest == nil || f.total > widest.total || f.total == widest.total && f.at < widest.at {
			widest = f
		}
	}
	return widest
}

// around names the innermost lane that holds an address, or gives "".
func (l *lanes) around(at engine.Address, width int) string {
	for ; at != ""; at = at.Parent() {
		if label, ok := l.labels[at]; ok {
			return glimpse(laneName(at, label), width)
		}
	}
	return ""
}

// laneName gives a lane's address and, for a map, the start of its item. It is not yet [Printable].
func laneName(at engine.Address, label string) string {
	if strings.HasSuffix(string(at), "["+label+"]") {
		return string(at)
	}
	return string(at) + " " + strings.Join(strings.Fields(label), " ")
}

func (f *fork) counts() string {
	text := fmt.Sprintf("%d/%d done", f.done, f.total)
	if f.failed > 0 {
		text += fmt.Sprintf(", %d failed", f.failed)
	}
	return text
}

// status keeps the counts whole: the bar and the name give way to them.
func (f *fork) status(width int) string {
	const widestBar, narrowestBar = 24, 6
	name := clip(PrintableLine(string(f.at)), max(width/3, 2))
	longest := fork{total: f.total, done: f.total, failed: f.total}
	cells := min(widestBar, width-len([]rune(name))-len(longest.counts())-2)
	if cells < narrowestBar {
		return f.counts()
	}
	full := cells * (f.done + f.failed) / max(f.total, 1)
	return name + " " + strings.Repeat("█", full) + strings.Repeat("░", max(cells-full, 0)) + " " + f.counts()
}

// mayNote rations the remarks of lanes on a terminal, where thousands would bury all else.
func (v *view) mayNote(at engine.Address) bool {
	if !inLane(at) || !v.log.terminal || v.opts.Steps {
		return true
	}
	if v.lanes.notes++; v.lanes.notes == maxLaneNotes+1 {
		v.note(dim, "Further remarks from lanes are left out; --steps shows them all.")
	}
	return v.lanes.notes <= maxLaneNotes
}

// noteAt makes a remark that says which lane it is from.
func (v *view) noteAt(at engine.Address, s style, text string) {
	if !v.mayNote(at) {
		return
	}
	if lane := v.lanes.around(at, v.log.width()*2/5); lane != "" {
		text = lane + ": " + text
	}
	v.note(s, text)
}

func (v *view) endLane(e engine.LaneEnded) {
	if agents := v.agentsAround(e.At); agents != nil && agents.At == e.At.Parent() && v.progress && !agents.Hidden {
		v.endAgent(e)
	} else if e.Outcome == engine.Failed && v.log.terminal {
		v.noteAt(e.At, red, glimpse(e.Error, 2*v.log.width()))
	}
	v.lanes.end(e)
	if i, f := v.callAt(e.At.Parent()), v.lanes.forks[e.At.Parent()]; i >= 0 && f != nil {
		v.calls[i].output = f.counts()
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
