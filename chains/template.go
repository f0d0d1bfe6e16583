package chains

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"text/template"
)

// A Template is a compiled text field: macros, and in some fields a Go
// template around them. Any number of goroutines may render one at once.
type Template struct {
	text   string
	macros []macro

	parsed    *template.Template // nil when there are only macros
	uses      usage
	salt      uint64 // so that two templates of one step draw different numbers
	renderers sync.Pool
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
	if t == nil || t.parsed == nil {
		return t.expandMacros(s)
	}
	return t.RenderWith(s, t.data(s))
}

// RenderWith is [Template.Render] with data in place of the scope's variables.
func (t *Template) RenderWith(s *Scope, data any) (string, error) {
	if t == nil || t.parsed == nil {
		return t.expandMacros(s)
	}
	if t.uses.mutates {
		data = deepCopy(data)
	}
	var out strings.Builder
	if err := t.execute(&out, s, data); err != nil {
		return "", err
	}
	return out.String(), nil
}

func (t *Template) expandMacros(s *Scope) (string, error) {
	if t == nil || len(t.macros) == 0 {
		return t.String(), nil
	}
	var out strings.Builder
	at := 0
	for _, m := range t.macros {
		value, err := m.expand(s)
		if err != nil {
			return "", err
		}
		out.WriteString(t.text[at:m.start])
		out.WriteString(value)
		at = m.end
	}
	out.WriteString(t.text[at:])
	return out.String(), nil
}

// data holds only the variables that the template names, so that rendering
// costs the same however many tasks have run.
func (t *Template) data(s *Scope) map[string]any {
	data := make(map[string]any, len(t.uses.variables))
	for _, name := range t.uses.variables {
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
		return s.Tasks, true
	case "vars":
		return s.Vars, true
	case "index":
		return s.Index, true
	}
	return nil, false
}

// A renderer is a copy of a template whose functions read one scope at a
// time. Go templates have no other way to hand a function its caller's state.
type renderer struct {
	source   *Template
	template *template.Template
	scope    *Scope
	random   *rand.Rand // made on first use in each rendering
}

func (t *Template) execute(out *strings.Builder, s *Scope, data any) error {
	if len(t.uses.scoped) == 0 {
		return t.parsed.Execute(out, data)
	}
	r, ok := t.renderers.Get().(*renderer)
	if !ok {
		clone, err := t.parsed.Clone()
		if err != nil {
			return err
		}
		r = &renderer{source: t}
		functions := make(template.FuncMap, len(t.uses.scoped))
		for _, name := range t.uses.scoped {
			functions[name] = r.function(name)
		}
		r.template = clone.Funcs(functions)
	}
	r.scope = s
	err := r.template.Execute(out, data)
	r.scope, r.random = nil, nil
	t.renderers.Put(r)
	return err
}

// compileMacros compiles a field that takes macros only.
func (s *site) compileMacros(text string) *Template {
	return &Template{text: text, macros: s.findMacros(text)}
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
	t.parsed, t.uses = s.parseTemplate(name, source)
	salt := fnv.New64a()
	_, _ = salt.Write([]byte(s.pointer)) // a hash never fails
	t.salt = salt.Sum64()
	return t
}
