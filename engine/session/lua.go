package session

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/lua"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/schemas"
)

const (
	luaKind = "lua"
	// luaPrefix starts the key under which a choice for a Lua option is stored.
	luaPrefix = "lua:"
	// luaPoll is how often a frontend that shows commands and options has the Lua files looked at.
	luaPoll = time.Second
)

// luaState is a session's own, so that what one thread's handlers keep in variables is not another's.
type luaState struct {
	watching sync.Once
	// command is zero but while a handler runs. Only the holder of the token touches it.
	command luaCommand

	mu       sync.Mutex
	code     []config.LuaCode
	programs []*lua.Program // one for each of code; replaced, never changed
	// fleeting holds the choices for the options that are not persistent.
	fleeting map[string]string
}

// luaPrograms gives the project's Lua and the user's as the files are now, and loads only what has changed.
func (s *Session) luaPrograms() []*lua.Program {
	stamp := s.home.config.LuaStamp(s.opts.Dir)
	if s.opts.Changed != nil && s.life != nil {
		s.lua.watching.Do(func() { s.watchLua(stamp) })
	}
	s.lua.mu.Lock()
	defer s.lua.mu.Unlock()
	var code []config.LuaCode
	if stamp != "" {
		code = s.home.config.At(s.opts.Dir).Lua(s.opts.Dir)
	}
	programs := make([]*lua.Program, len(code))
	for i, folder := range code {
		if known := slices.IndexFunc(s.lua.code, folder.Equal); known >= 0 && !s.lua.programs[known].Overgrown() {
			programs[i] = s.lua.programs[known]
		} else {
			programs[i] = lua.Load(context.Background(), folder)
		}
	}
	s.lua.code, s.lua.programs = code, programs
	return programs
}

// shedOvergrownLua gives back the memory of a handler that was stopped for holding too much.
func (s *Session) shedOvergrownLua() {
	s.lua.mu.Lock()
	overgrown := slices.ContainsFunc(s.lua.programs, (*lua.Program).Overgrown)
	s.lua.mu.Unlock()
	if overgrown {
		s.luaPrograms()
		debug.FreeOSMemory()
	}
}

// watchLua tells the frontend whenever the files, or the trust in them, have changed.
func (s *Session) watchLua(stamp string) {
	time.AfterFunc(luaPoll, func() {
		if s.life.Err() != nil {
			return
		}
		now := s.home.config.LuaStamp(s.opts.Dir)
		if now != stamp {
			ahead(s.changed)
		}
		s.watchLua(now)
	})
}

// luaProblems says what is wrong with the Lua files.
func (s *Session) luaProblems() (texts []string) {
	for _, program := range s.luaPrograms() {
		for _, problem := range program.Problems {
			texts = append(texts, problem.String())
		}
	}
	return texts
}

// luaNotices is all that loading the Lua files has to tell. A run that is not of a Lua command has no use for them.
func (s *Session) luaNotices(p *pass) (texts []string) {
	if !s.opts.isConversation() && !p.started.Script {
		return nil
	}
	for _, program := range s.luaPrograms() {
		if len(program.Said) > 0 {
			texts = append(texts, strings.Join(program.Said, "\n"))
		}
		for _, problem := range slices.Concat(program.Problems, s.outrankedLua(program)) {
			texts = append(texts, problem.String())
		}
	}
	return texts
}

func (s *Session) outrankedLua(program *lua.Program) (warnings schemas.Diagnostics) {
	own := slices.Concat(s.builtinCommands(), s.opts.Commands)
	for _, c := range program.Commands {
		if slices.ContainsFunc(own, named(c.Name)) {
			warnings = append(warnings, schemas.Diagnostic{
				Pos: schemas.Pos{File: program.InitPath()}, Severity: schemas.Warning, Hint: "rename it to call it by a name of its own",
				Message: fmt.Sprintf("/%s is built in, so this command is /%s:%[1]s", c.Name, luaKind),
			})
		}
	}
	return warnings
}

// CheckLua gives what is wrong with the Lua that a session with these options would load.
func (h *Home) CheckLua(ctx context.Context, opts Options) (problems schemas.Diagnostics) {
	for _, code := range h.config.At(opts.Dir).Lua(opts.Dir) {
		program := lua.Load(ctx, code)
		problems = slices.Concat(problems, program.Check(), (&Session{opts: opts}).outrankedLua(program))
	}
	return append(problems, h.config.StrayLua(opts.Dir)...)
}

func (s *Session) luaCommands() (commands []Command) {
	for _, program := range s.luaPrograms() {
		for _, c := range program.Commands {
			if c.TerminalOnly && s.opts.Purpose == config.ForEditor {
				continue
			}
			turn := func(ctx context.Context, s *Session, typed slash.Line) (Result, error) {
				return s.runLua(ctx, c, typed)
			}
			commands = append(commands, Command{Name: c.Name, Description: c.Description, Hint: c.Hint, turn: turn, kind: luaKind, join: c.Join})
		}
	}
	return commands
}

// luaOptions lets the project's option stand for the user's of the same id.
func (s *Session) luaOptions() (options []*lua.Option) {
	for _, program := range s.luaPrograms() {
		for _, o := range program.Options {
			if !slices.ContainsFunc(options, hasID(o.ID)) {
				options = append(options, o)
			}
		}
	}
	return options
}

func hasID(id string) func(*lua.Option) bool { return func(o *lua.Option) bool { return o.ID == id } }

func (s *Session) luaSelectors() (selectors []Selector) {
	for _, o := range s.luaOptions() {
		selector := Selector{ID: o.ID, Name: o.Name, Description: o.Description, Value: s.luaChoice(o), lua: o}
		for _, value := range o.Values {
			selector.Choices = append(selector.Choices, Choice(value))
		}
		selectors = append(selectors, selector)
	}
	return selectors
}

// luaChoice passes over a choice that the option no longer offers, and keeps it for when it does again.
func (s *Session) luaChoice(o *lua.Option) string {
	value := s.chosen()[luaPrefix+o.ID]
	if !o.Persistent {
		s.lua.mu.Lock()
		value = s.lua.fleeting[o.ID]
		s.lua.mu.Unlock()
	}
	if !o.Offers(value) {
		return o.Initial
	}
	return value
}

func (s *Session) selectLua(selector Selector, value string) error {
	err := selector.check(value)
	if err == nil {
		err = selector.lua.Validate(s.life, value)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrBadChoice, err)
	case selector.lua.Persistent:
		return s.choose(map[string]string{luaPrefix + selector.ID: value})
	}
	s.lua.mu.Lock()
	defer s.lua.mu.Unlock()
	if s.lua.fleeting == nil {
		s.lua.fleeting = map[string]string{}
	}
	s.lua.fleeting[selector.ID] = value
	return nil
}
