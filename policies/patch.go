package policies

import (
	"maps"

	"github.com/catena/catena/schemas"
)

// A File is one of those that a call of apply_patch touches.
type File struct {
	// Path is where it lies, with links resolved, and Name is what the diff calls it. Both are absolute.
	Path string `json:"path"`
	Name string `json:"name"`
	// Reads says that its content goes on under another name.
	Reads  bool `json:"reads,omitempty"`
	Writes bool `json:"writes,omitempty"`
}

// eachFile judges a diff as the calls of read_file and write_file that would do the same.
func (p *Policy) eachFile(call *Call, found func(finding)) {
	as := func(tool string, file File) *subject {
		one := *call
		one.Tool, one.Path, one.ReadOnly = tool, file.Path, tool == "read_file"
		one.Args = map[string]any{}
		maps.Copy(one.Args, call.Args)
		one.Args["path"], one.Dir = call.place(file.Name).short(), call.Root
		s := callSubject(&one)
		s.patched = !one.ReadOnly
		return s
	}
	if len(call.Files) == 0 {
		found(finding{Decision: Decision{Action: Allow}, subject: callSubject(call)})
	}
	for _, file := range call.Files {
		if file.Reads {
			found(p.judge(as("read_file", file)))
		}
		if file.Writes {
			found(p.judge(as("write_file", file)))
		}
	}
}

// patchingTools are those, besides write_file, whose rules bear on a file that a diff changes.
var patchingTools = []string{schemas.ApplyPatchTool, "edit_file", "sed"}

// withPatchRules adds to the finding on a patched file, as written by write_file, the
// rules that are for those other tools. Any of them can deny or ask. One that
// allows apply_patch outranks a default or a blanket rule, but none that singles the file out.
func withPatchRules(rules []rule, s *subject, f finding) finding {
	for _, tool := range patchingTools {
		g, r := firstMatch(rules, s.asTool(tool))
		switch {
		case r == nil || r.covers(s.toolset, s.tool):
		case strictness(g.Action) > strictness(Allow):
			f.narrow = g.narrow || f.narrow && f.Action != Allow
			f.Decision = stricter(g.Decision, f.Decision)
		case tool == schemas.ApplyPatchTool && !f.narrow:
			f = g
		}
	}
	return f
}

func (s *subject) asTool(tool string) *subject {
	other := *s
	other.tool = tool
	return &other
}
