// Package schemas holds the JSON Schemas of the files that users write, reads
// those files with their positions, and words what is wrong with them. What a
// well-formed file means is left to the package that uses it.
package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// A Document is a parsed file that knows where each of its values stands.
// Validating, joining and including change it; its other methods
// may run at the same time as each other.
type Document struct {
	*source
	root     *node
	includes []*node
}

// Decode stores the document in v as [json.Unmarshal] does, with numbers as
// [json.Number]. It skips a value of the wrong type and goes on, so that later
// checks can still run, and then returns the first such error.
func (d *Document) Decode(v any) error { return d.DecodeAt("", v) }

// DecodeAt is [Document.Decode] for the value at a JSON pointer. With none there, it leaves v alone.
func (d *Document) DecodeAt(pointer string, v any) error {
	n, found := d.root.find(pointer)
	if !found {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(n.appendJSON(make([]byte, 0, max(n.end-n.offset, 0)))))
	decoder.UseNumber()
	return decoder.Decode(v)
}

// Keys returns the keys of the object at a JSON pointer, in file order.
func (d *Document) Keys(pointer string) []string {
	n, found := d.root.find(pointer)
	if !found || n.kind != objectNode {
		return nil
	}
	keys := make([]string, len(n.children))
	for i, member := range n.children {
		keys[i] = member.key
	}
	return keys
}

// Text returns the string at pointer, or "" if there is none.
func (d *Document) Text(pointer string) string {
	if n, found := d.root.find(pointer); found && n.kind == stringNode {
		return n.text
	}
	return ""
}

// Len returns the length of the array at a JSON pointer, or 0 if there is none.
func (d *Document) Len(pointer string) int {
	if n, found := d.root.find(pointer); found && n.kind == arrayNode {
		return len(n.children)
	}
	return 0
}

// Pos returns the position of the value at a JSON pointer, or of its nearest
// parent that exists.
func (d *Document) Pos(pointer string) Pos {
	n, _ := d.root.find(pointer)
	return d.sourceOf(n).pos(n.offset)
}

// Errorf returns an error at the value that pointer names.
func (d *Document) Errorf(pointer, hint, format string, args ...any) Diagnostic {
	n, _ := d.root.find(pointer)
	return d.sourceOf(n).errorf(n.offset, hint, format, args...)
}

// Warnf returns a warning at the value that pointer names.
func (d *Document) Warnf(pointer, hint, format string, args ...any) Diagnostic {
	n, _ := d.root.find(pointer)
	return d.sourceOf(n).diagnostic(Warning, n.offset, hint, fmt.Sprintf(format, args...))
}

// ErrorAt returns an error inside a string, offset bytes into its decoded value.
func (d *Document) ErrorAt(pointer string, offset int, hint, message string) Diagnostic {
	file, at := d.inside(pointer, offset)
	return file.diagnostic(Error, at, hint, message)
}

// WarnAt is [Document.ErrorAt] for a warning.
func (d *Document) WarnAt(pointer string, offset int, hint, message string) Diagnostic {
	file, at := d.inside(pointer, offset)
	return file.diagnostic(Warning, at, hint, message)
}

// inside finds where an offset in a value is written.
func (d *Document) inside(pointer string, offset int) (file *source, at int) {
	n, found := d.root.find(pointer)
	switch {
	case found && n.included != nil:
		return n.included.source, n.included.start + max(0, min(offset, len(n.text)))
	case !found || n.kind != stringNode || offset < 0:
		return d.sourceOf(n), n.offset
	}
	for i, line := range n.lines {
		if offset <= len(line.text) || i == len(n.lines)-1 {
			return d.sourceOf(n), line.inString(offset)
		}
		offset -= len(line.text) + len("\n")
	}
	return d.sourceOf(n), n.inString(offset)
}

// inString turns an offset in a decoded string into one in the file.
func (n *node) inString(offset int) int {
	offset = min(offset, len(n.text))
	if len(n.literal) == len(n.text)+len(`""`) {
		return n.offset + 1 + offset
	}
	at := 1
	for decoded := 0; decoded < offset; {
		r, size := utf8.DecodeRuneInString(n.text[decoded:])
		decoded += size
		switch {
		case n.literal[at] != '\\':
			at += size
		case n.literal[at+1] == 'u':
			at += len(`\u0000`) * utf16.RuneLen(r)
		default:
			at += len(`\n`)
		}
	}
	return n.offset + at
}
