package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/sandbox/jail"
)

var refusals = map[jail.Refusal]string{
	jail.Protected:   " is protected: it decides what runs later, or the policy denies it.",
	jail.HoldsHidden: " cannot be moved, as it holds a hidden file or a mount.",
	jail.HardLinked:  " has other hard links, so it cannot be changed in place. Replace it with a copy.",
	jail.CopiedMask:  " was removed: it copied a hidden file, and so held only a placeholder. Leave that file out.",
	jail.NotCheckedOut: " cannot be changed here, so git left it as it was, although the index and the other files have moved on (`git status` shows the branch). " +
		"It now looks like an edit: do not commit it, as that would undo git's version. " +
		"To go back, run `git reset EARLIER -- FILE`, and then `git checkout EARLIER`. To stay, have `git restore FILE` run outside the sandbox.",
	jail.HostSocket: " is a Unix socket that this command does not serve, and those are closed.",
	jail.HostDenied: " is not among the hosts that the policy's sandbox section lists.",
}

// alwaysTold are the refusals that leave no sure sign in a command's output.
var alwaysTold = []jail.Refusal{jail.CopiedMask, jail.NotCheckedOut, jail.HostSocket, jail.HostDenied}

// These are how programs report a refusal, in lower case.
var (
	writeSigns = []string{"read-only", "permission denied", "erofs", "eacces", "not permitted", "resource busy", "cross-device",
		"fatal: could not set", "fatal: could not unset", "fatal: branch is renamed"}
	networkSigns = []string{"network is unreachable", "could not resolve", "name resolution", "name or service not known", "no such host",
		"enetunreach", "eai_again", "enotfound", "dial udp", "lookup ", "failed to lookup"}
	loopbackSigns = []string{"connection refused", "econnrefused", "couldn't connect", "could not connect", "cannot connect"}
	missingSigns  = []string{"no such file", "not found", "enoent", "cannot find", "does not exist", "permission denied", "can't open", "can't cd"}
)

// quotedPhrase matches what is more likely a message than a path.
var quotedPhrase = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^" ]+ [^"]*"|'[^' ]+ [^']*'`) })

// explain puts what the warden and the proxy noted first, and then what the output suggests.
func (l *layout) explain(notesFile string, argv []string, output string) string {
	lower := strings.ToLower(output)
	shows := func(signs []string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) })
	}
	var limits []string
	notes, _ := os.ReadFile(notesFile) // there is none if nothing was noted
	for line := range strings.Lines(string(notes)) {
		kind, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		what, _ := strconv.Unquote(quoted)
		switch refusal := jail.Refusal(kind); {
		case !slices.Contains(alwaysTold, refusal) && !shows(writeSigns): // many programs try, and do without
		case refusal == jail.NotWritable:
			limits = append(limits, l.whyNotWritable(what))
		case refusal == jail.NotCheckedOut: // it matters more than those that fit
			limits = slices.Insert(limits, 0, l.short(what)+refusals[refusal])
		case refusals[refusal] != "":
			limits = append(limits, l.short(what)+refusals[refusal])
		}
	}
	for _, path := range l.pathsIn(quotedPhrase().ReplaceAllString(strings.Join(argv[1:], " "), " ") + " " + output) {
		if m := l.holder(path); m.Kind == jail.Mask {
			limits = append(limits, l.whyNotWritable(path))
		} else if shows(missingSigns) && l.isLeftOut(path) {
			limits = append(limits, path+" is not there: only the project, the system and toolchains can be read.")
		}
	}
	if shows(networkSigns) {
		limits = append(limits, l.whichNetwork())
	} else if shows(loopbackSigns) {
		limits = append(limits, "Its loopback is its own: it reaches only servers that were started in the sandbox.")
	}
	const most = 6
	var told []string
	for _, limit := range limits {
		if len(told) < most && !slices.Contains(told, limit) {
			told = append(told, limit)
		}
	}
	if told == nil {
		return ""
	}
	return "The command ran in the sandbox. " + strings.Join(told, " ")
}

func (l *layout) whyNotWritable(path string) string {
	switch m := l.holder(path); {
	case m.Kind == jail.Mask:
		return l.short(m.Path) + " is hidden: it may hold secrets, or the policy denies it."
	case m.Kind == jail.Frozen:
		return l.short(path) + refusals[jail.Protected]
	case l.spec.ReadOnly && jail.Within(l.spec.Project, path):
		return "The project is read-only for it."
	}
	return path + " is not writable: only the project, /tmp and the sandbox's own caches are."
}

func (l *layout) whichNetwork() string {
	if len(l.spec.Hosts) == 0 {
		return "It has no network, as the policy's sandbox section lists no hosts."
	}
	return "It reaches only " + strings.Join(l.spec.Hosts, ", ") + ", through the proxy in HTTPS_PROXY."
}

// isLeftOut reports whether a path is on the machine, and not in the sandbox.
func (l *layout) isLeftOut(path string) bool {
	m := l.holder(path)
	if m.Path != "" && m.Kind != jail.Scratch || jail.Within("/proc", path) || jail.Within("/dev", path) || l.holdsMount(path) {
		return false
	}
	if _, err := os.Lstat(m.Source + path[len(m.Path):]); m.Path != "" && err == nil {
		return false
	}
	_, err := os.Lstat(path)
	return err == nil
}

// pathsIn takes the first words of a text for paths.
func (l *layout) pathsIn(text string) (paths []string) {
	const mostWords = 2000
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"`‘’:;,()<>=|&", r) }) {
		if rest, ok := strings.CutPrefix(word, "~/"); ok {
			word = filepath.Join(l.home, rest)
		}
		if paths = append(paths, from(l.spec.Project, word)); len(paths) == mostWords {
			break
		}
	}
	return paths
}
