package schemas

// The canonical names of the built-in toolsets.
const (
	FilesToolset = "local_fs"
	ShellToolset = "local_shell"
	WebToolset   = "webtools"
	EchoToolset  = "echo"
	PrintToolset = "print"
	AgentToolset = "agent"
)

// CheckPathsTool is the file tool with which a task asks the policy about paths. No model is offered it.
const CheckPathsTool = "check_paths"

// ApplyPatchTool is the file tool with which a task applies a diff. No model is offered it: they miscount a hunk's lines.
const ApplyPatchTool = "apply_patch"

// IsForTasks reports the built-in tools that no model is offered, given canonical names.
func IsForTasks(toolset, tool string) bool {
	return toolset == FilesToolset && (tool == CheckPathsTool || tool == ApplyPatchTool)
}

const browseToolset = "native-fs-browse"

// CanonicalToolset maps each name that a file may use for a toolset to the one
// name Catena compares by. Other names come back as they are.
func CanonicalToolset(name string) string {
	switch name {
	case "acp_fs", browseToolset:
		return FilesToolset
	case "acp_terminal":
		return ShellToolset
	case "native-web":
		return WebToolset
	case "native-echo":
		return EchoToolset
	}
	return name
}

// CanonicalTool is [CanonicalToolset] for a toolset and one of its tools.
func CanonicalTool(toolset, tool string) (canonicalToolset, canonicalTool string) {
	set := CanonicalToolset(toolset)
	switch {
	case set == ShellToolset && (tool == "exec" || tool == toolset):
		return set, ShellToolset
	case set == EchoToolset && tool == toolset:
		return set, EchoToolset
	}
	return set, tool
}

// ToolsetCovers reports whether a toolset name, as written in a file, includes
// a tool given by its canonical names. Granting "native-fs-browse" must not
// grant writing, so that alias covers only its own part of the file tools.
func ToolsetCovers(name, toolset, tool string) bool {
	if CanonicalToolset(name) != toolset {
		return false
	}
	if name != browseToolset {
		return true
	}
	switch tool {
	case "list_dir", "grep", "find_files", "count_stats", "stat_file":
		return true
	}
	return false
}
