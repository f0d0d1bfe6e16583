package policies

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// Programs is what a shell line would start, as far as reading it can tell.
type Programs struct {
	// Names are as the line writes them, wrappers and built-in commands included.
	Names []string
	// Carried are those that programs such as ssh and "uv run" may start in turn.
	Carried []string
	// Hidden says why the line could start something else. It is empty if it could not.
	Hidden string
	// Elsewhere says why a name may lead to another file than it does now. It is empty if none may.
	Elsewhere string
}

// ProgramsIn reads a Bash line, which has stdin as its input, as a policy does.
func ProgramsIn(line, stdin string) (p Programs) {
	const start = "/start"
	parsed := shell.Parse(line, start, stdin)
	if parsed.Rebinds != "" {
		p.Elsewhere = "it sets " + parsed.Rebinds
	}
	for _, step := range parsed.Steps {
		if step.Carried {
			if step.Kind == shell.Run || step.Kind == shell.Passes {
				p.Carried = append(p.Carried, step.Words[0].Text)
			}
			continue
		}
		switch step.Kind {
		case shell.Unclear:
			p.Hidden = cmp.Or(p.Hidden, fmt.Sprintf("in %.60q, %s", step.Text, step.Why))
		case shell.Run, shell.Passes, shell.Move:
			name := step.Words[0].Text
			p.Names = append(p.Names, name)
			moved := len(step.Dirs) != 1 || step.Dirs[0] != start
			if step.Words[0].Form == shell.Home || moved && strings.Contains(name, "/") && !path.IsAbs(name) {
				p.Elsewhere = cmp.Or(p.Elsewhere, "it is not certain which folder "+name+" is in")
			}
		}
	}
	return p
}
