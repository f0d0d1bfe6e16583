package shellline

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"

	escapedInDocument     = "\\$`"
	escapedInDoubleQuotes = escapedInDocument + `"`
)

// SingleQuoted makes a text one word of a POSIX shell line.
func SingleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// fill gives the text that takes a word's place.
func (p *place) fill(w Word, text string) (string, error) {
	if w.Quoting == PartlyQuoted {
		return "", errors.New("an earlier task has put parts of it through shellquote; write raw before it to keep it as it is")
	}
	if p.innermost().isCommandName && w.Quoting == NotQuoted && !namesProgram(text) {
		return "", errors.New(`it stands as a command's name; write raw before it if it is shell code, or "…" around it if it is one name`)
	}
	return p.quote(p.choose(w, text))
}

// namesProgram tells a name or a path, whose folders may have spaces, from a command with its arguments.
func namesProgram(text string) bool {
	words := strings.Fields(text)
	if len(words) < 2 {
		return len(words) == 1 && words[0] == text
	}
	first, last := words[0], words[len(words)-1]
	isPath := strings.HasPrefix(strings.TrimLeft(first, "."), "/") && strings.Contains(last, "/")
	startsWithProgram := strings.HasSuffix(path.Dir(first), "bin") || path.Ext(first) != ""
	hasArgument := slices.ContainsFunc(words[1:], func(word string) bool { return strings.IndexAny(word, "-./~<>|&;") == 0 })
	return isPath && !startsWithProgram && !hasArgument
}

func (p *place) innermost() *place {
	for p.inner != nil {
		p = p.inner
	}
	return p
}

// choose gives the text that a word stands for here. Where a quoting function's
// marks would be the shell's, the place's own quoting replaces them. Within other
// text they are meant for the program, as in a JSON body or a line for ssh.
func (p *place) choose(w Word, text string) string {
	p = p.innermost()
	isDocument := p.context == inDocument || p.context == inQuotedDocument
	inQuotes := p.context == inSingleQuotes || p.context == inDollarQuotes || p.context == inDoubleQuotes
	switch {
	case w.Quoting == NotQuoted, isDocument:
		return text
	case !inQuotes:
		return w.Unquoted
	}
	// "{{quote .x}}" quotes twice by mistake, but '{{quote .x}}' passes on a JSON string.
	sameMarks := (p.context == inDoubleQuotes) == strings.HasPrefix(text, `"`)
	if p.fillsQuotes && (w.Quoting == ShellQuoted || sameMarks) {
		return w.Unquoted
	}
	return text
}

// quote gives the text that a shell reads, in this place, as the value.
func (p *place) quote(value string) (string, error) {
	if p.inner != nil {
		var err error
		if value, err = p.inner.quote(value); err != nil {
			return "", err
		}
	}
	if strings.Contains(value, "\x00") {
		return "", errors.New("it holds a NUL character")
	}
	if p.backquoted && strings.ContainsAny(value, escapedInDoubleQuotes+"'\n") {
		return "", errors.New("it stands between backquotes; write $(…) in their place")
	}
	for _, document := range p.documents {
		if document.dropsTabs && (strings.HasPrefix(value, "\t") || strings.Contains(value, "\n\t")) {
			return "", errors.New("<<- would drop its tabs; write << in its place")
		}
	}
	return quoteIn(p.context, value)
}

func quoteIn(context shellContext, value string) (string, error) {
	switch context {
	case inBareWord:
		return SingleQuoted(value), nil
	case inSingleQuotes:
		return strings.ReplaceAll(value, "'", `'\''`), nil
	case inDollarQuotes:
		return "'" + SingleQuoted(value) + "$'", nil
	case inDoubleQuotes:
		return backslashed(value, escapedInDoubleQuotes), nil
	case inDocument:
		return backslashed(value, escapedInDocument), nil
	case inQuotedDocument:
		return value, nil
	case inComment:
		return "", nil
	case inArithmetic:
		if !isPlainInteger(value) {
			return "", errors.New("it stands in arithmetic, which takes only a whole number")
		}
		return value, nil
	case inPrintedScript:
		if !IsPlainWord(value) {
			return "", errors.New(`it is printed or stored in a script that a shell then runs; write sh -c "…" in place of that, or opt out with raw`)
		}
		return value, nil
	case inExpansion:
		if strings.Trim(value, letters+digits+"_.-") != "" {
			return "", errors.New(`it stands within ${…} or a pattern; set a variable to it first, as in v={{.x}}; echo "${name:-$v}"`)
		}
		return value, nil
	}
	return "", errors.New("no quoting is safe where it stands; pass it as an argument, or opt out with raw")
}

// IsPlainWord reports whether a shell reads a text as one word with no quotes around it.
func IsPlainWord(text string) bool {
	return text != "" && strings.Trim(text, letters+digits+"_./-") == ""
}

func isPlainInteger(text string) bool {
	whole, err := strconv.Atoi(text)
	return err == nil && strconv.Itoa(whole) == text // 010 is octal to a shell
}

func backslashed(text, special string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// settle gives the author's text before a value, so written that its end
// cannot join with the value: a last \ or $ is itself, and $name ends there.
func (p *place) settle(before string) string {
	if p.context == inSingleQuotes || p.context == inQuotedDocument || p.context == inComment {
		return before
	}
	if endsInEscape(before) {
		return before + `\`
	}
	head := strings.TrimRight(before, letters+digits+"_")
	name, rest := before[len(head):], strings.TrimRight(head, "$")
	dollars := len(head) - len(rest)
	if dollars > 0 && endsInEscape(rest) {
		dollars--
	}
	switch {
	case dollars%2 == 0 || p.context == inDollarQuotes: // $$ is whole
		return before
	case name == "":
		return head[:len(head)-1] + `\$`
	case strings.Contains(digits, name[:1]):
		return before
	}
	return head + "{" + name + "}"
}

func endsInEscape(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }

// A hereDocument is one that holds values.
type hereDocument struct {
	delimiter  string
	dropsTabs  bool
	start, end int // of its values, in the finished line
}

// check refuses a line of the document that would end it. A value may make one together with the text beside it.
func (d *hereDocument) check(line string) error {
	start := strings.LastIndexByte(line[:d.start], '\n') + 1
	rest, _, _ := strings.Cut(line[d.end:], "\n")
	for text := range strings.SplitSeq(line[start:d.end]+rest, "\n") {
		if d.dropsTabs {
			text = strings.TrimLeft(text, "\t")
		}
		// Within $(…), Bash also ends a document at a line such as "EOF)".
		if after, ok := strings.CutPrefix(text, d.delimiter); ok && (after == "" || strings.Contains(after, ")")) {
			return fmt.Errorf("a value would end the command line's here-document early, at its line %.40q; choose another delimiter, or give the text as the command's input", text)
		}
	}
	return nil
}
