package chains

import (
	"cmp"
	"strings"
)

// DefaultRounds is how many rounds of tool calls an agent task gets if it does not say.
const DefaultRounds = 50

// Chats reports whether such a task holds a conversation with a model, in which it may offer tools.
func (h Handler) Chats() bool { return h == ChatCompletion || h == Agent }

// Rounds is how many rounds of tool calls an agent task may make.
func (t *Task) Rounds() int { return cmp.Or(t.maxRounds, DefaultRounds) }

func (s *stepDraft) checkAgent() {
	if s.Grants.Toolsets == nil {
		s.warnf(s.pointer+"/handler", `add "execute_config": {"tools": ["local_fs"]}, or ["*"] for all`, "this agent is granted no tools")
	}
	for i, written := range s.Grants.Confirmed {
		if name := strings.TrimPrefix(written, "!"); name != "*" && !s.installed(name) {
			s.warnf(item(s.pointer+"/execute_config/confirm_tools", i), `name a whole toolset, or "*"`, "no toolset is called %q, so this changes nothing", name)
		}
	}
}
