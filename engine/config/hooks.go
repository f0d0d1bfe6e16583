package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/schemas"
)

const beforeTool, afterTool = "before_tool", "after_tool"

func moments() []string {
	return []string{"session_start", "prompt", beforeTool, afterTool, "turn_end"}
}

// A Hook runs a command or a chain at some moment of a session.
type Hook struct {
	On      string `json:"on"`
	Match   string `json:"match,omitempty"`
	Command string `json:"command,omitempty"`
	Chain   string `json:"chain,omitempty"`
	Timeout string `json:"timeout,omitempty"`

	// Dir and Pin are set for a project's hook: the folder that it runs in, and the digest of the files that it names.
	Dir string `json:"-"`
	Pin string `json:"-"`
	// Pos is where the hook is written.
	Pos schemas.Pos `json:"-"`
	// Problem is set if the hook cannot run. On and Match then err towards
	// guarding: an unclear moment is before_tool, and an unclear match is every tool.
	Problem *schemas.Diagnostic `json:"-"`
}

// readHooks checks each entry by itself, since a broken one must not stop the rest.
func readHooks(doc *schemas.Document) (hooks []Hook) {
	var top map[string]json.RawMessage
	if !slices.Contains(doc.Keys(""), "hooks") || doc.Decode(&top) != nil {
		return nil
	}
	var entries []json.RawMessage
	if json.Unmarshal(top["hooks"], &entries) != nil {
		problem := doc.Errorf("/hooks", `write [{"on": "before_tool", "command": "..."}]`, "hooks must be a list")
		return []Hook{{On: beforeTool, Pos: problem.Pos, Problem: &problem}}
	}
	for i, entry := range entries {
		hooks = append(hooks, readHook(doc, "/hooks/"+strconv.Itoa(i), entry))
	}
	return hooks
}

func readHook(doc *schemas.Document, pointer string, entry json.RawMessage) Hook {
	hook := Hook{Pos: doc.Pos(pointer)}
	fault := func(key, hint, format string, args ...any) {
		if hook.Problem == nil {
			hook.Problem = new(doc.Errorf(pointer+pointerTo([]string{key}), hint, format, args...))
		}
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(entry, &members) != nil {
		fault("on", `write {"on": "before_tool", "command": "..."}`, "a hook must be an object")
	}
	fields := map[string]*string{"on": &hook.On, "match": &hook.Match, "command": &hook.Command, "chain": &hook.Chain, "timeout": &hook.Timeout}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch field := fields[key]; {
		case isSkipped(key):
		case field == nil:
			fault(key, hintFor(key, slices.Sorted(maps.Keys(fields))), "a hook has no key %q", key)
		case json.Unmarshal(members[key], field) != nil:
			fault(key, "", "a hook's %q must be text, in quotes", key)
		}
	}
	if !slices.Contains(moments(), hook.On) {
		fault("on", hintFor(hook.On, moments()), `a hook's "on" cannot be %q`, hook.On)
		hook.On = beforeTool
	}
	if _, err := path.Match(hook.Match, ""); err != nil {
		fault("match", "write it like local_fs.* or write_file|local_shell", "%q is not a valid pattern", hook.Match)
		hook.Match = ""
	}
	if hook.Match != "" && hook.On != beforeTool && hook.On != afterTool {
		fault("match", "remove it, or use before_tool or after_tool", "a %s hook has no tool to match", hook.On)
	}
	if hook.Command != "" && hook.Chain != "" || strings.TrimSpace(hook.Command+hook.Chain) == "" {
		fault("chain", "", `a hook needs either a "command" or a "chain"`)
	}
	if limit, err := time.ParseDuration(hook.Timeout); hook.Timeout != "" && (err != nil || limit <= 0 || hook.Timeout[0] == '+') {
		fault("timeout", "use a length of time with its unit, such as 90s or 5m", "a hook's timeout cannot be %q", hook.Timeout)
	}
	return hook
}

func hintFor(word string, known []string) string {
	return cmp.Or(schemas.Suggest(word, known), fmt.Sprintf("use one of %s", strings.Join(known, ", ")))
}

// onlyHooksAreAmiss reports whether the schema accepts the file without its hooks.
func onlyHooksAreAmiss(doc *schemas.Document) bool {
	var top map[string]json.RawMessage
	if doc.Decode(&top) != nil || top["hooks"] == nil {
		return false
	}
	delete(top, "hooks")
	data, _ := json.Marshal(top) // it was just decoded
	rest, _ := schemas.Parse("", data)
	return rest != nil && len(rest.Validate(schemas.Config)) == 0
}
