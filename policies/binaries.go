package policies

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// Binaries is what a decision learns about programs, for "trusted_binaries".
type Binaries interface {
	// LookPath finds a name on the PATH that commands start with.
	LookPath(name string) (string, error)
	// SHA256 gives a file's digest in hexadecimal.
	SHA256(path string) (string, error)
}

// trustedBinaries is one file's list of the programs that may run unasked.
type trustedBinaries struct {
	Dirs   []string          `json:"dirs"`
	Hashes map[string]string `json:"hashes"`
	pos    schemas.Pos
}

var sha256Text = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// trustedBinaries warns about the entries that no program can match, which only make more calls ask.
func (c *compiler) trustedBinaries(list trustedBinaries) []trustedBinaries {
	if len(list.Dirs)+len(list.Hashes) == 0 {
		return nil
	}
	isAbs := func(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }
	for i, dir := range list.Dirs {
		if !isAbs(dir) {
			c.warn(fmt.Sprintf("/trusted_binaries/dirs/%d", i), `write it whole, such as "/usr/bin"`, fmt.Sprintf("%q is not an absolute path, so no program lies under it", dir))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(list.Hashes)) {
		if !isAbs(file) || !sha256Text.MatchString(list.Hashes[file]) {
			c.warn("/trusted_binaries/hashes", "use what `sha256sum \"$(realpath PROGRAM)\"` prints", fmt.Sprintf("the entry for %q is not an absolute path and a SHA-256, so it trusts no program", file))
		}
	}
	list.pos = c.doc.Pos("/trusted_binaries")
	return []trustedBinaries{list}
}

// TrustsBinariesOf reports whether "trusted_binaries" has nothing against a shell call.
func (p *Policy) TrustsBinariesOf(call Call) bool {
	if !all(p.bounds, func(bound *Policy) bool { return bound.TrustsBinariesOf(call) }) {
		return false
	}
	alone := Policy{fallback: Decision{Action: Allow}, binaries: p.binaries, context: p.context}
	return len(p.binaries) == 0 || alone.Decide(call).Action == Allow
}

// untrusted returns the question that takes the place of an allow, if a step starts a program that is not trusted.
func (p *Policy) untrusted(s *subject) (Decision, bool) {
	if len(p.binaries) == 0 || s.toolset != schemas.ShellToolset || !s.startsProgram() {
		return Decision{}, false
	}
	file, doubt := s.programFile()
	for _, list := range p.binaries {
		if doubt == "" {
			doubt = list.objection(s.call, file)
		}
		if doubt != "" {
			return Decision{Action: Approve, Rule: list.pos, Reason: s.step.Words[0].Text + " is not among the trusted binaries: " + doubt + "."}, true
		}
	}
	return Decision{}, false
}

// startsProgram is false for what the shell does itself. A name such as echo is a program once another program starts it.
func (s *subject) startsProgram() bool {
	if s.step.Kind != shell.Run && s.step.Kind != shell.Passes || s.step.Carried {
		return false
	}
	name := s.step.Words[0].Text
	if !shell.IsBuiltin(name) {
		return true
	}
	if !s.step.Wrapped && !s.line.hasArguments || s.call.Binaries == nil {
		return false
	}
	_, err := s.call.Binaries.LookPath(name)
	return err == nil
}

// programFile finds the file that a step runs, with its links resolved, or says why it cannot.
func (s *subject) programFile() (file, doubt string) {
	program := s.step.Words[0]
	if s.call.Binaries == nil {
		return "", "programs cannot be looked up here"
	}
	if s.line.Rebinds != "" || s.step.Altered {
		return "", "the line sets " + cmp.Or(s.line.Rebinds, "something") + ", which may change what the name runs"
	}
	if !hasFolder(program.Text) {
		found, err := s.call.Binaries.LookPath(program.Text)
		if err != nil {
			return "", err.Error()
		}
		program = shell.Word{Text: found}
	}
	files, complete := s.files(program, "read_file")
	if !complete || len(files) != 1 {
		return "", "it is not certain which file that is"
	}
	return files[0].real.onDisk, ""
}

// objection says why a list does not trust a file, or is "" if it does.
func (list trustedBinaries) objection(call *Call, file string) string {
	holdsFile := func(dir string) bool {
		resolved, _ := call.resolve("", dir) // /bin may be a link to /usr/bin
		_, holds := under(resolved, file)
		return holds && filepath.IsAbs(dir)
	}
	if len(list.Dirs) > 0 && !slices.ContainsFunc(list.Dirs, holdsFile) {
		return file + ` lies under none of the "dirs"`
	}
	if len(list.Hashes) == 0 {
		return ""
	}
	want, listed := list.Hashes[filepath.FromSlash(file)]
	if !listed {
		return file + ` has no entry in "hashes"`
	}
	switch got, err := call.Binaries.SHA256(file); {
	case err != nil:
		return err.Error()
	case !strings.EqualFold(got, want):
		return file + " has the SHA-256 " + got + ", which is not the listed one"
	}
	return ""
}
