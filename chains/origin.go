package chains

import "slices"

// An origin is a point of a chain that has a value, or one field of that value.
// Following origins back from a command finds the templates that wrote it.
type origin struct {
	step  *stepDraft
	point point
	field string
}

type point uint8

const (
	taskInput  point = iota // after input_var and prompt_template
	taskOutput              // after a success
	taskArgs                // args_expr
	taskVars                // the vars that it gives a body
	taskItem                // an item of a map's over
	handedOn                // previous_output
	bodyInput               // of the body that the step is the first of
	bodyVars                // likewise
	bodyOutput              // likewise
)

// A passage says what becomes of a value on its way.
type passage uint8

const (
	whole   passage = iota // it arrives as it is, white space at its ends aside
	changed                // some or all of it may arrive
	asWord                 // it arrives as a value within other text
)

// A feed is an origin that another takes its value from.
type feed struct {
	origin
	passage passage
}

// template gives the template that writes an origin's value, or nil.
func (o origin) template() (*Template, *site) {
	switch s := o.step; {
	case o.point == taskInput:
		return s.Prompt, s.siteAt("/prompt_template")
	case o.point == taskOutput && s.Handler == Tools:
		return s.OutputTemplate, s.siteAt("/output_template")
	}
	return nil, nil
}

// expr gives the expression that computes an origin's value, or nil.
func (o origin) expr() *Expr {
	switch s := o.step; {
	case o.point == taskOutput && s.Handler == Eval:
		return s.Expr
	case o.point == taskArgs:
		return s.Tool.ArgsExpr
	case o.point == taskVars:
		return s.BodyVars
	case o.point == taskItem:
		return s.Over
	}
	return nil
}

// exprField points to [origin.expr], relative to the task.
func (o origin) exprField() string {
	return map[point]string{taskOutput: "/expr", taskArgs: "/tools/args_expr", taskVars: "/vars", taskItem: "/over"}[o.point]
}

func (s *stepDraft) siteAt(field string) *site {
	if i := slices.IndexFunc(s.sites, func(at *site) bool { return at.pointer == s.pointer+field }); i >= 0 {
		return s.sites[i]
	}
	return nil
}

func (o origin) feeds() (feeds []feed) {
	s := o.step
	add := func(from *stepDraft, p point, how passage) {
		feeds = append(feeds, feed{origin{from, p, o.field}, how})
	}
	if t, at := o.template(); t != nil && o.point == taskInput {
		return s.templateFeeds(t, at)
	}
	if o.expr() != nil {
		return s.exprFeeds(o.exprNode(), whole)
	}
	switch o.point {
	case taskInput:
		if s.InputVar != "" {
			return s.variableFeeds([]string{s.InputVar, o.field}, whole)
		}
		add(s, handedOn, whole)
	case taskOutput:
		if s.Handler.traits().gives == givesInput {
			add(s, taskInput, whole)
		}
		for _, inner := range s.inner {
			if s.Handler.traits().gives == givesBodyOutput && !s.Isolated {
				add(&inner.steps[0], bodyOutput, whole)
			} else {
				feeds = append(feeds, feed{origin{&inner.steps[0], bodyOutput, ""}, changed})
			}
		}
	case handedOn:
		if s.index == 0 {
			add(s, bodyInput, whole)
		}
		for _, in := range s.flow.entrances[s.index] {
			switch {
			case in.branch == nil:
				add(in.from, taskInput, changed)
			case in.branch.Compose != nil:
				add(in.from, taskOutput, changed)
			default:
				add(in.from, taskOutput, whole)
			}
		}
	case bodyInput:
		for _, caller := range s.callers {
			if caller.Handler == Map {
				add(caller, taskItem, changed)
			} else {
				add(caller, taskInput, whole)
			}
		}
	case bodyVars:
		for _, caller := range s.callers {
			add(caller, taskVars, whole)
			add(&caller.steps[0], bodyVars, whole)
		}
	case bodyOutput:
		for i := range s.steps {
			if last := &s.steps[i]; last.mayEndBody() {
				add(last, taskOutput, whole)
			}
		}
	case taskArgs, taskVars, taskItem: // the task has no such expression
	}
	return feeds
}

// variableFeeds gives the origin of a path that the task reads from its scope, if it has one.
func (s *stepDraft) variableFeeds(path []string, how passage) []feed {
	if len(path) > 1 && path[0] == "tasks" {
		path = path[1:]
	}
	name, field := path[0], ""
	if len(path) > 1 {
		field = path[1]
	}
	if len(path) > 2 {
		how = max(how, changed)
	}
	for b := s.body; ; b = b.outer.body {
		if task := b.byID[name]; task != nil {
			return []feed{{origin{task, taskOutput, field}, how}}
		}
		if b.outer == nil {
			break
		}
	}
	switch name {
	case "previous_output":
		return []feed{{origin{s, handedOn, field}, how}}
	case "input":
		return []feed{{origin{&s.steps[0], bodyInput, field}, how}}
	case "vars":
		return []feed{{origin{&s.steps[0], bodyVars, field}, how}}
	}
	return nil
}
