// Package lua runs the slash commands and session options that an init.lua
// registers. Lua code reaches nothing outside its VM but through a [Host].
package lua

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/schemas"
)

// A Program is one folder's Lua, once its init.lua has run. It is safe for concurrent use.
type Program struct {
	Commands []*Command
	Options  []*Option
	// Problems are the mistakes that loading met. What was registered before them works.
	Problems schemas.Diagnostics
	// Said is what the files printed as they loaded.
	Said []string

	code config.LuaCode
	// computing is held while Lua code runs, and let go while a handler waits for its Host.
	computing sync.Mutex
	root      *glua.LState
	modules   map[string]glua.LValue
	overgrown atomic.Bool
}

// Load runs a folder's init.lua.
func Load(ctx context.Context, code config.LuaCode) *Program {
	p := &Program{code: code, modules: map[string]glua.LValue{}}
	p.root = p.newState()
	g := newGuard(ctx, p, loadTime)
	g.loading = true
	err := g.enter(func(L *glua.LState) {
		L.Push(p.chunk(L, config.LuaInit))
		L.Call(0, 0)
	})
	if err != nil {
		p.Problems = append(p.Problems, p.diagnose(err))
	}
	if p.Overgrown() {
		p = &Program{Problems: p.Problems, code: code}
		debug.FreeOSMemory()
	}
	return p
}

// Check gives the Problems, and the syntax errors of the modules that only a handler requires.
func (p *Program) Check() schemas.Diagnostics {
	problems := slices.Clone(p.Problems)
	for _, name := range slices.Sorted(maps.Keys(p.code.Files)) {
		if _, err := p.compile(name); err != nil && !slices.Contains(problems, p.diagnose(err)) {
			problems = append(problems, p.diagnose(err))
		}
	}
	return problems
}

// Overgrown reports whether the program has passed the limit on memory. It may still hold it, and should be loaded anew.
func (p *Program) Overgrown() bool { return p.overgrown.Load() }

// InitPath gives the path of the program's init.lua.
func (p *Program) InitPath() string { return p.path(config.LuaInit) }

func (p *Program) path(name string) string {
	return filepath.Join(p.code.Dir, filepath.FromSlash(name))
}

// diagnose reads the place from an error, which Lua writes as "FILE:LINE: message".
func (p *Program) diagnose(err error) schemas.Diagnostic {
	problem := schemas.Diagnostic{Pos: schemas.Pos{File: p.InitPath()}, Severity: schemas.Error, Message: err.Error()}
	for name, file := range p.code.Files {
		rest, inFile := strings.CutPrefix(err.Error(), p.path(name)+":")
		if !inFile {
			continue
		}
		problem.File, problem.Message = p.path(name), strings.TrimSpace(rest)
		number, message, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(number); err == nil {
			problem.Line, problem.Col, problem.Message = line, 1, message
			if lines := strings.Split(file.Text, "\n"); line >= 1 && line <= len(lines) {
				problem.Source = strings.ToValidUTF8(fmt.Sprintf("%.120s", strings.TrimSpace(lines[line-1])), "\uFFFD")
			}
		}
	}
	return problem
}

// chunk gives a file as a function, or raises what is wrong with it.
func (p *Program) chunk(L *glua.LState, name string) *glua.LFunction {
	compiled, err := p.compile(name)
	if err != nil {
		L.Error(glua.LString(err.Error()), 0)
	}
	return L.NewFunctionFromProto(compiled)
}

// require looks only among the files that were read with init.lua, so no name leads out of lua/.
func (p *Program) require(L *glua.LState) int {
	name := L.CheckString(1)
	stem := config.LuaModules + "/" + strings.ReplaceAll(name, ".", "/")
	file := stem + ".lua"
	if _, found := p.code.Files[file]; !found {
		file = stem + "/" + config.LuaInit
	}
	if _, found := p.code.Files[file]; !found {
		L.RaiseError("there is no module %.100q: require loads only the files in %s", name, p.path(config.LuaModules))
	}
	module, begun := p.modules[file]
	if begun && module == nil {
		L.RaiseError("the module %q requires itself", name)
	}
	if !begun {
		module = p.runModule(L, file, name)
	}
	L.Push(module)
	return 1
}

func (p *Program) runModule(L *glua.LState, file, name string) glua.LValue {
	p.modules[file] = nil
	defer func() {
		if p.modules[file] == nil { // it has failed, and fails again if it is asked for again
			delete(p.modules, file)
		}
	}()
	if p.modules[file] = callForOne(L, p.chunk(L, file), glua.LString(name)); p.modules[file] == glua.LNil {
		p.modules[file] = glua.LTrue
	}
	return p.modules[file]
}

// include stands for a require that is a line of its own in init.lua. Nothing uses
// its result, so a broken module is reported and the modules after it still load.
func (p *Program) include(L *glua.LState) int {
	g, name, place := guardOf(L), L.Get(1), L.Where(1)
	thrown := g.protect(func(inner *glua.LState) { callForOne(inner, inner.GetGlobal("require"), name) })
	g.passOnHalt(L, thrown)
	if thrown != nil {
		problem := p.diagnose(errorOf(thrown))
		if problem.File == p.InitPath() && problem.Line == 0 {
			problem = p.diagnose(errors.New(place + " " + problem.Message))
		}
		p.Problems = append(p.Problems, problem)
	}
	return 0
}

func callForOne(L *glua.LState, function glua.LValue, args ...glua.LValue) glua.LValue {
	L.Push(function)
	for _, arg := range args {
		L.Push(arg)
	}
	L.Call(len(args), 1)
	defer L.Pop(1)
	return L.Get(-1)
}
