package effects

import (
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// OnlyReads is [Effects.IsReadOnly], and holds too for the plainly read-only commands that plan mode allows.
func (e *Effects) OnlyReads(call tools.Call) (reads bool) {
	if schemas.CanonicalToolset(call.Toolset) != schemas.ShellToolset {
		return e.IsReadOnly(call)
	}
	box, err := e.toolbox()
	if err != nil {
		return false
	}
	box.judge(box.env(""), call, func(judged policies.Call) policies.Decision {
		reads = judged.ReadOnly || box.onlyReads(judged)
		return policies.Decision{Action: policies.Deny}
	})
	return reads
}
