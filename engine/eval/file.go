package eval

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// Suffix ends the name of a file that describes an eval.
const Suffix = ".eval.json"

// A File is an eval as NAME.eval.json describes it.
type File struct {
	Spec           Spec
	Chains, Models []string
	Data           string
	// Limit is how many of the first rows are used, or 0 for all. Min is the lowest score that passes.
	Limit int
	Min   float64
}

// writtenFile is the JSON of a [File].
type writtenFile struct {
	Chains, Models                            []string
	Data, Given, Expect, Score, Judge, Verify string
	Policy, Timeout                           string
	JudgeModel                                string `json:"judge_model"`
	VerifyTimeout                             string `json:"verify_timeout"`
	Limit, Repeat, Parallel                   int
	Budget, Vars                              map[string]json.RawMessage
	Auto                                      bool
	Min                                       float64
}

// ParseFile reads the file at a path, from which its own paths start. The error holds its mistakes, as [schemas.Diagnostics].
func ParseFile(path string, data []byte) (File, error) {
	doc, found := schemas.Parse(path, data)
	if doc != nil {
		found = append(found, doc.Validate(schemas.Eval)...)
	}
	if err := found.Err(); err != nil {
		return File{}, err
	}
	var w writtenFile
	if err := doc.Decode(&w); err != nil {
		return File{}, err
	}
	check := func(pointer string, err error) {
		if err != nil {
			found = append(found, doc.Errorf(pointer, "", "%v", err))
		}
	}
	dir := filepath.Dir(path)
	f := File{Models: w.Models, Data: pathFrom(dir, w.Data), Limit: w.Limit, Min: w.Min, Spec: Spec{
		Given: w.Given, Expect: w.Expect, Score: w.Score, Judge: nameFrom(dir, w.Judge), JudgeModel: w.JudgeModel,
		Verify: w.Verify, Repeat: w.Repeat, Parallel: w.Parallel,
	}}
	if w.Chains == nil {
		w.Chains = []string{strings.TrimSuffix(filepath.Base(path), Suffix) + ".json"}
	}
	for _, name := range w.Chains {
		f.Chains = append(f.Chains, nameFrom(dir, name))
	}
	for _, field := range [][2]string{{"given", w.Given}, {"expect", w.Expect}, {"score", w.Score}} {
		_, err := compileFormula(field[0], field[1])
		check("/"+field[0], err)
	}
	opts := &f.Spec.Options
	opts.Policy, opts.Auto, opts.Vars = nameFrom(dir, w.Policy), w.Auto, map[string]string{}
	check("/timeout", readDuration(w.Timeout, &opts.Timeout))
	check("/verify_timeout", readDuration(w.VerifyTimeout, &f.Spec.VerifyTimeout))
	for _, name := range doc.Keys("/budget") {
		check("/budget/"+name, opts.Budget.Set(name+"="+asTyped(w.Budget[name])))
	}
	for name, value := range w.Vars {
		opts.Vars[name] = asTyped(value)
	}
	return f, found.Err()
}

// asTyped gives a value as it would stand on the command line.
func asTyped(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func readDuration(text string, to *time.Duration) (err error) {
	if text == "" {
		return nil
	}
	if *to, err = time.ParseDuration(text); err != nil || *to <= 0 {
		return errors.New("this takes a duration above 0, such as 90s or 5m")
	}
	return nil
}

func pathFrom(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// nameFrom is pathFrom for a chain or a policy, which may be a name.
func nameFrom(dir, name string) string {
	isPath := strings.ContainsAny(name, `/\`) || filepath.Ext(name) != ""
	if !isPath || strings.HasPrefix(name, "~") || dir == "." {
		return name
	}
	return pathFrom(dir, name)
}

// compileFormula compiles the expression of "given", "expect" or "score". An empty one is nil.
func compileFormula(key, text string) (*chains.Formula, error) {
	if text == "" {
		return nil, nil
	}
	names := []string{"row"}
	if key == "score" {
		names = []string{"output", "expected", "row"}
	}
	formula, err := chains.CompileFormula(text, names...)
	if err != nil {
		return nil, err
	}
	// A cell is always text, so output.n == row.n would otherwise be false in every row.
	formula.Spells = sameScalar
	return formula, nil
}
