package shell

import (
	"path"
	"slices"
	"strings"
)

// A Search is a command that shows what the files under some folders hold.
type Search struct {
	Reading
	FollowsLinks   bool
	skipsDotFiles  bool
	skippedFolders []Word
}

// AsSearch knows a search whatever its other options are.
func AsSearch(words []Word) (Search, bool) {
	program, args := Base(words[0].Text), words[1:]
	var search Search
	valued := "mABCdD" // the short options whose value is not the pattern
	switch program {
	case "grep", "egrep", "fgrep", "rgrep":
		search.FollowsLinks = hasFlag(args, "R") || hasAbbreviated(args, "--dereference-recursive", "--der")
		if !search.FollowsLinks && program != "rgrep" && !grepRecurses(args) {
			return search, false
		}
	case "rg", "ag":
		if hasFlag(args, "", "files") {
			return search, false
		}
		valued += "gGtTjMErp"
		search.FollowsLinks = hasFlag(args, "L", "follow")
		search.skipsDotFiles = !hasFlag(args, "u.g", "hidden", "unrestricted", "glob", "iglob")
	case "diff", "colordiff":
		search.Paths = append(nonOptions(args), valuesOf(args, "", "from-file", "to-file")...)
		search.FollowsLinks = !hasFlag(args, "", "no-dereference")
		return search, !slices.ContainsFunc(args, func(arg Word) bool { return slices.Contains(namesAlone, arg.Text) })
	case "git":
		return gitComparison(args)
	default:
		return search, false
	}
	search.skippedFolders = valuesOf(args, "", "exclude-dir")
	if plain, ok := ReadOnly(words); ok {
		search.Reading = plain
		return search, true
	}
	search.Paths = nonOptions(args)
	if countOperands(args, valued) < 2 { // one is the pattern
		search.Paths = append(search.Paths, Word{Text: "."})
	}
	return search, true
}

// namesAlone are the usual ways to have diff say only which files differ.
var namesAlone = []string{"-q", "-rq", "-qr", "--brief"}

func grepRecurses(args []Word) bool {
	return hasFlag(args, "r") || hasAbbreviated(args, "--recursive", "--rec") ||
		slices.ContainsFunc(valuesOf(args, "d", "directories"), func(action Word) bool { return action.Text != "skip" && action.Text != "read" })
}

// gitComparison knows the "git diff" that compares folders on the disk, and not what a repository holds.
func gitComparison(args []Word) (search Search, ok bool) {
	dir := "."
	for len(args) > 1 && strings.HasPrefix(args[0].Text, "-") {
		if args[0].Text == "-C" {
			dir = from(dir, args[1].Text)
		}
		if takesValueInGit(args[0].Text) {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 || args[0].Text != "diff" {
		return search, false
	}
	// A path outside the work tree implies --no-index.
	ok = hasFlag(args, "", "no-index")
	for _, operand := range nonOptions(args[1:]) {
		ok = ok || isRooted(operand.Text) || operand.Text == ".." || strings.HasPrefix(operand.Text, "../")
		operand.Text = from(dir, operand.Text)
		search.Paths = append(search.Paths, operand)
	}
	return search, ok
}

func isRooted(name string) bool { return path.IsAbs(name) || strings.HasPrefix(name, "~") }

func from(dir, name string) string {
	if dir == "." || isRooted(name) {
		return name
	}
	return dir + "/" + name
}

func nonOptions(args []Word) []Word {
	return slices.DeleteFunc(slices.Clone(args), func(arg Word) bool { return strings.HasPrefix(arg.Text, "-") })
}

// valuedInSearches are the long options of grep, rg and ag whose value is not the pattern.
var valuedInSearches = strings.Fields("directories devices max-count after-context before-context context include exclude exclude-dir exclude-from " +
	"label binary-files glob iglob type type-not type-add threads max-columns max-depth max-filesize encoding replace sort sortr ignore ignore-file depth pre")

// countOperands leaves out each word that may be an option's value. valued holds the letters of the short ones that take one.
func countOperands(args []Word, valued string) (count int) {
	mayBeValue := false
	for _, arg := range args {
		switch text := arg.Text; {
		case strings.HasPrefix(text, "--"):
			mayBeValue = len(text) > len("--") && slices.ContainsFunc(valuedInSearches, func(name string) bool { return strings.HasPrefix(name, text[2:]) })
		case strings.HasPrefix(text, "-"):
			mayBeValue = strings.ContainsAny(text[len(text)-1:], valued)
		case mayBeValue:
			mayBeValue = false
		default:
			count++
		}
	}
	return count
}

// hasAbbreviated finds a long option that is spelt out at least as far as its shortest form.
func hasAbbreviated(args []Word, option, shortest string) bool {
	return slices.ContainsFunc(args, func(arg Word) bool {
		return strings.HasPrefix(arg.Text, shortest) && strings.HasPrefix(option, arg.Text)
	})
}

func hasFlag(args []Word, letters string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg Word) bool {
		if long, isLong := strings.CutPrefix(arg.Text, "--"); isLong {
			name, _, _ := strings.Cut(long, "=")
			return slices.Contains(names, name)
		}
		return strings.HasPrefix(arg.Text, "-") && strings.ContainsAny(arg.Text, letters)
	})
}

// Passes reports whether a search surely passes over a file or folder of this name.
func (r *Search) Passes(name string, isFolder bool) bool {
	if r.skipsDotFiles && strings.HasPrefix(name, ".") {
		return true
	}
	if !isFolder {
		return r.Skips(name)
	}
	return slices.ContainsFunc(r.skippedFolders, func(pattern Word) bool {
		matches, _ := path.Match(pattern.Text, name) // a bad pattern skips nothing
		return matches
	})
}
