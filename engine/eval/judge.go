package eval

import (
	"context"
	"fmt"
	"strings"

	"github.com/catena/catena/chains"
)

func (r *Runner) askJudge(ctx context.Context, c Case) (mark, error) {
	input := map[string]any{"input": c.Row.Input, "output": c.Output, "expected": c.Row.Expected, "row": c.Row.Fields}
	verdict, err := r.ask(ctx, *r.judge, input, c.Repeat)
	if err != nil {
		return mark{}, err
	}
	judged, ok := readVerdict(verdict)
	if !ok {
		return mark{}, fmt.Errorf(`%s must give true, false, a number from 0 to 1, or one of these as {"score": …, "reason": …}, and gave %s`+
			"\nAn output_schema in its last task holds a model to that", r.judge.Name, r.secrets().Text(brief(verdict)))
	}
	return judged, nil
}

// readVerdict takes a score as a value or as a model's whole reply, and guesses at none inside a sentence.
func readVerdict(verdict any) (judged mark, ok bool) {
	if text, isText := verdict.(string); isText {
		switch strings.ToLower(strings.Trim(text, " \t\r\n.")) {
		case "yes", "pass", "true":
			return mark{score: 1}, true
		case "no", "fail", "false":
			return mark{}, true
		}
		verdict, _ = chains.DecodeJSON([]byte(text)) // null is no score
	}
	if object, isObject := verdict.(map[string]any); isObject {
		judged.note, _ = object["reason"].(string)
		if verdict = object["score"]; verdict == nil {
			verdict = object["pass"]
		}
	}
	judged.score, ok = asScore(verdict)
	return judged, ok
}
