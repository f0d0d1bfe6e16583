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

	// These only say whether null is allowed.
	Others   json.RawMessage   `json:"additionalProperties"`
	Nullable bool              `json:"nullable"` // as OpenAPI has it
	Const    json.RawMessage   `json:"const"`
	Enum     []json.RawMessage `json:"enum"`
	Ref      string            `json:"$ref"`
	AllOf    []json.RawMessage `json:"allOf"`
	AnyOf    []json.RawMessage `json:"anyOf"`
	OneOf    []json.RawMessage `json:"oneOf"`

	// root is the whole schema, in which a $ref is looked up.
	root json.RawMessage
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
		known[part.Ref] = takes(s.lookUp(part.Ref))
	}
	return known[part.Ref]
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

// lookUp follows a $ref such as "#/$defs/owner". It gives nil, which allows anything, for one that leads nowhere.
func (s shape) lookUp(ref string) json.RawMessage {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	found := s.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(found, &members) // what is no object has no members
		found = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return found
}
