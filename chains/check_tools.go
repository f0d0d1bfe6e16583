package chains

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// checkToolNames holds the names of tools, arguments and limits against the
// built-in toolsets. What other toolsets have is known only once they run.
func (s *stepDraft) checkToolNames() {
	if s.Handler == Tools {
		s.checkCall()
	}
	for i, name := range s.Grants.Hidden {
		s.checkHidden(item(s.pointer+"/execute_config/hide_tools", i), name)
	}
	for i, grant := range s.Grants.Toolsets {
		name, removed := strings.CutPrefix(grant, "!")
		if toolset, _, qualified := strings.Cut(name, "."); removed && qualified && s.installed(toolset) {
			s.warnf(item(s.pointer+"/execute_config/tools", i), `name the tool in "hide_tools"`, `"!" removes only whole toolsets, so this restricts nothing`)
		}
	}
	policies := s.pointer + "/execute_config/tools_policies"
	for _, name := range s.doc.Keys(policies) {
		s.checkLimits(member(policies, name), name)
	}
}

func (s *stepDraft) checkCall() {
	name, tool := schemas.CanonicalTool(s.Tool.Toolset, s.Tool.Tool)
	toolset, builtin := schemas.FindToolset(name)
	if !builtin {
		return
	}
	arguments, known := toolset.Tools[tool]
	if !known {
		tools := slices.Sorted(maps.Keys(toolset.Tools))
		s.warnf(s.pointer+"/tools/tool_name", s.suggest(tool, tools, `set "tool_name" to one of `+quoted(tools)), "the toolset %q has no tool %q", s.Tool.Toolset, tool)
		return
	}
	unknown := func(key reference) (problems []problem) {
		if !slices.Contains(arguments, key.name) {
			problems = append(problems, problem{offset: key.offset, warning: true, word: key.name, candidates: arguments,
				message: fmt.Sprintf("%s has no argument %q, so it is ignored", tool, key.name), hint: "its arguments are " + quoted(arguments)})
		}
		return problems
	}
	for _, key := range s.doc.Keys(s.pointer + "/tools/args") {
		s.problems(member(s.pointer+"/tools/args", key), unknown(reference{key, -1}))
	}
	if at := s.siteOf("/tools/args_expr"); at != nil {
		for _, key := range at.keys.known {
			at.problems = append(at.problems, unknown(key)...)
		}
	}
}

// siteOf finds the site of a field, or gives nil.
func (s *stepDraft) siteOf(field string) *site {
	if i := slices.IndexFunc(s.sites, func(at *site) bool { return at.pointer == s.pointer+field }); i >= 0 {
		return s.sites[i]
	}
	return nil
}

func (c *compiler) checkHidden(pointer, written string) {
	const message = "no built-in tool is called %q, so this hides nothing"
	if prefix, suffix, qualified := strings.Cut(written, "."); qualified {
		name, tool := schemas.CanonicalTool(prefix, suffix)
		if toolset, builtin := schemas.FindToolset(name); builtin && toolset.Tools[tool] == nil && written != name+".*" {
			tools := slices.Sorted(maps.Keys(toolset.Tools))
			c.warnf(pointer, c.suggest(tool, tools, "the tools of "+prefix+" are "+quoted(tools)), message, written)
		}
		return
	}
	var names []string
	for _, toolset := range schemas.BuiltinToolsets() {
		for tool := range toolset.Tools {
			names = append(names, tool, toolset.Name+"."+tool)
		}
	}
	slices.Sort(names)
	switch {
	case slices.Contains(names, written):
	case c.installed(written):
		c.warnf(pointer, fmt.Sprintf(`to withhold a toolset, put "!%s" in "tools"`, written), message, written)
	default: // a bare name may be another toolset's, so only a near miss is reported
		if hint := c.suggest(written, names, ""); hint != "" {
			c.warnf(pointer, hint, message, written)
		}
	}
}

func (c *compiler) checkLimits(pointer, name string) {
	toolset, builtin := schemas.FindToolset(name)
	if !builtin {
		return
	}
	hint := "remove it"
	if len(toolset.Limits) > 0 {
		hint = "its limits are " + quoted(toolset.Limits)
	}
	for _, key := range c.doc.Keys(pointer) {
		if !slices.Contains(toolset.Limits, key) {
			c.warnf(member(pointer, key), c.suggest(key, toolset.Limits, hint), "the toolset %q has no limit %q, so this restricts nothing", name, key)
		}
	}
}

// runsCalls reports whether a task may run the open calls of a history that it is handed.
func (t *Task) runsCalls() bool {
	return t.Handler == ExecuteToolCalls || t.Prompt == nil && (t.Handler.Chats() || t.Handler == Chain || t.Handler == Parallel)
}

// findCallRunners marks the groups from which some path leads on to a task that runs calls.
func (b *body) findCallRunners() {
	f := b.flow
	f.leadsToRunner = make([]bool, len(f.groups))
	for g, group := range slices.Backward(f.groups) {
		f.leadsToRunner[g] = slices.ContainsFunc(group, func(s *stepDraft) bool { return slices.ContainsFunc(s.liveExits(), f.reachesRunner) })
	}
}

func (f *flow) reachesRunner(out exit) bool {
	return out.to != nil && (out.to.runsCalls() || f.leadsToRunner[f.groupOf[out.to.index]])
}

// handsOnCalls reports whether calls in the task's output can come to a task that runs them.
func (s *stepDraft) handsOnCalls() bool {
	if slices.ContainsFunc(s.exits[:len(s.Branches)], s.flow.reachesRunner) {
		return true
	}
	return s.outer != nil && s.outer.Handler == Chain && (!s.outer.isReached() || s.outer.handsOnCalls())
}

func (s *stepDraft) checkCallsAreRun() {
	isGrant := func(entry string) bool { return entry != "" && !strings.HasPrefix(entry, "!") }
	if s.Handler == ChatCompletion && slices.ContainsFunc(s.Grants.Toolsets, isGrant) && !s.handsOnCalls() {
		s.warnf(s.pointer+"/execute_config/tools", `branch on "tool_call" to an execute_tool_calls task that comes back here, or grant no tools`,
			"no task after %q runs the calls that its model makes", s.ID)
	}
}
