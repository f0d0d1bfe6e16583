package config

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/catena/catena/schemas"
)

const indentStep = "  "

// patch makes in a user's file the changes that turn the JSON before into
// after. Comments, layout and keys that neither one has stay as they are.
func patch(file, before, after []byte) ([]byte, error) {
	text, err := schemas.DecodeText(file)
	if err != nil {
		return nil, err
	}
	crlf := bytes.Contains(text, []byte("\r\n"))
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	var trees [3]hujson.Value
	for i, data := range [][]byte{text, before, after} {
		if trees[i], err = hujson.Parse(data); err != nil {
			return nil, err
		}
	}
	merge(&trees[0], trees[1].Value, trees[2].Value, "")
	if text = trees[0].Pack(); crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text, nil
}

// merge changes target, whose line starts with indent, from before to after.
func merge(target *hujson.Value, before, after hujson.ValueTrimmed, indent string) {
	if before != nil && bytes.Equal(pack(before), pack(after)) {
		return
	}
	switch container := target.Value.(type) {
	case *hujson.Object:
		if after, ok := after.(*hujson.Object); ok {
			mergeObject(container, members(before), after.Members, indent)
			return
		}
	case *hujson.Array:
		if after, ok := after.(*hujson.Array); ok && allNamed(after.Elements) && allNamed(container.Elements) {
			mergeBackends(container, elements(before), after.Elements, indent)
			return
		}
	}
	target.Value = laidOut(after, indent)
}

func mergeObject(target *hujson.Object, before, after []hujson.ObjectMember, indent string) {
	for _, old := range before {
		at := memberIndex(target.Members, textOf(old.Name))
		if at < 0 || memberIndex(after, textOf(old.Name)) >= 0 {
			continue
		}
		// A section that lost its last setting may still hold what the user added.
		if section, ok := target.Members[at].Value.Value.(*hujson.Object); ok {
			mergeObject(section, members(old.Value.Value), nil, indent+indentStep)
			if len(section.Members) > 0 || !section.AfterExtra.IsStandard() {
				continue
			}
		}
		next := &target.AfterExtra
		if at+1 < len(target.Members) {
			next = &target.Members[at+1].Name.BeforeExtra
		}
		keepComments(target.Members[at].Name.BeforeExtra, next)
		target.Members = slices.Delete(target.Members, at, at+1)
	}
	for _, member := range after {
		var old hujson.ValueTrimmed
		if at := memberIndex(before, textOf(member.Name)); at >= 0 {
			old = before[at].Value.Value
		}
		if at := memberIndex(target.Members, textOf(member.Name)); at >= 0 {
			value := &target.Members[at].Value
			merge(value, old, member.Value.Value, indentOf(target.Members[at].Name.BeforeExtra, indent))
			continue
		}
		inner := indent + indentStep
		if len(target.Members) > 0 {
			inner = indentOf(target.Members[0].Name.BeforeExtra, indent)
		}
		member.Name.BeforeExtra = openLine(&target.AfterExtra, inner, indent)
		member.Value = hujson.Value{BeforeExtra: hujson.Extra(" "), Value: laidOut(member.Value.Value, inner)}
		target.Members = append(target.Members, member)
	}
}

func allNamed(items []hujson.Value) bool {
	return !slices.ContainsFunc(items, func(item hujson.Value) bool { return item.Find("/name") == nil })
}

// mergeBackends pairs the items of a list of backends or servers by their names.
func mergeBackends(target *hujson.Array, before, after []hujson.Value, indent string) {
	inner := indent + indentStep
	if len(target.Elements) > 0 {
		inner = indentOf(target.Elements[0].BeforeExtra, indent)
	}
	for at := len(target.Elements) - 1; at >= 0; at-- {
		if backendIndex(after, target.Elements[at]) < 0 {
			next := &target.AfterExtra
			if at+1 < len(target.Elements) {
				next = &target.Elements[at+1].BeforeExtra
			}
			keepComments(target.Elements[at].BeforeExtra, next)
			target.Elements = slices.Delete(target.Elements, at, at+1)
		}
	}
	merged := make([]hujson.Value, len(after))
	for i, item := range after {
		if at := backendIndex(target.Elements, item); at >= 0 {
			merged[i] = target.Elements[at]
			merge(&merged[i], before[backendIndex(before, item)].Value, item.Value, inner)
		} else {
			merged[i] = hujson.Value{BeforeExtra: openLine(&target.AfterExtra, inner, indent), Value: laidOut(item.Value, inner)}
		}
	}
	target.Elements = merged
}

// openLine returns what goes before a new last entry. Comments that stood
// before the closing bracket stay with the entry that they followed.
func openLine(closing *hujson.Extra, inner, outer string) hujson.Extra {
	comments := bytes.TrimRight(*closing, " \t\n")
	*closing = hujson.Extra("\n" + outer)
	return slices.Concat(comments, []byte("\n"+inner))
}

// keepComments hands the comments before a removed entry to what follows it.
func keepComments(removed hujson.Extra, next *hujson.Extra) {
	if removed.IsStandard() {
		return
	}
	if bytes.HasPrefix(*next, []byte("\n")) {
		removed = bytes.TrimRight(removed, " \t\n")
	}
	*next = slices.Concat(removed, *next)
}

// indentOf reads an entry's indentation from the space before it.
func indentOf(before hujson.Extra, outer string) string {
	if at := bytes.LastIndexByte(before, '\n'); at >= 0 && before[at:].IsStandard() {
		return string(before[at+1:])
	}
	return outer + indentStep
}

func laidOut(value hujson.ValueTrimmed, indent string) hujson.ValueTrimmed {
	var text bytes.Buffer
	if json.Indent(&text, pack(value), indent, indentStep) != nil {
		return value
	}
	indented, err := hujson.Parse(text.Bytes())
	if err != nil {
		return value
	}
	return indented.Value
}

func pack(value hujson.ValueTrimmed) []byte { return hujson.Value{Value: value}.Pack() }

func members(value hujson.ValueTrimmed) []hujson.ObjectMember {
	if object, ok := value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

func elements(value hujson.ValueTrimmed) []hujson.Value {
	if array, ok := value.(*hujson.Array); ok {
		return array.Elements
	}
	return nil
}

func textOf(value hujson.Value) string {
	literal, _ := value.Value.(hujson.Literal)
	return literal.String()
}

func memberIndex(list []hujson.ObjectMember, key string) int {
	return slices.IndexFunc(list, func(m hujson.ObjectMember) bool { return textOf(m.Name) == key })
}

// backendIndex takes validated backends, which all have a name.
func backendIndex(list []hujson.Value, backend hujson.Value) int {
	name := textOf(*backend.Find("/name"))
	return slices.IndexFunc(list, func(other hujson.Value) bool { return textOf(*other.Find("/name")) == name })
}
