package chains

import (
	"cmp"
	"path"
	"strings"

	"github.com/catena/catena/schemas"
)

// DefaultRounds is how many rounds of tool calls an agent task gets if it does not say.
const DefaultRounds = 50

// Chats reports whether such a task holds a conversation with a model, in which it may offer tools.
func (h Handler) Chats() bool { return h == ChatCompletion || h == Agent }

// Rounds is how many rounds of tool calls an agent task may make.
func (t *Task) Rounds() int { return cmp.Or(t.maxRounds, DefaultRounds) }

func (s *stepDraft) checkAgent() {
	if s.ACP != "" {
		if !schemas.IsAgentName(s.ACP) {
			s.errorf(s.pointer+"/acp", "give the name that `catena agent add` gave it, not its command", "%q cannot name an agent", s.ACP)
		}
		return
	}
	if s.Grants.Toolsets == nil {
		s.warnf(s.pointer+"/handler", `add "execute_config": {"tools": ["local_fs"]}, or ["*"] for all`, "this agent is granted no tools")
	}
	for i, written := range s.Grants.Confirmed {
		if name := strings.TrimPrefix(written, "!"); name != "*" && !s.installed(name) {
			s.warnf(item(s.pointer+"/execute_config/confirm_tools", i), `name a whole toolset, or "*"`, "no toolset is called %q, so this changes nothing", name)
		}
	}
}

// checkUnreadByOutsideAgent reports a field that is about Catena's own model and tools. One that looks like a limit, and is none, is an error.
func (s *stepDraft) checkUnreadByOutsideAgent(field string) {
	const task = `a task with "acp"`
	switch name := path.Base(field); {
	case name == "tools" || name == "hide_tools" || name == "confirm_tools" || name == "tools_policies":
		s.errorf(s.pointer+"/"+field, "an outside agent has its own tools: limit them in the policy, or with --sandbox", "%q does not bind %s", name, task)
	case name == "max_rounds" || name == "allow_failure":
		s.warnUnread(field, `limit the agent with "timeout", or the chain's "budget"`, task)
	case name != field || name == "examples" || name == "nearest":
		s.warnUnread(field, "an outside agent has its own model and settings: remove it", task)
	}
}
