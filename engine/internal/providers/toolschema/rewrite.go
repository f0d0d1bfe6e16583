package toolschema

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// child rewrites a schema within another.
func (r *rewriter) child(raw json.RawMessage, depth int) json.RawMessage {
	open := len(r.open)
	defer func() { r.open = r.open[:open] }()
	return r.rewrite(r.resolve(raw, depth+1), depth+1).encode()
}

func (r *rewriter) rewrite(s object, depth int) object {
	if value := s.take("const"); value != nil {
		s.set("enum", encode([]json.RawMessage{value}))
	}
	// Earlier drafts say with a flag that the plain bound is exclusive.
	for _, bound := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if as[bool](s.get(bound[0])) && s.get(bound[1]) != nil {
			s.set(bound[0], s.take(bound[1]))
		}
	}
	s = slices.DeleteFunc(s, func(m member) bool { return !wellFormed(m) })
	types := typesOf(s)
	if len(types) > 1 && r.dialect != Arguments {
		s, types = splitTypes(s, types), nil
	}
	switch len(types) {
	case 0:
		s.take("type")
	case 1:
		s.set("type", encode(types[0]))
	default:
		s.set("type", encode(types))
	}
	if slices.Contains(types, "array") {
		unifyItems(&s)
	}
	if r.dialect != Arguments {
		r.narrow(&s, types)
	}
	for i, m := range s {
		s[i].value = r.keyword(m, depth)
	}
	tidyRequired(&s, r.dialect != Arguments)
	return s
}

// keyword rewrites the schemas in a keyword's value.
func (r *rewriter) keyword(m member, depth int) json.RawMessage {
	switch m.key {
	case "properties", "patternProperties", "dependentSchemas":
		named, _ := parse(m.value)
		named = slices.DeleteFunc(named, func(p member) bool { return string(p.value) == "false" })
		for i, p := range named {
			r.size += len(p.key)
			named[i].value = r.child(p.value, depth)
		}
		return named.encode()
	case "anyOf", "prefixItems":
		choices := list(m.value)
		for i, choice := range choices {
			choices[i] = r.child(choice, depth)
		}
		return encode(choices)
	case "items":
		return r.child(m.value, depth)
	case "additionalProperties", "unevaluatedProperties", "additionalItems", "propertyNames", "contains", "not", "if", "then", "else":
		if m.value[0] == '{' {
			return r.child(m.value, depth)
		}
	}
	r.size += len(m.key) + len(m.value)
	return m.value
}

// wellFormed reports whether a keyword's value is of the kind that it must be.
func wellFormed(m member) bool {
	switch first := m.value[0]; m.key {
	case "description", "title", "format", "pattern":
		return first == '"'
	case "enum", "anyOf", "prefixItems":
		return len(list(m.value)) > 0
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems":
		return first == '-' || first >= '0' && first <= '9'
	}
	return true
}

// typesOf returns the types that a schema names, or else the one that it implies.
func typesOf(s object) []string {
	types := append(as[[]string](s.get("type")), as[string](s.get("type")))
	types = slices.DeleteFunc(types, func(name string) bool {
		return !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
	})
	switch {
	case len(types) > 0:
		return types
	case s.get("properties") != nil:
		return []string{"object"}
	case s.get("items") != nil, s.get("prefixItems") != nil:
		return []string{"array"}
	case s.get("enum") != nil && !slices.ContainsFunc(list(s.get("enum")), func(v json.RawMessage) bool { return v[0] != '"' }):
		return []string{"string"}
	}
	return nil
}

// splitTypes turns a list of types into alternatives, each with its own keywords.
func splitTypes(s object, types []string) object {
	s.take("type")
	var choices []json.RawMessage
	for _, name := range types {
		choice := object{{"type", encode(name)}}
		var own []string
		switch name {
		case "object":
			own = []string{"properties", "required", "additionalProperties"}
		case "array":
			own = []string{"items", "prefixItems", "minItems", "maxItems"}
		}
		for _, key := range own {
			if value := s.take(key); value != nil {
				choice.set(key, value)
			}
		}
		if values := s.get("enum"); values != nil && name != "null" {
			choice.set("enum", encode(slices.DeleteFunc(list(values), func(v json.RawMessage) bool { return string(v) == "null" })))
		}
		choices = append(choices, choice.encode())
	}
	for _, key := range []string{"enum", "properties", "items", "prefixItems"} {
		s.take(key)
	}
	s.fill(object{{"anyOf", encode(choices)}})
	return s
}

// unifyItems gives an array one schema for all of its items.
func unifyItems(s *object) {
	if tuple := append(list(s.take("prefixItems")), list(s.get("items"))...); len(tuple) > 0 {
		s.set("items", object{{"anyOf", encode(tuple)}}.encode())
	}
	s.fill(object{{"items", json.RawMessage("{}")}})
}

// tidyRequired leaves a list of distinct names, or nothing.
func tidyRequired(s *object, onlyDeclared bool) {
	names := as[[]string](s.get("required"))
	declared := as[map[string]json.RawMessage](s.get("properties"))
	seen := map[string]bool{}
	names = slices.DeleteFunc(names, func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again || onlyDeclared && declared[name] == nil
	})
	if len(names) == 0 {
		s.take("required")
	} else {
		s.set("required", encode(names))
	}
}

// narrow moves the keywords that the dialect lacks into the description, where
// the model still reads them.
func (r *rewriter) narrow(s *object, types []string) {
	isObject := slices.Contains(types, "object")
	extra := s.take("additionalProperties")
	if r.dialect == AnthropicOutput {
		// Closing such an object would rule out the answer that was asked for.
		open := isObject && (s.get("properties") == nil || len(extra) > 0 && string(extra) != "false")
		if open || len(types) == 0 && s.get("anyOf") == nil && s.get("enum") == nil {
			r.err = errors.New("its schema leaves a value's shape open")
		}
	}
	var notes []string
	*s = slices.DeleteFunc(*s, func(m member) bool {
		if r.keeps(m) {
			return false
		}
		notes = append(notes, m.key+": "+string(m.value))
		return true
	})
	if len(notes) > 0 {
		s.set("description", encode(strings.TrimSpace(as[string](s.get("description"))+" ("+strings.Join(notes, ", ")+")")))
	}
	switch {
	case isObject && r.dialect == AnthropicOutput:
		s.set("additionalProperties", json.RawMessage("false"))
	case isObject && r.dialect == GeminiOutput && extra != nil:
		s.set("additionalProperties", extra)
	}
}

func (r *rewriter) keeps(m member) bool {
	switch m.key {
	case "type", "description", "title", "properties", "required", "items", "anyOf":
		return true
	case "enum":
		return r.dialect == AnthropicOutput || !slices.ContainsFunc(list(m.value), func(v json.RawMessage) bool { return v[0] != '"' })
	case "minimum", "maximum", "minItems", "maxItems":
		return r.dialect != AnthropicOutput
	}
	return false
}
