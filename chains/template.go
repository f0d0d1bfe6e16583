package chains

import (
	"hash/fnv"
	"maps"
	"strings"
	"text/template/parse"
)

// A Template is a compiled text field: macros, and in some fields a Go
// template around them. Any number of goroutines may render one at once.
type Template struct {
	text   string
	macros []macro
	field  writtenField

	name    string                 // of the field, and of the main tree
	trees   map[string]*parse.Tree // nil when there are only macros
	actions actionStarts
	uses    usage
	tasks   *taskNames
	salt    uint64 // so that two templates of one step draw different numbers

	secrets []string // the secret variables that it puts in a call

	isCommand bool // the text is a command line, in which each value stays one word
	// Of a command line: the nodes that give all of it, and the paths that may have been through shellquote.
	lines       map[parse.Node]lineKind
	quotedReads [][]string
}

// String gives the template as written.
func (t *Template) String() string {
	if t == nil {
		return ""
	}
	return t.text
}

// Render gives the template's text in a scope. A nil Template gives "".
func (t *Template) Render(s *Scope) (string, error) {
	if t == nil {
		return "", nil
	}
	text, err := t.render(s, t.data(s), true)
	return text, t.field.blame(err)
}

// RenderWith is [Template.Render] with data in place of the scope's variables.
func (t *Template) RenderWith(s *Scope, data any) (string, error) {
	if t == nil {
		return "", nil
	}
	text, err := t.render(s, data, false)
	return text, t.field.blame(err)
}

func (t *Template) render(s *Scope, data any, isScope bool) (string, error) {
	if t.trees == nil {
		return t.expandMacros(s)
	}
	r := newRenderer(t, s)
	r.given = data
	if t.uses.mutates {
		data = deepCopy(data)
	}
	if s.Format1 {
		return r.renderFormat1(data)
	}
	if isScope {
		r.variables, _ = data.(map[string]any)
		r.findQuotedEarlier()
	}
	r.push("$", data)
	if err := r.walk(plainValue(data), t.trees[t.name].Root); err != nil {
		return "", err
	}
	return r.finish()
}

func (t *Template) expandMacros(s *Scope) (string, error) {
	if len(t.macros) == 0 {
		return t.String(), nil
	}
	r := newRenderer(t, s)
	first := t.macros[0]
	alone := strings.TrimSpace(t.text) == t.text[first.start:first.end]
	at := 0
	for _, m := range t.macros {
		value, err := m.expand(s)
		if err != nil {
			return "", &offsetError{err.Error(), err, m.start}
		}
		r.out.write(t.text[at:m.start])
		if alone || s.Format1 {
			r.out.write(value)
		} else {
			r.out.writeValue(value)
		}
		at = m.end
	}
	r.out.write(t.text[at:])
	return r.finish()
}

// data holds only the variables that the template names, so that rendering
// costs the same however many tasks have run.
func (t *Template) data(s *Scope) map[string]any {
	if t.trees == nil {
		return nil
	}
	data := make(map[string]any, len(t.uses.names))
	for _, name := range t.uses.names {
		if value, set := s.templateVariable(name); set {
			data[name] = value
		}
	}
	if t.uses.everything {
		maps.Copy(data, s.Tasks)
	}
	return data
}

func scopeNames() []string {
	return []string{"input", "index", "tasks", "vars", "previous_output", "last_error"}
}

func (s *Scope) templateVariable(name string) (any, bool) {
	if value, set := s.Lookup(name); set {
		return value, true
	}
	switch name {
	case "tasks":
		if s.Tasks == nil {
			return map[string]any{}, true // not nil, since a renderer knows it by its address
		}
		return s.Tasks, true
	case "vars":
		return s.Vars, true
	case "index":
		return s.Index, true
	}
	return nil, false
}

// compileMacros compiles a field that takes macros only.
func (s *site) compileMacros(text string) *Template {
	s.template = &Template{text: text, macros: s.findMacros(text), field: s.field()}
	return s.template
}

// maxActions also bounds nesting, on which Go's parser would overflow its stack.
const maxActions = 10_000

// compileTemplate compiles a field that is a Go template. Run-time errors call it by name.
func (s *site) compileTemplate(name, text string) *Template {
	t := s.compileMacros(text)
	source := rewrite(text, t.macros)
	if !source.hasActions {
		return t
	}
	if len(source.actions) > maxActions {
		s.report(problem{offset: source.actions[maxActions].written, hint: "split it over several tasks",
			message: "the template has more than the limit of 10,000 actions"})
		return t
	}
	t.name, t.actions = name, source.actions
	t.trees, t.uses = s.parseTemplate(name, source)
	salt := fnv.New64a()
	_, _ = salt.Write([]byte(s.pointer)) // a hash never fails
	t.salt = salt.Sum64()
	return t
}

// bindTemplates tells a task's templates what is known only once all tasks are compiled.
func (s *stepDraft) bindTemplates() {
	for _, t := range []*Template{s.Prompt, s.Print} {
		if t != nil {
			t.tasks = s.taskNames()
		}
	}
}
