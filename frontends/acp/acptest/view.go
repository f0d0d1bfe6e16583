//go:build unix

package acptest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// An Update is a session update, or the call in a permission request.
type Update struct {
	SessionUpdate, ToolCallID, Title, Kind, Status string

	AvailableCommands []Command

	Content   json.RawMessage
	Locations []struct{ Path string }
	Meta      struct {
		Info   *struct{}              `json:"terminal_info"`
		Output *struct{ Data string } `json:"terminal_output"`
	} `json:"_meta"`
}

// A Command is a slash command that the agent offers.
type Command struct{ Name, Description string }

// A View is what an editor shows after some frames.
type View struct {
	// Prompts holds the JSON of the user's blocks.
	Prompts, Answer, Thought string
	Cards                    []CardView
}

// A CardView is a tool call as it is drawn.
type CardView struct {
	ID, Title, Kind, Status, Path string
	// Text, Diff and Terminal are the card's content, and Display the text of its display terminal.
	Text, Diff, Terminal, Display string
}

// ViewOf draws one session's frames.
func ViewOf(session string, frames []Frame) (v View) {
	var answer, thought strings.Builder
	for _, f := range frames {
		u := f.Params.Update
		if f.Params.SessionID != session {
			continue
		}
		var chunk struct{ Text string }
		_ = json.Unmarshal(u.Content, &chunk) // a card's content is a list
		switch u.SessionUpdate {
		case "user_message_chunk":
			v.Prompts += string(u.Content)
		case "agent_message_chunk":
			answer.WriteString(chunk.Text)
		case "agent_thought_chunk":
			thought.WriteString(chunk.Text)
		case "tool_call":
			v.Cards = append(v.Cards, CardView{}.With(u))
		case "tool_call_update":
			if i := slices.IndexFunc(v.Cards, func(c CardView) bool { return c.ID == u.ToolCallID }); i >= 0 {
				v.Cards[i] = v.Cards[i].With(u)
			}
		}
	}
	v.Answer, v.Thought = answer.String(), thought.String()
	return v
}

// With gives the card after an update.
func (c CardView) With(u Update) CardView {
	c.ID, c.Title, c.Kind, c.Status = u.ToolCallID, cmp.Or(u.Title, c.Title), cmp.Or(u.Kind, c.Kind), u.Status
	if len(u.Locations) > 0 {
		c.Path = u.Locations[0].Path
	}
	if u.Meta.Output != nil {
		c.Display += u.Meta.Output.Data
	}
	var body []struct {
		Type, TerminalID, Path string
		OldText, NewText       json.RawMessage
		Content                struct{ Text string }
	}
	if json.Unmarshal(u.Content, &body) != nil {
		return c
	}
	c.Text, c.Diff, c.Terminal = "", "", ""
	for _, part := range body {
		c.Text += part.Content.Text
		c.Terminal += part.TerminalID
		if part.Type == "diff" {
			c.Diff = part.Path + ": " + cmp.Or(string(part.OldText), "null") + " to " + string(part.NewText)
		}
	}
	return c
}

// Card returns the only card of a view.
func (e *Editor) Card(v View) CardView {
	e.t.Helper()
	if len(v.Cards) != 1 {
		e.t.Fatalf("want one card, got %+v", v.Cards)
	}
	return v.Cards[0]
}

// checkCards holds every frame to what real editors need of a card.
func (e *Editor) checkCards() {
	announced := map[[2]string]bool{}
	for _, f := range e.Seen() {
		u := f.Params.Update
		if f.Method == "session/request_permission" {
			u = f.Params.ToolCall
		}
		key := [2]string{f.Params.SessionID, u.ToolCallID}
		switch {
		case u.ToolCallID == "":
		case u.Status == "":
			e.t.Errorf("no status: %s", f.Raw)
		case u.Title == "" && u.SessionUpdate != "tool_call_update":
			e.t.Errorf("no title: %s", f.Raw)
		case announced[key] == (u.SessionUpdate == "tool_call"):
			e.t.Errorf("a card must be announced first, and once: %s", f.Raw)
		}
		announced[key] = true
	}
}

// Titled returns the first card whose title holds a text.
func (e *Editor) Titled(v View, text string) CardView {
	e.t.Helper()
	for _, card := range v.Cards {
		if strings.Contains(card.Title, text) {
			return card
		}
	}
	e.t.Fatalf("no title has %q in %+v", text, v.Cards)
	return CardView{}
}
