package chains

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// A linker compiles a chain and the chains that it names, each of them once.
type linker struct {
	resolve  finder
	readFile finder
	toolsets []string
	validate bool

	ignoresSecrets, hasSecrets bool
	needsAllReached            bool

	tasks     int // in all files so far
	included  int // bytes taken from files so far
	links     []Link
	resolved  map[linkKey]Source
	files     map[string]*compiler // by name; nil if the file has errors
	lastTasks map[*Body]*Task      // the one task that ends a body, or nil
	open      []string             // the files being compiled, outermost first
	// inBodies are the findings in all files but the first.
	inBodies schemas.Diagnostics
}

// A finder gives the chain or the file that another chain names.
type finder = func(name string, from Source) (Source, error)

type linkKey struct {
	from, name string
	isFile     bool
}

func newLinker(opts Options, validate bool) *linker {
	var builtin []string
	for _, toolset := range schemas.BuiltinToolsets() {
		builtin = append(builtin, toolset.Name)
	}
	l := &linker{resolve: opts.Resolve, readFile: opts.ReadFile, toolsets: append(builtin, opts.Toolsets...), validate: validate, ignoresSecrets: opts.ignoresSecrets,
		needsAllReached: opts.needsAllReached, resolved: map[linkKey]Source{}, files: map[string]*compiler{}, lastTasks: map[*Body]*Task{}}
	if l.resolve == nil {
		l.resolve = resolveBuiltin
	}
	if l.readFile == nil {
		l.readFile = BuiltinFile
	}
	return l
}

func resolveBuiltin(name string, _ Source) (Source, error) {
	if src, ok := Builtin(name); ok {
		return src, nil
	}
	return Source{}, fmt.Errorf("no built-in chain is called %q", name)
}

// link finds and compiles a named body. It gives nil once the reason is reported.
func (s *stepDraft) link(pointer, name string) *compiler {
	src, err := s.find(linkKey{s.graph.Source.Name, name, false}, s.graph.Source, s.resolve)
	if err != nil {
		message, hint, _ := strings.Cut(err.Error(), "\n")
		if hint = strings.TrimSpace(hint); hint == "" && !strings.Contains(message, "did you mean") {
			hint = s.suggest(name, BuiltinNames(), "a body is a list of tasks, a chain's name, or a path relative to this file")
		}
		s.errorf(pointer, hint, "%s", message)
		return nil
	}
	if first := slices.Index(s.open, src.Name); first >= 0 {
		s.errorf(pointer, "to repeat work, branch back to an earlier task", "a chain cannot run itself: %s → %s", strings.Join(s.open[first:], " → "), src.Name)
		return nil
	}
	named, known := s.files[src.Name]
	if !known && len(s.open) > maxDepth || named != nil && s.depth+1+named.height > maxDepth {
		s.errorf(pointer, tooDeepHint, tooDeep)
		return nil
	}
	if !known {
		s.files[src.Name] = s.compileNamed(src)
		return s.link(pointer, name)
	}
	if named != nil {
		s.height = max(s.height, s.depth+1+named.height)
	}
	return named
}

func (l *linker) find(key linkKey, from Source, look finder) (Source, error) {
	if src, ok := l.resolved[key]; ok {
		return src, nil
	}
	src, err := look(key.name, from)
	if err == nil {
		l.resolved[key] = src
		l.links = append(l.links, Link{From: from.Name, Name: key.name, Source: src, IsFile: key.isFile})
	}
	return src, err
}

func (l *linker) compileNamed(src Source) *compiler {
	l.open = append(l.open, src.Name)
	c, found := l.compileFile(src)
	l.open = l.open[:len(l.open)-1]
	if l.inBodies = append(l.inBodies, found...); found.Err() != nil {
		return nil
	}
	return c
}
