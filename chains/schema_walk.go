package chains

import (
	"errors"
	"reflect"
	"strings"
	"unsafe"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A validator is one compiled copy of a schema, with the state of the one check that is using it.
//
// The library tries every alternative of a union on the whole of a value, so
// a recursive union of k kinds costs it k^depth. Each cycle in a schema passes
// through a reference, and also through a keyword that descends into the value,
// such as "properties". The validator puts a [remembered] on all the edges of
// one of those two sorts, which checks each list or object once against each
// schema. References are the better sort, as all the kinds share them. But the
// "unevaluated" keywords need to see through a reference, so a schema that has
// them gets the other.
type validator struct {
	root *jsonschema.Schema

	meter    meter
	verdicts map[visit]*Mismatch // nil for a value that fits
	// inner holds the problems that an error from a remembered schema stands for.
	inner map[*jsonschema.ValidationError]*Mismatch
}

// A visit is a schema and the identity of a list or an object.
type visit struct {
	schema  *jsonschema.Schema
	address unsafe.Pointer
	length  int // -1 for an object
}

// underWay is the verdict of a visit that has not ended.
var underWay = new(Mismatch)

// interruption carries an error out through the library, which can only pass on mismatches.
type interruption struct{ err error }

func (v *validator) check(value any, stopped func() error) (err error) {
	v.meter = meter{stopped: stopped}
	v.verdicts, v.inner = map[visit]*Mismatch{}, map[*jsonschema.ValidationError]*Mismatch{}
	defer func() {
		v.meter, v.verdicts, v.inner = meter{}, nil, nil
		switch cause := recover().(type) {
		case nil:
		case interruption:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	if mismatch := v.validate(v.root, value); mismatch != nil {
		return mismatch
	}
	return nil
}

func (v *validator) validate(schema *jsonschema.Schema, value any) *Mismatch {
	err := schema.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return v.problems(invalid)
	}
	if err != nil { // a schema that loops in place, or a value that is no JSON
		return &Mismatch{problems: []mismatchAt{{message: err.Error()}}}
	}
	return nil
}

const watchKeyword = "catena"

// watch is an extension that every part of a schema has. It counts the work.
type watch struct{ *validator }

func (w watch) Compile(jsonschema.CompilerContext, map[string]any) (jsonschema.ExtSchema, error) {
	return w, nil
}

func (w watch) Validate(_ jsonschema.ValidationContext, value any) error {
	const perSchema = 10
	size := 0
	switch v := value.(type) {
	case string:
		size = len(v) / 8
	case []any:
		size = len(v)
	case map[string]any:
		size = len(v)
	}
	if err := w.meter.spend(perSchema + size); err != nil {
		panic(interruption{err})
	}
	return nil
}

// remembered is an extension that stands for its target.
type remembered struct {
	*validator
	target *jsonschema.Schema
}

func (r remembered) Validate(ctx jsonschema.ValidationContext, value any) error {
	key := visit{schema: r.target}
	switch v := value.(type) {
	case []any:
		key.address, key.length = reflect.ValueOf(v).UnsafePointer(), len(v)
	case map[string]any:
		key.address, key.length = reflect.ValueOf(v).UnsafePointer(), -1
	default:
		return ctx.Validate(r.target, "", value, "")
	}
	verdict, known := r.verdicts[key]
	if verdict == underWay {
		panic(interruption{&Mismatch{problems: []mismatchAt{{message: "the schema refers to itself without end"}}}})
	}
	if !known {
		r.verdicts[key] = underWay
		verdict = r.validate(r.target, value)
		r.verdicts[key] = verdict
	}
	if verdict == nil {
		return nil
	}
	err := ctx.Error("", "does not fit")
	r.inner[err] = verdict
	return err
}

func isReference(s *jsonschema.Schema) bool {
	return s.Ref != nil || s.RecursiveRef != nil || s.DynamicRef != nil
}

// remember puts the remembered schemas in place.
func (v *validator) remember() {
	parts := partsOf(v.root)
	anchors, unevaluated := 0, false
	for _, part := range parts {
		if part.DynamicAnchor != "" || part.RecursiveAnchor {
			anchors++
		}
		unevaluated = unevaluated || part.UnevaluatedProperties != nil || part.UnevaluatedItems != nil
	}
	if anchors > 1 {
		return // what a dynamic reference means depends on the way to it
	}
	wanted := referenceEdge
	if unevaluated {
		wanted = descendingEdge
	}
	for _, part := range parts {
		rewire(part, func(target *jsonschema.Schema, kind schemaEdge) *jsonschema.Schema {
			if kind != wanted {
				return target
			}
			return &jsonschema.Schema{
				Location: target.Location, Extensions: map[string]jsonschema.ExtSchema{watchKeyword: remembered{v, target}},
				MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MinLength: -1, MaxLength: -1,
			}
		})
	}
}

// partsOf lists a schema and those within it. The library's own, which the whole process shares, are left out.
func partsOf(root *jsonschema.Schema) (parts []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{}
	var add func(*jsonschema.Schema, schemaEdge) *jsonschema.Schema
	add = func(part *jsonschema.Schema, _ schemaEdge) *jsonschema.Schema {
		if !seen[part] && !strings.Contains(part.Location, "://json-schema.org/") {
			seen[part] = true
			parts = append(parts, part)
			rewire(part, add)
		}
		return part
	}
	add(root, inPlaceEdge)
	return parts
}

// A schemaEdge is a way in which one schema applies another.
type schemaEdge int

const (
	referenceEdge  schemaEdge = iota
	inPlaceEdge               // to the same value, as anyOf does
	descendingEdge            // to a part of the value
)

// rewire replaces each schema that s applies with what replace gives for it.
func rewire(s *jsonschema.Schema, replace func(*jsonschema.Schema, schemaEdge) *jsonschema.Schema) {
	fields := func(kind schemaEdge, fields ...**jsonschema.Schema) {
		for _, field := range fields {
			if *field != nil {
				*field = replace(*field, kind)
			}
		}
	}
	// Some keywords hold one schema, a list of them, or something else.
	mixed := func(kind schemaEdge, value any) any {
		switch v := value.(type) {
		case *jsonschema.Schema:
			return replace(v, kind)
		case []*jsonschema.Schema:
			for i := range v {
				v[i] = replace(v[i], kind)
			}
		}
		return value
	}
	fields(referenceEdge, &s.Ref, &s.RecursiveRef, &s.DynamicRef)

	fields(inPlaceEdge, &s.Not, &s.If, &s.Then, &s.Else)
	for _, list := range [][]*jsonschema.Schema{s.AllOf, s.AnyOf, s.OneOf} {
		mixed(inPlaceEdge, list)
	}
	for name, dependent := range s.DependentSchemas {
		s.DependentSchemas[name] = replace(dependent, inPlaceEdge)
	}
	for name, dependency := range s.Dependencies {
		s.Dependencies[name] = mixed(inPlaceEdge, dependency)
	}

	fields(descendingEdge, &s.PropertyNames, &s.UnevaluatedProperties, &s.Items2020, &s.Contains, &s.UnevaluatedItems)
	for _, field := range []*any{&s.AdditionalProperties, &s.Items, &s.AdditionalItems} {
		*field = mixed(descendingEdge, *field)
	}
	mixed(descendingEdge, s.PrefixItems)
	for name, property := range s.Properties {
		s.Properties[name] = replace(property, descendingEdge)
	}
	for pattern, property := range s.PatternProperties {
		s.PatternProperties[pattern] = replace(property, descendingEdge)
	}
}
