package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

type testCommand struct {
	json    bool
	pattern string
}

func newTestCommand() *cobra.Command {
	var c testCommand
	cmd := &cobra.Command{
		Use:   "test [PATH|CHAIN]...",
		Short: "Run chain tests, with no model and no tools",
		Long: `Run NAME.test.json files: those given, those in the folders given, or those of
the chains given. The default is the current folder and all below it. Replies,
tool results and answers come from each case's script.

Exit codes: 0 all passed, 1 a case failed, 2 an invalid file or no test to run.`,
		Example: `  catena test
  catena test review.test.json --run "nothing serious"
  catena test builtin:agent`,
		RunE: cli.WithHome(c.run),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the results as JSON")
	cmd.Flags().StringVar(&c.pattern, "run", "", "run only the cases whose names match this `regexp`")
	return cmd
}

type testResults struct {
	Files    []*chaintest.Report `json:"files"`
	Invalid  schemas.Diagnostics `json:"invalid"`
	Passed   int                 `json:"passed"`
	Failed   int                 `json:"failed"`
	Branches int                 `json:"branches"`
	Untaken  []chaintest.Branch  `json:"untaken"`
}

func (c *testCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	match, err := regexp.Compile(c.pattern)
	if err != nil {
		return cli.Usagef("--run: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	names, err := findTests(args, home.Config(), dir)
	if err != nil {
		return cli.Usagef("%w", err)
	}
	results := runTests(names, chaintest.Options{Home: home, Dir: dir, Match: match.MatchString})
	if results.Passed+results.Failed+len(results.Invalid) == 0 {
		return cli.Usagef("no case's name matches --run %q", c.pattern)
	}
	results = redact.Value(redact.New(home.Secrets()...), results) // problems quote what the chains sent
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), results)
	} else {
		for _, diagnostic := range results.Invalid {
			cmd.PrintErrln(diagnostic)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), chat.Printable(results.text(c.pattern == "")))
	}
	switch {
	case err == nil && len(results.Invalid) > 0:
		return cli.Reported(cli.ExitUsage)
	case err == nil && results.Failed > 0:
		return cli.Reported(cli.ExitFailed)
	}
	return err
}

func findTests(args []string, home config.Folder, dir string) (names []string, _ error) {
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
			return nil, fmt.Errorf("no tests in %q: write NAME%s beside a chain, or make one from a run with `catena runs export ID --test`", arg, chaintest.Suffix)
		}
		for _, name := range found {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names, nil
}

func testsOf(arg string, home config.Folder, dir string) ([]string, error) {
	info, err := os.Stat(arg)
	switch {
	case err == nil && info.IsDir():
		return testsIn(arg)
	case strings.HasSuffix(arg, chaintest.Suffix):
		return []string{filepath.Clean(arg)}, err
	}
	chain, err := home.FindChain(arg, config.ForRun, dir)
	if err != nil {
		return nil, err
	}
	name := relativeTo(dir, strings.TrimSuffix(chain.Name, filepath.Ext(chain.Name))) + chaintest.Suffix
	if chain.Builtin {
		name = "builtin:" + chain.Name + chaintest.Suffix
	}
	if _, err := readTest(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no tests: they would be in %s", arg, name)
	}
	return []string{name}, nil
}

// testsIn skips other people's code and hidden folders, except those that hold chains.
func testsIn(root string) (names []string, _ error) {
	root += string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == root:
			return err
		case entry.IsDir() && holdsNoChains(entry.Name()):
			return filepath.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, chaintest.Suffix):
			names = append(names, path)
		}
		return err
	})
	return names, err
}

func holdsNoChains(folder string) bool {
	return folder == "node_modules" || folder == "vendor" || folder[0] == '.' && folder != ".catena" && folder != ".contenox"
}

func readTest(name string) ([]byte, error) {
	chain, isBuiltin := strings.CutPrefix(strings.TrimSuffix(name, chaintest.Suffix), "builtin:")
	if !isBuiltin {
		return schemas.ReadFile(name)
	}
	if data, ok := chains.BuiltinTest(chain); ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func runTests(names []string, opts chaintest.Options) testResults {
	results := testResults{Files: []*chaintest.Report{}, Invalid: schemas.Diagnostics{}, Untaken: []chaintest.Branch{}}
	for _, name := range names {
		var report *chaintest.Report
		data, err := readTest(name)
		if err == nil {
			report, err = chaintest.Run(name, data, opts)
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
			diagnostic.File = relativeTo(opts.Dir, diagnostic.File)
			results.Invalid = append(results.Invalid, diagnostic)
		}
	}
	total, untaken := chaintest.Coverage(results.Files)
	for _, branch := range untaken {
		branch.File = relativeTo(opts.Dir, branch.File)
		results.Untaken = append(results.Untaken, branch)
	}
	results.Branches = total
	return results
}

func (r *testResults) add(report *chaintest.Report) {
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

func (r *testResults) text(withCoverage bool) string {
	var b strings.Builder
	for _, report := range r.Files {
		fmt.Fprintln(&b, chat.PrintableLine(report.File))
		for _, c := range report.Cases {
			mark := "FAIL"
			if c.Passed {
				mark = "ok"
			}
			fmt.Fprintf(&b, "  %-4s  %s\n", mark, chat.PrintableLine(c.Name))
			for _, problem := range c.Problems {
				writeProblem(&b, problem)
			}
		}
		b.WriteByte('\n')
	}
	if withCoverage && len(r.Untaken) > 0 {
		b.WriteString("Branches that no case took:\n")
		for _, branch := range r.Untaken {
			fmt.Fprintf(&b, "  %s\n", chat.PrintableLine(fmt.Sprintf("%s: %s → %s (%s)", branch.Pos, branch.Task, branch.Goto, branch.When)))
		}
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "%d passed, %d failed", r.Passed, r.Failed)
	if withCoverage && r.Branches > 0 {
		fmt.Fprintf(&b, ", %d of %d branches taken", r.Branches-len(r.Untaken), r.Branches)
	}
	if len(r.Invalid) > 0 {
		b.WriteString("; invalid files did not run")
	}
	return b.String() + "\n"
}

func writeProblem(b *strings.Builder, p chaintest.Problem) {
	const maxLines = 60
	fmt.Fprintf(b, "    %s: %s", p.Pos, strings.ReplaceAll(p.Message, "\n", "\n      "))
	detail := p.Diff
	switch {
	case detail != "":
		b.WriteString(" (- expected, + actual)")
	case p.Actual != "":
		detail = "| " + strings.ReplaceAll(p.Actual, "\n", "\n| ")
	}
	if lines := strings.Split(detail, "\n"); len(lines) > maxLines {
		detail = fmt.Sprintf("%s\n… and %d more lines, which --json shows", strings.Join(lines[:maxLines], "\n"), len(lines)-maxLines)
	}
	if p.Hint != "" {
		detail = strings.TrimPrefix(detail+"\nhint: "+p.Hint, "\n")
	}
	if detail != "" {
		b.WriteString(strings.ReplaceAll("\n"+detail, "\n", "\n      "))
	}
	b.WriteByte('\n')
}
