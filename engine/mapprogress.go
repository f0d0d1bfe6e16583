package engine

import (
	"sync"

	"github.com/catena/catena/chains"
)

// A MapProgress holds how far the items have come of a run's latest map that is in no lane.
// It is what a run that stops early has to show. The zero value has seen no map.
type MapProgress struct {
	At   Address `json:"at"`
	Task string  `json:"task"`
	// Items has one for each item of the map, in order.
	Items []ItemEnd `json:"items"`

	mu sync.Mutex
	// next is the latest map to start, which may yet fail before it has items.
	next StepStarted
}

// An ItemEnd is how an item of a map ended. It is zero for one that has not.
type ItemEnd struct {
	Outcome Outcome `json:"outcome,omitempty"`
	Error   string  `json:"error,omitempty"`
	Input   any     `json:"input,omitempty"`
	Output  any     `json:"output,omitempty"`
}

// Observe takes an event as the interpreter emits it, with its values. Lanes may call it at once.
func (p *MapProgress) Observe(event Event) {
	switch e := event.(type) {
	case StepStarted:
		if e.Handler == chains.Map && !e.At.InLane() && !e.At.UnderPart() {
			p.locked(func() { p.next = e })
		}
	case Forked:
		p.locked(func() {
			if e.At.Step() == p.next.At {
				p.At, p.Task, p.Items = e.At, p.next.Task, make([]ItemEnd, e.Lanes)
			}
		})
	case LaneEnded:
		p.locked(func() {
			if index, isItem := e.At.ItemIndex(); isItem && e.At.Parent() == p.At && index < len(p.Items) {
				p.Items[index] = ItemEnd{e.Outcome, e.Error, e.Input, e.Output}
			}
		})
	}
}

func (p *MapProgress) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}
