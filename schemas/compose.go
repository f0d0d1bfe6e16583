package schemas

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// An ObjectSchema puts the JSON Schema of an object together from those of its members.
type ObjectSchema struct {
	// Closed forbids other members.
	Closed bool

	properties map[string]json.RawMessage
	required   []string
}

// Add gives the object a member. Its schema must be valid JSON.
func (o *ObjectSchema) Add(name string, schema json.RawMessage, required bool) {
	if o.properties == nil {
		o.properties = map[string]json.RawMessage{}
	}
	token := url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
	o.properties[name] = moved(schema, "/properties/"+token)
	if required {
		o.required = append(o.required, name)
	}
}

// Encode gives the schema.
func (o *ObjectSchema) Encode() json.RawMessage {
	schema := struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties,omitempty"`
		Required   []string                   `json:"required,omitempty"`
		Additional *bool                      `json:"additionalProperties,omitempty"`
	}{Type: "object", Properties: o.properties, Required: o.required}
	if o.Closed {
		schema.Additional = new(false)
	}
	text, _ := json.Marshal(schema) // its parts are valid
	return text
}

// ListOf gives the JSON Schema of a list from that of its items.
func ListOf(item json.RawMessage) json.RawMessage {
	return slices.Concat([]byte(`{"type":"array","items":`), moved(item, "/items"), []byte("}"))
}

// moved rewrites a schema's references to itself, for a place inside another schema.
func moved(schema json.RawMessage, pointer string) json.RawMessage {
	root, err := hujson.Parse(bytes.Clone(schema))
	if err != nil {
		return schema
	}
	moveRefs(&root, pointer)
	return root.Pack()
}

func moveRefs(schema *hujson.Value, pointer string) {
	switch v := schema.Value.(type) {
	case *hujson.Array:
		for i := range v.Elements {
			moveRefs(&v.Elements[i], pointer)
		}
	case *hujson.Object:
		if schema.Find("/$id") != nil {
			return // its references start from itself, wherever it is
		}
		for i := range v.Members {
			moveKeyword(v.Members[i].Name.Value.(hujson.Literal).String(), &v.Members[i].Value, pointer)
		}
	}
}

func moveKeyword(keyword string, value *hujson.Value, pointer string) {
	switch keyword {
	case "const", "default", "enum", "examples": // data, whatever its keys are
	case "$ref":
		if ref, ok := value.Value.(hujson.Literal); ok && (ref.String() == "#" || strings.HasPrefix(ref.String(), "#/")) {
			value.Value = hujson.String("#" + pointer + ref.String()[1:])
		}
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		if named, ok := value.Value.(*hujson.Object); ok {
			for i := range named.Members {
				moveRefs(&named.Members[i].Value, pointer)
			}
		}
	default:
		moveRefs(value, pointer)
	}
}
