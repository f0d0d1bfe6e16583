package files

import (
	"fmt"
	"strings"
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
	switch {
	case !file.exists:
		return draft{}, r.missing()
	case hasNUL(file.raw):
		return draft{}, fmt.Errorf("%s is binary or UTF-16, and cannot be edited as text; change it with a command", r.name)
	case !utf8.ValidString(file.raw) && !isASCII(p.old+p.new):
		return draft{}, fmt.Errorf("%s is not UTF-8, so only ASCII text can be matched and written in it", r.name)
	}
	from, to := p.lines.offsets(file.raw)
	old, replaced := toLF(p.old), file.withEndings(p.new)
	matches := strings.Count(toLF(file.raw[from:to]), old)
	if err := p.checkMatches(r.name, matches); err != nil {
		return draft{}, err
	}
	if len(file.raw)+matches*(len(replaced)-len(old)) > maxFileBytes {
		return draft{}, fmt.Errorf("the edited %s %w", r.name, errHuge)
	}
	raw := file.raw[:from] + replaceAcrossEndings(file.raw[from:to], old, replaced) + file.raw[to:]
	return draft{old: file, raw: raw, replacements: matches}, nil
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

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
