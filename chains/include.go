package chains

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// maxIncludedBytes bounds what a chain and its bodies take from files. A file counts each time that it is named.
const maxIncludedBytes = 16 << 20

// textFields are the fields of a task that hold a template, an instruction or
// an expression, as a branch's "if" does. Each may be an array of lines, or a file.
var textFields = []string{
	"/system_instruction", "/prompt_template", "/output_template", "/print",
	"/expr", "/schema_expr", "/over", "/dir", "/vars", "/tools/args_expr", "/examples/expr",
}

// An includer brings each text and schema of one chain file into its plain form.
// It is the one place where the files that a chain names are read.
type includer struct {
	*linker
	*findings
	from Source
}

// include follows validation, which settles how keys are spelt.
func (l *linker) include(doc *schemas.Document, from Source) schemas.Diagnostics {
	in := includer{l, &findings{doc: doc}, from}
	doc.JoinLines("/description")
	for _, name := range doc.Keys("/vars") {
		in.schema(member("/vars", name))
		doc.JoinLines(member("/vars", name) + "/description")
	}
	in.list("/tasks")
	return in.found
}

func (in includer) list(pointer string) {
	for i := range in.doc.Len(pointer) {
		in.task(item(pointer, i))
	}
}

func (in includer) task(pointer string) {
	in.doc.JoinLines(pointer + "/description")
	for _, field := range textFields {
		in.text(pointer + field)
	}
	in.schema(pointer + "/output_schema")
	in.examples(pointer + "/examples")
	branches, run := pointer+"/transition/branches", pointer+"/run"
	for i := range in.doc.Len(branches) {
		in.text(item(branches, i) + "/if")
	}
	in.list(run)
	for _, lane := range in.doc.Keys(run) {
		in.list(member(run, lane))
	}
}

func (in includer) text(pointer string) {
	in.doc.JoinLines(pointer)
	name := in.doc.Text(pointer + "/file")
	if name == "" {
		if slices.Contains(in.doc.Keys(pointer), "file") {
			in.errorf(pointer+"/file", `write a path from the chain's folder, such as "prompts/plan.md"`, `"file" needs a value`)
		}
		return
	}
	file, err := in.read(name)
	if err != nil {
		in.unread(pointer, err)
		return
	}
	in.doc.IncludeText(pointer, file.Name, schemas.AsTyped(file.Text))
}

func (in includer) schema(pointer string) {
	name := schemaFile(in.doc, pointer)
	if name == "" {
		return
	}
	file, err := in.read(name)
	switch {
	case errors.Is(err, errNotStored):
		return // its run took the object itself for the schema
	case err != nil:
		in.unread(pointer, err)
		return
	}
	schema, found := schemas.Parse(file.Name, []byte(file.Text))
	in.found = append(in.found, found...)
	switch {
	case schema == nil:
	case schema.Keys("") == nil:
		in.add(schema.Errorf("", schemaHint, "this is not a JSON Schema: it must be an object"))
	case schemaFile(schema, "") != "":
		in.add(schema.Errorf("", "name that file in the chain", "a schema's file cannot name another"))
	default:
		in.doc.Include(pointer, schema)
	}
}

// schemaFile gives the path that stands in place of a schema, or "". An object with
// any other key, or whose "file" has neither folder nor extension, is a schema itself.
func schemaFile(doc *schemas.Document, pointer string) string {
	name := doc.Text(pointer + "/file")
	hasOthers := slices.ContainsFunc(doc.Keys(pointer), func(key string) bool { return key != "file" && !strings.HasPrefix(key, "//") })
	if hasOthers || !strings.ContainsAny(name, "./") {
		return ""
	}
	return name
}

func (in includer) read(name string) (Source, error) {
	if path.IsAbs(name) || filepath.IsAbs(name) || strings.HasPrefix(name, "~/") {
		return Source{}, fmt.Errorf("the path %q is not relative to the chain\nkeep the file in the chain's folder or project, and write its path from the chain", name)
	}
	if in.included > maxIncludedBytes {
		return Source{}, errIncludesTooMuch
	}
	file, err := in.find(linkKey{in.from.Name, name, true}, in.from, in.readFile)
	in.included += len(file.Text)
	switch {
	case err != nil:
		return Source{}, err
	case in.included > maxIncludedBytes:
		return Source{}, errIncludesTooMuch
	case strings.TrimSpace(file.Text) == "":
		return Source{}, fmt.Errorf("the file %q is empty\nwrite its text, or remove this field", name)
	}
	return file, nil
}

var errIncludesTooMuch = errors.New("the chain and its bodies take more than the limit of 16 MiB from files\ngive bulk data to the run as its input")

// unread takes the second line of an error for its hint.
func (in includer) unread(pointer string, err error) {
	message, hint, _ := strings.Cut(err.Error(), "\n")
	in.errorf(pointer, hint, "%s", message)
}

// Standalone gives the chain's text with that of its files written in, so that a copy of it needs none of them.
func (g *Graph) Standalone() string { return g.Bundle().document().Inlined() }

// document gives the chain in its plain form, or nil if it is not JSON.
func (b Bundle) document() *schemas.Document {
	doc, _ := schemas.Parse(b.Chain.Name, []byte(b.Chain.Text))
	if doc != nil {
		// What these find was reported when the chain was compiled.
		_ = doc.Validate(schemas.Chain)
		_ = newLinker(b.Options(), false).include(doc, b.Chain)
	}
	return doc
}
