// Package toolsets is the registry of Catena's own tools. Each toolset is a package below it.
package toolsets

import (
	"slices"

	"github.com/catena/catena/engine/internal/toolsets/agent"
	"github.com/catena/catena/engine/internal/toolsets/basic"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/web"
	"github.com/catena/catena/engine/tools"
)

// Builtin lists the tools in the order in which models are offered them.
// A test holds schemas/toolsets.json, which chains are checked against, to this list.
func Builtin() []tools.Tool {
	return slices.Concat(
		files.Tools(),
		shell.Tools(),
		web.Tools(),
		basic.Tools(),
		agent.Tools(),
	)
}
