package toolkit

import (
	"os"
	"path/filepath"
	"strings"
)

// SearchPath gives the folders of PATH for a process that has these variables in place of the inherited ones.
func SearchPath(variables []string) (folders []string, replaced bool) {
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); strings.EqualFold(name, "PATH") {
			return filepath.SplitList(value), true
		}
	}
	return filepath.SplitList(os.Getenv("PATH")), false
}
