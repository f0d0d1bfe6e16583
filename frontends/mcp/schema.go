package mcp

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/catena/catena/chains"
)

// resultField holds a result that is not an object, since most clients take only those.
const resultField = "result"

type objectSchema struct {
	Type       string                     `json:"type"`
	Properties map[string]json.RawMessage `json:"properties"`
	Required   []string                   `json:"required,omitempty"`
	Additional *bool                      `json:"additionalProperties,omitempty"`
}

func (o *objectSchema) add(name string, schema json.RawMessage, required bool) {
	token := url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
	o.Properties[name] = moved(schema, "/properties/"+token)
	if required {
		o.Required = append(o.Required, name)
	}
}

func (o *objectSchema) encode() json.RawMessage {
	text, _ := json.Marshal(o) // its parts come from a compiled chain
	return text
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

// asObject gives the schema of the structured content for that of a result.
func asObject(schema json.RawMessage) (_ json.RawMessage, wrapped bool) {
	var head struct {
		Type string `json:"type"`
	}
	if schema == nil || json.Unmarshal(schema, &head) == nil && head.Type == "object" {
		return schema, false
	}
	wrapper := objectSchema{Type: "object", Properties: map[string]json.RawMessage{}}
	wrapper.add(resultField, schema, true)
	return wrapper.encode(), true
}

// outputOf gives the schema of what some tasks yield, or nil unless all that can end them agree.
func outputOf(tasks []*chains.Task) json.RawMessage {
	var shapes []json.RawMessage
	for _, task := range tasks {
		ends := len(task.Branches) == 0 || slices.ContainsFunc(task.Branches, func(b chains.Branch) bool { return b.Goto == nil })
		if ends && task.Handler != chains.RaiseError {
			shapes = append(shapes, outputOfTask(task))
		}
	}
	if shapes = slices.CompactFunc(shapes, slices.Equal); len(shapes) != 1 {
		return nil
	}
	return shapes[0]
}

func outputOfTask(task *chains.Task) json.RawMessage {
	switch {
	case task.OutputTemplate != nil, slices.ContainsFunc(task.Branches, func(b chains.Branch) bool { return b.Compose != nil }):
		return nil
	case task.OutputSchema != nil:
		return task.OutputSchema.JSON
	}
	switch task.Handler {
	case chains.PromptToInt:
		return json.RawMessage(`{"type":"integer"}`)
	case chains.Chain:
		return outputOfBody(task.Body)
	case chains.Map:
		return slices.Concat([]byte(`{"type":"array","items":`), moved(outputOfLane(task, task.Body), "/items"), []byte("}"))
	case chains.Parallel:
		lanes := objectSchema{Type: "object", Properties: map[string]json.RawMessage{}}
		for _, lane := range task.Lanes {
			lanes.add(lane.Name, outputOfLane(task, lane.Body), true)
		}
		return lanes.encode()
	}
	return nil
}

func outputOfLane(task *chains.Task, body *chains.Body) json.RawMessage {
	if shape := outputOfBody(body); shape != nil && !task.Collect {
		return shape
	}
	return json.RawMessage("{}")
}

func outputOfBody(body *chains.Body) json.RawMessage {
	if body.Chain != nil {
		return outputOf(body.Chain.Tasks)
	}
	return outputOf(body.Tasks)
}
