package policies

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/schemas"
)

// An answer says whether a test holds. It is maybe where a line leaves that open.
type answer uint8

const (
	no answer = iota
	maybe
	respelled // it holds, with the command's options in another place or spelling
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// A test is one demand of a rule. Doubt counts against the call: a test that
// restricts holds for any reading of it, and one that allows holds only for what
// the call will really do.
type test interface {
	holds(s *subject, restricts bool) answer
}

type rule struct {
	scope
	tests    []test
	expr     *expression
	decision Decision
	// onCommand and onPath say that a test looks at a command's words, or at a path.
	onCommand, onPath bool
	saved             bool
	folder            string // see [SavedRule]
}

// A scope is the tools that a rule is for.
type scope struct {
	toolset, tool string // "" matches any
	canonical     string // of toolset
	glob          string // on "toolset.tool", in place of the others
}

// A fault is what is wrong with a rule, at a JSON pointer inside it.
type fault struct{ pointer, message, hint string }

const globHint = `close each [ and {, or write \\[ and \\{ for the characters themselves`

func newRule(file ruleFile) (r rule, faults []fault) {
	r.decision = Decision{Action: file.Action, Reason: file.Reason, Timeout: time.Duration(max(file.TimeoutSeconds, 0)) * time.Second}
	r.scope, faults = newScope(file)
	note := func(pointer, hint string, err error) {
		if err != nil {
			faults = append(faults, fault{pointer, err.Error(), hint})
		}
	}
	var commands commandTest
	for i, text := range file.Command {
		pattern, err := newCommandPattern(text)
		note(fmt.Sprintf("/command/%d", i), `write one command, such as "go test *"; each command of a line is judged alone`, err)
		commands.patterns = append(commands.patterns, pattern)
	}
	if len(file.Command) > 0 {
		r.add(&commands)
	}
	var paths pathTest
	for i, text := range file.Path {
		pattern, err := newPathPattern(text)
		note(fmt.Sprintf("/path/%d", i), `write a glob from the project's root, such as "src/**", or an absolute one`, err)
		paths = append(paths, pattern)
	}
	if len(paths) > 0 {
		r.add(paths)
	}
	hosts := hostTest{key: "url"}
	for i, text := range file.Host {
		pattern, err := newHostPattern(text)
		note(fmt.Sprintf("/host/%d", i), `write a name such as "go.dev", "*.go.dev" or "localhost:3000"`, err)
		hosts.hosts = append(hosts.hosts, pattern)
	}
	if len(file.Host) > 0 {
		r.add(hosts)
	}
	if file.Composed {
		r.add(composedTest{})
	}
	for i, when := range file.When {
		t, err := newCondition(when)
		note(fmt.Sprintf("/when/%d/value", i), globHint, err)
		r.add(t)
	}
	if file.ReadOnly {
		r.add(readOnlyTest{})
	}
	if file.If != "" {
		var err error
		r.expr, err = newExpression(file.If)
		note("/if", "it is an expr-lang condition on args, tool, path, command and line, such as args.repo == 'acme/site'", err)
	}
	return r, faults
}

func (r *rule) add(t test) {
	r.tests = append(r.tests, t)
	switch t := t.(type) {
	case *commandTest, readOnlyTest:
		r.onCommand = true
	case pathTest:
		r.onPath = true
	case *comparison:
		r.onCommand = r.onCommand || t.key == "command" || t.key == "args"
		r.onPath = r.onPath || t.key == "path"
	}
}

func newScope(file ruleFile) (scope, []fault) {
	toolset, tool := file.Tools, file.Tool
	if match := file.Match; match != "" {
		var dotted bool
		toolset, tool, dotted = strings.Cut(match, ".")
		switch {
		case file.Tools != "" || file.Tool != "":
			return scope{}, []fault{{"/match", `a rule has either "match", or "tools" and "tool"`, `keep "match" alone`}}
		case !doublestar.ValidatePattern(match):
			return scope{}, []fault{{"/match", fmt.Sprintf("%q is not a valid glob", match), globHint}}
		case (!dotted || toolset == "" || tool == "") && !hasWildcard(match):
			return scope{}, []fault{{"/match", fmt.Sprintf("%q is not of the form toolset.tool", match), `write "local_fs.*" for a toolset, or "*.read_file" for a tool`}}
		case toolset != "*" && hasWildcard(toolset), tool != "*" && hasWildcard(tool), strings.Contains(tool, "."):
			return scope{glob: withoutSlashes(match)}, nil
		}
	}
	var s scope
	if toolset != "*" {
		s.toolset, s.canonical = toolset, schemas.CanonicalToolset(toolset)
	}
	if tool != "*" {
		_, s.tool = schemas.CanonicalTool(s.toolset, tool)
	}
	return s, nil
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, `*?[{\`) }

// withoutSlashes lets a glob's * match a slash.
func withoutSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

var toolsetAliases = []string{"acp_fs", "native-fs-browse", "acp_terminal", "native-web", "native-echo"}

// covers takes a tool's canonical names.
func (s *scope) covers(toolset, tool string) bool {
	switch {
	case s.glob != "":
		return s.globCovers(toolset, tool)
	case s.toolset != "" && (s.canonical != toolset || s.toolset != toolset && !schemas.ToolsetCovers(s.toolset, toolset, tool)):
		return false
	case s.tool == "" || s.tool == tool:
		return true
	}
	_, named := schemas.CanonicalTool(toolset, s.tool)
	return named == tool
}

func (s *scope) globCovers(toolset, tool string) bool {
	matches := func(toolset, tool string) bool {
		return doublestar.MatchUnvalidated(s.glob, withoutSlashes(toolset+"."+tool))
	}
	return matches(toolset, tool) || slices.ContainsFunc(toolsetAliases, func(alias string) bool {
		return schemas.ToolsetCovers(alias, toolset, tool) && (matches(alias, tool) || toolset == schemas.ShellToolset && matches(alias, "exec"))
	})
}

func (r *rule) restricts() bool { return r.decision.Action != Allow }

// singlesOut reports whether the rule is for some of a tool's calls only.
func (r *rule) singlesOut() bool { return len(r.tests) > 0 || r.expr != nil }

// holds returns an error if the rule's "if" cannot be evaluated.
func (r *rule) holds(s *subject) (answer, error) {
	if !r.covers(s.toolset, s.tool) {
		return no, nil
	}
	if r.saved && (s.real.added || s.written.added) {
		// An answer was about one file, not about its namesake in each of the project's folders.
		fromRoot := *s
		fromRoot.real, fromRoot.written = s.call.placeFrom(s.call.Root, s.real.onDisk), s.call.placeFrom(s.call.Root, s.written.onDisk)
		held, err := r.holds(&fromRoot)
		s.named = fromRoot.named
		return held, err
	}
	if r.folder != "" && s.call.worktree.inCopy(r.folder) != s.call.Root {
		return r.holdsInFolder(s)
	}
	result := yes
	for _, t := range r.tests {
		if result = min(result, t.holds(s, r.restricts())); result == no {
			return no, nil
		}
	}
	if r.expr == nil {
		return result, nil
	}
	held, err := r.expr.holds(s, r.restricts())
	return min(result, held), err
}

// holdsInFolder tries a rule as if its folder were the project. What was
// allowed there stays there: "make clean" is another deed in another folder.
func (r *rule) holdsInFolder(s *subject) (answer, error) {
	call := *s.call
	call.Root = call.worktree.inCopy(r.folder)
	local := *s
	local.call, local.real, local.written = &call, call.placeFrom(call.Root, s.real.onDisk), call.placeFrom(call.Root, s.written.onDisk)
	inside := local.real.rel != "" || call.placeFrom(call.Root, s.call.dir()).rel != ""
	if !inside && !r.restricts() {
		return no, nil
	}
	held, err := r.holds(&local)
	s.named = local.named
	return held, err
}
