package chains

import (
	"path"
	"slices"
	"strings"
)

// The keywords of JSON Schema, from draft 4 on, by what their values are.
var (
	keywordsOfSchemas = []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema",
	}
	keywordsOfNamedSchemas = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
	schemaKeywords         = slices.Concat(keywordsOfSchemas, keywordsOfNamedSchemas, []string{
		"type", "default", "description", "title", "examples", "enum", "const", "required", "format", "pattern",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties",
		"dependencies", "dependentRequired", "deprecated", "readOnly", "writeOnly", "contentEncoding", "contentMediaType",
		"$schema", "$id", "$ref", "$anchor", "$comment", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary",
	})
)

// checkKeywords reports the keys of a schema that mean nothing, which JSON Schema
// lets pass. With no hint for them, it reports only those that are misspelt keywords.
func (c *compiler) checkKeywords(pointer, hint string) {
	for i := range c.doc.Len(pointer) {
		c.checkKeywords(item(pointer, i), hint)
	}
	for _, key := range c.doc.Keys(pointer) {
		at := member(pointer, key)
		switch {
		case slices.Contains(keywordsOfSchemas, key):
			c.checkKeywords(at, hint)
		case slices.Contains(keywordsOfNamedSchemas, key):
			for _, name := range c.doc.Keys(at) {
				c.checkKeywords(member(at, name), hint)
			}
		case slices.Contains(schemaKeywords, key), strings.HasPrefix(key, "//"), strings.HasPrefix(key, "x-"):
		case (key == "secret" || key == "env") && path.Dir(pointer) == "/vars":
		case key == "file" && c.doc.Text(at) != "":
			if schemaFile(c.doc, pointer) == "" || !isWholeSchema(pointer) {
				c.warnf(at, `to keep a whole schema in a file, write {"file": "NAME.json"} with no other key`, `"file" is not a keyword of JSON Schema, so it has no effect`)
			}
		default:
			if hint := c.suggest(key, schemaKeywords, hint); hint != "" {
				c.warnf(at, hint, "%q is not a keyword of JSON Schema, so it has no effect", key)
			}
		}
	}
}

// isWholeSchema tells a task's or a variable's schema from a part of one.
func isWholeSchema(pointer string) bool {
	return strings.HasSuffix(pointer, "/output_schema") || path.Dir(pointer) == "/vars"
}

// checkVars checks the declarations of the chain's variables.
func (b *body) checkVars() {
	for _, v := range b.graph.Vars {
		pointer := member("/vars", v.Name)
		b.checkKeywords(pointer, `a variable is a schema, with keys such as "type", "default", "enum" and "description"`)
		b.checkLiteral(pointer+"/default", asTyped, `a default is a fixed value; compute one in an eval task`)
	}
}
