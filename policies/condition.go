package policies

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/schemas"
)

// foldsCase is true where file systems usually take ".ENV" for ".env".
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// A condition tests one argument. Doubt counts against the call: a condition
// that restricts holds for any reading of the argument, and one that allows
// holds only for what the call will really do.
type condition struct {
	key       string
	value     string
	cleaned   string // value, as a path
	isPattern bool
	isGlob    bool // the operator is glob, even if value has no wildcard
	restricts bool
}

func newCondition(file conditionFile, action Action) (condition, error) {
	c := condition{
		key:       file.Key,
		value:     file.Value,
		cleaned:   path.Clean(file.Value),
		isGlob:    file.Op == "glob",
		restricts: action != Allow,
	}
	// Brackets alone are text, as in "app/[id]/page.tsx".
	c.isPattern = c.isGlob && strings.ContainsAny(c.value, "*?{")
	if c.isPattern && !doublestar.ValidatePattern(c.value) {
		return c, fmt.Errorf("%q is not a valid glob", c.value)
	}
	return c, nil
}

func (c *condition) holds(call *facts) bool {
	isShell := call.Toolset == schemas.ShellToolset
	switch {
	case c.key == "path" && !isShell, c.key == "cwd" && isShell:
		return slices.ContainsFunc(call.paths(c.key, c.restricts), c.matchesPath)
	case c.key == "command":
		return c.holdsForCommand(call)
	case isShell && c.key == "args" && !c.restricts && hasShellOperator(call.line()):
		return false
	}
	return slices.ContainsFunc(call.texts(c.key), c.matchesText)
}

func (c *condition) matches(pattern, text string) bool {
	return pattern == text || c.isPattern && doublestar.MatchUnvalidated(pattern, text)
}

func (c *condition) matchesPath(name string) bool {
	if foldsCase && c.restricts {
		return c.matches(strings.ToLower(c.cleaned), strings.ToLower(name))
	}
	return c.matches(c.cleaned, name)
}

func (c *condition) matchesText(text string) bool {
	if !c.isGlob {
		return c.value == text
	}
	asWritten, asPath := c.matches(c.value, text), c.matches(c.cleaned, cleanPath(text))
	switch {
	case c.restricts:
		return asWritten || asPath
	case strings.Contains(text, "://"):
		// As a path, "https://a/../b" would pass for the host b.
		return asWritten && asPath
	}
	return asPath
}

// holdsForCommand tests the whole line and, as Contenox does, the "command"
// argument, which may be just a program's name.
func (c *condition) holdsForCommand(call *facts) bool {
	line := call.line()
	readings := call.texts("command")
	if line != "" {
		readings = append(readings, line)
	}
	if c.restricts {
		return slices.ContainsFunc(readings, c.matchesText) ||
			slices.ContainsFunc(append(readings, commandsIn(line)...), c.matchesAcrossSlashes)
	}
	if hasShellOperator(line) {
		return !c.isGlob && c.value == line
	}
	// Not cleaned as a path, which would turn "rm x/../ls" into "ls".
	return slices.ContainsFunc(readings, func(text string) bool { return c.matches(c.value, text) })
}

// matchesAcrossSlashes lets "rm *" stop "rm /tmp/x".
func (c *condition) matchesAcrossSlashes(command string) bool {
	return c.matches(strings.ReplaceAll(c.value, "/", "\x00"), strings.ReplaceAll(command, "/", "\x00"))
}

func cleanPath(name string) string { return path.Clean(filepath.ToSlash(name)) }
