package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A looseEdit applies a model's replacement whose old text differs from the
// file's only in white space, quotes or look-alike characters.
//
// The old text and its match have the same tokens, one for one. What the model
// means to change is the difference between its old and its new text, so only
// that is carried over: a token or a gap that both have is copied from the
// file, and the rest is put in the file's style. Wherever that would take a
// guess, the edit is refused.
type looseEdit struct {
	text             string // that is searched
	newline          string
	old, new, actual []token
	start, end       int   // of actual, in text
	kept             []int // for each of new, its place in old, or -1
	indents          indentation
	firstIsIndented  bool // the first gap is a line's whole indent
}

var (
	errNoLooseMatch = errors.New("nothing like it is there")
	errOnlyStyle    = errors.New("a change of only white space or quotes needs the exact text")
	errIndentation  = errors.New("its indentation differs, and the new text's cannot be worked out")
	errSpacing      = errors.New("its white space differs just where the change is")
	errQuoted       = errors.New("its quotes differ, and what the change puts between them depends on their kind")
	errQuotes       = errors.New("its quotes differ, and the change adds or removes some")
)

// replaceLoosely returns the edited text, and the offset of the match.
func replaceLoosely(text, old, replaced, newline string) (edited string, at int, err error) {
	spacedAfter := strings.TrimRight(replaced, " \t") != replaced
	// Blanks that end both texts belong to what follows, which is left alone.
	for strings.HasSuffix(old, " ") && strings.HasSuffix(replaced, " ") || strings.HasSuffix(old, "\t") && strings.HasSuffix(replaced, "\t") {
		old, replaced = old[:len(old)-1], replaced[:len(replaced)-1]
	}
	whole, wanted := outline(text), outline(old)
	found := strings.Index(whole, wanted)
	switch {
	case wanted == "" || found < 0:
		return "", 0, errNoLooseMatch
	case strings.Contains(whole[found+1:], wanted):
		return "", 0, fmt.Errorf("with other white space or quotes it occurs %d times or more", max(2, strings.Count(whole, wanted)))
	case wanted == outline(replaced):
		return "", 0, errOnlyStyle
	}
	e := &looseEdit{text: text, newline: newline, old: slices.Collect(tokensOf(old)), new: slices.Collect(tokensOf(replaced))}
	e.locate(strings.Count(whole[:found], " ") / 2)
	e.align()
	if err := e.mapIndents(); err != nil {
		return "", 0, err
	}
	if err := e.trimEnd(); err != nil {
		return "", 0, err
	}
	middle, err := e.rewritten()
	if err != nil {
		return "", 0, err
	}
	if spacedAfter && runTogether(middle, text[e.end:]) {
		return "", 0, errSpacing
	}
	return text[:e.start] + middle + text[e.end:], e.start + len(e.actual[0].gap), nil
}

// runTogether reports whether two texts, side by side, would make one word of two.
func runTogether(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return inWord(last) && inWord(first)
}

// locate takes the match's tokens, which follow so many others, with all the white space around them.
func (e *looseEdit) locate(before int) {
	for t := range tokensOf(e.text) {
		if before > 0 {
			e.start += len(t.gap) + len(t.text)
			before--
			continue
		}
		if e.actual = append(e.actual, t); len(e.actual) == len(e.old) {
			break
		}
	}
	e.end = e.start
	for _, t := range e.actual[:len(e.actual)-1] {
		e.end += len(t.gap) + len(t.text)
	}
}

// align finds the tokens that the new text keeps.
func (e *looseEdit) align() {
	texts := func(tokens []token) (list []string) {
		for _, t := range tokens[:len(tokens)-1] {
			list = append(list, t.text)
		}
		return list
	}
	next := 0
	keepUpTo := func(end int) {
		for ; next < end; next++ {
			e.kept = append(e.kept, next)
		}
	}
	for _, d := range lcs.DiffLines(texts(e.old), texts(e.new)) {
		keepUpTo(d.Start)
		e.kept = append(e.kept, slices.Repeat([]int{-1}, d.ReplEnd-d.ReplStart)...)
		next = d.End
	}
	keepUpTo(len(e.old))
}

// mapIndents pairs the indents, and narrows the first gap to what the old text covers.
func (e *looseEdit) mapIndents() error {
	e.indents = indentation{}
	for i := 1; i < len(e.old)-1; i++ {
		if e.old[i].startsLine() && !e.indents.add(e.old[i].indent(), e.actual[i].indent()) {
			return errIndentation
		}
	}
	lead, first := e.old[0].gap, &e.actual[0]
	covered := strings.TrimPrefix(first.gap, bom)
	switch atLineStart := first.startsLine() || e.start == 0; {
	case !atLineStart && lead == "":
		covered = ""
	case !atLineStart:
		if lead != " " || covered == "" {
			return errSpacing
		}
	case lead == "" && len(e.indents) > 0 && e.indents.isExact() && first.indent() != "":
		covered = "" // the quotation starts after the indent
	default:
		covered = lastLines(covered, strings.Count(lead, "\n"))
		indent := token{gap: covered}.indent()
		// From one line with no indent, nothing tells whether further lines count from it or from the margin.
		unknown := lead == "" && indent != "" && len(e.indents) == 0 && slices.ContainsFunc(e.new[:len(e.new)-1], token.startsLine)
		if unknown || !e.indents.add(e.old[0].indent(), indent) {
			return errIndentation
		}
		e.firstIsIndented = true
	}
	e.start += len(first.gap) - len(covered)
	first.gap = covered
	return nil
}

// lastLines returns the end of a gap that has so many line breaks, or all that it has.
func lastLines(gap string, breaks int) string {
	breaks = min(breaks, strings.Count(gap, "\n"))
	rest := gap[skipLines(gap, strings.Count(gap, "\n")-breaks):]
	if breaks == 0 {
		return rest
	}
	return rest[len(token{gap: rest}.lineEnd()):]
}

// lineEnd returns the white space that ends the line before the token's.
func (t token) lineEnd() string {
	end, _, _ := strings.Cut(t.gap, "\n")
	return strings.TrimSuffix(end, "\r")
}

// trimEnd narrows the last gap to what the old text covers.
func (e *looseEdit) trimEnd() error {
	quoted, last := e.old[len(e.old)-1], &e.actual[len(e.actual)-1]
	switch {
	case quoted.gap == "":
		last.gap = ""
	case !quoted.startsLine():
		last.gap = last.lineEnd()
	case quoted.indent() != "", !last.startsLine() && last.text != "":
		return errSpacing
	default:
		last.gap = last.gap[:skipLines(last.gap, min(strings.Count(quoted.gap, "\n"), strings.Count(last.gap, "\n")))]
	}
	last.text = ""
	e.end += len(last.gap)
	return nil
}

func (e *looseEdit) rewritten() (string, error) {
	quotes := e.quoteStyle()
	if quotes.swapped && e.changesQuotes() {
		return "", errQuotes
	}
	if quotes.swapped && e.addsExpansion() {
		return "", errQuoted
	}
	var out strings.Builder
	for i := range e.new {
		gap, err := e.gap(i)
		if err != nil {
			return "", err
		}
		text, err := e.token(i, quotes)
		if err != nil {
			return "", err
		}
		out.WriteString(gap)
		out.WriteString(text)
	}
	return out.String(), nil
}

// counterpart returns the place in old of the gap before a new token, or -1. The gaps at the two ends stand only for each other.
func (e *looseEdit) counterpart(i int) int {
	j := e.kept[i]
	switch {
	case i == len(e.new)-1:
		return j
	case i == 0:
		return 0
	case j < 0 && e.kept[i-1] >= 0:
		j = e.kept[i-1] + 1
	}
	if j == 0 || j == len(e.old)-1 {
		return -1
	}
	return j
}

// gap returns the white space to write before a new token.
func (e *looseEdit) gap(i int) (string, error) {
	t, j := e.new[i], e.counterpart(i)
	if t.startsLine() || i == 0 && e.firstIsIndented && t.text != "" {
		return e.lineBreak(i, j)
	}
	if j < 0 || e.old[j].gap != t.gap || len(e.new) == 1 {
		return t.gap, nil
	}
	// Whether there is a space at all can matter, so the file's choice holds only between the same kinds of token.
	alike := func(a, b token) bool { return a.text == b.text || a.isWord() && b.isWord() }
	if (e.actual[j].gap == "") != (t.gap == "") && i > 0 && t.text != "" && (!alike(t, e.old[j]) || !alike(e.new[i-1], e.old[j-1])) {
		return "", errSpacing
	}
	return e.actual[j].gap, nil
}

// lineBreak returns the gap before a token that starts a line: the end of the line before, any empty lines, and the indent.
func (e *looseEdit) lineBreak(i, j int) (string, error) {
	t := e.new[i]
	end := ""
	if t.startsLine() {
		end = t.lineEnd()
	}
	rest := t.gap[len(end):]
	if i > 0 && e.kept[i-1] >= 0 {
		if after := e.kept[i-1] + 1; e.old[after].startsLine() && e.old[after].lineEnd() == end {
			end = e.actual[after].lineEnd()
		}
	}
	// A line put before a kept one does not repeat the empty lines above that.
	inserted := i > 0 && e.kept[i] != j && slices.Contains(e.kept[i:], j)
	if j >= 0 && !inserted && e.old[j].gap == t.gap && len(e.new) > 1 {
		actual := e.actual[j]
		if actual.startsLine() {
			return end + actual.gap[len(actual.lineEnd()):], nil
		}
		return actual.gap, nil
	}
	indent := t.indent()
	breaks := strings.ReplaceAll(strings.TrimSuffix(rest, indent), "\n", e.newline)
	if t.text == "" && indent == "" {
		return end + breaks, nil
	}
	indent, sure := e.indents.of(indent)
	if !sure || e.isForeign(indent) {
		return "", errIndentation
	}
	return end + breaks + indent, nil
}

// isForeign reports an indent of spaces in a file that has only tabs, or the reverse.
func (e *looseEdit) isForeign(indent string) bool {
	uses := func(blank string) bool {
		return strings.HasPrefix(e.text, blank) || strings.Contains(e.text, "\n"+blank)
	}
	return indent != "" && !uses(indent[:1]) && (uses(" ") || uses("\t"))
}
