package host

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

func (l *localLane) Steering(chat engine.Address, n int) (engine.Prompt, error) {
	at := chat.Steering(n)
	if taken, _, found := recalled[journal.MessageTaken](l.Past, at); found {
		return taken.Prompt, nil
	}
	// A lane that has stopped leaves the message waiting, and the request that follows reports why.
	if l.NextMessage == nil || l.Past.wentOnFrom(chat) || l.stopped() != nil {
		return nil, nil //nolint:nilerr // see above
	}
	prompt := l.NextMessage()
	if prompt == nil {
		return nil, nil
	}
	return prompt, l.Log.Add(journal.MessageTaken{Place: engine.Place{At: at}, Prompt: prompt})
}

// wentOnFrom reports whether the record holds work that was done on the history which a chat had.
// Nothing is stored where no message was waiting, so this is how a replay knows that none was.
func (p *Past) wentOnFrom(chat engine.Address) bool {
	replied, found := p.find(chat, engine.Replied{}.Type())
	return found && !replied.interrupted ||
		p.holds(journal.GenerateFailed{Place: engine.Place{At: chat}}) ||
		p.holds(engine.CompactionStarted{Place: engine.Place{At: chat.Compaction()}})
}

func (r replayer) Steering(chat engine.Address, n int) (engine.Prompt, error) {
	taken, _, _ := recalled[journal.MessageTaken](r.past, chat.Steering(n))
	return taken.Prompt, nil
}
