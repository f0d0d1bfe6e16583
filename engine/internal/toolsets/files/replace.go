package files

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// A replacement swaps literal text, whatever line endings the file has.
type replacement struct {
	old, new string
	all      bool
	expect   int // the number of matches there must be, if not 0
	lines    lineRange
	// oldArg and allArg are the tool's names for old and all.
	oldArg, allArg string
}

func parseEdit(args *toolkit.Args) job {
	return job{path: args.NonEmpty("path"), rewrite: &rewrite{replacement: &replacement{
		old: args.NonEmpty("old_string"), new: args.Required("new_string"), all: args.Bool("replace_all"),
		oldArg: "old_string", allArg: "replace_all",
	}}}
}

func parseSed(args *toolkit.Args) job {
	return job{path: args.NonEmpty("path"), rewrite: &rewrite{replacement: &replacement{
		old: args.NonEmpty("pattern"), new: args.Required("replacement"), all: args.Bool("all"),
		expect: args.Int("expect_replacements"), lines: parseRange(args),
		oldArg: "pattern", allArg: "all",
	}}}
}

func (p *replacement) apply(r *request, file content) (draft, error) {
	if !file.exists {
		return draft{}, r.missing()
	}
	open, err := r.opened(file)
	switch {
	case err != nil:
		return draft{}, err
	case file.legacy() && !isASCII(p.old+p.new):
		return draft{}, fmt.Errorf("%s is not UTF-8, so only ASCII text can be matched and written in it", r.name)
	case p.old != p.new && toLF(p.old) == toLF(p.new):
		return draft{}, fmt.Errorf("the two texts differ only in line endings, and an edit keeps those of %s; convert it with a command", r.name)
	}
	from, to := p.lines.offsets(open.raw)
	text, old, replaced := toLF(open.raw[from:to]), toLF(p.old), open.withEndings(p.new)
	matches := strings.Count(text, old)
	if matches == 0 && !r.fromTask {
		return p.applyLoosely(r, file, open)
	}
	if err := p.checkMatches(r.name, matches); err != nil {
		return draft{}, err
	}
	if p.old == p.new {
		return draft{old: file, raw: file.raw}, nil
	}
	if at := firstSplit(text, old, file.legacy()); at >= 0 {
		return draft{}, fmt.Errorf("a match of %s on line %d of %s may hold only part of a character; include the text around it, or change it with a command",
			p.oldArg, p.lines.start()+strings.Count(text[:at], "\n"), r.name)
	}
	if len(file.raw)+matches*(len(replaced)-len(old)) > maxFileBytes {
		return draft{}, fmt.Errorf("the edited %s %w", r.name, errHuge)
	}
	raw := open.raw[:from] + replaceAcrossEndings(open.raw[from:to], old, replaced) + open.raw[to:]
	return draft{old: file, raw: file.closed(raw), replacements: matches}, nil
}

// applyLoosely is for a model's text that is not in the file as written. Its error shows what is.
func (p *replacement) applyLoosely(r *request, file, open content) (draft, error) {
	from, to := p.lines.offsets(open.raw)
	text, why := open.raw[from:to], errNoLooseMatch
	if !file.legacy() && p.expect <= 1 {
		edited, at, err := replaceLoosely(text, toLF(p.old), toLF(p.new), open.withEndings("\n"))
		if err == nil {
			raw := open.raw[:from] + edited + open.raw[to:]
			if len(raw) > maxFileBytes {
				return draft{}, fmt.Errorf("the edited %s %w", r.name, errHuge)
			}
			note := fmt.Sprintf("%s matched at line %d only with other white space, quotes or look-alike characters. The file's own were kept.",
				p.oldArg, p.lines.start()+strings.Count(text[:at], "\n"))
			return draft{old: file, raw: file.closed(raw), replacements: 1, note: note}, nil
		}
		why = err
	}
	err := p.checkMatches(r.name, 0)
	if !errors.Is(why, errNoLooseMatch) {
		err = fmt.Errorf("%s was not found in %s as written, and %w; copy the text exactly", p.oldArg, r.name, why)
	}
	if !r.mayReveal(r.path) {
		return draft{}, err
	}
	if near := nearestLines(content{raw: text}.text(), p.old, p.lines.start()); near != "" {
		err = fmt.Errorf("%w. %s", err, near)
	}
	return draft{}, err
}

// firstSplit returns the offset of the first match that may split a character, or -1.
//
// In Shift-JIS, GBK, GB18030, Big5 and Johab, a byte from '0' up may be the second
// half of a character whose first is not ASCII. In Unicode, an accent may be
// stored after its letter, and would pass to the replacement.
func firstSplit(text, old string, legacy bool) int {
	for end := 0; ; {
		i := strings.Index(text[end:], old)
		if i < 0 {
			return -1
		}
		start := end + i
		end = start + len(old)
		if legacy && start > 0 && text[start-1] >= utf8.RuneSelf && old[0] >= '0' {
			return start
		}
		if next, _ := utf8.DecodeRuneInString(text[end:]); !legacy && unicode.Is(unicode.Mn, next) {
			return start
		}
	}
}

func (p *replacement) checkMatches(name string, matches int) error {
	switch {
	case matches == 0:
		return fmt.Errorf("%s was not found in %s; read the file again and copy the text exactly, with its indentation", p.oldArg, name)
	case p.expect > 0 && matches != p.expect:
		return fmt.Errorf("%s occurs %d times in %s, not the %d of expect_replacements", p.oldArg, matches, name, p.expect)
	case p.expect <= 0 && matches > 1 && !p.all:
		return fmt.Errorf("%s occurs %d times in %s; add surrounding text to make it unique, or set %s to true", p.oldArg, matches, name, p.allArg)
	}
	return nil
}

// replaceAcrossEndings replaces each old, whose "\n" also matches "\r\n". All
// other bytes stay, even where line endings are mixed.
func replaceAcrossEndings(raw, old, replaced string) string {
	var out strings.Builder
	for text := toLF(raw); ; {
		before, after, found := strings.Cut(text, old)
		if !found {
			return out.String() + raw
		}
		start := rawLength(raw, len(before))
		out.WriteString(raw[:start])
		out.WriteString(replaced)
		raw, text = raw[start+rawLength(raw[start:], len(old)):], after
	}
}

// rawLength returns how many bytes of raw make the first n bytes of toLF(raw).
func rawLength(raw string, n int) int {
	i := 0
	for ; n > 0; n-- {
		if strings.HasPrefix(raw[i:], "\r\n") {
			i++
		}
		i++
	}
	return i
}
