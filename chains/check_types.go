package chains

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/catena/catena/schemas"
)

// kinds is a set of the sorts of value that the handlers tell apart.
type kinds uint8

const (
	textKind kinds = 1 << iota // a string or a number
	historyKind
	dataKind // any other JSON
	anyKind  = textKind | historyKind | dataKind
)

func (k kinds) String() string {
	switch k {
	case textKind:
		return "text"
	case dataKind:
		return "JSON data"
	}
	return "text or JSON data"
}

func (e *Expr) resultKind() reflect.Kind {
	if e == nil || e.program == nil || e.program.Node().Type() == nil {
		return reflect.Interface
	}
	return e.program.Node().Type().Kind()
}

func (e *Expr) kinds() kinds {
	switch e.resultKind() {
	case reflect.String, reflect.Int, reflect.Float64:
		return textKind
	case reflect.Bool, reflect.Map, reflect.Slice:
		return dataKind
	default:
		return anyKind
	}
}

func (s *Schema) kinds() (k kinds) {
	if s == nil { // it is computed
		return textKind | dataKind
	}
	for _, name := range s.compiled.Types {
		if name == "string" || name == "integer" || name == "number" {
			k |= textKind
		} else {
			k |= dataKind
		}
	}
	if k == 0 {
		return textKind | dataKind
	}
	return k
}

// gives is what a task's output may be after a success on such an input.
func (s *stepDraft) gives(input kinds) kinds {
	switch {
	case s.Isolated:
		return dataKind
	case s.OutputTemplate != nil && s.Handler.reads("output_template"):
		return textKind
	case s.Handler == Tools && schemas.CanonicalToolset(s.Tool.Toolset) == schemas.ShellToolset:
		return dataKind
	case s.typed() && s.mayCallTools():
		return s.OutputSchema.kinds() | historyKind
	case s.typed():
		return s.OutputSchema.kinds()
	}
	switch s.Handler.traits().gives {
	case givesInput:
		return input
	case givesExprValue:
		return s.Expr.kinds()
	case givesItemOutputs, givesLaneOutputs:
		return dataKind
	case givesText, givesInteger:
		return textKind
	case givesAnswer:
		return textKind | historyKind
	case givesHistory:
		return historyKind
	case givesAnything, givesNothing, givesBodyOutput:
	}
	return anyKind
}

func (t *Task) typed() bool { return t.Typed() && t.Handler.reads("output_schema") }

func (t *Task) mayCallTools() bool { return t.Handler == ChatCompletion && len(t.Grants.Toolsets) > 0 }

func (t *Task) composes() bool {
	return slices.ContainsFunc(t.Branches, func(b Branch) bool { return b.Compose != nil })
}

// input is what a task's handler may be given, if the task before hands it this.
func (s *stepDraft) input(handed kinds) kinds {
	if s.Prompt != nil {
		return textKind
	}
	if s.InputVar == "" {
		return handed
	}
	if source := s.source(s.InputVar); source != nil && source.OnFailure == nil && !source.composes() {
		return source.gives(anyKind)
	}
	return anyKind
}

// hands is what a task passes on through one of its exits.
func (s *stepDraft) hands(out exit) kinds {
	switch {
	case out.branch == nil:
		return s.input(s.takes)
	case out.branch.Compose != nil:
		return anyKind
	}
	return s.gives(s.input(s.takes))
}

// inferInputs follows the exits until nothing changes. A set can grow only
// three times, so no task is visited more often than that.
func (b *body) inferInputs() {
	entry := &b.steps[0]
	if entry.takes = anyKind; b.outer != nil && b.outer.Handler != Map && b.outer.isReached() {
		entry.takes = b.outer.input(b.outer.takes)
	}
	for queue := []*stepDraft{entry}; len(queue) > 0; queue = queue[1:] {
		for _, out := range queue[0].liveExits() {
			if next := out.to; next != nil && queue[0].hands(out)&^next.takes != 0 {
				next.takes |= queue[0].hands(out)
				queue = append(queue, next)
			}
		}
	}
}

// refusal says why a task's handler can take no input of these kinds, or gives "".
func (s *stepDraft) refusal(input kinds) (takes, hint string) {
	switch intake := s.Handler.traits().takes; {
	case intake == takesHistory && input&historyKind == 0:
		return "a chat history", `set "input_var" to the chat task whose calls should run, and use no "prompt_template"`
	case intake == takesText && input == dataKind:
		return "text or a chat history", `give the task a "prompt_template", such as "{{toJson .previous_output}}"`
	}
	return "", ""
}

// checkInput gives an error if a task can take nothing that it may be given,
// and a warning if it hands another such a value on just some of the paths.
func (s *stepDraft) checkInput() {
	input := s.input(s.takes)
	if takes, hint := s.refusal(input); takes != "" {
		s.errorf(s.pointer+"/handler", hint, "%s takes %s, and its input here is %v", s.Handler, takes, input)
		return
	}
	for _, out := range s.liveExits() {
		next := out.to
		if next == nil {
			continue
		}
		handed := next.input(s.hands(out))
		always, _ := next.refusal(next.input(next.takes))
		if takes, hint := next.refusal(handed); takes != "" && always == "" {
			s.warnf(s.pointer+out.field, fmt.Sprintf("in %q, %s", next.ID, hint), "this hands %v to %q, which takes %s", handed, next.ID, takes)
		}
	}
}
