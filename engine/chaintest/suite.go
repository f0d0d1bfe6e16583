package chaintest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/schemas"
)

// Results are those of several test files, with the branches that their cases left untaken.
type Results struct {
	Files    []*Report           `json:"files"`
	Invalid  schemas.Diagnostics `json:"invalid"`
	Passed   int                 `json:"passed"`
	Failed   int                 `json:"failed"`
	Branches int                 `json:"branches"`
	Untaken  []Branch            `json:"untaken"`
}

// Find lists the test files that are named, those in the folders named, and those of the chains named. The default is ".".
func Find(args []string, home config.Folder, dir string) (names []string, _ error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	seen := map[string]bool{}
	for _, arg := range args {
		found, err := testsOf(arg, home, dir)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no tests in %q: write NAME%s beside a chain, or make one from a run with `catena runs export ID --test`", arg, Suffix)
		}
		for _, name := range found {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func testsOf(arg string, home config.Folder, dir string) ([]string, error) {
	info, err := os.Stat(arg)
	switch {
	case err == nil && info.IsDir():
		paths, err := config.FilesIn(arg)
		return slices.DeleteFunc(paths, func(path string) bool { return !strings.HasSuffix(path, Suffix) }), err
	case strings.HasSuffix(arg, Suffix):
		return []string{filepath.Clean(arg)}, err
	}
	chain, err := home.FindChain(arg, config.ForRun, dir)
	if err != nil {
		return nil, err
	}
	name := config.ShortPath(dir, strings.TrimSuffix(chain.Name, filepath.Ext(chain.Name))) + Suffix
	if chain.Builtin {
		name = builtinPrefix + chain.Name + Suffix
	}
	if _, err := readTest(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no tests: they would be in %s", arg, name)
	}
	return []string{name}, nil
}

func readTest(name string) ([]byte, error) {
	chain, isBuiltin := strings.CutPrefix(strings.TrimSuffix(name, Suffix), builtinPrefix)
	if !isBuiltin {
		return schemas.ReadFile(name)
	}
	if data, ok := chains.BuiltinTest(chain); ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

// RunAll runs the test files that [Find] lists.
func RunAll(names []string, opts Options) Results {
	results := Results{Files: []*Report{}, Invalid: schemas.Diagnostics{}, Untaken: []Branch{}}
	for _, name := range names {
		var report *Report
		data, err := readTest(name)
		if err == nil {
			report, err = Run(name, data, opts)
		}
		if err == nil {
			results.add(report)
			continue
		}
		found, ok := errors.AsType[schemas.Diagnostics](err)
		if !ok {
			found = schemas.Diagnostics{{Pos: schemas.Pos{File: name}, Severity: schemas.Error, Message: err.Error()}}
		}
		for _, diagnostic := range found {
			diagnostic.File = config.ShortPath(opts.Dir, diagnostic.File)
			results.Invalid = append(results.Invalid, diagnostic)
		}
	}
	total, untaken := Coverage(results.Files)
	for _, branch := range untaken {
		branch.File = config.ShortPath(opts.Dir, branch.File)
		results.Untaken = append(results.Untaken, branch)
	}
	results.Branches = total
	return results
}

func (r *Results) add(report *Report) {
	if len(report.Cases) > 0 {
		r.Files = append(r.Files, report)
	}
	for _, c := range report.Cases {
		if c.Passed {
			r.Passed++
		} else {
			r.Failed++
		}
	}
}
