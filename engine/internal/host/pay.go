package host

import (
	"cmp"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// admit says why a request may not be sent. A spent budget ends the run, which would cancel the
// requests of other lanes after they were paid for, so the refusal waits until those have ended.
// A request is under way from before its check until end is called, so none can slip in behind a refusal.
func (l *localLane) admit(at engine.Address, req engine.Generation) (end func(), _ error) {
	end = l.requests.begin()
	spent := req.Spent
	for _, purse := range l.Purses {
		spent = cmp.Or(spent, purse.Refuse(at))
	}
	if spent == nil && l.stopped() == nil {
		return end, nil
	}
	end()
	if spent != nil {
		l.requests.wait()
	}
	return nil, cmp.Or(l.stopped(), spent)
}

// payFor sends a request and counts its cost. That of a reply is recorded with the reply, and any other here.
func (l *localLane) payFor(at engine.Address, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	for _, purse := range l.Purses {
		req.NeedsPrice = req.NeedsPrice || purse.USD > 0
	}
	reply, err := l.Effects.Generate(l.ctx, req, stream)
	paid := reply.Paid()
	for _, purse := range l.Purses {
		purse.Pay(paid)
	}
	if err != nil && paid != (llm.Usage{}) {
		l.Log.announce(engine.Charged{Place: engine.Place{At: at}, Usage: paid})
	}
	return reply, err
}

// underWay tracks the requests that have been admitted and have not ended.
type underWay struct{ running sync.RWMutex }

func (u *underWay) begin() (end func()) {
	u.running.RLock()
	return u.running.RUnlock
}

func (u *underWay) wait() {
	u.running.Lock()
	defer u.running.Unlock()
}
