package providers

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const labelSchema = `{"type":"string","enum":["safe","unsafe"]}`

var routing = llm.Request{OutputSchema: json.RawMessage(labelSchema)}

func (s sent) schema() string {
	return s.field("format") + s.field("response_format", "json_schema", "schema")
}

func TestALocalServerGetsTheLabelsAsTheyAre(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.ask(routing)
		equal(t, "schema", f.last().schema(), labelSchema)
	})
}

func TestAHostedServerGetsTheLabelsInAnObject(t *testing.T) {
	f := newFake(t, openaiType, says(`{"label":`, ` "unsafe"}`), says("safe"))
	f.poseAs("models.example")
	equal(t, "unwrapped", f.ask(routing).text, `"unsafe"`)
	holds(t, f.last().schema(), `{"type":"object"`, `"enum":["safe","unsafe"]`)
	equal(t, "strict", f.last().field("response_format", "json_schema", "strict"), "true")
	equal(t, "from a server that ignores it", f.ask(routing).text, "safe")
}

func TestAServerThatRefusesLabelsIsAskedWithout(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		for _, refusal := range []turn{fails(400, "no"), fails(400, "response_format must be an object"), fails(501, "no"), fails(500, "bad grammar")} {
			f := newFake(t, f.kind, says("safe"))
			f.judge = func(got sent) turn {
				if got.schema() == labelSchema {
					return refusal
				}
				return turn{}
			}
			once := routing
			once.Retry = attempts(1)
			equal(t, "reply", f.ask(once).text, "safe")
			f.ask(once)
			equal(t, "requests", len(f.requests()), 3)
			f.ask(llm.Request{OutputSchema: json.RawMessage(`{"type":"object"}`)})
			equal(t, "another schema", f.last().schema(), `{"type":"object"}`)
		}
		f.turns = []turn{says(""), says("safe")}
		f.ask(routing)
		equal(t, "after an empty reply", f.last().schema(), "")
	})
}
