package policies

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/policies/internal/shell"
)

const prefixOperator = "command_prefix_allowlist"

// newCondition compiles an entry of "when".
func newCondition(file conditionFile) (test, error) {
	switch file.Op {
	case "host":
		return contenoxHostTest(file), nil
	case "no_command_substitution":
		return substitutionTest{}, nil
	case "command_blacklist", "command_ask_always", prefixOperator:
		t := &commandTest{isPrefixList: file.Op == prefixOperator}
		for _, entry := range commaList(file.Value) {
			t.patterns = append(t.patterns, prefixPattern(entry))
		}
		return t, nil
	}
	// Brackets alone are text, as in "app/[id]/page.tsx".
	isPattern := file.Op == "glob" && strings.ContainsAny(file.Value, "*?{")
	c := &comparison{key: file.Key, isGlob: file.Op == "glob", value: newGlob(file.Value, isPattern), cleaned: newGlob(path.Clean(file.Value), isPattern)}
	if isPattern && !doublestar.ValidatePattern(file.Value) {
		return c, fmt.Errorf("%q is not a valid glob", file.Value)
	}
	if file.Key == "command" {
		c.words = globAsPattern(file.Value, isPattern)
	}
	return c, nil
}

// globAsPattern reads a glob on a whole command, such as "git push --force*", word by word. It may give nil.
func globAsPattern(text string, isPattern bool) *commandTest {
	if start, open := strings.CutSuffix(text, "*"); open && isPattern {
		text = start + " *"
	}
	pattern, err := newCommandPattern(text)
	if err != nil || len(pattern.words) < 2 || pattern.words[0].isPattern {
		return nil
	}
	return &commandTest{patterns: []commandPattern{pattern}}
}

func commaList(list string) (entries []string) {
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// A comparison is Contenox's eq or glob.
type comparison struct {
	key            string
	value, cleaned glob // as written, and as a path
	isGlob         bool
	words          *commandTest // the value as a command's words, if it can be read so
}

func (c *comparison) holds(s *subject, restricts bool) answer {
	var held answer
	switch {
	case c.key == s.pathKey():
		held = c.onPath(s, restricts)
	case c.key == "command" && s.isCommand():
		held = c.onCommand(s, restricts)
	case c.key == "args" && s.isCommand():
		held = c.onArguments(s, restricts)
	default:
		held = answerOf(slices.ContainsFunc(s.texts(c.key), func(text string) bool { return c.matchesText(text, restricts) }))
	}
	if held == yes {
		s.admits(c.value.text)
	}
	return held
}

func (c *comparison) onPath(s *subject, restricts bool) answer {
	if s.anywhere {
		return maybe
	}
	matches := func(name string) bool { return c.cleaned.matchesPath(name, restricts) }
	if matches(s.real.rel) || matches(s.real.abs) {
		return yes
	}
	if !restricts && s.real.abs != "" {
		return no
	}
	if s.written != s.real && (matches(s.written.rel) || matches(s.written.abs)) {
		return yes
	}
	if written, ok := s.args[c.key].(string); ok {
		return answerOf(written != s.real.rel && matches(cleanPath(written)))
	}
	return answerOf(slices.ContainsFunc(s.texts(c.key), func(written string) bool { return matches(cleanPath(written)) }))
}

func (c *comparison) matchesText(text string, restricts bool) bool {
	if !c.isGlob {
		return c.value.text == text
	}
	asWritten, asPath := c.value.matches(text), c.cleaned.matches(cleanPath(text))
	switch {
	case restricts:
		return asWritten || asPath || c.value.matches(strings.TrimSpace(text))
	case strings.Contains(text, "://"):
		// As a path, "https://a/../b" would pass for the host b.
		return asWritten && asPath
	}
	return asPath
}

// onCommand tests one command of a line and, as Contenox does where a call has
// "args", the program's name alone.
func (c *comparison) onCommand(s *subject, restricts bool) answer {
	words := s.step.Words
	if c.value.text == s.line.text {
		return yes
	}
	if len(words) == 0 {
		return answerOf(restricts && c.value.matchesAcrossSlashes(s.line.text))
	}
	known, spelled := s.line.spell(s.step)
	if !restricts {
		// Not cleaned as a path, which would turn "rm x/../ls" into "ls".
		return answerOf(s.isPlain() && known == spelled && (c.value.matches(spelled) || s.line.hasArguments && c.value.matches(words[0].Text) && !hasFolder(words[0].Text) ||
			s.line.hasArguments && c.value.text == words[0].Text))
	}
	base := shell.Base(words[0].Text)
	byBase := func(text string) string { return base + strings.TrimPrefix(text, words[0].Text) }
	for _, reading := range [...]string{spelled, base, words[0].Text, byBase(spelled), byBase(spelled) + " ", s.line.text} {
		if c.value.matchesAcrossSlashes(reading) {
			return yes
		}
	}
	overlaps := func(start string) bool {
		return strings.HasPrefix(c.value.start, start) || c.value.isPattern && strings.HasPrefix(start, c.value.start)
	}
	held := no
	if c.words != nil {
		held = min(c.words.holds(s, true), respelled)
	}
	if !words[0].Known() || known != spelled && (overlaps(known) || overlaps(byBase(known))) {
		return max(held, maybe)
	}
	return held
}

// onArguments tests the words that will run, however the call spelled them.
func (c *comparison) onArguments(s *subject, restricts bool) answer {
	if len(s.step.Words) == 0 || !restricts && (!s.line.hasArguments || !s.isPlain() || len(s.line.Steps) > 1) {
		return no
	}
	held := no
	for i, word := range s.step.Words {
		switch {
		case !word.Known():
			held = maybe
		case i > 0 && c.matchesText(word.Text, restricts):
			return yes
		}
	}
	_, spelled := s.line.spell(s.step)
	if _, all, _ := strings.Cut(spelled, " "); restricts && all != "" && c.value.matches(all) {
		return yes
	}
	return held
}

// substitutionTest holds where there is a substitution, despite its operator's name.
type substitutionTest struct{}

func (substitutionTest) holds(s *subject, _ bool) answer {
	line := strings.Join(append(s.texts("command"), s.texts("args")...), " ")
	if s.isCommand() {
		if line = s.line.text; s.line.Substitutes {
			return yes
		}
	}
	return answerOf(slices.ContainsFunc([]string{"$(", "`", "<(", ">(", "$[", "${}"}, func(sign string) bool { return strings.Contains(line, sign) }))
}
