package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

func (s *step) transition(res result) (move, error) {
	branch, err := s.choose(&res)
	if branch == nil {
		return move{value: res.value}, err
	}
	s.noteLimit(branch, res.value)
	if branch.Compose != nil {
		if res.value, err = s.compose(branch.Compose, res.value); err == nil {
			err = s.scope.CheckValue(res.value)
		}
		if err != nil {
			return move{}, fmt.Errorf("%s: compose: %w", branch.Pos, err)
		}
		s.scope.Tasks[branch.Compose.StoreAs] = res.value
	}
	return move{value: res.value, next: branch.Goto, branch: branch}, nil
}

// choose finds the branch that a result takes, or nil if the task has none. A number
// that cannot be read is neither above nor below anything, so it takes no default.
func (s *step) choose(res *result) (*chains.Branch, error) {
	var unclear error
	for i := range s.task.Branches {
		branch := &s.task.Branches[i]
		if branch.Operator == chains.Default && unclear != nil {
			break
		}
		switch matched, err := s.matches(branch, res); {
		case errors.Is(err, chains.ErrUnclearNumber):
			unclear = fmt.Errorf(`%s: the branch cannot compare %.200q, since %w: have the task give a number alone, or add a branch for this text`,
				branch.Pos, res.spellings()[0], err)
		case err != nil:
			return nil, err
		case matched:
			return branch, nil
		}
	}
	if unclear != nil || len(s.task.Branches) == 0 {
		return nil, unclear
	}
	return nil, fmt.Errorf(`%s: no branch matches %.200q: add one with "operator": "default"`, s.task.Pos, res.spellings()[0])
}

func (s *step) comparesNumbers() bool {
	return slices.ContainsFunc(s.task.Branches, func(b chains.Branch) bool { return b.ComparesNumbers() })
}

func (s *step) indexOf(branch *chains.Branch) int {
	for i := range s.task.Branches {
		if &s.task.Branches[i] == branch {
			return i
		}
	}
	return -1
}

func (r *result) spellings() []string {
	if r.tokens == nil {
		r.tokens = []string{chains.Text(r.value)}
	}
	return r.tokens
}

func (s *step) matches(branch *chains.Branch, res *result) (bool, error) {
	switch branch.Operator {
	case chains.Default:
		return true, nil
	case chains.EdgeTaken:
		return s.scope.Edges[branch.Edge] >= branch.Times, nil
	case chains.If:
		return s.holds(branch, res.value)
	}
	tokens := res.spellings()
	switch {
	case !branch.ComparesNumbers() || len(tokens) == 0 || s.task.Handler == chains.Route && !s.scope.Format1:
		return slices.ContainsFunc(tokens, branch.MatchesToken), nil
	case s.host.Format1(StepEnded{Place: Place{s.at}}):
		number, found := chains.FirstNumber(tokens[0])
		return found && branch.MatchesNumber(number), nil
	}
	number, err := chains.ReadNumber(tokens[0])
	return err == nil && branch.MatchesNumber(number), err
}

func (s *step) holds(branch *chains.Branch, output any) (bool, error) {
	// A condition sees the task's new output under the task's name too.
	output = s.variable(output)
	s.scope.Output, s.scope.Tasks[s.task.ID] = output, output
	value, err := branch.If.Eval(&s.scope)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		cause := fmt.Errorf("the condition gave %.200q, not true or false", chains.Text(value))
		return false, branch.If.Errorf("%s: %w", branch.Pos, cause)
	}
	return holds, nil
}

func (s *step) compose(c *chains.Compose, output any) (any, error) {
	other, set := s.scope.Lookup(c.WithVar)
	if !set {
		return nil, fmt.Errorf("with_var %q is not set: no task of that name has run yet", c.WithVar)
	}
	first, firstIsHistory := other.(*History)
	second, secondIsHistory := output.(*History)
	firstText, firstIsText := other.(string)
	secondText, secondIsText := output.(string)
	allows := func(strategy chains.Strategy) bool { return c.Strategy == "" || c.Strategy == strategy }
	switch {
	case firstIsHistory && secondIsHistory && allows(chains.MergeHistories):
		return mergeHistories(first, second), nil
	case firstIsHistory && secondIsText && allows(chains.AppendString):
		return s.add("composed", first, llm.Assistant, secondText)
	case firstIsText && secondIsHistory && allows(chains.AppendString):
		return s.add("composed", second, llm.Assistant, firstText)
	case allows(chains.Override):
		return override(other, output), nil
	case c.Strategy == chains.MergeHistories:
		return nil, fmt.Errorf("%s needs the output and %q both to be histories", c.Strategy, c.WithVar)
	}
	return nil, fmt.Errorf("%s needs a string and a history in the output and %q", c.Strategy, c.WithVar)
}

func mergeHistories(first, second *History) *History {
	merged := *second
	merged.epoch = 0
	merged.Messages = slices.Concat(first.Messages, second.Messages)
	merged.InputTokens += first.InputTokens
	merged.OutputTokens += first.OutputTokens
	if first.Model != second.Model {
		merged.Model = ""
	}
	return &merged
}

func override(under, over any) any {
	base, baseIsObject := asObject(under)
	top, topIsObject := asObject(over)
	switch {
	case baseIsObject && topIsObject:
		return overlay(base, top)
	case baseIsObject:
		return under
	}
	return over
}

// overlay merges objects into a new one, in which the later win.
func overlay(objects ...map[string]any) map[string]any {
	merged := map[string]any{}
	for _, object := range objects {
		maps.Copy(merged, object)
	}
	return merged
}
