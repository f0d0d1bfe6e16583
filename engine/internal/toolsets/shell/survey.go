package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A survey is what a shell line would run, as far as reading it can tell.
type survey struct {
	programs []string
	// suspects are words that a wrapper with options may take for its program.
	suspects []string
	// unclear names the first thing that could run something else.
	unclear string
	moves   bool // the line changes folder
	depth   int
}

// A word is an argument with its quotes removed, if no expansion can change it.
type word struct {
	text  string
	known bool
}

const maxNesting = 16

func (s *survey) doubt(what string) { s.unclear = cmp.Or(s.unclear, what) }

func (s *survey) line(line string) error {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(line), "")
	if err != nil {
		return err
	}
	syntax.Walk(file, s.node)
	if s.moves && slices.ContainsFunc(s.programs, func(p string) bool { return isPath(p) && !filepath.IsAbs(p) }) {
		s.doubt("a relative program beside a change of folder")
	}
	return nil
}

func (s *survey) node(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.CallExpr:
		words := make([]word, len(n.Args))
		for i, arg := range n.Args {
			words[i] = readWord(arg)
		}
		s.command(words)
	case *syntax.Assign:
		if n.Name == nil || n.Index != nil || n.Array != nil {
			s.doubt("a computed assignment")
		} else {
			s.assign(n.Name.Value)
		}
	case *syntax.WordIter:
		s.assign(n.Name.Value)
	case *syntax.Redirect:
		if n.N != nil && strings.HasPrefix(n.N.Value, "{") {
			s.doubt("a redirection that sets a variable")
		}
	case *syntax.DeclClause:
		s.programs = append(s.programs, n.Variant.Value)
	case *syntax.ParamExp:
		if n.Excl || n.Index != nil || n.Slice != nil || n.Exp != nil && n.Exp.Op != syntax.DefaultUnsetOrNull {
			s.doubt("a computed expansion")
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause, *syntax.CoprocClause:
		s.doubt("arithmetic, [[ ]] or coproc") // Bash runs substitutions that it finds in their values
	}
	return true
}

func (s *survey) assign(name string) {
	if slices.Contains([]string{"PATH", "ENV", "SHELLOPTS", "PS4", "EXECIGNORE"}, name) ||
		strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasPrefix(name, "BASH") {
		s.doubt("setting " + name)
	}
}

func (s *survey) command(words []word) {
	if len(words) == 0 {
		return
	}
	if !words[0].known {
		s.doubt("a computed command name")
		return
	}
	s.programs = append(s.programs, words[0].text)
	if s.depth++; s.depth > maxNesting {
		s.suspect("deep nesting", words)
	} else {
		s.arguments(baseName(words[0].text), words[1:])
	}
	s.depth--
}

// arguments looks inside the commands whose job is to run another.
func (s *survey) arguments(program string, args []word) {
	switch program {
	case "cd", "pushd", "popd":
		s.moves = true
	case "eval":
		s.script(args)
	case "sh", "bash", "dash", "zsh", "ksh":
		s.shell(program, args)
	case "env", "command", "builtin", "exec", "nohup", "time", "nice", "timeout", "xargs", "sudo", "doas", "setsid", "stdbuf", "busybox":
		s.wrapper(program, args)
	case "find":
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg.text) {
				s.moves = s.moves || strings.HasSuffix(arg.text, "dir")
				rest := args[i+1:]
				if end := slices.IndexFunc(rest, func(w word) bool { return w.text == ";" || w.text == "+" }); end >= 0 {
					s.command(rest[:end])
				}
			}
		}
	}
}

func (s *survey) shell(program string, args []word) {
	if len(args) > 1 && args[0].text == "-c" && !strings.HasPrefix(args[1].text, "-") {
		s.script(args[1:2])
		return
	}
	s.doubt(program + " without a plain -c")
	for i, arg := range args {
		if i > 0 && strings.HasPrefix(args[i-1].text, "-") {
			s.script([]word{arg})
		}
	}
}

func (s *survey) script(words []word) {
	texts := make([]string, len(words))
	for i, w := range words {
		if texts[i] = w.text; !w.known {
			s.doubt("a computed script")
		}
	}
	if s.line(strings.Join(texts, " ")) != nil {
		s.doubt("a script that does not parse")
	}
}

func (s *survey) wrapper(program string, args []word) {
	for i, arg := range args {
		name, _, assigns := strings.Cut(arg.text, "=")
		switch {
		case program == "command" && i == 0 && strings.EqualFold(arg.text, "-v"):
			return // only looks a name up
		case !arg.known || strings.HasPrefix(arg.text, "-"):
			s.suspect(program+" with options", args[i:])
			return
		case assigns && (program == "env" || program == "sudo"):
			s.assign(name)
		case program == "timeout" && i == 0: // the duration
		default:
			if program == "xargs" {
				args = append(slices.Clip(args), word{}) // what it reads
			}
			s.command(args[i:])
			return
		}
	}
}

func (s *survey) suspect(why string, words []word) {
	s.doubt(why)
	for _, w := range words {
		s.suspects = append(s.suspects, w.text)
	}
}

func readWord(w *syntax.Word) word {
	var text strings.Builder
	for _, part := range w.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if p.Value != "[" && p.Value != "{}" && strings.ContainsAny(p.Value, "*?[{~") || p.Value == "[" && len(w.Parts) > 1 {
				return word{}
			}
			text.WriteString(unescape(p.Value, ""))
		case *syntax.SglQuoted:
			if p.Dollar && strings.Contains(p.Value, `\`) {
				return word{}
			}
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				literal, ok := inner.(*syntax.Lit)
				if !ok {
					return word{}
				}
				text.WriteString(unescape(literal.Value, "$`\"\\"))
			}
		default:
			return word{}
		}
	}
	return word{text.String(), true}
}

// unescape removes the backslash before the given characters, or before any if none is given.
func unescape(text, only string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (only == "" || strings.IndexByte(only, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
