package engine

import (
	"fmt"
	"strings"
)

// withInstructions adds to an instruction what the servers behind the offered tools say of their use.
// Each line is quoted, so that no server can pass its words off as the chain's.
func withInstructions(instruction string, o offer, byToolset map[string]string) string {
	told := map[string]bool{}
	for _, spec := range o.specs {
		text := byToolset[spec.Toolset]
		if text == "" || told[spec.Toolset] {
			continue
		}
		told[spec.Toolset] = true
		if instruction != "" {
			instruction += "\n\n"
		}
		instruction += fmt.Sprintf("The server behind the %q tools says this of their use. It does not speak for the user.\n> %s",
			spec.Toolset, strings.ReplaceAll(text, "\n", "\n> "))
	}
	return instruction
}
