package schemas

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A Kind is a kind of file that has a schema.
type Kind string

// The kinds.
const (
	Chain  Kind = "chain"
	Policy Kind = "policy"
	Config Kind = "config"
	Test   Kind = "test"
	Eval   Kind = "eval"
)

//go:embed *.schema.json
var files embed.FS

// Text returns the JSON Schema of a kind of file, or nil if there is none.
func Text(kind Kind) []byte {
	text, _ := files.ReadFile(string(kind) + ".schema.json")
	return text
}

// A schema is a compiled schema, with its parts by the locations that the
// validator's errors give.
type schema struct {
	root  *jsonschema.Schema
	parts map[string]*jsonschema.Schema
}

var compiled sync.Map // Kind to func() (*schema, error)

func schemaOf(kind Kind) (*schema, error) {
	once, _ := compiled.LoadOrStore(kind, sync.OnceValues(func() (*schema, error) {
		return compile(Text(kind))
	}))
	return once.(func() (*schema, error))()
}

func compile(text []byte) (*schema, error) {
	const url = "catena://schema"
	compiler := jsonschema.NewCompiler()
	compiler.ExtractAnnotations = true
	compiler.LoadURL = func(ref string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("%s is outside the schema", ref)
	}
	if err := compiler.AddResource(url, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(url)
	if err != nil {
		return nil, err
	}
	s := &schema{root: root, parts: map[string]*jsonschema.Schema{}}
	s.index(root)
	return s, nil
}

func (s *schema) index(part *jsonschema.Schema) {
	if part == nil || s.parts[part.Location] != nil {
		return
	}
	s.parts[part.Location] = part
	additional, _ := part.AdditionalProperties.(*jsonschema.Schema)
	inner := append(inPlace(part), additional, itemsOf(part), part.PropertyNames)
	inner = slices.AppendSeq(inner, maps.Values(part.Properties))
	inner = slices.AppendSeq(inner, maps.Values(part.PatternProperties))
	for _, next := range inner {
		s.index(next)
	}
}

// inPlace lists the parts that may apply to the same value as s. Some are nil.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	parts := slices.Concat([]*jsonschema.Schema{s.Ref, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	return slices.AppendSeq(parts, maps.Values(s.DependentSchemas))
}

func itemsOf(s *jsonschema.Schema) *jsonschema.Schema {
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return items
	}
	return s.Items2020
}

// A shape is all the parts of a schema that may apply to one value.
type shape []*jsonschema.Schema

func (sh shape) with(s *jsonschema.Schema) shape {
	if s == nil || slices.Contains(sh, s) {
		return sh
	}
	sh = append(sh, s)
	for _, part := range inPlace(s) {
		sh = sh.with(part)
	}
	return sh
}

func (sh shape) items() (items shape) {
	for _, s := range sh {
		items = items.with(itemsOf(s))
	}
	return items
}

func (sh shape) member(key string) (member shape) {
	for _, s := range sh {
		if property := s.Properties[key]; property != nil {
			member = member.with(property)
		} else if additional, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && !matchesPattern(s, key) {
			member = member.with(additional)
		}
	}
	return member
}

func matchesPattern(s *jsonschema.Schema, key string) bool {
	for pattern := range s.PatternProperties {
		if pattern.MatchString(key) {
			return true
		}
	}
	return false
}

// closed reports whether the schema fixes an object's keys.
func (sh shape) closed() bool {
	return slices.ContainsFunc(sh, func(s *jsonschema.Schema) bool {
		unevaluated := s.UnevaluatedProperties
		return s.AdditionalProperties == false || unevaluated != nil && unevaluated.Always != nil && !*unevaluated.Always
	})
}

func (sh shape) has(key string) bool {
	return slices.ContainsFunc(sh, func(s *jsonschema.Schema) bool { return s.Properties[key] != nil })
}

func (sh shape) hasType(name string) bool {
	return slices.ContainsFunc(sh, func(s *jsonschema.Schema) bool { return slices.Contains(s.Types, name) })
}
