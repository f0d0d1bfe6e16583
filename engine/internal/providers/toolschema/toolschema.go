// Package toolschema rewrites JSON Schemas into the forms that providers take.
// A rewritten schema guides the model; the original is what values are checked against.
package toolschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Dialect is what a provider takes. In all of them references are inlined,
// allOf is merged, oneOf is anyOf, arrays have items and no schema is a boolean.
type Dialect int

// The dialects.
const (
	Arguments       Dialect = iota // an object with properties and no alternatives at the top
	GeminiArguments                // the same, with single types and few keywords
	GeminiOutput                   // likewise, of any type
	AnthropicOutput                // closed objects and few keywords
)

const (
	maxSize   = 256 << 10 // of a schema with its references inlined
	maxDepth  = 32
	maxCached = 4096
)

// A Cache rewrites each schema once. The zero value is ready, and safe for concurrent use.
type Cache struct {
	mu   sync.Mutex
	done [AnthropicOutput + 1]map[string]outcome
}

type outcome struct {
	schema json.RawMessage
	err    error
}

// Adapt returns the schema in a dialect. The result is shared: do not change it.
func (c *Cache) Adapt(schema json.RawMessage, d Dialect) (json.RawMessage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out, known := c.done[d][string(schema)]
	if !known {
		if c.done[d] == nil || len(c.done[d]) >= maxCached {
			c.done[d] = map[string]outcome{}
		}
		out.schema, out.err = adapt(schema, d)
		c.done[d][string(schema)] = out
	}
	return out.schema, out.err
}

func adapt(schema json.RawMessage, d Dialect) (json.RawMessage, error) {
	if len(schema) > 0 && !json.Valid(schema) {
		return nil, errors.New("its schema is not JSON")
	}
	r := &rewriter{dialect: d, root: schema, open: []string{"#"}, targets: map[string]object{}}
	top := r.resolve(schema, 0)
	if d == Arguments || d == GeminiArguments {
		r.makeArguments(&top)
	}
	out := r.rewrite(top, 0).encode()
	if r.size > maxSize {
		r.err = fmt.Errorf("its schema is over %d KiB with its references written out", maxSize>>10)
	}
	return out, r.err
}

type rewriter struct {
	dialect Dialect
	root    json.RawMessage
	targets map[string]object // by reference
	open    []string          // the references that lead to the present schema
	size    int
	err     error
}

// resolve reads a schema, and merges its reference and allOf into it.
func (r *rewriter) resolve(raw json.RawMessage, depth int) object {
	r.size += 8
	if depth > maxDepth || r.size > maxSize {
		return nil
	}
	s, _ := parse(raw)
	for _, key := range []string{"$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions", "$dynamicRef", "discriminator"} {
		s.take(key)
	}
	if ref := as[string](s.take("$ref")); ref != "" {
		target := r.lookUp(ref)
		if slices.Contains(r.open, ref) { // a recursive schema is written out once
			if kind := target.get("type"); kind != nil {
				s.set("type", kind)
			}
		} else {
			r.open = append(r.open, ref)
			merge(&s, r.resolve(target.encode(), depth+1))
		}
	}
	for _, part := range list(s.take("allOf")) {
		merge(&s, r.resolve(part, depth+1))
	}
	if one := s.take("oneOf"); one != nil {
		s.fill(object{{"anyOf", one}})
	}
	return s
}

// lookUp follows a pointer into the schema. One that leads elsewhere allows anything.
func (r *rewriter) lookUp(ref string) object {
	target, known := r.targets[ref]
	pointer, err := url.PathUnescape(ref)
	if known || err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return target
	}
	at := r.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if o, ok := parse(at); ok {
			at = o.get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list(at)) {
			at = list(at)[i]
		} else {
			at = nil
		}
	}
	r.targets[ref], _ = parse(at)
	return r.targets[ref]
}

func merge(s *object, other object) {
	if more, ok := parse(other.get("properties")); ok {
		properties, _ := parse(s.get("properties"))
		properties.fill(more)
		s.set("properties", properties.encode())
	}
	if more := as[[]string](other.get("required")); len(more) > 0 {
		s.set("required", encode(append(as[[]string](s.get("required")), more...)))
	}
	s.fill(other)
}

// makeArguments turns alternatives at the top into one object that has the
// properties of them all, and requires what each of them requires.
func (r *rewriter) makeArguments(top *object) {
	if types := typesOf(*top); len(types) > 0 && !slices.Contains(types, "object") {
		r.err = fmt.Errorf("its arguments are of type %s, not an object", types[0])
	}
	properties, _ := parse(top.get("properties"))
	var required []string
	for i, raw := range list(top.take("anyOf")) {
		open := len(r.open)
		choice := r.resolve(raw, 1)
		r.open = r.open[:open]
		more, _ := parse(choice.get("properties"))
		for _, m := range more {
			if earlier := properties.get(m.key); earlier != nil && string(earlier) != string(m.value) {
				m.value = either(earlier, m.value)
			}
			properties.set(m.key, m.value)
		}
		own := as[[]string](choice.get("required"))
		if i == 0 {
			required = own
		}
		required = slices.DeleteFunc(required, func(name string) bool { return !slices.Contains(own, name) })
	}
	for _, key := range []string{"enum", "const", "not"} {
		top.take(key)
	}
	top.set("type", encode("object"))
	top.set("properties", properties.encode())
	merge(top, object{{"required", encode(required)}})
}

func either(a, b json.RawMessage) json.RawMessage {
	choices := []json.RawMessage{a}
	if s, _ := parse(a); len(s) == 1 && s[0].key == "anyOf" {
		choices = list(s[0].value)
	}
	return object{{"anyOf", encode(append(choices, b))}}.encode()
}
