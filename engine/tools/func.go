package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/catena/catena/engine/internal/plainjson"
)

// Func makes a tool of a function. In is a struct, from which the spec's
// Parameters are derived: a field is required unless its json tag has omitempty,
// and its jsonschema tag describes it. A string result is text and any other is JSON.
// A field of type any gets its numbers as float64, or as [json.Number] in a call
// where that would lose a digit. Func panics if In cannot be written as a JSON object.
func Func[In, Out any](spec Spec, run func(context.Context, In) (Out, error)) Tool {
	tool := &funcTool[In, Out]{spec: spec, run: run}
	schema, err := jsonschema.For[In](nil)
	if err == nil && schema.Type != "object" {
		err = fmt.Errorf("its arguments must be a struct, not %T", *new(In))
	}
	if err == nil {
		tool.spec.Parameters, err = json.Marshal(schema)
	}
	if err == nil {
		tool.schema, err = schema.Resolve(nil)
	}
	if err != nil {
		panic(fmt.Sprintf("tools.Func: %s: %v", fullName(spec.Toolset, spec.Name), err))
	}
	return tool
}

type funcTool[In, Out any] struct {
	spec   Spec
	schema *jsonschema.Resolved
	run    func(context.Context, In) (Out, error)
}

func (t *funcTool[In, Out]) Spec() Spec { return t.spec }

func (t *funcTool[In, Out]) Describe(_ *Env, call Call) (Action, error) {
	_, err := t.arguments(call)
	return Action{Title: fullName(t.spec.Toolset, t.spec.Name) + ": " + string(call.Args), Kind: Other}, err
}

func (t *funcTool[In, Out]) Run(ctx context.Context, _ *Env, call Call) (Result, error) {
	in, err := t.arguments(call)
	if err != nil {
		return Result{}, err
	}
	out, err := t.run(ctx, in)
	if err != nil {
		return Result{}, err
	}
	if text, ok := any(out).(string); ok {
		return Result{Text: text}, nil
	}
	data, err := plainjson.Marshal(out)
	return Result{Text: string(data), Format: JSON}, err
}

func (t *funcTool[In, Out]) arguments(call Call) (in In, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(call.Args, &members); err != nil {
		return in, err
	}
	// A task's input is mixed into its arguments. Left in, "Path" would fill the field that a policy judges as "path".
	if known := t.schema.Schema().Properties; call.ID == "" && known != nil {
		maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return known[name] == nil })
	}
	data, _ := json.Marshal(members) // they were just decoded
	var value any
	if err = json.Unmarshal(data, &value); err == nil {
		err = t.schema.Validate(value)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		if !fitsFloats(data) {
			decoder.UseNumber()
		}
		err = decoder.Decode(&in)
	}
	if err != nil {
		err = fmt.Errorf("the arguments do not fit the tool: %w", err)
	}
	return in, err
}

// fitsFloats reports whether a float64 keeps all the digits of each number in valid JSON.
func fitsFloats(data []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		number, isNumber := token.(json.Number)
		if !isNumber {
			continue
		}
		float, _ := number.Float64() // one that is too large is an infinity, which is no ratio
		written, _ := new(big.Rat).SetString(string(number))
		kept, _ := new(big.Rat).SetString(strconv.FormatFloat(float, 'g', -1, 64))
		if written == nil || kept == nil || written.Cmp(kept) != 0 {
			return false
		}
	}
	return true
}
