package shell

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/policies"
)

// checkLimits holds every command in a line to the chain's lists.
func (c *command) checkLimits(limits *toolkit.Limits, root string) error {
	denied, allowed, folders := limits.Union("_denied_commands"), limits.Lists("_allowed_commands"), limits.Values("_allowed_dir")
	if len(denied)+len(allowed)+len(folders) == 0 {
		return nil
	}
	found := policies.ProgramsIn(c.line, c.stdin)
	for _, program := range slices.Concat(found.Names, found.Carried) {
		if slices.ContainsFunc(denied, func(name string) bool { return baseName(name) == baseName(program) }) {
			return fmt.Errorf("%s is denied by _denied_commands", program)
		}
	}
	doubt := found.Hidden
	if len(allowed)+len(folders) > 0 {
		doubt = cmp.Or(doubt, found.Elsewhere)
	}
	if doubt != "" {
		return fmt.Errorf("the chain limits which commands run, and this line cannot be checked: %s; write the command out plainly", doubt)
	}
	for _, program := range found.Names {
		for _, list := range allowed {
			if !slices.ContainsFunc(list, func(name string) bool { return sameProgram(root, name, c.dir, program) }) {
				return fmt.Errorf("%s is not in _allowed_commands (%s)", program, strings.Join(list, ", "))
			}
		}
		for _, folder := range folders {
			if inside, err := toolkit.Resolve(root, folder); err != nil || !toolkit.Within(inside, locate(c.dir, program)) {
				return fmt.Errorf("%s is not a program under _allowed_dir (%s)", program, folder)
			}
		}
	}
	return nil
}

// baseName ignores case and ".exe", as some file systems do.
func baseName(program string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
}

func isPath(program string) bool { return filepath.Base(program) != program }

// sameProgram compares names as well as files, since one file may be many programs, as BusyBox is.
func sameProgram(root, allowed, dir, program string) bool {
	if !isPath(allowed) && !isPath(program) {
		return allowed == program
	}
	path := locate(dir, program)
	return path != "" && path == locate(root, allowed) && baseName(allowed) == baseName(program)
}

// locate returns the file that a program's name leads to, or "".
func locate(dir, program string) string {
	if !isPath(program) {
		var err error
		if program, err = exec.LookPath(program); err != nil {
			return ""
		}
	}
	if !filepath.IsAbs(program) {
		program = dir + string(filepath.Separator) + program // not cleaned: ".." comes after the link before it
	}
	path, _ := filepath.EvalSymlinks(program)
	return path
}
