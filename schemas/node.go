package schemas

import (
	"encoding/json"
	"strconv"
	"strings"
)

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
	end      int
	literal  []byte // a scalar as JSON
	text     string // a string, decoded
	parent   *node
	children []*node

	lines    []*node    // of a string that was written as an array
	included *inclusion // of a value that is written in another file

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
