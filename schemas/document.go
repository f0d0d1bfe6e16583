// Package schemas holds the JSON Schemas of the files that users write, reads
// those files with their positions, and words what is wrong with them. What a
// well-formed file means is left to the package that uses it.
package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Document is a parsed file that knows where each of its values stands.
// [Document.Validate] changes it; its other methods may run at the same time
// as each other.
type Document struct {
	*source
	root *node
}

// Decode stores the document in v as [json.Unmarshal] does, with numbers as
// [json.Number]. It skips a value of the wrong type and goes on, so that later
// checks can still run, and then returns the first such error.
func (d *Document) Decode(v any) error {
	decoder := json.NewDecoder(bytes.NewReader(d.root.appendJSON(make([]byte, 0, len(d.text)))))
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
	return d.pos(n.offset)
}

// Errorf returns an error at the value that pointer names.
func (d *Document) Errorf(pointer, hint, format string, args ...any) Diagnostic {
	n, _ := d.root.find(pointer)
	return d.errorf(n.offset, hint, format, args...)
}

// Warnf returns a warning at the value that pointer names.
func (d *Document) Warnf(pointer, hint, format string, args ...any) Diagnostic {
	n, _ := d.root.find(pointer)
	return d.diagnostic(Warning, n.offset, hint, fmt.Sprintf(format, args...))
}

// ErrorAt returns an error inside a string, offset bytes into its decoded value.
func (d *Document) ErrorAt(pointer string, offset int, hint, message string) Diagnostic {
	return d.diagnostic(Error, d.inString(pointer, offset), hint, message)
}

// WarnAt is [Document.ErrorAt] for a warning.
func (d *Document) WarnAt(pointer string, offset int, hint, message string) Diagnostic {
	return d.diagnostic(Warning, d.inString(pointer, offset), hint, message)
}

// inString turns an offset in a decoded string into one in the file.
func (d *Document) inString(pointer string, offset int) int {
	n, found := d.root.find(pointer)
	if !found || n.kind != stringNode || offset < 0 {
		return n.offset
	}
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

type nodeKind string

// The kinds bear JSON Schema's names for them.
const (
	nullNode    nodeKind = "null"
	booleanNode nodeKind = "boolean"
	numberNode  nodeKind = "number"
	stringNode  nodeKind = "string"
	arrayNode   nodeKind = "array"
	objectNode  nodeKind = "object"
)

// A node is one JSON value, and its key if its parent is an object.
type node struct {
	kind     nodeKind
	offset   int
	literal  []byte // a scalar as JSON
	text     string // a string, decoded
	parent   *node
	children []*node

	key       string
	keyOffset int
	byKey     map[string]*node // only for objects too large to scan
	blank     []*node          // members that read as absent
}

const maxScannedKeys = 16

// add makes child the last member of an object.
func (n *node) add(child *node) {
	n.children = append(n.children, child)
	switch {
	case n.byKey != nil:
		n.byKey[child.key] = child
	case len(n.children) > maxScannedKeys:
		n.byKey = make(map[string]*node)
		for _, c := range n.children {
			n.byKey[c.key] = c
		}
	}
}

// child returns an object's member or an array's item, or nil.
func (n *node) child(name string) *node {
	if n.kind == arrayNode {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.children) {
			return n.children[i]
		}
		return nil
	}
	if n.byKey != nil {
		return n.byKey[name]
	}
	for _, c := range n.children {
		if c.key == name {
			return c
		}
	}
	return nil
}

// find follows a JSON pointer as far as it leads.
func (n *node) find(pointer string) (nearest *node, found bool) {
	if pointer == "" {
		return n, true
	}
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		next := n.child(unescapeToken(token))
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, true
}

func unescapeToken(token string) string {
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}

// value gives the node in the form that the validator takes.
func (n *node) value() any {
	switch n.kind {
	case objectNode:
		members := make(map[string]any, len(n.children))
		for _, c := range n.children {
			members[c.key] = c.value()
		}
		return members
	case arrayNode:
		items := make([]any, len(n.children))
		for i, c := range n.children {
			items[i] = c.value()
		}
		return items
	case stringNode:
		return n.text
	case numberNode:
		return json.Number(n.literal)
	case booleanNode:
		return n.literal[0] == 't'
	}
	return nil
}

func (n *node) appendJSON(out []byte) []byte {
	if n.literal != nil {
		return append(out, n.literal...)
	}
	brackets := "[]"
	if n.kind == objectNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, c := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == objectNode {
			key, _ := json.Marshal(c.key) // a string always marshals
			out = append(append(out, key...), ':')
		}
		out = c.appendJSON(out)
	}
	return append(out, brackets[1])
}
