package policies

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// facts are a call, and what conditions have worked out about it so far.
type facts struct {
	Call
	resolvedPaths, allPaths []string
}

// texts gives an argument as text: one for each item of a list, and none if the
// call lacks it.
func (f *facts) texts(key string) []string {
	value, ok := f.Args[key]
	if !ok {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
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

// paths lists the names of the file that a call acts on. The one that was
// written counts when asked for, or when the tool resolves none.
func (f *facts) paths(key string, withWritten bool) []string {
	if f.allPaths == nil {
		if f.Path != "" {
			f.resolvedPaths = f.appendNames(nil, f.Path)
		}
		f.allPaths = append([]string{}, f.resolvedPaths...)
		for _, written := range f.texts(key) {
			f.allPaths = append(f.allPaths, cleanPath(written))
			if f.Path != "" {
				f.allPaths = f.appendNames(f.allPaths, written)
			}
		}
	}
	if withWritten || f.Path == "" {
		return f.allPaths
	}
	return f.resolvedPaths
}

// appendNames adds a path's absolute name and, inside the project, its relative one.
func (f *facts) appendNames(names []string, name string) []string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.Root, name)
	}
	names = append(names, cleanPath(name))
	if relative, err := filepath.Rel(f.Root, name); err == nil && filepath.IsLocal(relative) {
		names = append(names, cleanPath(relative))
	}
	return names
}

// line is the command that a call runs.
func (f *facts) line() string {
	if f.Command != "" {
		return f.Command
	}
	return strings.Join(append(f.texts("command"), f.texts("args")...), " ")
}

// shellOperators can make one line run more than its first command. They count
// even inside quotes, which errs towards asking.
const shellOperators = ";&|<>()`$\n\r"

func hasShellOperator(line string) bool { return strings.ContainsAny(line, shellOperators) }

// commandsIn cuts a line at its operators, and lists each piece and its program.
func commandsIn(line string) []string {
	var commands []string
	for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(shellOperators, r) }) {
		if words := strings.Fields(piece); len(words) > 0 {
			commands = append(commands, strings.Join(words, " "), words[0])
		}
	}
	return commands
}
