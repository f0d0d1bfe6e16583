package schemas

import (
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A normalizer rewrites a document into the one spelling that its schema takes.
type normalizer struct {
	*source
	foldCase bool
	found    Diagnostics
}

func (z *normalizer) normalize(n *node, sh shape) {
	if len(sh) == 0 {
		return
	}
	switch n.kind {
	case objectNode:
		z.normalizeMembers(n, sh)
	case arrayNode:
		items := sh.items()
		for _, item := range n.children {
			z.normalize(item, items)
		}
	case numberNode:
		// JSON Schema calls 3.0 an integer, and encoding/json does not.
		if sh.hasType("integer") && strings.ContainsAny(string(n.literal), ".eE") {
			if exact, ok := new(big.Rat).SetString(string(n.literal)); ok && exact.IsInt() {
				n.literal = []byte(exact.RatString())
			}
		}
	}
}

func (z *normalizer) normalizeMembers(object *node, sh shape) {
	members := object.children
	object.children, object.byKey = members[:0], nil
	for _, member := range members {
		if !sh.has(member.key) {
			if sh.skips(member.key) {
				continue
			}
			if z.foldCase && sh.closed() {
				member.key = sh.spelling(member.key)
			}
		}
		inner := sh.member(member.key)
		if inner.readsAsAbsent(member) {
			object.blank = append(object.blank, member)
			continue
		}
		if first := object.child(member.key); first != nil {
			z.found = append(z.found, z.repeatedKey(first, member))
			continue
		}
		z.normalize(member, inner)
		object.add(member)
	}
}

// skips reports whether a key is a comment or an extension in this object. In
// a free-form one, such as a tool's arguments, it is data.
func (sh shape) skips(key string) bool {
	if key != "$schema" && !strings.HasPrefix(key, "//") && !strings.HasPrefix(key, "x-") {
		return false
	}
	return slices.ContainsFunc(sh, func(s *jsonschema.Schema) bool { return matchesPattern(s, key) })
}

// spelling returns the property that differs from key only by case, or key.
func (sh shape) spelling(key string) string {
	for _, s := range sh {
		for name := range s.Properties {
			if strings.EqualFold(name, key) {
				return name
			}
		}
	}
	return key
}

// readsAsAbsent reports whether a member holds what Go writes for a field that
// was never set, in a place where that value means nothing else.
func (sh shape) readsAsAbsent(member *node) bool {
	if len(sh) == 0 {
		return false
	}
	isEmptyText := member.kind == stringNode && member.text == "" &&
		(sh.hasType("string") || slices.ContainsFunc(sh, func(s *jsonschema.Schema) bool { return len(s.Enum) > 0 }))
	if member.kind != nullNode && !isEmptyText {
		return false
	}
	return sh[0].Validate(member.value()) != nil
}
