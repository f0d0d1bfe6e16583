package chat

import (
	"path"
	"slices"
	"time"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A status is what the live terminal's last row says of the session.
type status struct {
	model, permissions string
	planning           bool
	usage              session.Usage
	// turn is what the turn under way has paid for so far.
	turn llm.Usage
	// took is how long the latest turn was, if a model had a part in it.
	took time.Duration
}

// read is for when no turn is going on.
func (st *status) read(s *session.Session) {
	st.readModes(s)
	st.usage, _ = s.Usage() // the next turn reports a journal that cannot be read
	st.turn = llm.Usage{}
}

func (st *status) readModes(s *session.Session) {
	values := selected(s)
	st.model, st.permissions = values[session.SelectModel], values[session.SelectPermissions]
	st.planning = values[session.SelectMode] == session.PlanMode
}

func (st *status) follow(v *view) {
	if st.turn, st.took = v.paid, 0; v.size.Used > 0 {
		st.usage.Used, st.usage.Window, st.took = v.size.Used, v.size.Window, time.Since(v.since)
	}
}

// cycle goes from asking to edits, to plan mode, and back. No key leads to auto, which a session keeps if it has it.
func (st *status) cycle(s *session.Session) error {
	defer st.readModes(s)
	switch st.readModes(s); {
	case st.planning:
		return s.Select(session.SelectMode, session.BuildMode)
	case st.permissions == session.AskPermissions:
		return s.Select(session.SelectPermissions, session.EditsPermissions)
	case st.permissions == session.EditsPermissions:
		if err := s.Select(session.SelectPermissions, session.AskPermissions); err != nil {
			return err
		}
	}
	return s.Select(session.SelectMode, session.PlanMode)
}

// mode names what a message can do, in a colour that the input area takes too.
func (st *status) mode() (style, string) {
	switch {
	case st.planning && st.permissions == session.AskPermissions:
		return magenta, "plan"
	case st.planning:
		return magenta, "plan, " + st.permissions
	case st.permissions == session.AskPermissions:
		return cyan, st.permissions
	case st.permissions == session.AutoPermissions:
		return red, st.permissions
	}
	return green, st.permissions
}

// row shortens the model's name before it drops anything else.
func (st *status) row(p *pane, width int) string {
	accent, mode := st.mode()
	warning, size := fullness(st.usage, "%s/%s (%d%%)")
	paid := st.usage.Cost
	if st.turn != (llm.Usage{}) {
		paid = llm.Cost{Nano: paid.Nano + st.turn.USD.Nano, Known: paid.Known && st.turn.USD.Known}
	}
	const separator, leastForModel = " · ", 12
	parts := []styledLine{{accent, PrintableLine(mode)}, {plain, ""}, {warning, size}, {dim, cost(paid)}}
	room := width
	for _, part := range parts {
		room -= len([]rune(part.text + separator))
	}
	room = max(room+len([]rune(separator)), leastForModel)
	model := st.model
	if len(model) > room {
		model = path.Base(model)
	}
	parts[1].text = glimpse(model, room)
	row := ""
	for i, part := range slices.DeleteFunc(parts, func(part styledLine) bool { return part.text == "" }) {
		if i > 0 {
			row += p.paint(dim, separator)
		}
		row += p.paint(part.style, part.text)
	}
	return row
}
