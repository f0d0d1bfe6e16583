package chains

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
)

// An examplesFile is the value of "examples" as an object, which a list alone is read as too.
type examplesFile struct {
	File    string        `json:"file"` // for the includer, which makes a List of it
	List    []exampleFile `json:"list"`
	Expr    string        `json:"expr"`
	Nearest int           `json:"nearest"`
}

type exampleFile struct {
	Input  json.RawMessage `json:"input"`
	Output json.RawMessage `json:"output"`
}

// UnmarshalJSON never fails, like [bodyFile.UnmarshalJSON].
func (f *examplesFile) UnmarshalJSON(data []byte) error {
	type object examplesFile
	var form any = (*object)(f)
	if bytes.HasPrefix(data, []byte("[")) {
		form = &f.List
	}
	_ = json.Unmarshal(data, form)
	return nil
}

func (f exampleFile) decode() (Example, error) {
	input, inputErr := DecodeJSON(f.Input)
	output, outputErr := DecodeJSON(f.Output)
	return Example{Text(input), output}, cmp.Or(inputErr, outputErr)
}

// compileExamples follows the branches and the schema, to which it holds the outputs.
func (s *stepDraft) compileExamples() {
	f := s.file.Examples
	switch {
	case !s.AsksModel():
		return
	case f == nil:
		if s.file.Nearest != 0 {
			s.errorf(s.pointer+"/nearest", `add "examples", or remove it`, `"nearest" has no examples to choose from`)
		}
		return
	case f.Nearest != 0 && s.file.Nearest != 0:
		s.errorf(s.pointer+"/nearest", "keep one of them", `"nearest" is also set in "examples"`)
	}
	examples := &Examples{Nearest: cmp.Or(f.Nearest, s.file.Nearest), Expr: s.expression("/examples/expr", f.Expr, valueExpr)}
	if e := examples.Expr; e != nil && e.program != nil && e.resultKind() != reflect.Slice && e.resultKind() != reflect.Interface {
		s.errorf(s.pointer+"/examples/expr", "write one such as map(vars.rows, ({input: .text, output: .label}))", "the expression must give a list of examples")
	}
	examples.Listed = s.listedExamples(f)
	if examples.Expr != nil || len(examples.Listed) > 0 {
		s.Examples = examples
	}
}

func (s *stepDraft) listedExamples(f *examplesFile) (listed []Example) {
	const mostFindings = 10
	form, findings := s.replyForm(s.OutputSchema), 0
	if s.OutputSchema == nil && (s.SchemaExpr != nil || s.file.OutputSchema != nil) {
		form = func(any) (string, error) { return "", nil } // there is no schema to hold them to yet
	}
	for i, written := range f.List {
		if written.Input == nil || written.Output == nil {
			continue // it has had its finding
		}
		example, err := written.decode()
		if err == nil {
			_, err = form.exchange(example)
		}
		if err != nil {
			s.badExample(i, example, err)
			if findings++; findings == mostFindings {
				break
			}
		}
		listed = append(listed, example)
	}
	return listed
}

func (s *stepDraft) badExample(index int, example Example, err error) {
	const hint = "an example is an input, and an answer that the task would accept"
	examples := s.pointer + "/examples"
	list, field := examples+"/list", "/output"
	if s.doc.Len(examples) > 0 {
		list = examples
	}
	if errors.Is(err, errNoExampleInput) {
		field = "/input"
	}
	if file := s.doc.Pos(list).File; file != s.doc.Pos(examples).File {
		s.errorf(examples, hint, "example %d of %s (%.60q): %v", index+1, file, example.Input, err)
		return
	}
	s.errorf(item(list, index)+field, hint, "%v", err)
}
