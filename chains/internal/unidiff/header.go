package unidiff

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

const noFile = "/dev/null"

var (
	gitStart  = regexp.MustCompile(`^diff --(git|cc|combined) (.+)`)
	gitDetail = regexp.MustCompile(`^(index|mode|(old|new|new file|deleted file) mode|(dis)?similarity index|(rename|copy) (from|to)) `)
	gitPrefix = regexp.MustCompile(`^[abciow12]/`) // with those of diff.mnemonicPrefix
	gitLink   = regexp.MustCompile(`^(index .*|.* mode) 160000$`)
	// noContent matches a detail that needs no hunk after it. The hashes are those of an empty file.
	noContent = regexp.MustCompile(`^(new mode \d+|similarity index 100%|index (0+\.\.(e69d|473a)\w*|(e69d|473a)\w*\.\.0+))$`)

	// The lines that stand for a whole file.
	binaryLine    = regexp.MustCompile(`^Binary files (.+) and (.+) differ$`)
	onlyInLine    = regexp.MustCompile(`^Only in (.+?): (.+)$`)
	submoduleLine = regexp.MustCompile(`^Submodule (.+) ([0-9a-f]+\.{2,3}[0-9a-f]+.*|contains \w+ content)$`)
)

func (r *reader) atHeader() bool {
	line := r.peek(0)
	return gitStart.MatchString(line) || r.atNames(r.caption()) ||
		binaryLine.MatchString(line) || onlyInLine.MatchString(line) || submoduleLine.MatchString(line)
}

// caption counts the lines that diff -r and Subversion print before a file's names.
func (r *reader) caption() int {
	switch {
	case r.starts(0, "diff "):
		return 1
	case r.starts(0, "Index: ") && r.starts(1, "===="):
		return 2
	}
	return 0
}

func (r *reader) atNames(ahead int) bool {
	return r.starts(ahead, "--- ") && r.starts(ahead+1, "+++ ") && r.starts(ahead+2, "@@")
}

// header reads the header that starts here.
func (r *reader) header() (*File, error) {
	if match := gitStart.FindStringSubmatch(r.peek(0)); match != nil {
		return r.gitHeader(match[1] != "git", match[2])
	}
	if r.atNames(r.caption()) {
		r.at += r.caption()
		before, after := sideName(r.take()), sideName(r.take())
		return plainFile(before, after), nil
	}
	line := r.take()
	if match := binaryLine.FindStringSubmatch(line); match != nil {
		file := plainFile(match[1], match[2])
		file.Binary = true
		return file, nil
	}
	if match := onlyInLine.FindStringSubmatch(line); match != nil {
		name := path.Join(match[1], match[2])
		return &File{Path: name, Names: readings(name), Status: Unpaired}, nil
	}
	name := submoduleLine.FindStringSubmatch(line)[1]
	return &File{Path: name, Names: []string{name}, Status: Changed, Submodule: true}, nil
}

func plainFile(before, after string) *File {
	file := &File{Path: after, Names: readings(after, before), Status: Changed}
	switch {
	case before == noFile:
		file.Status = Added
	case after == noFile:
		file.Path, file.Status = before, Deleted
	}
	if before != after && (before == noFile || gitPrefix.MatchString(before)) {
		file.Path = gitPrefix.ReplaceAllString(file.Path, "")
	}
	return file
}

func (r *reader) gitHeader(merge bool, operands string) (*File, error) {
	start := r.at
	file := &File{Status: Changed}
	for r.at++; gitDetail.MatchString(r.peek(0)); {
		file.readDetail(r.take())
	}
	var sides []string // a merge may name each parent's
	for r.starts(0, "--- ") || len(sides) > 0 && r.starts(0, "+++ ") {
		sides = append(sides, sideName(r.take()))
	}
	if file.Binary = r.starts(0, "Binary files ") || r.starts(0, "GIT binary patch"); file.Binary {
		r.at++
	}
	for file.Binary && (r.starts(0, "literal ") || r.starts(0, "delta ")) {
		r.skipParagraph()
	}
	header := r.lines[start:r.at] // go-diff knows a binary patch only with its data
	// A merge's header stands alone if each of its hunks is one parent's.
	file.Cut = !merge && !file.Binary && r.lacksHunks(header, sides)

	switch {
	case merge:
		file.Path = unquote(operands)
		file.Names = []string{file.Path}
		for _, side := range sides {
			if side != noFile && side != file.Path {
				file.Names = append(file.Names, gitPrefix.ReplaceAllString(side, ""))
			}
		}
	case file.Path != "": // a rename or a copy has given it
		if len(sides) > 0 && !strings.HasSuffix(sides[len(sides)-1], file.Path) {
			file.Names = append(file.Names, readings(sides...)...)
		}
	default:
		parsed, err := diff.NewFileDiffReader(strings.NewReader(strings.Join(header, "\n") + "\n")).ReadAllHeaders()
		if err != nil || parsed.NewName == "" {
			return nil, fmt.Errorf("line %d of the diff starts a file whose header is not whole", start+1)
		}
		file.nameAfter(parsed.OrigName, parsed.NewName, operands)
	}
	slices.Sort(file.Names)
	file.Names = slices.Compact(file.Names)
	return file, nil
}

// lacksHunks reports whether the header that was just read should have a hunk after it, and has none.
func (r *reader) lacksHunks(header, sides []string) bool {
	if len(sides) > 0 {
		return !hunkHead.MatchString(r.peek(0))
	}
	// Before another file, git itself may have left the hunks out, as it does for -w.
	if r.at < len(r.lines)-1 || r.atHeader() {
		return false
	}
	last := header[len(header)-1]
	if strings.HasPrefix(last, "rename to ") || strings.HasPrefix(last, "copy to ") {
		return slices.ContainsFunc(header, func(line string) bool {
			return strings.HasPrefix(line, "similarity ") && !noContent.MatchString(line)
		})
	}
	return !noContent.MatchString(last)
}

func (r *reader) skipParagraph() {
	for !r.done() && r.take() != "" {
		continue
	}
}

func (f *File) readDetail(line string) {
	f.Submodule = f.Submodule || gitLink.MatchString(line)
	words := strings.SplitN(line, " ", 3)
	switch words[0] + " " + words[1] {
	case "new file":
		f.Status = Added
	case "deleted file":
		f.Status = Deleted
	case "rename from":
		f.Status, f.Names = Renamed, append(f.Names, unquote(words[2]))
	case "copy from":
		f.Status, f.Names = Copied, append(f.Names, unquote(words[2]))
	case "rename to", "copy to":
		f.Path = unquote(words[2])
		f.Names = append(f.Names, f.Path)
	}
}

// nameAfter takes git's prefixes off the names of a file's two sides.
func (f *File) nameAfter(before, after, operands string) {
	if before == noFile {
		before = after
	} else if after == noFile {
		after = before
	}
	half := len(operands) / 2
	if operands[:half] == operands[half+1:] { // only with --no-prefix are they the same
		f.Path, f.Names = after, []string{after}
		return
	}
	f.Path = gitPrefix.ReplaceAllString(after, "")
	f.Names = []string{f.Path}
	if f.Path == after || f.Path != gitPrefix.ReplaceAllString(before, "") {
		f.Names = readings(after, before) // prefixes of the user's own, or --no-index
	}
}

// readings lists what names may stand for when nothing says how many of their
// folders are a prefix. Git prints an absolute path as its prefix and the rest.
func readings(names ...string) (all []string) {
	const mostFolders = 64 // which keeps the list linear in the name
	for _, name := range names {
		if name == noFile {
			continue
		}
		if gitPrefix.MatchString(name) {
			all = append(all, name[1:])
		}
		for i, more := 0, true; more && i <= mostFolders; i++ {
			all = append(all, cmp.Or(name, "."))
			_, name, more = strings.Cut(name, "/")
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// sideName gives the name in a "--- " or "+++ " line, where a tab may bring a date after it.
func sideName(line string) string {
	name, _, _ := strings.Cut(line[len("--- "):], "\t")
	return unquote(strings.TrimRight(name, " "))
}

// unquote reads a name that git or diff has put in C's quotes.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
