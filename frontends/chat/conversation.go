package chat

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
)

// Turn shows one turn of a conversation. The files that typed names with "@"
// are attached; data follows it in the message as mere text, and then the images.
func (c *Console) Turn(ctx context.Context, s *session.Session, typed, data string, images ...llm.Image) error {
	prompt, attached, err := compose(typed, data, s.WorkDir())
	if err != nil {
		return err
	}
	for _, image := range images {
		prompt = append(prompt, engine.Part{Image: &image})
	}
	if attached != nil && c.log.terminal {
		c.draw(func() { c.log.line(dim, PrintableLine("Attached "+strings.Join(attached, ", "))) })
	}
	c.followUp, c.dir = "", s.WorkDir()
	err = c.Drive(ctx, func(ctx context.Context) (session.Result, error) { return s.Prompt(ctx, prompt) })
	if err == nil && c.followUp != "" {
		return c.Turn(ctx, s, c.followUp, "")
	}
	return err
}

// commands are the terminal's own.
func (c *Console) commands() []session.Command {
	leave := func(context.Context, *session.Session, string) (string, error) {
		c.leaving = true
		return "", nil
	}
	startOver := func(ctx context.Context, _ *session.Session, _ string) (_ string, err error) {
		c.next, err = c.opts.NewSession(ctx)
		return "Started a new conversation.", err
	}
	return []session.Command{
		{Name: "new", Description: "Start a new conversation", Run: startOver},
		{Name: "exit", Description: "Leave the chat", Run: leave},
		{Name: "quit", Description: "The same as /exit", Run: leave},
	}
}

func selected(s *session.Session) map[string]string {
	values := map[string]string{}
	for _, selector := range s.Selectors() {
		values[selector.ID] = selector.Value
	}
	return values
}

// promptMark names the modes that change what a message can do.
func promptMark(s *session.Session) string {
	values := selected(s)
	var modes []string
	if values[session.SelectMode] == "plan" {
		modes = append(modes, "plan")
	}
	if permissions := values[session.SelectPermissions]; permissions != session.AskPermissions {
		modes = append(modes, permissions)
	}
	return strings.Join(modes, " ") + "> "
}

func (c *Console) greet(s *session.Session) {
	if c.lines != nil {
		return
	}
	values, width := selected(s), c.log.width()
	if c.live != nil { // its status line has the rest
		c.log.line(plain, c.log.paint(chosen, "Catena")+c.log.paint(dim, glimpse(" · "+joined(values[session.SelectChain], filepath.Base(s.WorkDir())), width-len("Catena"))))
	} else {
		c.log.line(bold, glimpse(joined("Catena", values[session.SelectModel], values[session.SelectChain], filepath.Base(s.WorkDir())), width))
		c.log.line(dim, "/help lists commands, @ attaches a file, Ctrl-C cancels a turn, Ctrl-D leaves.")
	}
	if title := s.Info().Title; title != "" {
		c.log.line(dim, glimpse("Continuing: "+title, width))
	}
}

func (c *Console) sayHowToReturn(s *session.Session) {
	if c.lines == nil && s.Info().Title != "" {
		c.log.line(dim, "To come back: catena chat --resume "+s.ID()+c.opts.HomeFlags)
	}
}

// recap shows a person at a terminal the last turns of a conversation.
func (c *Console) recap(s *session.Session) error {
	recentTurns := 1
	if c.opts.Resumed {
		recentTurns = 3
	}
	if c.lines != nil || s.Info().Title == "" || !c.opts.Resumed && !c.out.terminal {
		return nil
	}
	var turns [][]session.Record
	earlier := false
	err := s.Replay(func(record session.Record) {
		if _, starts := record.Event.(engine.RunStarted); starts {
			if turns = append(turns, nil); len(turns) > recentTurns {
				turns, earlier = slices.Delete(turns, 0, 1), true
			}
		}
		if last := len(turns) - 1; last >= 0 && record.Run != "" {
			turns[last] = append(turns[last], record)
		}
	})
	if earlier {
		c.log.line(dim, "… earlier turns: catena sessions show "+s.ID()+c.opts.HomeFlags)
	}
	for _, turn := range turns {
		c.recapTurn(turn)
	}
	return err
}

func (c *Console) recapTurn(records []session.Record) {
	v := newView(c.out, c.log, c.opts)
	for _, record := range records {
		switch e := record.Event.(type) {
		case engine.RunStarted:
			v.showMessage(cmp.Or(e.Typed, words(e.Prompt)))
		case engine.Commanded:
			v.showMessage(e.Text)
		case engine.ThoughtDelta:
		default:
			v.show(record)
		}
	}
	v.finish(session.Result{Outcome: v.ended.Outcome, Text: v.ended.Text}, false)
	if v.ended.Outcome != engine.Done {
		v.note(yellow, v.log.fold(joined("The turn did not finish: "+string(cmp.Or(v.ended.Outcome, trace.Interrupted)), v.ended.Error), ""))
	}
	if v.transcript == nil {
		v.log.line(plain, "")
	}
}

// words gives a prompt as the person would have typed it.
func words(prompt engine.Prompt) string {
	var b strings.Builder
	for _, part := range prompt {
		switch {
		case part.File != nil:
			b.WriteString("@" + cmp.Or(part.File.Name, filepath.Base(part.File.URI)))
		case part.Image != nil:
			b.WriteString(" [image] ")
		default:
			b.WriteString(part.Text)
		}
	}
	return b.String()
}
