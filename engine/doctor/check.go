package doctor

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A Checker finds the mistakes in chains, tests, policies and settings, and runs nothing.
type Checker struct {
	// Home and Dir, the current folder, are where names are looked up.
	Home *session.Home
	Dir  string
	// Strict has a warning fail its file.
	Strict bool
}

// A CheckedFile is what was found in one file.
type CheckedFile struct {
	File     string              `json:"file"`
	Kind     schemas.Kind        `json:"kind"`
	OK       bool                `json:"ok"`
	Findings schemas.Diagnostics `json:"findings"`
}

// Check checks files, folders and chains by name, and then policies by name or path. It hides the secrets in what it quotes.
func (c Checker) Check(names, policyNames []string) (results []CheckedFile) {
	for _, name := range names {
		results = append(results, c.checkArgument(name)...)
	}
	for _, name := range policyNames {
		file, err := c.Home.Config().FindPolicy(name, c.Dir)
		results = append(results, c.check(name, file, schemas.Policy, err))
	}
	return redact.Value(redact.New(c.Home.Secrets()...), results)
}

func (c Checker) checkArgument(arg string) []CheckedFile {
	file, err := c.Home.Config().FindChain(arg, config.ForRun, c.Dir)
	if info, statErr := os.Stat(arg); err != nil && statErr == nil && info.IsDir() {
		return c.checkFolder(arg)
	}
	kind, _ := kindOf(file)
	return []CheckedFile{c.check(arg, file, kind, err)}
}

// checkFolder passes over JSON files that do not look like Catena's.
func (c Checker) checkFolder(folder string) (results []CheckedFile) {
	paths, err := config.FilesIn(folder)
	for _, path := range paths {
		if config.IsAgentFile(path) && isAmongAgents(path) {
			results = append(results, c.checkArgument(path)...)
		}
		if extension := filepath.Ext(path); extension != ".json" && extension != ".jsonc" {
			continue
		}
		absolute, _ := filepath.Abs(path) // the current folder is known
		file, err := c.Home.Config().FindChain(absolute, config.ForRun, c.Dir)
		if kind, sure := kindOf(file); sure {
			results = append(results, c.check(path, file, kind, err))
		}
	}
	if err == nil && results == nil {
		err = errors.New("this folder holds no chain, test or policy\nname a file, or start a chain with `catena chain new NAME`")
	}
	if err != nil {
		results = append(results, c.check(folder, config.File{}, schemas.Chain, err))
	}
	return results
}

// isAmongAgents reports whether a Markdown file is agents/NAME.md or agents/NAME/agent.md.
func isAmongAgents(path string) bool {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if name == "agent.md" {
		folder = filepath.Dir(folder)
	}
	return filepath.Base(folder) == "agents" && !strings.EqualFold(name, "README.md")
}

// check reports on the file that was found for a name, or on why none was.
func (c Checker) check(name string, file config.File, kind schemas.Kind, err error) CheckedFile {
	var found schemas.Diagnostics
	if err == nil {
		name = config.ShortPath(c.Dir, file.Name)
		found, err = c.findings(file, kind)
	}
	if placed, ok := errors.AsType[schemas.Diagnostics](err); ok {
		found = placed
	} else if err != nil {
		message, hint, _ := strings.Cut(err.Error(), "\n")
		found = schemas.Diagnostics{{Pos: schemas.Pos{File: name}, Severity: schemas.Error, Message: message, Hint: strings.TrimSpace(hint)}}
	}
	result := CheckedFile{name, kind, found.Err() == nil && (!c.Strict || len(found) == 0), schemas.Diagnostics{}}
	for _, finding := range found {
		finding.File = config.ShortPath(c.Dir, finding.File)
		finding.Message = strings.ReplaceAll(finding.Message, " "+c.Dir+string(filepath.Separator), " ")
		result.Findings = append(result.Findings, finding)
	}
	return result
}

func (c Checker) findings(file config.File, kind schemas.Kind) (found schemas.Diagnostics, err error) {
	switch kind {
	case schemas.Policy:
		_, found = policies.Parse(file.Name, file.Data)
	case schemas.Config:
		err = config.Check(file.Name, file.Data)
	case schemas.Eval:
		_, err = eval.ParseFile(file.Name, file.Data)
	case schemas.Test:
		noCase := func(string) bool { return false }
		_, err = chaintest.Run(file.Name, file.Data, chaintest.Options{Home: c.Home, Dir: c.Dir, Match: noCase})
	default:
		source := chains.Source{Name: file.Name, Text: string(file.Data)}
		if file.Builtin {
			source, _ = chains.Builtin(file.Name)
		}
		_, found, _ = c.Home.CompileChain(source, c.Dir) // the error is among the findings
		found = slices.Concat(file.Warnings, found)
	}
	return found, err
}

// kindOf goes by a file's keys, and by its name if they do not tell. Sure says
// that it is not just some other program's JSON.
func kindOf(file config.File) (kind schemas.Kind, sure bool) {
	var keys []string
	if doc, _ := schemas.Parse(file.Name, file.Data); doc != nil {
		keys = doc.Keys("")
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	}
	mentions := func(key string) bool { return bytes.Contains(file.Data, []byte(`"`+key+`"`)) }
	name := filepath.Base(file.Name)
	switch {
	case has("tasks"):
		return schemas.Chain, mentions("handler")
	case strings.HasSuffix(name, eval.Suffix):
		return schemas.Eval, has("chains", "expect", "verify", "judge")
	case has("cases"), strings.HasSuffix(name, chaintest.Suffix):
		return schemas.Test, strings.HasSuffix(name, chaintest.Suffix) && mentions("cases")
	case has("rules", "default_action", "compute", "attention", "sandbox", "trusted_binaries"), strings.HasPrefix(name, "hitl-policy-"):
		return schemas.Policy, has("default_action") || strings.HasPrefix(name, "hitl-policy-")
	case has("settings", "projects", "backends", "contexts", "prices", "hooks", "mcp_servers", "acp_agents"), name == "config.json":
		return schemas.Config, false
	}
	return schemas.Chain, keys == nil && mentions("tasks") && mentions("handler")
}
