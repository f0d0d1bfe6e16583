package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

func (s *Session) builtinCommands() []Command {
	commands := []Command{
		{Name: "help", Description: "List the commands", Run: help},
		{Name: "compact", Description: "Replace the model's history with a summary", turn: compact},
		{Name: "compress", Description: "The same as /compact", turn: compact},
		{Name: "clear", Description: "Empty the model's history", Run: clearHistory},
		{Name: "reset", Description: "The same as /clear", Run: clearHistory},
		{Name: "context", Description: "Show how full the model's window is", Run: describeContext},
		{Name: "cost", Description: "Show the session's tokens and what they cost", Run: describeCost},
		{Name: "btw", Description: "Ask a side question, with no tools, that leaves the history alone", Hint: "question", turn: byTheWay},
		{Name: "cd", Description: "Show or change the folder that relative paths start from", Hint: "[folder]", Run: changeDir},
		{Name: "undo", Description: "Restore the files that the last turn's file tools changed", Run: undoTurn},
		{Name: "rewind", Description: "List the turns, or take back the last few and their file changes", Hint: "[turns]", turn: rewindTurns},
		{Name: "retry", Description: "Take back the last turn and do it again", turn: retryTurn},
		{Name: "diff", Description: "Show what this session has changed in files", Run: showDiff},
		{Name: "save", Description: "Keep the last workflow that the model ran as a chain", Hint: "name", Run: saveWorkflow},
		{Name: "model", Description: "List the models, or choose one", Hint: "[provider/model]", Run: chooseModel},
		{Name: "plan", Description: "Switch plan mode on or off, or plan something", Hint: "[off | what to plan]", turn: planCommand},
	}
	if s.opts.Purpose == config.ForEditor {
		return append(commands, Command{Name: "new", Description: "How to start a new thread", Run: explainNew})
	}
	return append(commands, Command{Name: "set", Description: "List the session's options, or change one", Hint: "[option value]", Run: setOption})
}

func help(_ context.Context, s *Session, _ string) (string, error) {
	var b strings.Builder
	for _, c := range s.Commands() {
		fmt.Fprintf(&b, "- `%s`: %s\n", strings.TrimSpace("/"+c.Name+" "+c.Hint), c.Description)
	}
	return b.String() + "\nStart with `//` to send text that begins with a slash.", nil
}

func compact(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	if err := checkPlain(c, false); err != nil {
		return notStarted(err)
	}
	if len(s.state.History().Messages) == 0 {
		return s.reply(c, "There is nothing to compact.", nil)
	}
	opts := s.current()
	opts.Chain = s.home.resources.ServiceChain(engine.CompactChain, opts.Dir)
	return s.startAside(ctx, opts, c, nil)
}

func byTheWay(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	if c.Args == "" && len(c.Attached) == 0 {
		return notStarted(fmt.Errorf("%w: put a question after /btw", ErrBadCommand))
	}
	opts := s.current()
	opts.Chain = asideChain
	return s.startAside(ctx, opts, c, c.Prompt(c.Args))
}

// startAside refuses while a turn waits for an answer, since only the latest run can go on.
func (s *Session) startAside(ctx context.Context, opts Options, c slash.Line, prompt engine.Prompt) (Result, error) {
	switch open, err := s.openInquiry(); {
	case err != nil:
		return notStarted(err)
	case open != nil && open.Question.Plan == "":
		return notStarted(fmt.Errorf("%w: a question is still open: answer it before /%s, or drop it with /clear", ErrBadCommand, c.Name))
	}
	return s.start(ctx, opts, nil, engine.RunStarted{Typed: c.String(), Prompt: prompt, Aside: true})
}

func clearHistory(_ context.Context, s *Session, _ string) (string, error) {
	return "The model's history is empty. The transcript stays, but the model no longer sees it.", s.note(engine.Cleared{})
}

// Usage is how much of the model's window the conversation takes, in tokens.
// Window is 0 until a model has answered.
type Usage struct {
	Used, Window int
	// Cost is that of all the session's runs.
	Cost llm.Cost
}

// Usage gives the conversation's size. While a run is going on, the error is [ErrBusy].
func (s *Session) Usage() (usage Usage, err error) {
	_, err = s.exclusively(context.Background(), func(context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return Result{}, err
		}
		usage = s.usage()
		return Result{}, nil
	})
	return usage, err
}

func (s *Session) usage() Usage {
	return Usage{s.state.Tokens(), s.state.History().Window, s.state.Paid().Cost()}
}

func describeContext(_ context.Context, s *Session, _ string) (string, error) {
	usage, byRole := s.usage(), map[string]int{}
	history := s.state.History()
	counted := 0
	for _, m := range history.Messages {
		byRole[m.Role] += m.Tokens()
		counted += m.Tokens()
	}
	model, _ := s.offerModels(s.current())
	total := fmt.Sprintf("About %d tokens", usage.Used)
	if usage.Window > 0 {
		total += fmt.Sprintf(" of %d (%d%%)", usage.Window, usage.Used*100/usage.Window)
	}
	messages := fmt.Sprintf("%d messages", len(history.Messages))
	if len(history.Messages) == 1 {
		messages = "1 message"
	}
	return fmt.Sprintf("%s, in %s, for `%s`.\n\n- Prompts: %d\n- Replies and calls: %d\n- Tool results: %d\n- Instructions, tools and the rest: %d",
		total, messages, model,
		byRole["user"], byRole["assistant"], byRole["tool"], usage.Used-counted), nil
}

func changeDir(_ context.Context, s *Session, args string) (string, error) {
	opts := s.current()
	if args == "" {
		return opts.workDir(), nil
	}
	path := strings.Trim(args, `"'`)
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(user, path[1:])
	}
	dir, err := toolkit.Resolve(opts.workDir(), path)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("%w: there is no folder %q from %s", ErrBadCommand, path, opts.workDir())
	}
	text := "Relative paths now start from " + dir
	if _, inProject := toolkit.FolderOf(&tools.Env{Root: opts.Dir, Folders: opts.Folders}, dir); !inProject {
		text += "\n\nThat is outside the project. The file tools stay confined to " + opts.Dir
	}
	return text, s.choose(map[string]string{workDirKey: dir})
}

func chooseModel(ctx context.Context, s *Session, args string) (string, error) {
	if args != "" {
		return setOption(ctx, s, SelectModel+" "+args)
	}
	_, err := s.refreshModels(ctx)
	inUse, choices := s.offerModels(s.current())
	var b strings.Builder
	for _, choice := range choices {
		fmt.Fprintf(&b, "- `%s`", choice.Value)
		if choice.Value == inUse {
			b.WriteString(" (in use)")
		}
		b.WriteByte('\n')
	}
	if err != nil {
		b.WriteString("\n" + err.Error())
	}
	return b.String(), nil
}

func setOption(_ context.Context, s *Session, args string) (string, error) {
	if args == "" {
		var b strings.Builder
		for _, selector := range s.Selectors() {
			fmt.Fprintf(&b, "- %s: `%s`\n", selector.ID, selector.Value)
		}
		return b.String(), nil
	}
	if s.setsSecret("/set " + args) {
		name, _, _ := strings.Cut(strings.Fields(args)[0], "=")
		return "", refuseTypedSecret(name)
	}
	id, value, _ := strings.Cut(args, " ")
	value = strings.TrimSpace(value)
	if err := s.Select(id, value); err != nil {
		return "", err
	}
	s.changed()
	return fmt.Sprintf("The %s is now `%s`.", id, value), nil
}

func planCommand(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	mode, text := PlanMode, "Plan mode is on: the agent only reads, and writes a plan for you to approve. `/plan off` ends it."
	isSwitch := slices.Contains([]string{"", "on", "off"}, c.Args) && len(c.Attached) == 0
	if isSwitch && (c.Args == "off" || c.Args == "" && s.current().Plan) {
		mode, text = BuildMode, "Plan mode is off."
	}
	if err := s.choose(map[string]string{SelectMode: mode}); err != nil {
		return notStarted(err)
	}
	s.changed()
	if isSwitch {
		return s.reply(c, text, nil)
	}
	return s.start(ctx, s.current(), nil, engine.RunStarted{Typed: c.String(), Prompt: c.Prompt(c.Args)})
}

func explainNew(context.Context, *Session, string) (string, error) {
	return "An agent cannot open a thread. Use the editor's own New Thread button, or `/clear` to empty the model's history here.", nil
}
