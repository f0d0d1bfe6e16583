package markdown

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/catena/catena/schemas"
)

// A frontMatter reads an agent's keys. What would narrow the agent and cannot be honoured is an
// error, since the agent would run with more than its author allowed. All else is at most a warning.
type frontMatter struct {
	path string
	page page
	keys map[string]string // as in the page, by [plainKey]
	r    *report
}

// narrowingKeys are those that a router cannot pass on, and that a misspelling must not void.
var narrowingKeys = []string{"tools", "disallowedtools", "posture", "permissionmode", "readonly", "mcpservers", "maxturns"}

// plainKey makes one key of disallowedTools, disallowed-tools and disallowed_tools.
func plainKey(key string) string {
	key = strings.NewReplacer("-", "", "_", "").Replace(key)
	if key == "allowedtools" {
		return "tools"
	}
	return key
}

func newFrontMatter(path string, p page, r *report) *frontMatter {
	f := &frontMatter{path: path, page: p, keys: map[string]string{}, r: r}
	for _, key := range slices.SortedFunc(maps.Keys(p.fields), func(a, b string) int { return p.entries[a].line - p.entries[b].line }) {
		plain := plainKey(key)
		_, repeated := f.keys[plain]
		f.keys[plain] = key
		if repeated {
			f.refuse(plain, "keep one of them", "%q is given twice", key)
		}
		f.checkKey(plain)
		f.checkNoKeyWithin(plain)
	}
	return f
}

func (f *frontMatter) checkKey(key string) {
	written := f.keys[key]
	switch key {
	case "name", "description", "model", "effort", "default":
	case "color", "background", "skills": // these change nothing here: every agent has the list of skills
	case "hooks", "isolation", "permission", "permissions", "sandbox", "sandboxmode":
		f.refuse(key, "set that in the policy or the hooks, and remove the key", "%q may restrict the agent and cannot be honoured, so the agent is not used", written)
	default:
		if slices.Contains(narrowingKeys, key) {
			return
		}
		if hint := schemas.Suggest(key, narrowingKeys); hint != "" {
			f.refuse(key, hint, "the key %q is unknown, and may be meant to restrict the agent", written)
			return
		}
		if strings.Contains(key, "tool") {
			f.refuse(key, `use "tools" or "disallowedTools"`, "the key %q is unknown, and may be meant to restrict the agent", written)
			return
		}
		f.warn(key, "remove it", "the key %q has no effect", written)
	}
}

// checkNoKeyWithin finds a restriction that a stray indent has made a part of the value above it.
func (f *frontMatter) checkNoKeyWithin(key string) {
	first, below, _ := strings.Cut(f.page.entries[f.keys[key]].raw, "\n")
	if first = strings.TrimSpace(first); first == "" || strings.ContainsAny(first[:1], "|>{[#") {
		return // what is below belongs to a block, a list or an object
	}
	for line := range strings.Lines(below) {
		written, _, isKey := strings.Cut(strings.TrimSpace(line), ":")
		if isKey && slices.Contains(narrowingKeys, plainKey(strings.ToLower(written))) {
			f.refuse(key, "remove the indent, or start the text with | if that line belongs to it", "%q is indented, which makes it a part of %q", written, f.keys[key])
		}
	}
}

func (f *frontMatter) refuse(key, hint, format string, args ...any) {
	f.r.add(problemAt(f.path, max(f.page.entries[f.keys[key]].line, 1), 1, hint, format, args...))
}

func (f *frontMatter) warn(key, hint, format string, args ...any) {
	f.refuse(key, hint, format, args...)
	f.r.problems[len(f.r.problems)-1].Severity = schemas.Warning
}

func (f *frontMatter) text(key string) string { return f.page.fields[f.keys[key]] }

// list reads names that are parted by commas, or a YAML list. It is nil for a key with no value.
func (f *frontMatter) list(key string) []string {
	if text := f.text(key); key != "mcpservers" && strings.Count(text, "(") != strings.Count(text, ")") {
		f.refuse(key, "", "a parenthesis in %q has no partner, so the names cannot be told apart", f.keys[key])
		return []string{}
	}
	var document struct{ V any }
	if yaml.Unmarshal([]byte("v: "+f.page.entries[f.keys[key]].raw), &document) != nil {
		return splitNames(f.text(key)) // such as a bare *
	}
	switch value := document.V.(type) {
	case nil:
		return nil
	case string:
		return splitNames(value)
	case []any:
		names := []string{}
		for _, item := range value {
			if name, isText := item.(string); isText {
				names = append(names, splitNames(name)...)
			} else {
				f.notNames(key)
			}
		}
		return names
	}
	f.notNames(key)
	return []string{}
}

func (f *frontMatter) notNames(key string) {
	if key == "mcpservers" {
		f.warn(key, "add it with `catena mcp add`, and give its name here", "a server that an agent defines is not started")
		return
	}
	f.refuse(key, "write names, as in Read, Grep", "%q must be a list of names", f.keys[key])
}

// splitNames leaves whole what stands in parentheses, as in Bash(git diff, git log).
func splitNames(text string) []string {
	depth := 0
	return append([]string{}, strings.FieldsFunc(text, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0 && strings.ContainsRune(", \t\n", r)
	})...)
}

func (f *frontMatter) applyTo(a *Agent) {
	a.DeclaredName, a.Description = f.text("name"), shorten(f.text("description"), maxDescription)
	switch {
	case a.Description == "":
		f.refuse("description", `start the file with the lines "---", "description: what it is for" and "---"`, "an agent needs a description")
	case a.instruction == "":
		f.refuse("description", "write them below the front matter", "the agent has no instructions")
	}
	a.model, a.think = f.model(), f.think()
	if len(a.branches) > 0 {
		f.applyToRouter(a)
		return
	}
	a.rounds, a.grants = f.rounds(), f.grants()
}

func (f *frontMatter) applyToRouter(a *Agent) {
	for _, key := range narrowingKeys {
		if written := f.keys[key]; written != "" {
			f.refuse(key, "move it to the agent.md of each branch", "%q does not restrict a router's branches", written)
		}
	}
	var names []string
	for _, branch := range a.branches {
		if slices.Contains(names, branch.Name) {
			f.refuse("default", "rename one of their folders", "two branches have the name %q", branch.Name)
		}
		names = append(names, branch.Name)
	}
	if a.fallback = f.text("default"); a.fallback != "" && !slices.Contains(names, a.fallback) {
		f.refuse("default", "name one of "+strings.Join(names, ", "), "the router has no branch %q", a.fallback)
	}
}

// model is "" for the one in use. Claude Code's names for sizes mean that too, so that a file sends nothing to a provider that the user has not chosen.
func (f *frontMatter) model() string {
	name := f.text("model")
	size, _, _ := strings.Cut(strings.ToLower(name), "[")
	if slices.Contains([]string{"inherit", "default", "fast", "haiku", "sonnet", "opus", "opusplan", "fable"}, size) {
		return ""
	}
	return name
}

func (f *frontMatter) think() string {
	levels := []string{"auto", "off", "minimal", "low", "medium", "high", "xhigh"}
	switch level := strings.ToLower(f.text("effort")); {
	case level == "max":
		return "xhigh"
	case slices.Contains(levels, level):
		return level
	case level != "":
		f.warn("effort", "use one of "+strings.Join(levels, ", "), "the effort %q is unknown, and has no effect", level)
	}
	return "{{var:think|auto}}"
}

func (f *frontMatter) rounds() int {
	const usual, most = "100", 10_000
	rounds, err := strconv.Atoi(cmp.Or(f.text("maxturns"), usual))
	if err != nil || rounds < 1 || rounds > most {
		f.refuse("maxturns", "", "maxTurns must be a whole number from 1 to 10,000")
	}
	return rounds
}
