package chains

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

// maxKeptSchemas bounds what a task remembers, where each item has a schema of its own.
const maxKeptSchemas = 16

// computedSchemas turns the values of one schema_expr into schemas. The items
// of a batch mostly give the same one, which is compiled once.
type computedSchemas struct {
	// written holds the keys of each object in the expression. A model fills in
	// properties in the schema's order, which an expression's objects do not keep.
	written [][]string

	mu     sync.Mutex
	byText map[string]*Schema
}

// Typed reports whether the task has an output_schema or a schema_expr.
func (t *Task) Typed() bool { return t.OutputSchema != nil || t.SchemaExpr != nil }

// Schema gives the task's output_schema, or what its schema_expr gives in a scope, or else nil.
func (t *Task) Schema(scope *Scope) (*Schema, error) {
	if t.SchemaExpr == nil {
		return t.OutputSchema, nil
	}
	value, err := t.SchemaExpr.Eval(scope)
	if err != nil {
		return nil, fmt.Errorf("schema_expr: %w", err)
	}
	if _, isObject := value.(map[string]any); !isObject {
		return nil, fmt.Errorf(`schema_expr gave %.80q, not an object: write a JSON Schema such as {type: "string"}, or read one from text with fromJSON(…)`, Text(value))
	}
	var text strings.Builder
	encodeInOrder(&text, value, t.schemas.keys)
	schema, err := t.schemas.compile(text.String())
	if err != nil {
		return nil, fmt.Errorf("schema_expr gave a schema that cannot be used: %w; it was %.300s", err, text.String())
	}
	return schema, nil
}

func (s *stepDraft) compileSchemaExpr() {
	if s.SchemaExpr = s.expression("/schema_expr", s.file.SchemaExpr, valueExpr); s.SchemaExpr == nil {
		return
	}
	if s.file.OutputSchema != nil {
		s.errorf(s.pointer+"/schema_expr", "keep one of them", `a task takes "output_schema" or "schema_expr", not both`)
	}
	s.schemas = &computedSchemas{byText: map[string]*Schema{}}
	if s.SchemaExpr.program == nil {
		return // it has had its finding
	}
	if kind := s.SchemaExpr.resultKind(); kind != reflect.Map && kind != reflect.Interface {
		s.errorf(s.pointer+"/schema_expr", "write a JSON Schema, as in {enum: vars.labels}", `"schema_expr" must give an object`)
	}
	if tree, err := parser.Parse(maskLongNumbers(s.file.SchemaExpr)); err == nil {
		ast.Walk(&tree.Node, s.schemas)
	}
}

// Visit notes the keys of an object that is written out.
func (c *computedSchemas) Visit(node *ast.Node) {
	var names []string
	for _, key := range keysOf(*node, "").known {
		if !slices.Contains(names, key.name) {
			names = append(names, key.name)
		}
	}
	if len(names) > 1 {
		c.written = append(c.written, names)
	}
}

// keys are in the order in which the expression wrote them, or else sorted.
func (c *computedSchemas) keys(object map[string]any) []string {
	isAbsent := func(key string) bool {
		_, found := object[key]
		return !found
	}
	for _, keys := range c.written {
		if len(keys) == len(object) && !slices.ContainsFunc(keys, isAbsent) {
			return keys
		}
	}
	return slices.Sorted(maps.Keys(object))
}

// encodeInOrder writes a value as JSON, with the keys of each object in the order given.
func encodeInOrder(text *strings.Builder, value any, keys func(map[string]any) []string) {
	switch v := value.(type) {
	case map[string]any:
		text.WriteByte('{')
		for i, key := range keys(v) {
			if i > 0 {
				text.WriteByte(',')
			}
			text.WriteString(jsonText(key))
			text.WriteByte(':')
			encodeInOrder(text, v[key], keys)
		}
		text.WriteByte('}')
	case []any:
		text.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				text.WriteByte(',')
			}
			encodeInOrder(text, item, keys)
		}
		text.WriteByte(']')
	default:
		text.WriteString(jsonText(value))
	}
}

func jsonText(value any) string {
	inList := Text([]any{value}) // where a string has its quotes, and nil is null
	return inList[1 : len(inList)-1]
}

func (c *computedSchemas) compile(text string) (*Schema, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if schema := c.byText[text]; schema != nil {
		return schema, nil
	}
	schema, err := CompileSchema([]byte(text))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(partsOf(schema.compiled), hasEmptyEnum) {
		return nil, errors.New("an enum in it is empty, so no value fits")
	}
	if len(c.byText) >= maxKeptSchemas {
		clear(c.byText)
	}
	c.byText[text] = schema
	return schema, nil
}

func hasEmptyEnum(s *jsonschema.Schema) bool { return s.Enum != nil && len(s.Enum) == 0 }
