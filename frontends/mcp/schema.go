package mcp

import (
	"encoding/json"

	"github.com/catena/catena/schemas"
)

// resultField holds a result that is not an object, since most clients take only those.
const resultField = "result"

// asObject gives the schema of the structured content for that of a result.
func asObject(schema json.RawMessage) (_ json.RawMessage, wrapped bool) {
	var head struct {
		Type string `json:"type"`
	}
	if schema == nil || json.Unmarshal(schema, &head) == nil && head.Type == "object" {
		return schema, false
	}
	var wrapper schemas.ObjectSchema
	wrapper.Add(resultField, schema, true)
	return wrapper.Encode(), true
}
