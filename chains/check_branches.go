package chains

import (
	"fmt"
	"reflect"
	"slices"
)

// tokens lists all that a task's branches can be tested against, or is nil if
// that may be any text. The older spellings are not for showing.
func (t *Task) tokens() (tokens, older []string) {
	switch {
	case t.OutputTemplate != nil && t.Handler.reads("output_template"):
		return nil, nil // its text is the token
	case t.Handler == Eval && t.Expr.resultKind() == reflect.Bool:
		return []string{"true", "false"}, nil
	case t.Handler == Ask && t.OutputSchema != nil:
		return t.OutputSchema.values(), nil
	case t.Handler == Ask:
		return t.Choices, nil
	}
	traits := t.Handler.traits()
	return traits.tokens, traits.olderTokens
}

// values gives the text of every value that a schema takes, if it lists them.
func (s *Schema) values() (texts []string) {
	if s.compiled.Enum == nil && slices.Equal(s.compiled.Types, []string{"boolean"}) {
		return []string{"true", "false"}
	}
	for _, value := range s.compiled.Enum {
		text, isText := value.(string)
		if !isText {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// maxTokenTests keeps thousands of choices times thousands of branches from being compared.
const maxTokenTests = 100_000

func (s *stepDraft) checkBranches() {
	tokens, older := s.tokens()
	if len(tokens)*len(s.Branches) > maxTokenTests {
		tokens = nil
	}
	var dead []exit
	for _, out := range s.exits[:len(s.Branches)] {
		switch branch := out.branch; branch.Operator {
		case EdgeTaken:
			if message, hint := s.untakenEdge(branch.Edge); message != "" && branch.Times > 0 {
				s.warnf(s.pointer+out.field+"/edge", hint, "%s, so its count stays 0", message)
			}
		case Equals, Contains, StartsWith, EndsWith, GreaterThan, LessThan, InRange:
			if tokens != nil && !s.faulty(out) && !slices.ContainsFunc(slices.Concat(tokens, older), branch.MatchesToken) {
				dead = append(dead, out)
			}
		default:
		}
	}
	for _, out := range dead {
		s.reportToken(out, tokens, len(dead) == len(s.Branches))
	}
	if s.Handler == Ask && dead == nil {
		s.checkAnswersLeadOn(tokens)
	}
}

// faulty reports whether a branch's "when" has had a finding of its own.
func (s *stepDraft) faulty(out exit) bool {
	switch branch := out.branch; branch.Operator {
	case GreaterThan, LessThan:
		_, ok := readBound(branch.When)
		return !ok
	case InRange:
		low, high, ok := parseRange(branch.When)
		return !ok || low > high
	default:
		return false
	}
}

func (s *stepDraft) reportToken(out exit, tokens []string, noneLeft bool) {
	hint := "its tokens are " + quoted(tokens)
	if len(tokens) == 1 {
		hint = "its only token is " + quoted(tokens)
	}
	if s.Handler != Ask && s.Handler != Eval {
		hint += `; to test its output, use "if"`
	}
	message := fmt.Sprintf("this %s task never gives a token that matches %.60q", s.Handler, out.branch.When)
	pointer, hint := s.pointer+out.field+"/when", s.suggest(out.branch.When, tokens, hint)
	if noneLeft && s.isReached() {
		s.errorf(pointer, hint, "%s, and no other branch can be taken", message)
	} else {
		s.warnf(pointer, hint, "%s", message)
	}
}

func (s *stepDraft) checkAnswersLeadOn(answers []string) {
	stranded := slices.DeleteFunc(slices.Clone(answers), func(answer string) bool {
		return len(s.Branches) == 0 || slices.ContainsFunc(s.Branches, func(b Branch) bool {
			return b.Operator == Default || b.Operator == If || b.MatchesToken(answer)
		})
	})
	if len(stranded) > 0 {
		s.warnf(s.pointer+"/transition/branches", `add a branch with "operator": "default"`, "no branch matches %s, so that answer fails the run", quoted(stranded))
	}
}

// untakenEdge says why an edge between two known tasks is never counted, or gives "".
func (b *body) untakenEdge(edge Edge) (message, hint string) {
	switch {
	case b.moves[edge] || b.byID[edge.From] == nil:
	case edge.To == endOfChain:
		return `a move to "end" is not counted`, "count a move from one task to another"
	case b.byID[edge.To] != nil:
		return fmt.Sprintf("no branch leads from %q to %q", edge.From, edge.To), "an edge is one move, from a task to the very next"
	}
	return "", ""
}
