package engine

import (
	"fmt"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// maxRepeats is how often a model may make one failing call with nothing changed in between.
const maxRepeats = 5

// A repeatGuard counts failures by call.
type repeatGuard map[llm.Function]int

func (g *repeatGuard) note(at Address, call llm.Function, res CallResult, changes bool) error {
	if succeeded(res) {
		if changes {
			clear(*g)
		}
		return nil
	}
	if *g == nil {
		*g = repeatGuard{}
	}
	if args, err := chains.DecodeJSON([]byte(call.Arguments)); err == nil {
		call.Arguments = chains.Text(args) // spacing and the order of keys make no new call
	}
	if (*g)[call]++; (*g)[call] < maxRepeats {
		return nil
	}
	return fatal(at, fmt.Errorf("%w: the model repeated the same failing call to %.100s %d times: %s",
		ErrStuck, call.Name, maxRepeats, head(res.Text, 300)))
}

func succeeded(res CallResult) bool {
	if res.Outcome != Done || res.Format != tools.CommandJSON {
		return res.Outcome == Done
	}
	ran, isCommand := res.Command()
	return isCommand && ran.Success
}
