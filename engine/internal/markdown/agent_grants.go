package markdown

import (
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// agentGrants are the keys of execute_config that say which tools an agent has.
type agentGrants struct {
	Toolsets  []string `json:"tools"`
	Hidden    []string `json:"hide_tools,omitempty"`
	Confirmed []string `json:"confirm_tools,omitempty"`
}

// Tools are written "toolset.tool" here, and a whole toolset "toolset.*".
const dispatchTool = "agent.dispatch_agent"

// claudeTools gives what Claude Code's tools stand for. Those with nothing have no counterpart.
var claudeTools = map[string][]string{
	"read":            {"local_fs.read_file", "local_fs.read_file_range", "local_fs.stat_file", "local_fs.count_stats"},
	"grep":            {"local_fs.grep"},
	"glob":            {"local_fs.find_files", "local_fs.list_dir"},
	"ls":              {"local_fs.list_dir"},
	"write":           {"local_fs.write_file"},
	"edit":            {"local_fs.edit_file", "local_fs.sed"},
	"multiedit":       {"local_fs.edit_file", "local_fs.sed"},
	"bash":            {"local_shell.local_shell", "agent.check_job"},
	"powershell":      {"local_shell.local_shell", "agent.check_job"},
	"bashoutput":      {"agent.check_job"},
	"killshell":       {"agent.check_job"},
	"webfetch":        {"webtools.web_get", "webtools.web_head"},
	"task":            {dispatchTool},
	"agent":           {dispatchTool},
	"todowrite":       {"agent.update_tasks"},
	"askuserquestion": {"agent.ask_user_choice"},

	"websearch": nil, "notebookedit": nil, "notebookread": nil, "skill": nil, "slashcommand": nil, "enterplanmode": nil, "exitplanmode": nil,
	"taskcreate": nil, "taskget": nil, "tasklist": nil, "taskupdate": nil, "sendmessage": nil, "teamcreate": nil, "teamdelete": nil, "lsp": nil,
}

var (
	// readingTools are all that a read-only agent may have.
	readingTools = slices.Concat(claudeTools["read"], claudeTools["grep"], claudeTools["glob"], claudeTools["webfetch"],
		claudeTools["todowrite"], claudeTools["askuserquestion"])
	// spareTools do what others do, and would lengthen every request. An agent has one only by its own name.
	spareTools = []string{"echo.echo", "print.print", "local_fs.read_file_range", "local_fs.count_stats", "local_fs.stat_file", "local_fs.sed"}
)

func builtinTools() (names []string) {
	for _, toolset := range schemas.BuiltinToolsets() {
		for _, tool := range slices.Sorted(maps.Keys(toolset.Tools)) {
			if !schemas.IsForTasks(toolset.Name, tool) {
				names = append(names, toolset.Name+"."+tool)
			}
		}
	}
	return names
}

func toolsetOf(tool string) string {
	toolset, _, _ := strings.Cut(tool, ".")
	return toolset
}

// toolsNamed reads a name as Claude Code, Contenox or a chain writes it.
func toolsNamed(name string) (tools []string, known bool) {
	if tools, known = claudeTools[strings.ToLower(name)]; known {
		return tools, true
	}
	if served, isServed := strings.CutPrefix(name, "mcp__"); isServed {
		if name = strings.Replace(served, "__", ".", 1); name == served {
			name += ".*"
		}
	}
	toolset, tool, qualified := strings.Cut(name, ".")
	if _, builtin := schemas.FindToolset(toolset); qualified && !builtin {
		return []string{name}, toolset != "" && !strings.Contains(toolset, "*") && (tool == "*" || tool != "" && !strings.Contains(tool, "*"))
	}
	_, tool = schemas.CanonicalTool(toolset, tool)
	for _, each := range builtinTools() {
		itsToolset, itsName, _ := strings.Cut(each, ".")
		if name == itsName || schemas.ToolsetCovers(toolset, itsToolset, itsName) && (!qualified || tool == "*" || tool == itsName) {
			tools = append(tools, each)
		}
	}
	return tools, tools != nil
}

func (f *frontMatter) grants() (g agentGrants) {
	readOnly, confirmed := f.posture()
	allowed, all := f.allowedTools()
	denied := f.deniedTools()
	servers := f.list("mcpservers")
	for _, server := range servers {
		if !slices.ContainsFunc(allowed, func(tool string) bool { return toolsetOf(tool) == server }) {
			allowed = append(allowed, server+".*")
		}
	}
	// A sub-agent would have what this one was denied.
	if len(denied) > 0 || confirmed != nil || all && servers != nil {
		denied = append(denied, dispatchTool)
	}
	if readOnly {
		allowed = slices.DeleteFunc(allowed, func(tool string) bool { return !slices.Contains(readingTools, tool) })
	}

	g = agentGrants{Toolsets: []string{}, Confirmed: confirmed}
	builtin := builtinTools()
	for _, tool := range allowed {
		toolset := toolsetOf(tool)
		if slices.Contains(denied, tool) || slices.Contains(denied, toolset+".*") {
			continue
		}
		if !slices.Contains(g.Toolsets, toolset) {
			g.Toolsets = append(g.Toolsets, toolset)
		}
		if !slices.Contains(builtin, tool) && !slices.Contains(allowed, toolset+".*") {
			g.Hidden = append(g.Hidden, toolset+".*", "!"+tool)
		}
	}
	if all && !readOnly && servers == nil {
		g.Toolsets = []string{"*"}
	}
	for _, tool := range builtin {
		if !slices.Contains(allowed, tool) {
			denied = append(denied, tool)
		}
	}
	for _, tool := range denied {
		if slices.Contains(g.Toolsets, "*") || slices.Contains(g.Toolsets, toolsetOf(tool)) {
			g.Hidden = append(g.Hidden, tool)
		}
	}
	g.Hidden = slices.Compact(slices.Sorted(slices.Values(g.Hidden)))
	return g
}

// allowedTools reads "tools". With all, it gives the usual built-in tools, and every server's are meant too.
func (f *frontMatter) allowedTools() (allowed []string, all bool) {
	names := f.list("tools")
	_, given := f.keys["tools"]
	if given && names == nil {
		f.warn("tools", `name its tools, or remove the key to give it all`, "%q is empty, so the agent has no tools", f.keys["tools"])
	}
	if all = !given || slices.Contains(names, "*"); all {
		allowed = slices.DeleteFunc(builtinTools(), func(tool string) bool { return slices.Contains(spareTools, tool) })
	}
	var lacking []string
	for _, name := range names {
		tools, known := toolsNamed(name)
		switch {
		case name == "*":
		case strings.Contains(name, "("):
			f.warn("tools", "name the whole tool, and limit it in the policy", "%s is left out, since an agent cannot be given a part of a tool", name)
		case !known || tools == nil:
			lacking = append(lacking, name)
		case len(tools) == 1:
			allowed = append(allowed, tools...)
		default:
			allowed = append(allowed, slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return slices.Contains(spareTools, tool) })...)
		}
	}
	if lacking != nil {
		f.warn("tools", "name an MCP server as mcp__SERVER, and one of its tools as mcp__SERVER__TOOL", "the agent runs without %s, which Catena does not have", strings.Join(lacking, ", "))
	}
	return allowed, all
}

func (f *frontMatter) deniedTools() (denied []string) {
	for _, written := range f.list("disallowedtools") {
		name, _, isPart := strings.Cut(written, "(")
		tools, known := toolsNamed(name)
		switch {
		case !known:
			f.refuse("disallowedtools", "name a tool such as Write, or mcp__SERVER, or list what is allowed in \"tools\"", "there is no tool %q to withhold", written)
		case isPart:
			f.warn("disallowedtools", "deny that part in the policy", "all of %s is withheld, since an agent cannot be denied a part of a tool", name)
		}
		if strings.EqualFold(name, "WebFetch") { // any other method fetches too
			tools, _ = toolsNamed(schemas.WebToolset)
		}
		denied = append(denied, tools...)
	}
	return denied
}

// posture reads the keys that say how freely the agent acts. The strictest holds.
func (f *frontMatter) posture() (readOnly bool, confirmed []string) {
	switch posture := f.text("posture"); posture {
	case "":
	case "read_only":
		readOnly = true
	case "ask_always":
		confirmed = []string{"*"}
	case "auto_edit":
		confirmed = []string{"*", "!" + schemas.FilesToolset}
	default:
		f.refuse("posture", "use read_only, ask_always or auto_edit", "the posture %q is unknown", posture)
	}
	switch mode := f.text("permissionmode"); mode {
	case "", "default", "manual":
	case "plan", "dontAsk":
		readOnly = true
	case "acceptEdits", "auto", "bypassPermissions":
		f.warn("permissionmode", "allow the calls in the policy, or run with --auto", "%q has no effect, since an agent's file cannot allow more than the policy does", mode)
	default:
		f.refuse("permissionmode", "use default or plan", "the permissionMode %q is unknown", mode)
	}
	switch value := strings.ToLower(f.text("readonly")); value {
	case "", "false":
	case "true":
		readOnly = true
	default:
		f.refuse("readonly", "", "readonly must be true or false")
	}
	return readOnly, confirmed
}
