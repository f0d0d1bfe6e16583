package providers

import (
	"strings"
	"testing"
)

func TestAThreadOutlivesAPromptThatIsForbiddenOrFailsMidway(t *testing.T) {
	for name, refusal := range map[string]turn{
		"forbidden": fails(403, unheardOf),
		"not found": fails(404, unheardOf),
		"midway":    {text: []string{"half"}, raw: event(object{"error": object{"message": unheardOf}})},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, openaiType, says("ok"))
			f.judge = func(got sent) turn {
				if strings.Contains(got.body, "nightshade") {
					return refusal
				}
				return turn{}
			}
			th := thread{fake: f}
			th.mustSay(user("quince"))
			o, _ := th.say(user("nightshade"))
			failsWith(t, o.err, unheardOf)

			o, _ = th.say(user("medlar"))
			equal(t, "error", o.err, nil)
			equal(t, "text shown", o.text, "ok")
			holds(t, strings.Join(o.notices, "\n"), "an earlier turn that got no answer")
			holds(t, f.last().body, "quince", "medlar")
		})
	}
}
