package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/catena/catena/schemas"
)

// Resembles reports whether a text was plainly meant as a chain, a policy or a
// config.json, valid or not. Findings quote the lines that they are about, so
// they are not made for any other file that a project leads to: it may be a secret.
func Resembles(kind schemas.Kind, data []byte) bool {
	if len(data) > schemas.MaxFileBytes {
		return true // it is refused for its size, and nothing of it is quoted
	}
	text, err := schemas.DecodeText(data)
	return err == nil && len(bytes.Trim(text, "{} \t\r\n")) == 0 || mentions(data, keysOf(kind)...)
}

func keysOf(kind schemas.Kind) []string {
	switch kind {
	case schemas.Chain:
		return []string{"tasks"}
	case schemas.Policy:
		return []string{"rules", "default_action", "compute", "trusted_binaries", "sandbox"}
	}
	return []string{"settings", "hooks", "mcp_servers", "contexts", "prices", "backends"}
}

func mentions(data []byte, keys ...string) bool {
	text, err := schemas.DecodeText(data)
	return err == nil && slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(text, []byte(`"`+key+`"`)) })
}

// Unquotable is the error for a file of which [Resembles] does not hold.
func Unquotable(kind schemas.Kind, path string) error {
	message := "it is not a " + string(kind)
	if isLink(path) {
		message = "it leads to " + realPath(path) + ", which is not a " + string(kind)
	}
	return schemas.Diagnostics{{
		Pos: schemas.Pos{File: path}, Severity: schemas.Error, Message: message,
		Hint: `a ` + string(kind) + ` is a JSON object with a key such as "` + keysOf(kind)[0] + `"`,
	}}
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// leadsAway reports whether a link lies between a folder and a file in it.
func leadsAway(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err != nil || filepath.Join(realPath(dir), rest) != realPath(path)
}

// readRegular never waits on a pipe or a terminal that a link leads to.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return schemas.ReadFile(path)
}
