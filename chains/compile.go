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
	var file chainFile
	decodeErr := doc.Decode(&file)
	if len(file.Tasks) > MaxTasks {
		return nil, append(found, doc.Errorf("/tasks", "split the work over several chains",
			"the chain has %d tasks, and the limit is 10,000", len(file.Tasks)))
	}
	if validate {
		found = append(found, doc.Validate(schemas.Chain)...)
	}
	if decodeErr != nil && found.Err() == nil {
		found = append(found, doc.Errorf("", "write whole numbers with no fraction or exponent", "%v", decodeErr))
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
