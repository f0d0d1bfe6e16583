package chains

import (
	"encoding/json"
	"strings"
)

func (c *compiler) compileVars(written map[string]json.RawMessage) {
	names := c.doc.Keys("/vars")
	c.declared = make(map[string]*Var, len(names))
	for _, name := range names {
		v := c.compileVar(name, written[name])
		c.graph.Vars, c.declared[name] = append(c.graph.Vars, v), &v
	}
}

func (c *compiler) compileVar(name string, text json.RawMessage) Var {
	pointer := member("/vars", name)
	if name == "" || strings.ContainsAny(name, "=|{} \t\r\n") {
		c.errorf(pointer, "use letters, digits, _ and -", "%q cannot be the name of a variable", name)
	}
	schema, err := CompileSchema(text)
	c.badSchema(pointer, err)
	v := Var{Name: name, Schema: schema, Required: true}
	value, _ := DecodeJSON(text) // the parser has read it
	fields, _ := value.(map[string]any)
	v.Description, _ = fields["description"].(string)
	if fallback, has := fields["default"]; has {
		v.Default, v.Required = fallback, false
	}
	if v.Schema != nil && !v.Required {
		if err := v.Schema.Check(v.Default); err != nil {
			c.errorf(pointer+"/default", "change the default or the schema", "the default of %q breaks its own schema: %v", name, err)
		}
	}
	c.compileSecret(&v, pointer, fields)
	return v
}

const schemaHint = `a JSON Schema looks like {"type": "object", "properties": {"name": {"type": "string"}}}`

// badSchema reports an error of [CompileSchema], if there is one.
func (c *compiler) badSchema(pointer string, err error) {
	if err != nil {
		c.problem(pointer, problem{hint: schemaHint, message: "this is not a JSON Schema: " + err.Error()})
	}
}

// hasVar reports whether [Scope.Vars] can hold a name in this body.
func (b *body) hasVar(name string) bool { return b.declaresVar(name) || b.varsAreOpen() }

func (b *body) declaresVar(name string) bool {
	return b != nil && (b.declared[name] != nil || b.outer != nil && (b.outer.given.has(name) || b.outer.declaresVar(name)))
}

// varsAreOpen reports whether a task around the body computes the names of its variables.
func (b *body) varsAreOpen() bool {
	return b != nil && b.outer != nil && (b.outer.given.open || b.outer.varsAreOpen())
}

// overridesVar reports whether a task around the body may give a variable a new value.
func (b *body) overridesVar(name string) bool {
	return b.outer != nil && (b.outer.given.open || b.outer.given.has(name) || b.outer.overridesVar(name))
}

// varNames gives the candidates for a "did you mean", while those are still made.
func (b *body) varNames() (names []string) {
	if b == nil || b.suggestions >= maxSuggestions {
		return nil
	}
	for _, v := range b.graph.Vars {
		names = append(names, v.Name)
	}
	for task := b.outer; task != nil; task = task.outer {
		for _, key := range task.given.known {
			names = append(names, key.name)
		}
	}
	return names
}
