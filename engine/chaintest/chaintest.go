// Package chaintest runs a chain's test file on a scripted Host, which uses no
// model, tool, network, database or clock, and turns real runs into such files.
package chaintest

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// Suffix ends the name of a test file.
const Suffix = ".test.json"

const builtinPrefix = "builtin:"

// Options says how to run a test file.
type Options struct {
	// Home and Dir, the project's folder, are where chains are found by name.
	Home *session.Home
	Dir  string
	// Match picks cases by their names. If it is nil, all run.
	Match func(name string) bool
}

// A Report is the result of one test file.
type Report struct {
	File  string `json:"file"`
	Chain string `json:"chain"`
	Cases []Case `json:"cases"`

	graph *chains.Graph
	taken map[edge]bool
}

// A Case is the result of one case.
type Case struct {
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Problems []Problem `json:"problems,omitempty"`
}

// A Problem is one reason why a case failed, at its place in the test file.
type Problem struct {
	schemas.Pos
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Diff marks the lines that are only expected with "-", and those that are only actual with "+".
	Diff string `json:"diff,omitempty"`
}

// Run runs the cases of a test file. Name is its path, or "builtin:NAME.test.json".
// The error is [schemas.Diagnostics] if the file, its chain or a policy is invalid.
func Run(name string, data []byte, opts Options) (*Report, error) {
	file, doc, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	graph, _, err := opts.Home.LoadChain(chainFor(name, file.Chain), config.ForRun, opts.Dir)
	if err != nil {
		return nil, placed(err, doc, "/chain", `name the chain to test with "chain"`)
	}
	report := &Report{File: name, Chain: graph.Source.Name, Cases: []Case{}, graph: graph, taken: map[edge]bool{}}
	for i, c := range file.Cases {
		policy, err := loadPolicy(c.Policy, name)
		if err != nil {
			return nil, placed(err, doc, casePointer(i)+"/policy", "name a file beside the test, or a preset: "+strings.Join(policies.PresetNames(), ", "))
		}
		if opts.Match != nil && !opts.Match(c.Name) {
			continue
		}
		run := check(graph, c, policy)
		maps.Copy(report.taken, run.taken)
		result := Case{Name: c.Name, Passed: run.findings == nil}
		for _, f := range run.findings {
			f.Pos = doc.Pos(casePointer(i) + f.pointer)
			result.Problems = append(result.Problems, f.Problem)
		}
		report.Cases = append(report.Cases, result)
	}
	return report, nil
}

// chainFor gives the name or the absolute path of the chain that a file tests.
func chainFor(testName, given string) string {
	own := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(testName), ".json"), ".test") + ".json"
	switch {
	case strings.HasPrefix(given, builtinPrefix), strings.HasPrefix(given, "~"):
		return given
	case strings.HasPrefix(testName, builtinPrefix):
		return builtinPrefix + strings.TrimSuffix(strings.TrimPrefix(cmp.Or(given, own), builtinPrefix), ".json")
	case given == "" || filepath.Ext(given) != "" || filepath.Base(given) != given:
		return beside(testName, cmp.Or(given, own))
	}
	if _, err := os.Stat(beside(testName, given+".json")); err == nil {
		return beside(testName, given+".json")
	}
	return given
}

func beside(testName, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(testName), path)
	}
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}

// loadPolicy never looks in the user's home, so that a test means the same on every machine.
func loadPolicy(name, testName string) (*policies.Policy, error) {
	if preset, ok := policies.Preset(strings.TrimPrefix(name, builtinPrefix)); ok || name == "" {
		return preset, nil
	}
	data, err := schemas.ReadFile(beside(testName, name))
	if errors.Is(err, fs.ErrNotExist) {
		if named, namedErr := schemas.ReadFile(beside(testName, "hitl-policy-"+name+".json")); namedErr == nil {
			name, data, err = "hitl-policy-"+name+".json", named, nil
		}
	}
	if err != nil {
		return nil, err
	}
	policy, found := policies.Parse(beside(testName, name), data)
	return policy, found.Err()
}

// placed puts an error at the key that led to it, unless it has places of its own.
func placed(err error, doc *schemas.Document, pointer, hint string) error {
	if _, ok := errors.AsType[schemas.Diagnostics](err); ok {
		return err
	}
	return schemas.Diagnostics{doc.Errorf(pointer, hint, "%v", err)}
}
