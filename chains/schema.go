package chains

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A Schema is a JSON Schema that a chain's author wrote, compiled.
// Any number of goroutines may check values against one at once.
type Schema struct {
	// JSON is the schema's text, compact and with its keys in the author's order.
	JSON json.RawMessage
	// compiled is the schema as written, for reading its shape.
	compiled *jsonschema.Schema

	mu   sync.Mutex
	idle []*validator
}

// CompileSchema compiles a JSON Schema. It never loads a $ref from the disk or the network.
func CompileSchema(text []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, err
	}
	document, err := DecodeStoredJSON(text)
	if err == nil {
		err = checkNumbersIn(document)
	}
	if err != nil {
		return nil, err
	}
	first, err := newValidator(text)
	if err != nil {
		return nil, err
	}
	schema := &Schema{JSON: compact.Bytes(), compiled: first.root}
	if !slices.ContainsFunc(partsOf(first.root), isReference) { // so there is nothing to remember
		schema.idle = []*validator{first}
	}
	return schema, nil
}

func newValidator(text []byte) (*validator, error) {
	const name = "chain:///schema"
	v := new(validator)
	compiler := jsonschema.NewCompiler()
	compiler.RegisterExtension(watchKeyword, nil, watch{v})
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("a $ref to %s is not followed: put that schema under $defs", strings.TrimPrefix(url, "chain:///"))
	}
	if err := compiler.AddResource(name, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(name)
	if failure, ok := errors.AsType[*jsonschema.SchemaError](err); ok {
		err = failure.Err
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return nil, v.problems(invalid)
	}
	if err != nil {
		return nil, err
	}
	v.root = root
	return v, nil
}

// Check says what is wrong with a value of the kind that [DecodeJSON] gives.
func (s *Schema) Check(value any) error { return s.CheckIn(new(Scope), value) }

// CheckIn is [Schema.Check] that ends early, with the scope's error, when the scope
// is stopped. What is wrong with the value itself is a [*Mismatch].
func (s *Schema) CheckIn(scope *Scope, value any) error {
	if err := checkNumbersIn(value); err != nil {
		return &Mismatch{problems: []mismatchAt{{message: err.Error()}}}
	}
	v, err := s.take()
	if err != nil {
		return err
	}
	defer s.giveBack(v)
	return v.check(value, scope.Stopped)
}

// take gives a validator that no other check is using.
func (s *Schema) take() (*validator, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		v, err := newValidator(s.JSON)
		if err == nil {
			v.remember()
		}
		return v, err
	}
	v := s.idle[last]
	s.idle = s.idle[:last]
	return v, nil
}

func (s *Schema) giveBack(v *validator) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, v)
}

// checkNumbersIn keeps 1e9999999 from the library, which would write out all its digits.
func checkNumbersIn(value any) (err error) {
	switch v := value.(type) {
	case json.Number:
		return checkNumber(string(v))
	case []any:
		for i := 0; err == nil && i < len(v); i++ {
			err = checkNumbersIn(v[i])
		}
	case map[string]any:
		for _, item := range v {
			if err := checkNumbersIn(item); err != nil {
				return err
			}
		}
	}
	return err
}
