package policies

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// A subject is what rules are tried on: a call, or one part of a shell line.
type subject struct {
	call          *Call
	toolset, tool string // canonical
	args          map[string]any
	readOnly      bool

	// real is the file acted on, or a command's folder, and written is the name it was given by.
	real, written place
	anywhere      bool // the file cannot be told

	line *commandLine
	step *shell.Step

	// patched says that a diff makes this write.
	patched bool
	// passive means that only the rules that single it out count, and no default.
	passive bool
	// mark, if set, leaves only the patterns that name it, and named says that one matched.
	mark  mark
	named bool
	// floored is why the floor asks, if it does and no saved rule names the cause.
	floored mark
}

// A place is a path with forward slashes. rel is from the project's root, and "" outside it.
type place struct {
	abs, rel string
	// onDisk differs from abs in a [Worktree].
	onDisk string
	// added says that rel is from one of the project's other folders, and so may name a file of the root too.
	added bool
}

// place finds a name in the call's root, or else in one of the project's other folders.
func (c *Call) place(name string) place {
	at := c.placeFrom(c.Root, name)
	if at.rel != "" {
		return at
	}
	for _, folder := range c.folders {
		if rel, ok := under(filepath.ToSlash(folder), at.abs); ok {
			return place{abs: at.abs, rel: rel, onDisk: at.onDisk, added: true}
		}
	}
	return at
}

func (c *Call) placeFrom(root, name string) place {
	if name == "" {
		return place{}
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	at := place{onDisk: cleanPath(name)}
	at.abs = c.worktree.inCheckout(at.onDisk)
	at.rel, _ = under(c.worktree.inCheckout(filepath.ToSlash(root)), at.abs)
	return at
}

// short is the name from the root, if there is one.
func (p place) short() string {
	if p.rel != "" && !p.added {
		return p.rel
	}
	return p.abs
}

// under returns name as seen from dir, if it is dir or lies under it.
func under(dir, name string) (string, bool) {
	if dir != "" && name == dir {
		return ".", true
	}
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	if dir == "" || !ok || !strings.HasPrefix(rest, "/") {
		return "", false
	}
	return rest[1:], true
}

func cleanPath(name string) string { return path.Clean(filepath.ToSlash(name)) }

func callSubject(call *Call) *subject {
	s := &subject{call: call, args: call.Args, readOnly: call.ReadOnly, real: call.place(call.Path)}
	s.toolset, s.tool = schemas.CanonicalTool(call.Toolset, call.Tool)
	written, _ := call.Args[s.pathKey()].(string)
	if call.Path == "" && written != "" && call.Root != "" {
		resolved, ok := call.resolve(call.dir(), written)
		s.real, s.anywhere = call.place(resolved), !ok
	}
	// Only of the built-in tools is it known that the argument is a file's name.
	isPath := s.toolset == schemas.FilesToolset || s.toolset == schemas.ShellToolset && written != ""
	if isPath && s.args != nil && call.dir() != call.Root && !filepath.IsAbs(written) {
		written = call.place(filepath.Join(call.Dir, written)).short()
		s.args = maps.Clone(s.args)
		s.args[s.pathKey()] = written // so that a condition sees the same from any folder
	}
	s.written = call.place(written)
	return s
}

func (c *Call) dir() string { return cmp.Or(c.Dir, c.Root) }

func fileSubject(call *Call, tool, resolved, written string) *subject {
	s := &subject{
		call: call, toolset: schemas.FilesToolset, tool: tool,
		real: call.place(resolved), written: call.place(written),
	}
	s.readOnly = tool == "read_file" && s.real.rel != ""
	return s
}

func (s *subject) pathKey() string {
	if s.toolset == schemas.ShellToolset {
		return "cwd"
	}
	return "path"
}

func (s *subject) isFloored() bool { return s.floored != mark{} }

// isCommand tells a command from a file that a line names.
func (s *subject) isCommand() bool { return s.step != nil && s.toolset != schemas.FilesToolset }

// heeds reports whether a rule has a say.
func (s *subject) heeds(r *rule) bool {
	switch {
	case s.passive && s.isCommand():
		return r.onCommand
	case s.passive:
		return r.onPath
	case s.step != nil && !s.isCommand() && s.real.rel == "" && !s.anywhere:
		// The file tools are confined to the project, so a blanket allow of theirs means no more than that.
		return r.onPath || r.restricts()
	}
	return true
}

// admits reports whether a pattern that matched counts.
func (s *subject) admits(pattern string) bool {
	if s.mark == (mark{}) {
		return true
	}
	names := s.mark.namedBy(pattern)
	s.named = s.named || names
	return names
}

func (s *subject) String() string {
	switch {
	case s.isCommand():
		return s.step.Text
	case s.step != nil && s.anywhere:
		return s.toolset + "." + s.tool + " " + s.step.Words[0].Text
	case s.toolset == schemas.WebToolset:
		return strings.TrimSpace(s.toolset + "." + s.tool + " " + s.host())
	}
	return strings.TrimSpace(s.toolset + "." + s.tool + " " + s.real.short())
}

// texts gives an argument as text: one for each item of a list, and none if the call lacks it.
func (s *subject) texts(key string) []string {
	value, ok := s.args[key]
	if !ok {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		return []string{text(value)}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
