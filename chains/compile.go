package chains

import (
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// maxTasks is the most tasks that a chain may hold, with those of all its bodies.
const maxTasks = 10_000

// maxDepth is how many bodies may stand one within the other.
const maxDepth = 16

// Options is what [Compile] needs to know about the installation.
type Options struct {
	// Toolsets are those installed beyond the built-in ones.
	Toolsets []string
	// Resolve finds a named body: a chain's name, or a path relative to the
	// file that names it. If it is nil, only the built-in chains can be named.
	Resolve func(name string, from Source) (Source, error)
	// ReadFile gives the text of a file that a chain names, as in {"file": "plan.md"},
	// by its path from that chain. If it is nil, only the built-in chains can name files.
	ReadFile func(path string, from Source) (Source, error)

	ignoresSecrets  bool // see [Bundle.HasSecrets]
	needsAllReached bool // a task that nothing leads to is an error
}

// Compile checks a chain file and builds its graph. It reports all that it
// finds, in file order, and then what it finds in the named bodies. The Graph
// is nil if any finding is an error.
func Compile(src Source, opts Options) (*Graph, schemas.Diagnostics) {
	return compile(src, opts, true)
}

func compile(src Source, opts Options, validate bool) (*Graph, schemas.Diagnostics) {
	l := newLinker(opts, validate)
	l.open = []string{src.Name}
	c, found := l.compileFile(src)
	if found = append(found, l.inBodies...); found.Err() != nil {
		return nil, found
	}
	c.graph.Links, c.graph.hasSecrets = l.links, l.hasSecrets
	bodies := c.bodies
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		if named := l.files[name]; named != nil {
			bodies = append(bodies, named.bodies...)
		}
	}
	return c.graph, append(found, findCommandLines(bodies)...)
}

// A compiler holds what all the bodies of one file share.
type compiler struct {
	*linker
	*findings
	graph    *Graph
	declared map[string]*Var
	bodies   []*body // each before those inside it
	height   int     // of the deepest body, named ones included
}

// compileFile gives nil for a file that cannot be read at all.
func (l *linker) compileFile(src Source) (*compiler, schemas.Diagnostics) {
	doc, found := schemas.Parse(src.Name, []byte(src.Text))
	if doc == nil {
		return nil, found
	}
	if refusal := l.measure(doc, keyOf(doc, "", "tasks"), 0); refusal != nil {
		return nil, append(found, *refusal)
	}
	if l.validate {
		found = append(found, doc.Validate(schemas.Chain)...)
	}
	found = append(found, l.include(doc, src)...)
	var file chainFile
	decodeErr := doc.Decode(&file)

	c := &compiler{linker: l, findings: &findings{doc: doc}}
	c.graph = &Graph{ID: file.ID, Description: file.Description, Source: src, TokenLimit: file.TokenLimit}
	budget := file.Budget
	c.graph.Budget = Budget{budget.Steps, budget.Tokens, budget.ToolCalls, c.duration("/budget/time", budget.Time), budget.USD}
	c.compileVars(file.Vars)
	c.graph.Tasks = c.compileBody(nil, "/tasks", file.Tasks)
	for _, b := range c.bodies {
		b.checkFlow()
	}
	slices.Sort(c.graph.RequiredSettings)
	c.graph.RequiredSettings = slices.Compact(c.graph.RequiredSettings)

	if decodeErr != nil && found.Err() == nil {
		found = append(found, doc.Errorf("", "write whole numbers with no fraction or exponent", "%v", decodeErr))
	}
	return c, c.after(found)
}

// measure counts the tasks of a list and its bodies, so that a file past a
// limit is refused before any work is spent on it.
func (l *linker) measure(doc *schemas.Document, list string, depth int) *schemas.Diagnostic {
	count := doc.Len(list)
	if count > 0 && depth > maxDepth {
		return new(doc.Errorf(list, tooDeepHint, tooDeep))
	}
	if room := maxTasks - l.tasks; count > room {
		return new(doc.Errorf(item(list, room), "split the work over several runs, or repeat a body with a map",
			"the chain and its bodies have more than the limit of 10,000 tasks"))
	}
	l.tasks += count
	for i := range count {
		run := keyOf(doc, item(list, i), "run")
		if run == "" {
			continue
		}
		bodies := []string{run}
		for _, lane := range doc.Keys(run) {
			bodies = append(bodies, member(run, lane))
		}
		for _, body := range bodies {
			if refusal := l.measure(doc, body, depth+1); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

const (
	tooDeep     = "bodies are nested deeper than the limit of 16"
	tooDeepHint = "run some of them one after another instead"
)

// keyOf points to a member whose key may be in any case, or gives "".
func keyOf(doc *schemas.Document, object, key string) string {
	for _, written := range doc.Keys(object) {
		if strings.EqualFold(written, key) {
			return object + "/" + written
		}
	}
	return ""
}
