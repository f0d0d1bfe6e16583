package policies

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// mentions holds the files that a command's words name to the floor, and to the rules on reading them.
func (p *Policy) mentions(s *subject, found func(finding)) {
	words := s.step.Words
	reading, readOnly := shell.ReadOnly(words)
	switch {
	case s.step.Kind == shell.Names:
		readOnly = false
	case readOnly && (words[0].Text != "echo" || !s.line.Pipes && !s.line.Substitutes):
		words = reading.Paths
	default:
		words = words[1:]
	}
	for _, word := range s.withRevisionPaths(withAlternatives(words)) {
		for _, name := range namesIn(word) {
			files, _ := s.files(name, "read_file")
			for _, file := range files {
				if f := p.mention(s, file, readOnly); strictness(f.Action) > strictness(Allow) {
					found(f)
				}
			}
		}
	}
}

// withAlternatives adds the names that words such as .{env,gitignore} stand for.
func withAlternatives(words []shell.Word) []shell.Word {
	all := slices.Clip(words)
	for _, word := range words {
		if word.Form != shell.Computed || len(word.Text) > longestPath {
			continue
		}
		for _, text := range shell.Alternatives(word.Text) {
			name := shell.Word{Text: text, Form: shell.Glob} // it may hold a * or a ~
			if strings.Contains(text, "$") {
				name.Form = shell.Computed
			}
			all = append(all, name)
		}
	}
	return all
}

// withRevisionPaths adds the files that git reads for HEAD:x and :/x, which start from the root and not from the command's folder.
func (s *subject) withRevisionPaths(words []shell.Word) []shell.Word {
	if s.step.Kind != shell.Run || s.line.base(s.step) != "git" {
		return words
	}
	all := slices.Clip(words)
	for _, word := range words {
		at := strings.LastIndexAny(word.Text, ":)")
		if name := word.Text[at+1:]; at >= 0 && word.Form == shell.Literal && name != "" && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "//") {
			all = append(all, shell.Word{Text: filepath.Join(s.call.Root, name)})
		}
	}
	return all
}

func (p *Policy) mention(command, file *subject, readOnly bool) finding {
	file.passive = true
	if command.isConfined() {
		return p.confinedMention(command, file, readOnly)
	}
	if own, _ := p.ownFile(file.real.abs, !readOnly); own != "" {
		decision := floor(Approve, own+" is closed to file tools, and the command names it.")
		decision.PersonOnly = true
		return finding{Decision: decision, subject: file}
	}
	f := p.judge(file)
	if f.Rule.File == "floor" && p.lifting(command, file.floored) != nil {
		f.Decision = Decision{}
	}
	if readOnly {
		return f
	}
	if later := p.runsLater(file); later.Action != "" && p.lifting(command, later.mark) == nil {
		f.Decision = stricter(f.Decision, later.Decision)
	}
	return f
}

// namesIn lists the file names that a word may hold, as in --file=x, -fx, @x and HEAD:x.
func namesIn(word shell.Word) []shell.Word {
	const mostNames = 8
	if word.Text == "" || len(word.Text) > longestPath {
		return nil
	}
	var names []shell.Word
	signs := "=:@"
	if word.Form == shell.Computed {
		if name := fromHome(word); name.Form != shell.Computed {
			return []shell.Word{name}
		}
		for _, here := range [...]string{"$PWD/", "${PWD}/", "$(pwd)/"} {
			word.Text = strings.TrimPrefix(word.Text, here)
		}
		signs, word.Form = "=:@{},", shell.Literal
	}
	if names = append(names, word); len(word.Text) > 2 && word.Text[0] == '-' && word.Text[1] != '-' {
		names = append(names, shell.Word{Text: word.Text[2:]})
	}
	if strings.ContainsAny(word.Text, signs) && !strings.Contains(word.Text, "://") {
		for piece := range strings.FieldsFuncSeq(word.Text, func(r rune) bool { return strings.ContainsRune(signs, r) }) {
			if len(names) < mostNames {
				names = append(names, shell.Word{Text: piece, Form: word.Form})
			}
		}
	}
	return names
}

// fromHome writes a word that starts with $HOME as one that starts with ~.
func fromHome(word shell.Word) shell.Word {
	rest, ok := strings.CutPrefix(strings.Replace(word.Text, "${HOME}", "$HOME", 1), "$HOME")
	if word.Form != shell.Computed || !ok || rest != "" && rest[0] != '/' {
		return word
	}
	return shell.Word{Text: "~" + rest, Form: shell.Glob}
}
