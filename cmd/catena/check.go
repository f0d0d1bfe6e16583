package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

type checkCommand struct {
	json, strict bool
	policies     []string

	home *session.Home
	dir  string
}

// A checkedFile is what --json prints for each file.
type checkedFile struct {
	File     string              `json:"file"`
	Kind     schemas.Kind        `json:"kind"`
	OK       bool                `json:"ok"`
	Findings schemas.Diagnostics `json:"findings"`
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:     "check [FILE|FOLDER|CHAIN]...",
		Aliases: []string{"vet"},
		Short:   "Report the mistakes in chains, tests, policies and settings",
		Long: `Report all errors and warnings in each file, without running anything. A file
may be a chain, a chain's test, a policy or a config.json. A name is a chain's,
or with --policy a policy's. A folder stands for the chains, tests and policies
in and below it, and the default is the current folder.

The exit code is 2 if any file has an error, or with --strict a warning.`,
		Example: `  catena check review.json
  catena check --strict
  catena check repo-report --policy dev`,
		RunE: cli.WithHome(c.run),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringArrayVar(&c.policies, "policy", nil, "a policy to check: a `name` or a file")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string, home *session.Home) (err error) {
	if c.dir, err = os.Getwd(); err != nil {
		return err
	}
	c.home = home
	if len(args)+len(c.policies) == 0 {
		args = []string{"."}
	} else {
		cli.NoteSkipped(cmd, home.Config(), c.dir, slices.Concat(args, c.policies)...)
	}
	var results []checkedFile
	for _, arg := range args {
		results = append(results, c.checkArgument(arg)...)
	}
	for _, name := range c.policies {
		file, err := home.Config().FindPolicy(name, c.dir)
		results = append(results, c.check(name, file, schemas.Policy, err))
	}
	results = redact.Value(redact.New(home.Secrets()...), results) // findings quote their files
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), results)
	} else {
		printFindings(cmd, results)
	}
	if err == nil && slices.ContainsFunc(results, func(r checkedFile) bool { return !r.OK }) {
		return cli.Reported(cli.ExitUsage)
	}
	return err
}

// printFindings says each thing once, though several of the files may run the same body.
func printFindings(cmd *cobra.Command, results []checkedFile) {
	said := map[schemas.Diagnostic]bool{}
	for _, result := range results {
		for _, finding := range result.Findings {
			if !said[finding] {
				said[finding] = true
				cmd.PrintErrln(finding)
			}
		}
		if result.OK {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", chat.PrintableLine(result.File))
		}
	}
}

func (c *checkCommand) checkArgument(arg string) []checkedFile {
	file, err := c.home.Config().FindChain(arg, config.ForRun, c.dir)
	if info, statErr := os.Stat(arg); err != nil && statErr == nil && info.IsDir() {
		return c.checkFolder(arg)
	}
	kind, _ := kindOf(file)
	return []checkedFile{c.check(arg, file, kind, err)}
}

// checkFolder passes over JSON files that do not look like Catena's.
func (c *checkCommand) checkFolder(folder string) (results []checkedFile) {
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && holdsNoChains(entry.Name()):
			return filepath.SkipDir
		case entry.IsDir() || filepath.Ext(path) != ".json" && filepath.Ext(path) != ".jsonc":
			return nil
		}
		absolute, _ := filepath.Abs(path) // the current folder is known
		file, err := c.home.Config().FindChain(absolute, config.ForRun, c.dir)
		if kind, sure := kindOf(file); sure {
			results = append(results, c.check(path, file, kind, err))
		}
		return nil
	})
	if err == nil && results == nil {
		err = errors.New("this folder holds no chain, test or policy\nname a file, or start a chain with `catena chain new NAME`")
	}
	if err != nil {
		results = append(results, c.check(folder, config.File{}, schemas.Chain, err))
	}
	return results
}

// check reports on the file that was found for a name, or on why none was.
func (c *checkCommand) check(name string, file config.File, kind schemas.Kind, err error) checkedFile {
	var found schemas.Diagnostics
	if err == nil {
		name = relativeTo(c.dir, file.Name)
		found, err = c.findings(file, kind)
	}
	if placed, ok := errors.AsType[schemas.Diagnostics](err); ok {
		found = placed
	} else if err != nil {
		message, hint, _ := strings.Cut(err.Error(), "\n")
		found = schemas.Diagnostics{{Pos: schemas.Pos{File: name}, Severity: schemas.Error, Message: message, Hint: strings.TrimSpace(hint)}}
	}
	result := checkedFile{name, kind, found.Err() == nil && (!c.strict || len(found) == 0), schemas.Diagnostics{}}
	for _, finding := range found {
		finding.File = relativeTo(c.dir, finding.File)
		finding.Message = strings.ReplaceAll(finding.Message, " "+c.dir+string(filepath.Separator), " ")
		result.Findings = append(result.Findings, finding)
	}
	return result
}

func (c *checkCommand) findings(file config.File, kind schemas.Kind) (found schemas.Diagnostics, err error) {
	switch kind {
	case schemas.Policy:
		_, found = policies.Parse(file.Name, file.Data)
	case schemas.Config:
		err = config.Check(file.Name, file.Data)
	case schemas.Test:
		noCase := func(string) bool { return false }
		_, err = chaintest.Run(file.Name, file.Data, chaintest.Options{Home: c.home, Dir: c.dir, Match: noCase})
	default:
		source := chains.Source{Name: file.Name, Text: string(file.Data)}
		if file.Builtin {
			source, _ = chains.Builtin(file.Name)
		}
		_, found, _ = c.home.CompileChain(source, c.dir) // the error is among the findings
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
	case has("cases"), strings.HasSuffix(name, chaintest.Suffix):
		return schemas.Test, strings.HasSuffix(name, chaintest.Suffix) && mentions("cases")
	case has("rules", "default_action"), strings.HasPrefix(name, "hitl-policy-"):
		return schemas.Policy, has("default_action") || strings.HasPrefix(name, "hitl-policy-")
	case has("settings", "projects", "backends", "contexts"), name == "config.json":
		return schemas.Config, false
	}
	return schemas.Chain, keys == nil && mentions("tasks") && mentions("handler")
}

// relativeTo shortens a path that is inside dir.
func relativeTo(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
