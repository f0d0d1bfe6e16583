package shell

import (
	"slices"
	"strings"
)

// A Reading is what a read-only command looks at.
type Reading struct {
	Paths []Word
	// Deep means that it shows what the files under those paths hold.
	Deep bool
	// endings are those of grep's --include, which limit it unless it has other filters too.
	endings      []string
	otherFilters bool
}

// Skips reports whether a deep reading surely passes over files of this name.
func (r *Reading) Skips(name string) bool {
	return r.endings != nil && !r.otherFilters && !slices.ContainsFunc(r.endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (r *Reading) filter(option, glob string) {
	if ending, ok := strings.CutPrefix(glob, "*"); option == "include" && ok && !strings.ContainsAny(ending, `*?[{\/`) {
		r.endings = append(r.endings, ending)
	} else if option == "include" || option == "exclude" {
		r.otherFilters = true
	}
}

// A reader is a program that neither writes nor runs anything, given only these options.
type reader struct {
	options
	noPaths bool // its operands are text
	most    int  // operands, if positive; none if negative
}

const (
	gitDiffOptions = "stat shortstat numstat summary name-only name-status cached staged patch no-patch color no-color check raw " +
		"unified word-diff diff-filter ignore-all-space ignore-space-change exit-code quiet no-ext-diff no-textconv find-renames merge-base " +
		"no-relative submodule ignore-submodules "
	gitLogOptions = gitDiffOptions + "oneline graph decorate no-decorate all branches tags remotes format pretty abbrev-commit date reverse " +
		"follow first-parent merges no-merges max-count skip since until after before author grep"
	grepOptions = "ignore-case invert-match line-number count files-with-matches files-without-match word-regexp only-matching quiet " +
		"fixed-strings no-filename with-filename color regexp= max-count= context= after-context= before-context= "
)

func readerNamed(program string) (r reader, ok bool) {
	switch program {
	case "pwd", "true", "false", "whoami", "uname":
		r = reader{options: options{flags: "LPamrs"}, most: -1}
	case "echo", "basename", "dirname", "which", "tr":
		r = reader{options: options{flags: "neEacds"}, noPaths: true}
	case "ls":
		r.options = options{flags: "1aAlhtrSRdFpinGcu", long: "all almost-all color human-readable group-directories-first"}
	case "cat":
		r.flags = "nbsAevt"
	case "head", "tail":
		r.options = options{flags: digits + "qv", valued: "nc", long: "lines= bytes="}
	case "wc":
		r.options = options{flags: "lwcmL", long: "lines words bytes chars"}
	case "du":
		r.options = options{flags: "shackm", valued: "d", long: "max-depth="}
	case "stat", "realpath", "cmp", "nl":
	case "diff":
		r.options = options{flags: "uqwbBirN", valued: "U", long: "brief unified color"}
	case "sort":
		r.options = options{flags: "bfghnruV", valued: "kt", long: "reverse unique numeric-sort"}
	case "uniq": // a second operand is written to
		r = reader{options: options{flags: "cdui"}, most: 1}
	case "cut":
		r.options = options{flags: "s", valued: "bcdf"}
	case "sed":
		r.flags = "n"
	case "grep":
		r.options = options{flags: digits + "EFPivnclLwxoqshHIr", valued: "emABC", long: grepOptions + "recursive extended-regexp include= exclude= exclude-dir="}
	case "rg":
		r.options = options{flags: "FPivnNclwxoqsSHI", valued: "emABCgtT", long: grepOptions + "smart-case no-heading glob= type="}
	default:
		return gitReader(program)
	}
	return r, true
}

func gitReader(command string) (r reader, ok bool) {
	switch command {
	case "git status":
		r.options = options{flags: "sbzuno", long: "short branch porcelain long untracked-files ignored"}
	case "git diff":
		r.options = options{flags: digits + "puswbzUMR", long: gitDiffOptions}
	case "git log", "git show":
		r.options = options{flags: digits + "puswbziUM", valued: "nSG", long: gitLogOptions}
	case "git blame":
		r.options = options{flags: "wsel", valued: "L", long: "porcelain date"}
	case "git ls-files":
		r.options = options{flags: "cdmosz", long: "cached deleted modified others exclude-standard"}
	case "git rev-parse":
		r.long = "abbrev-ref short verify show-toplevel is-inside-work-tree"
	case "git branch": // with an operand it makes one
		r = reader{options: options{flags: "arv", long: "all remotes list show-current verbose no-color"}, most: -1}
	default:
		return r, false
	}
	return r, true
}

// ReadOnly reports whether a command plainly changes nothing and starts nothing.
func ReadOnly(words []Word) (Reading, bool) {
	if len(words) == 0 || slices.ContainsFunc(words, func(w Word) bool { return w.Form == Computed }) {
		return Reading{}, false
	}
	program, args := words[0].Text, words[1:]
	if program == "git" && len(args) > 0 && args[0].Text == "--no-pager" {
		args = args[1:]
	}
	switch {
	case program == "find":
		return readOnlyFind(args)
	case program == "test" || program == "[":
		return readOnlyTest(program, args)
	case strings.Contains(program, " "):
		return Reading{}, false
	case program == "git" && len(args) > 0:
		program, args = "git "+args[0].Text, args[1:]
	}
	r, ok := readerNamed(program)
	if !ok {
		return Reading{}, false
	}
	return r.read(program, args)
}

func (r reader) read(program string, args []Word) (Reading, bool) {
	reading := Reading{Deep: program == "rg" || program == "diff"}
	needsPattern, ended := program == "grep" || program == "rg" || program == "sed", false
	for len(args) > 0 {
		arg := args[0]
		if arg.Text == "--" || arg.Text == "-" || !strings.HasPrefix(arg.Text, "-") {
			if args = args[1:]; arg.Text == "--" && !ended {
				ended = true
			} else {
				reading.Paths = append(reading.Paths, arg)
			}
			continue
		}
		name, value, rest, ok := r.take(args)
		if !ok || ended {
			return Reading{}, false
		}
		reading.filter(name, value)
		flags := arg.Text[:len(arg.Text)-len(strings.TrimLeft(arg.Text[1:], r.flags))]
		reading.Deep = reading.Deep || program == "grep" && (strings.Contains(flags, "r") || name == "recursive")
		needsPattern, args = needsPattern && name != "e" && name != "regexp", rest
	}
	if needsPattern {
		if len(reading.Paths) == 0 || !reading.Paths[0].Known() || program == "sed" && !printsLines(reading.Paths[0].Text) {
			return Reading{}, false
		}
		reading.Paths = reading.Paths[1:]
	}
	hasGlob := slices.ContainsFunc(reading.Paths, func(w Word) bool { return !w.Known() })
	switch {
	case r.most != 0 && (hasGlob || len(reading.Paths) > max(r.most, 0)):
		return Reading{}, false
	case r.noPaths && !hasGlob:
		reading.Paths = nil
	case reading.Deep && len(reading.Paths) == 0:
		reading.Paths = []Word{{Text: "."}}
	}
	return reading, true
}

// printsLines knows the one kind of sed script that is plainly harmless: "10,20p".
func printsLines(script string) bool {
	lines, prints := strings.CutSuffix(script, "p")
	return prints && onlyOf(lines, digits+",$")
}

// readOnlyTest knows the tests of one file, such as [ -d src ].
func readOnlyTest(program string, args []Word) (Reading, bool) {
	if last := len(args) - 1; program == "[" && last >= 0 && args[last].Text == "]" {
		args = args[:last]
	}
	if len(args) > 0 && args[0].Text == "!" {
		args = args[1:]
	}
	if len(args) != 2 || !args[1].Known() || !slices.Contains([]string{"-e", "-f", "-d", "-s", "-r", "-w", "-x", "-L"}, args[0].Text) {
		return Reading{}, false
	}
	return Reading{Paths: args[1:]}, true
}

func readOnlyFind(args []Word) (Reading, bool) {
	const (
		alone  = " -print -print0 -prune -empty -not -o -a -or -and ! ( ) "
		valued = " -name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin "
	)
	var reading Reading
	for len(args) > 0 && strings.IndexAny(args[0].Text, "-!(") != 0 {
		reading.Paths, args = append(reading.Paths, args[0]), args[1:]
	}
	for ; len(args) > 0; args = args[1:] {
		switch word := " " + args[0].Text + " "; {
		case strings.Contains(args[0].Text, " "):
			return Reading{}, false
		case strings.Contains(valued, word) && len(args) > 1 && args[1].Known():
			args = args[1:]
		case !strings.Contains(alone, word):
			return Reading{}, false
		}
	}
	return reading, true
}
