package chains

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A Schema is a JSON Schema that a chain's author wrote, compiled.
type Schema struct {
	// JSON is the schema's text, compact and with its keys in the author's order.
	JSON     json.RawMessage
	compiled *jsonschema.Schema
}

// CompileSchema compiles a JSON Schema. It never loads a $ref from the disk or the network.
func CompileSchema(text []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, err
	}
	const name = "chain:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("a $ref to %s is not followed: put that schema under $defs", strings.TrimPrefix(url, "chain:///"))
	}
	if err := compiler.AddResource(name, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(name)
	if failure, ok := errors.AsType[*jsonschema.SchemaError](err); ok {
		err = problemsIn(failure.Err)
	}
	if err != nil {
		return nil, err
	}
	return &Schema{JSON: compact.Bytes(), compiled: compiled}, nil
}

// Check says what is wrong with a value of the kind that [DecodeJSON] gives.
func (s *Schema) Check(value any) error { return problemsIn(s.compiled.Validate(value)) }

// problemsIn lists the innermost causes, since those name the places. They are
// sorted because a replayed run must word its request as the first pass did.
func problemsIn(err error) error {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var problems []string
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			collect(cause)
		}
		if len(e.Causes) == 0 {
			problems = append(problems, strings.TrimPrefix(e.InstanceLocation+": "+inOrder(e), ": "))
		}
	}
	collect(invalid)
	slices.Sort(problems)
	const most = 10
	if problems = slices.Compact(problems); len(problems) > most {
		problems = append(problems[:most], fmt.Sprintf("and %d more", len(problems)-most))
	}
	return errors.New(strings.Join(problems, "; "))
}

// inOrder sorts the one list that the library words in the order of a Go map.
func inOrder(e *jsonschema.ValidationError) string {
	names, isList := strings.CutPrefix(e.Message, "additionalProperties ")
	if !isList {
		return e.Message
	}
	list := strings.Split(strings.TrimSuffix(names, " not allowed"), ", ")
	slices.Sort(list)
	return "unknown properties: " + strings.Join(list, ", ")
}
