package policies

import (
	"strconv"
	"strings"

	"github.com/catena/catena/schemas"
)

// Covers says in plain words which calls a rule of [Policy.Remember] is for, to follow
// "always allow". Commands, paths and names stand between backticks. The text is not escaped.
func (r Rule) Covers() string {
	toolset, tool, _ := strings.Cut(unescapeGlob(r.Match), ".")
	onFiles := toolset == schemas.FilesToolset && len(r.Path) == 1
	switch {
	case len(r.Command) == 1 && r.If == "":
		return code(r.Command[0])
	case onFiles && strings.Contains(tool, "write_file"):
		return "edits to " + code(unescapeGlob(r.Path[0]))
	case onFiles && strings.Contains(tool, "read_file"):
		return "reading " + code(unescapeGlob(r.Path[0]))
	case onFiles:
		return code(tool) + " on " + code(unescapeGlob(r.Path[0]))
	case len(r.Host) == 1:
		return "fetching from " + code(r.Host[0])
	case len(r.Command)+len(r.Path)+len(r.Host) > 0:
		return code(r.String())
	case r.If == "" && toolset == schemas.ACPAgentToolset:
		return "starting the agent " + code(tool)
	case r.If == "":
		return "every use of " + code(tool)
	case strings.HasPrefix(r.If, "args.url == "):
		return "any " + strings.ToUpper(strings.TrimPrefix(tool, "web_")) + " request to this URL"
	case strings.HasPrefix(r.If, "len(args) == "):
		return code(tool) + " with these arguments"
	}
	if line, rest, ok := cutQuoted(r.If, wholeLine); ok {
		if rest == "" {
			return code(line)
		}
		if dir, rest, ok := cutQuoted(rest, " && path == "); ok && rest == "" {
			return code(line) + " in " + code(dir)
		}
	}
	return code(r.String())
}

func code(text string) string { return "`" + text + "`" }

// cutQuoted reads the Go string that follows a prefix.
func cutQuoted(text, prefix string) (value, rest string, ok bool) {
	text, ok = strings.CutPrefix(text, prefix)
	quoted, err := strconv.QuotedPrefix(text)
	if !ok || err != nil {
		return "", "", false
	}
	value, err = strconv.Unquote(quoted)
	return value, text[len(quoted):], err == nil
}

// unescapeGlob undoes [escapeGlob].
func unescapeGlob(glob string) string {
	var b strings.Builder
	for i := 0; i < len(glob); i++ {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		b.WriteByte(glob[i])
	}
	return b.String()
}
