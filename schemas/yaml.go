package schemas

import (
	"path/filepath"
	"regexp"
	"strings"
)

// NamedLikeYAML reports whether a file's name ends as a YAML file's does.
func NamedLikeYAML(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// isYAML judges a file that is not JSON, by its name or by its first line that is no comment.
func (s *source) isYAML() bool {
	return NamedLikeYAML(s.name) || regexp.MustCompile(`^(\s*#.*\n)*\s*(---|(- )?[\w$-]+:)(\s|$)`).Match(s.text)
}

// NotJSON is the error for a YAML file. It quotes nothing of the file.
func NotJSON(name string) Diagnostic {
	return Diagnostic{
		Pos: Pos{File: name}, Severity: Error, Message: "this file is YAML, and Catena reads only JSON",
		Hint: `convert it, as with yq -o json; JSON here may have comments, and a chain's long text may be an array of lines or {"file": "prompt.md"}`,
	}
}
