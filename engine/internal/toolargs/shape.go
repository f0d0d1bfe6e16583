package toolargs

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A shape is the part of a JSON Schema that says what a value means.
type shape struct {
	Type       typeList                   `json:"type"`
	Properties map[string]json.RawMessage `json:"properties"`
	Required   []string                   `json:"required"`
	Items      json.RawMessage            `json:"items"`

	Ref   string            `json:"$ref"`
	AllOf []json.RawMessage `json:"allOf"`
	AnyOf []json.RawMessage `json:"anyOf"`
	OneOf []json.RawMessage `json:"oneOf"`

	// These only say whether null is allowed.
	Others   json.RawMessage   `json:"additionalProperties"`
	Nullable bool              `json:"nullable"` // as OpenAPI has it
	Const    json.RawMessage   `json:"const"`
	Enum     []json.RawMessage `json:"enum"`

	root *root
}

// A root is a whole schema, in which a $ref is looked up.
type root struct {
	schema json.RawMessage
	found  map[string]json.RawMessage // by $ref, since each element of a list asks again
}

type typeList []string

func (l *typeList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// shapes holds the schemas that have been read, by their text. There are as many as tools have.
var shapes sync.Map

func readShape(schema json.RawMessage) shape {
	if known, ok := shapes.Load(string(schema)); ok {
		return known.(shape)
	}
	var s shape
	_ = json.Unmarshal(schema, &s) // what cannot be read constrains nothing
	shapes.Store(string(schema), s)
	return s
}

func (s shape) part(schema json.RawMessage) shape {
	part := readShape(schema)
	part.root = s.root
	return part
}

func (s shape) allows(kind string) bool {
	return len(s.Type) == 0 || kind == "null" && s.Nullable || slices.Contains(s.Type, kind) || kind == "integer" && slices.Contains(s.Type, "number")
}

// alternatives gives the shapes that a value may have, through anyOf, oneOf and $ref.
// Met holds each $ref that has been followed: its shapes are among them already.
func (s shape) alternatives(met map[string]bool) (all []shape) {
	var parts []json.RawMessage
	switch {
	case len(s.Type) > 0 || len(s.Properties) > 0 || len(s.Items) > 0:
		return []shape{s}
	case met[s.Ref]:
		return nil
	case s.Ref != "":
		met[s.Ref] = true
		parts = append(parts, s.root.lookUp(s.Ref))
	case len(s.AnyOf)+len(s.OneOf) > 0:
		parts = slices.Concat(s.AnyOf, s.OneOf)
	case len(s.AllOf) == 1: // how a $ref was given a description before draft 2019
		parts = s.AllOf
	default:
		return []shape{s}
	}
	for _, part := range parts {
		all = append(all, s.part(part).alternatives(met)...)
	}
	if s.Nullable {
		all = append(all, shape{Type: typeList{"null"}})
	}
	return all
}

// union gives a shape that allows the types of all these.
func union(alternatives []shape) (either shape) {
	for _, a := range alternatives {
		if len(a.Type) == 0 {
			return shape{}
		}
		either.Nullable = either.Nullable || a.Nullable
		for _, kind := range a.Type {
			if !slices.Contains(either.Type, kind) {
				either.Type = append(either.Type, kind)
			}
		}
	}
	return either
}

func (s shape) memberTakesNull(name string) bool {
	schema, declared := s.Properties[name]
	if !declared {
		schema = s.Others
	}
	return s.takesNull(schema, map[string]bool{})
}

// takesNull reports whether null fits a part of the schema. Known holds the answer for each $ref met.
func (s shape) takesNull(schema json.RawMessage, known map[string]bool) bool {
	part := s.part(schema)
	takes := func(schema json.RawMessage) bool { return s.takesNull(schema, known) }
	refuses := func(schema json.RawMessage) bool { return !takes(schema) }
	switch {
	case part.Nullable:
		return true
	case string(schema) == "false", !part.allows("null"),
		part.Const != nil && !isNull(part.Const),
		part.Enum != nil && !slices.ContainsFunc(part.Enum, isNull),
		part.AnyOf != nil && !slices.ContainsFunc(part.AnyOf, takes),
		part.OneOf != nil && !slices.ContainsFunc(part.OneOf, takes),
		slices.ContainsFunc(part.AllOf, refuses):
		return false
	case part.Ref == "":
		return true
	}
	if _, met := known[part.Ref]; !met {
		known[part.Ref] = false // for a $ref that leads back to itself
		known[part.Ref] = takes(s.root.lookUp(part.Ref))
	}
	return known[part.Ref]
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

// lookUp follows a $ref such as "#/$defs/owner". It gives nil, which allows anything, for one that leads nowhere.
func (r *root) lookUp(ref string) json.RawMessage {
	if found, known := r.found[ref]; known {
		return found
	}
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	found := r.schema
	for _, step := range strings.Split(pointer, "/")[1:] {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(found, &members) // what is no object has no members
		found = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	r.found[ref] = found
	return found
}
