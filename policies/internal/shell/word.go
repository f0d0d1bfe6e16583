package shell

import (
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A Form says how much of a word can be known by reading it.
type Form uint8

// The forms, from the best known to the least.
const (
	Literal  Form = iota
	Home          // literal, but for a leading ~
	Glob          // stands for the files that it matches
	Computed      // stands for any words; Text is only how it is written
)

// A Word is an argument with its quotes removed.
type Word struct {
	Text string
	Form Form
	// Single means that quotes keep a computed word one word.
	Single bool
}

// Known reports whether the word is one word, whatever the disk and the variables hold.
func (w Word) Known() bool { return w.Form <= Home }

const digits = "0123456789"

func onlyOf(text, letters string) bool { return strings.Trim(text, letters) == "" }

// Base is a program's name without its folder. It ignores case and ".exe", as some file systems do.
func Base(program string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/"))), ".exe")
}

// System strips the system's own folders, which a project cannot write to, from a program's name.
func System(program string) string {
	if dir, name := path.Split(program); dir == "/bin/" || dir == "/usr/bin/" {
		return name
	}
	return program
}

// IsBuiltin reports whether Bash does a command's work itself.
func IsBuiltin(name string) bool {
	switch name {
	case ":", ".", "[", "break", "builtin", "cd", "command", "continue", "declare", "echo", "eval", "exec", "exit", "export", "false", "kill", "local",
		"popd", "printf", "pushd", "pwd", "read", "readonly", "return", "set", "shift", "shopt", "source", "test", "trap", "true", "type", "typeset",
		"ulimit", "umask", "unset", "wait":
		return true
	}
	return false
}

// Join writes words as a line that a shell would read as the same words.
func Join(words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		if texts[i] = word.Text; word.Form == Literal {
			texts[i] = Quote(word.Text)
		}
	}
	return strings.Join(texts, " ")
}

// Quote puts a word in quotes if it needs them.
func Quote(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\r\n'\"\\*?[]{}$`;&|<>()#") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (w *walker) word(word *syntax.Word) Word {
	var out Word
	var text strings.Builder
	splits := false
	bare := "" // what stands outside quotes
	for _, part := range word.Parts {
		piece, known := "", true
		switch p := part.(type) {
		case *syntax.Lit:
			piece = unescape(p.Value, "")
			if len(bare) < 1<<10 {
				bare += withoutEscaped(p.Value)
			} else {
				known = false
			}
		case *syntax.SglQuoted:
			if piece = p.Value; p.Dollar {
				piece, known = decode(p.Value)
			}
		case *syntax.DblQuoted:
			piece, known = w.quoted(p.Parts, "$`\"\\")
			splits = splits || !known && (strings.Contains(piece, "$@") || strings.Contains(piece, "{@") || strings.Contains(piece, "[@]"))
		default:
			piece, known, splits = w.text(part), false, true
		}
		if !known {
			out.Form = Computed
		}
		if out.Text = piece; len(word.Parts) > 1 {
			text.WriteString(piece)
			out.Text = text.String()
		}
	}
	form := formOf(bare, out.Text)
	out.Single = out.Form == Computed && !splits && form <= Home
	out.Form = max(out.Form, form)
	return out
}

func formOf(bare, text string) Form {
	if !strings.ContainsAny(bare, "{*?[~") {
		return Literal
	}
	_, braced, _ := strings.Cut(bare, "{")
	tilde := strings.HasPrefix(bare, "~") && strings.HasPrefix(text, "~")
	switch {
	case strings.Contains(braced, "}") && (strings.Contains(braced, ",") || strings.Contains(braced, "..")),
		tilde && text != "~" && !strings.HasPrefix(text, "~/"):
		return Computed
	case strings.ContainsAny(bare, "*?") || strings.Contains(bare, "[") && strings.Contains(bare, "]"):
		return Glob
	case tilde:
		return Home
	}
	return Literal
}

func (w *walker) quoted(parts []syntax.WordPart, escapable string) (_ string, known bool) {
	var text strings.Builder
	known = true
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			text.WriteString(unescape(literal.Value, escapable))
		} else {
			text.WriteString(w.text(part))
			known = false
		}
	}
	return text.String(), known
}

func (w *walker) document(body *syntax.Word) string {
	text, _ := w.quoted(body.Parts, "$`")
	return text
}

// decode reads the inside of $'…'.
func decode(text string) (_ string, known bool) {
	var out []byte
	for rest := text; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, '\'')
		if err != nil || r == 0 || r >= utf8.RuneSelf {
			return text, false
		}
		out, rest = append(out, byte(r)), tail
	}
	return string(out), true
}

// unescape removes the backslash before the given characters, or before any if none is given.
func unescape(text, only string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (only == "" || strings.IndexByte(only, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// withoutEscaped blanks out the characters that a backslash makes plain.
func withoutEscaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := []byte(text)
	for i := 0; i+1 < len(out); i++ {
		if out[i] == '\\' {
			i++
			out[i] = '_'
		}
	}
	return string(out)
}
