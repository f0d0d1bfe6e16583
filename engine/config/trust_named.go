package config

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A role is what a command does with a word, should the word be a file's name.
type role int

const (
	mentioned role = iota // may be what the command writes, or no file at all
	operand               // the first thing that an installed program is given
	executed              // the program, or an interpreter's script
)

// maxShellDepth bounds lines within lines, as in sh -c.
const maxShellDepth = 8

// A naming is the words of a command that may name files. It errs towards too
// many, since a word that names no file costs nothing.
type naming struct {
	roles map[string]role
	// folders are those that the command moves to, or looks for programs in.
	folders []string
	written map[string]bool

	variables map[string]string
	// unknown stands for a variable that the line does not set.
	unknown string
	piped   bool
	depth   int
}

func newNaming() *naming {
	user, _ := os.UserHomeDir() // without one, ~ names nothing
	return &naming{roles: map[string]role{}, written: map[string]bool{}, variables: map[string]string{"HOME": user}}
}

// namedByLine reads a shell line twice: an unknown variable is mostly the
// project's folder, as in $ROOT/check.sh, or else unset, as in ${CHECK:-check.sh}.
func namedByLine(line string) *naming {
	n := newNaming()
	for _, n.unknown = range []string{".", ""} {
		n.line(line)
	}
	return n
}

func namedByServer(server MCPServer) *naming {
	n := newNaming()
	for _, reading := range server.readings() {
		if reading.Cwd != "" {
			n.folders = append(n.folders, reading.Cwd)
		}
		for _, name := range slices.Sorted(maps.Keys(reading.Env)) {
			n.assign(name, reading.Env[name])
		}
		if reading.Command != "" {
			n.command(append([]string{reading.Command}, reading.Args...))
		}
	}
	return n
}

func (n *naming) line(line string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || n.depth == maxShellDepth {
		n.scraps(line, executed) // a shell runs what comes before an error
		return
	}
	n.depth++
	syntax.Walk(file, n.visit)
	n.depth--
}

func (n *naming) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.BinaryCmd:
		n.piped = n.piped || node.Op == syntax.Pipe || node.Op == syntax.PipeAll
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			n.assign(node.Name.Value, strings.Join(n.fields(node.Value), " "))
		}
	case *syntax.WordIter:
		n.variables[node.Name.Value] = strings.Join(n.fields(node.Items...), " ")
	case *syntax.Redirect:
		n.redirect(node)
	case *syntax.CallExpr:
		if words := n.fields(node.Args...); len(words) > 0 {
			n.command(words)
		}
	}
	return true
}

// fields expands words without running anything.
func (n *naming) fields(words ...*syntax.Word) (fields []string) {
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, isSet := n.variables[name]; isSet || name == "IFS" {
				return value
			}
			return n.unknown
		}),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, ".")
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return os.DevNull, nil },
	}
	for _, word := range words {
		expanded, _ := expand.Fields(config, word) // what cannot be expanded names nothing that can be known
		fields = append(fields, expanded...)
	}
	return fields
}

func (n *naming) assign(name, value string) {
	n.variables[name] = value
	if strings.HasSuffix(name, "PATH") {
		n.folders = append(n.folders, filepath.SplitList(value)...)
	}
	n.note(value, mentioned)
}

func (n *naming) redirect(r *syntax.Redirect) {
	if r.Hdoc != nil {
		n.note(strings.Join(n.fields(r.Hdoc), " "), mentioned)
	}
	for _, word := range n.fields(r.Word) {
		switch r.Op {
		case syntax.RdrIn, syntax.RdrInOut:
			n.note(word, operand)
		case syntax.WordHdoc:
			n.note(word, mentioned)
		default:
			n.written[filepath.Clean(word)] = true
		}
	}
}

func (n *naming) command(words []string) {
	n.note(words[0], executed)
	program, args := programName(words[0]), words[1:]
	switch {
	case program == "cd" || program == "pushd":
		n.enter(args)
		return
	case program == "eval":
		n.line(strings.Join(args, " "))
		return
	case readsNoFile(program) && (!n.piped || program == "tee"):
		return
	case (program == "cp" || program == "mv") && len(args) > 0:
		args = args[:len(args)-1]
	}
	next := operand
	if isInterpreter(program) {
		next = executed
	} else if strings.ContainsAny(words[0], `/\`) {
		next = mentioned
	}
	for i, word := range args {
		next = n.argument(program, words[i], word, next)
		if word != "." && isInterpreter(programName(word)) { // behind env, timeout, uv run and the like
			program, next = programName(word), executed
		}
	}
}

// argument notes a word, given the one before it, and returns the role of the next operand.
func (n *naming) argument(program, before, word string, next role) role {
	option, value, hasValue := strings.Cut(word, "=")
	isOption := strings.HasPrefix(word, "-")
	switch {
	case isOutputOption(before) && !isOption, isOutputOption(option):
		return next
	case isOption || hasValue && isVariableName(option):
		n.note(value, mentioned)
		if !hasValue && len(word) > 2 {
			n.note(word[2:], mentioned) // as in -fscript.awk
		}
		return next
	case before == "-C" || before == "--directory" || before == "--cwd":
		n.enter([]string{word})
		return next
	case isShell(program) && isScriptOption(before):
		n.line(word)
	case isInterpreter(program) && isScriptOption(before):
		n.note(word, mentioned)
	case program == "python" && before == "-m":
		module := strings.ReplaceAll(word, ".", "/")
		n.note(module+".py", executed)
		n.note(module+"/__main__.py", executed)
	case program == "node" && next == executed:
		n.note(word+".js", executed)
		n.note(word, executed)
	default:
		n.note(word, next)
	}
	return mentioned
}

// enter adds a folder, both from the start and from where the line last went.
func (n *naming) enter(args []string) {
	if len(args) == 0 {
		return
	}
	folder := args[len(args)-1]
	if len(n.folders) > 0 && !filepath.IsAbs(folder) {
		n.folders = append(n.folders, folder, filepath.Join(n.folders[len(n.folders)-1], folder))
	} else {
		n.folders = append(n.folders, folder)
	}
}

func (n *naming) note(word string, r role) {
	if word != "" {
		n.roles[word] = max(n.roles[word], r)
	}
	if strings.ContainsFunc(word, endsName) {
		n.scraps(word, mentioned)
	}
}

// scraps notes the names within a text that is not understood, such as a line of Python.
func (n *naming) scraps(text string, r role) {
	for name := range strings.FieldsFuncSeq(text, endsName) {
		n.roles[name] = max(n.roles[name], r)
	}
}

func endsName(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`()<>|&;,=:", r) }

// programName gives python for /usr/bin/python3.12.
func programName(word string) string {
	name := strings.TrimSuffix(filepath.Base(word), ".exe")
	if name == "." {
		return name
	}
	return strings.TrimRight(name, "0123456789.")
}

func isAmong(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func isShell(program string) bool { return isAmong(program, "sh bash dash zsh ksh fish") }

func isInterpreter(program string) bool {
	return isShell(program) || isAmong(program, ". source exec python node deno bun tsx ruby perl php lua pwsh powershell")
}

// isScriptOption holds for -c, -ec, -lc and the like, after which comes a program's text.
func isScriptOption(word string) bool {
	return len(word) <= 5 && strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c")
}

func isOutputOption(word string) bool {
	return isAmong(word, "-o --out --output --log --log-file --logfile")
}

func readsNoFile(program string) bool {
	return isAmong(program, "echo printf touch tee mkdir rm rmdir test [ true false : sleep")
}
