package providers

import (
	"fmt"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestAServerThatGetsWellGetsTheWholeConversationAgain(t *testing.T) {
	history := []*llm.Message{
		user("remember quince"), assistant("so"), user("and this"), assistant("so"),
		user("no answer came to this"), user("the task"), calling(call("c1", "fs.read", "{}")), result("c1", "medlar"),
	}
	// Each length of outage ends at another remedy.
	for outage := 3; outage <= 6; outage++ {
		f := newFake(t, openaiType, says("ok"))
		f.refusing(500, func(string) bool { return len(f.got) <= outage })
		for _, end := range []int{6, 8} {
			f.got, f.pool = nil, NewPool()
			t.Cleanup(f.pool.Close)
			req := llm.Request{Messages: history[:end:end], Earlier: 5, ShiftIfRefused: true}
			first := f.try(req)
			if first.err != nil { // it outlasted the remedies
				continue
			}
			req.Messages = append(req.Messages, first.Message, user("go on"))
			f.ask(req)
			holds(t, f.last().body, "quince", "no answer came")
			lacks(t, f.last().body, refusedResultNote)
		}
	}
}

func TestNoWindowIsGuessedBelowWhatWasAnswered(t *testing.T) {
	long := func(tokens int) llm.Request {
		return llm.Request{Messages: []*llm.Message{user(filler(tokens)), assistant("so"), user("go")}, Earlier: 2}
	}
	// llama.cpp says the first when other requests have filled the cache that its slots share.
	for _, reason := range []string{"Context size has been exceeded.", unheardOf} {
		f := newFake(t, openaiType, says("ok"))
		f.ask(long(20000))
		f.judge = func(got sent) turn {
			if len(got.body) > 10000 {
				return fails(400, reason)
			}
			return turn{}
		}
		f.try(long(4000))
		f.try(long(4100))
		equal(t, fmt.Sprint("the window after ", reason), f.ask(llm.Request{}).Window, 131072)
	}
}
