package chains

import (
	"slices"

	"github.com/catena/catena/schemas"
)

// MaxTasks is the most tasks that a chain file may hold.
const MaxTasks = 10_000

// Options is what [Compile] needs to know about the installation.
type Options struct {
	// Toolsets are those installed beyond the built-in ones.
	Toolsets []string
	// Resolve finds a named body: a chain's name, or a path relative to the
	// file that names it. If it is nil, only the built-in chains can be named.
	Resolve func(name string, from Source) (Source, error)
}

// Compile checks a chain file and builds its graph. It reports all that it
// finds, in file order. The Graph is nil if any finding is an error.
func Compile(src Source, opts Options) (*Graph, schemas.Diagnostics) {
	return compile(src, opts, true)
}

func compile(src Source, opts Options, validate bool) (*Graph, schemas.Diagnostics) {
	doc, found := schemas.Parse(src.Name, []byte(src.Text))
	if doc == nil {
		return nil, found
	}
	if hasTooManyTasks(doc) {
		return nil, append(found, doc.Errorf(item("/tasks", MaxTasks), "split the work over several chains",
			"the chain has more than the limit of 10,000 tasks"))
	}
	if validate {
		found = append(found, doc.Validate(schemas.Chain)...)
	}
	var file chainFile
	if err := doc.Decode(&file); err != nil && found.Err() == nil {
		found = append(found, doc.Errorf("", "write whole numbers with no fraction or exponent", "%v", err))
	}

	c := newCompiler(doc, found, opts)
	c.graph = &Graph{ID: file.ID, Description: file.Description, Source: src, TokenLimit: file.TokenLimit}
	c.graph.Tasks = c.compileBody("/tasks", file.Tasks)
	slices.Sort(c.graph.RequiredSettings)
	c.graph.RequiredSettings = slices.Compact(c.graph.RequiredSettings)

	c.found.Sort()
	if c.found.Err() != nil {
		return nil, c.found
	}
	return c.graph, c.found
}

// hasTooManyTasks costs no decoding: the position of an item that is not there
// is that of its list.
func hasTooManyTasks(doc *schemas.Document) bool {
	return doc.Pos(item("/tasks", MaxTasks)) != doc.Pos("/tasks")
}

// A compiler holds what all the bodies of one file share.
type compiler struct {
	*findings
	graph    *Graph
	toolsets []string
}

func newCompiler(doc *schemas.Document, found schemas.Diagnostics, opts Options) *compiler {
	builtin := []string{schemas.FilesToolset, schemas.ShellToolset, schemas.WebToolset, schemas.EchoToolset, schemas.PrintToolset}
	return &compiler{findings: newFindings(doc, found), toolsets: append(builtin, opts.Toolsets...)}
}
