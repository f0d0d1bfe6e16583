package providers

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestARefusedResultCostsNoEarlierTurn(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.refusing(400, holding("poison"))
	history := []*llm.Message{user("remember quince"), assistant("so"), user("read it"), calling(call("c1", "fs.read", "{}")), result("c1", "poison")}
	o := f.ask(llm.Request{Messages: history, Earlier: 2, ShiftIfRefused: true})
	holds(t, strings.Join(o.notices, "\n"), "without the latest tool results")
	f.ask(llm.Request{Messages: append(history, o.Message, user("go on")), Earlier: 6})
	holds(t, f.last().body, "quince", refusedResultNote)
}

func TestAResultThatIsTooLargeForAProxyIsLeftOut(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.refusing(413, func(body string) bool { return len(body) > 20000 })
	history := []*llm.Message{user("read it"), calling(call("c1", "fs.read", "{}")), result("c1", filler(9000))}
	failsWith(t, f.try(llm.Request{Messages: history}).err, unheardOf)
	f.ask(llm.Request{Messages: history, Shift: true})
	holds(t, f.last().body, "read it", refusedResultNote)
	failsWith(t, f.try(llm.Request{Messages: []*llm.Message{user(filler(9000))}, Shift: true}).err, unheardOf)
}
