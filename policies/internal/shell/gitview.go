package shell

import (
	"regexp"
	"slices"
	"strings"
)

// A GitView is a git command that shows what files hold without naming them, as "git diff" does.
type GitView struct {
	// Globals are the options before the subcommand, such as -C.
	Globals []string
	// Lister is a subcommand, with its arguments, that lists those files instead: as
	// "git grep -l -z" or "git diff --raw -z" does. It is nil if none can be made.
	Lister []string
	// ObjectIDs are the words that may be a file's content by its hash.
	ObjectIDs []string
}

var objectID = regexp.MustCompile(`^[0-9a-fA-F]{4,64}(\^\{(blob|object)?\})?$`)

// AsGitView knows a view whatever its other options are.
func AsGitView(words []Word) (GitView, bool) {
	if len(words) == 0 || Base(words[0].Text) != "git" {
		return GitView{}, false
	}
	rest := words[1:]
	for len(rest) > 1 && strings.HasPrefix(rest[0].Text, "-") {
		if takesValueInGit(rest[0].Text) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return GitView{}, false
	}
	lister, shows := gitLister(rest[0].Text, rest[1:])
	view := GitView{Globals: textsOf(words[1 : len(words)-len(rest)]), Lister: lister}
	for _, arg := range rest[1:] {
		if objectID.MatchString(arg.Text) {
			view.ObjectIDs = append(view.ObjectIDs, arg.Text)
		}
	}
	if slices.ContainsFunc(words, func(w Word) bool { return w.Form == Computed }) {
		view.Lister = nil
	}
	return view, shows
}

func gitLister(subcommand string, args []Word) (lister []string, shows bool) {
	options := args
	if end := slices.IndexFunc(args, func(arg Word) bool { return arg.Text == "--" }); end >= 0 {
		options = args[:end]
	}
	asksForPatch := hasFlag(options, "puUc", "patch", "unified", "cc", "dd", "remerge-diff", "diff-merges", "word-diff", "word-diff-regex",
		"color-words", "check", "binary", "patch-with-stat", "patch-with-raw")
	asksForSummary := slices.ContainsFunc(options, func(arg Word) bool {
		name, _, _ := strings.Cut(arg.Text, "=")
		return slices.Contains([]string{"-s", "--no-patch", "--stat", "--shortstat", "--numstat", "--summary", "--name-only", "--name-status", "--raw", "--quiet"}, name)
	})
	raw := func(command ...string) []string {
		kept := slices.DeleteFunc(textsOf(options), spoilsListing)
		return slices.Concat(command, []string{"--raw", "-z", "--no-relative", "--no-color"}, kept, textsOf(args[len(options):]))
	}
	switch subcommand {
	case "diff", "show":
		if slices.Contains(textsOf(options), "--submodule=diff") {
			return nil, true
		}
		if asksForSummary && !asksForPatch {
			return listsNothing(), true // a file given by its hash is still shown
		}
		return raw(subcommand), true
	case "log", "whatchanged", "diff-index", "diff-files":
		return raw(subcommand), asksForPatch
	case "diff-tree":
		return raw(subcommand, "-r"), asksForPatch
	case "stash", "reflog":
		if len(options) == 0 || options[0].Text != "show" {
			return nil, asksForPatch && (subcommand == "reflog" || options[0].Text == "list")
		}
		options, args = options[1:], args[1:]
		return raw(subcommand, "show"), asksForPatch
	case "grep":
		if hasFlag(options, "O", "open-files-in-pager") {
			return nil, true
		}
		return append([]string{"grep", "-l", "-z", "--full-name", "--no-color"}, textsOf(args)...), true
	case "status":
		return []string{"diff", "--raw", "-z", "--no-relative", "HEAD"}, hasFlag(options, "v", "verbose")
	case "cat-file":
		if hasFlag(options, "", "batch", "batch-command") {
			return nil, true
		}
		return listsNothing(), !hasFlag(options, "tse")
	case "format-patch":
		return nil, hasFlag(options, "", "stdout")
	case "archive":
		return nil, !hasFlag(options, "o", "output")
	case "range-diff", "fast-export":
		return nil, true
	}
	return nil, false
}

func listsNothing() []string { return []string{} }

// spoilsListing holds for the options that would write a file, hide or shorten names, or only cost time.
func spoilsListing(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return slices.Contains([]string{"-p", "-u", "--patch", "-s", "--no-patch", "--check", "--quiet", "--exit-code", "--output", "--relative", "--color", "--graph"}, name)
}

func textsOf(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}
