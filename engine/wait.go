package engine

import (
	"errors"
	"fmt"
	"time"
)

// A WaitHost is a Host on which wait tasks can run.
type WaitHost interface {
	Host
	// Wait returns once the pause is over. It counts against time limits, and a cancellation ends it.
	Wait(at Address, pause Pause) error
}

// A Pause runs from its step's recorded time, so every pass over a run waits for the same moment.
type Pause struct {
	From, Until time.Time
	// Notice tells the person why nothing happens. It is empty for a short pause.
	Notice string
}

// Length is negative for a pause that was over when it began.
func (p Pause) Length() time.Duration { return p.Until.Sub(p.From) }

// noticeablePause keeps a loop that paces its calls from filling the screen.
const noticeablePause = 3 * time.Second

// wait is the "wait" handler, which hands its input on.
func (s *step) wait(input any) (result, error) {
	host, ok := s.host.(WaitHost)
	if !ok {
		return result{}, errors.New("this host cannot wait")
	}
	until, err := s.task.WaitsUntil(&s.scope)
	if err != nil {
		return result{}, err
	}
	pause := Pause{From: s.scope.Now, Until: until}
	if length := pause.Length(); length >= noticeablePause {
		end := until.In(pause.From.Location()).Format("2006-01-02 15:04:05 -07:00")
		pause.Notice = fmt.Sprintf("Task %q waits %v, until %s.", s.task.ID, length.Round(time.Second), end)
	}
	if err := host.Wait(s.at, pause); err != nil {
		return result{}, err
	}
	return result{input, executedTokens}, nil
}
