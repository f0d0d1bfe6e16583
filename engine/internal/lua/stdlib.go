package lua

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"
)

type functions = map[string]glua.LGFunction

// boundArrays keeps t[n] = x, which fills in all the slots below n in one step, within the limit on memory.
var boundArrays = sync.OnceFunc(func() {
	const slotBytes = 16
	glua.MaxArrayIndex = maxMemory / slotBytes
})

// newState gives a VM with the part of Lua's library that reaches nothing outside. What
// could compute or build without end in one call is replaced by a function that the guard can stop,
// and what gives other results than Lua by one that gives the same.
func (p *Program) newState() *glua.LState {
	boundArrays()
	L := glua.NewState(glua.Options{
		SkipOpenLibs: true, CallStackSize: maxDepth, RegistrySize: 256, RegistryGrowStep: 8 << 10, RegistryMaxSize: 128 << 10,
	})
	for _, open := range []glua.LGFunction{glua.OpenBase, glua.OpenString, glua.OpenTable, glua.OpenMath, glua.OpenOs} {
		callForOne(L, L.NewFunction(open))
	}
	globals := L.G.Global
	library := func(name string) *glua.LTable { return globals.RawGetString(name).(*glua.LTable) }
	keepOnly(globals, "_G _VERSION assert error getmetatable ipairs math next os pairs rawequal rawget rawset select setmetatable "+
		"string table tonumber tostring type unpack")
	keepOnly(library("os"), "clock date difftime time")
	L.SetFuncs(globals, functions{
		"tonumber": toNumber, "pcall": pcall, "xpcall": xpcall, "print": printLine, "require": p.require, includeGlobal: p.include, concatGlobal: concat,
		operandGlobal: operand,
	})
	library("string").RawSetString("dump", glua.LNil)
	L.SetFuncs(library("string"), functions{
		"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub, "rep": repeat, "format": format,
		"byte": bytesOf, "char": fromBytes, "upper": changeCase('a', 'A'), "lower": changeCase('A', 'a'),
	})
	L.SetFuncs(library("table"), functions{
		"concat": joinList, "sort": sortWith(library("table").RawGetString("sort")), "remove": removeWith(library("table").RawGetString("remove")),
	})
	L.SetFuncs(library("math"), functions{"log": logarithm}).RawSetString("huge", glua.LNumber(math.Inf(1)))
	library("table").RawSetString("unpack", globals.RawGetString("unpack"))
	L.SetFuncs(library("os"), functions{"date": date, "time": timeWith(library("os").RawGetString("time"))})
	refuseOthers(L, library("os"), "os.")
	globals.RawSetString("utf8", namespace(L, "utf8.", functions{"len": utf8Length, "char": utf8Char}))
	for _, name := range []string{"catena", "makima", "maki"} {
		globals.RawSetString(name, p.api(L, name))
	}
	L.SetMetatable(globals, L.SetFuncs(L.NewTable(), functions{"__index": missingGlobal}))
	L.SetMetatable(glua.LNil, L.SetFuncs(L.NewTable(), functions{"__call": missingFunction}))
	return L
}

func keepOnly(table *glua.LTable, names string) {
	kept := strings.Fields(names)
	table.ForEach(func(name, _ glua.LValue) {
		if !slices.Contains(kept, name.String()) {
			table.RawSet(name, glua.LNil)
		}
	})
}

const outsideSubset = "is not in the subset of Lua and of Makima's API that Catena has"

// namespace gives a table in which any other name is an error.
func namespace(L *glua.LState, prefix string, members functions) *glua.LTable {
	return refuseOthers(L, L.SetFuncs(L.NewTable(), members), prefix)
}

func refuseOthers(L *glua.LState, table *glua.LTable, prefix string) *glua.LTable {
	table.Metatable = L.SetFuncs(L.NewTable(), functions{"__index": func(L *glua.LState) int {
		L.RaiseError("%s%.100s %s", prefix, L.Get(2).String(), outsideSubset)
		return 0
	}})
	return table
}

// missingGlobal leaves other names nil, as Lua has them.
func missingGlobal(L *glua.LState) int {
	const leftOut = "io debug package coroutine load loadstring loadfile dofile module getfenv setfenv collectgarbage newproxy bit32 buffer vector"
	if name := L.Get(2).String(); slices.Contains(strings.Fields(leftOut), name) {
		L.RaiseError("%s %s", name, outsideSubset)
	}
	return 0
}

// missingFunction names what was called, such as Luau's table.find. The VM's own message does not.
func missingFunction(L *glua.LState) int {
	name := "this function"
	if frame, ok := L.GetStack(0); ok {
		if _, err := L.GetInfo("n", frame, nil); err == nil && frame.Name != "" && !strings.ContainsAny(frame.Name, "?( ") {
			name = frame.Name
		}
	}
	L.RaiseError("%s is nil: it is not defined, or %s", name, outsideSubset)
	return 0
}

func pcall(L *glua.LState) int {
	L.CheckAny(1)
	return callProtected(L, 2, func(thrown glua.LValue) glua.LValue { return thrown })
}

func xpcall(L *glua.LState) int {
	handler := L.CheckFunction(2)
	return callProtected(L, 3, func(thrown glua.LValue) glua.LValue { return callForOne(L, handler, thrown) })
}

func callProtected(L *glua.LState, firstArg int, handle func(glua.LValue) glua.LValue) int {
	g, results := guardOf(L), []glua.LValue{glua.LTrue}
	thrown := g.protect(func(inner *glua.LState) {
		inner.Push(L.Get(1))
		for i := firstArg; i <= L.GetTop(); i++ {
			inner.Push(L.Get(i))
		}
		inner.Call(inner.GetTop()-1, glua.MultRet)
		for i := 1; i <= inner.GetTop(); i++ {
			results = append(results, inner.Get(i))
		}
	})
	if g.passOnHalt(L, thrown); thrown != nil {
		return give(L, glua.LFalse, handle(thrown))
	}
	return give(L, results...)
}

func give(L *glua.LState, results ...glua.LValue) int {
	for _, result := range results {
		L.Push(result)
	}
	return len(results)
}

func joinList(L *glua.LState) int {
	list, separator := L.CheckTable(1), L.OptString(2, "")
	first, last := L.OptInt(3, 1), L.OptInt(4, list.Len())
	joined := builder{L: L}
	for i := first; i <= last; i++ {
		item := list.RawGet(glua.LNumber(i))
		if !glua.LVCanConvToString(item) {
			L.RaiseError("invalid value (%s) at index %d in table for concat", item.Type(), i)
		}
		if joined.add(item.String()); i < last {
			joined.add(separator)
		}
	}
	return give(L, joined.value())
}

func sortWith(sort glua.LValue) glua.LGFunction {
	return func(L *glua.LState) int {
		list, less := L.CheckTable(1), L.OptFunction(2, nil)
		sorted := L.CreateTable(list.Len(), 0) // the library would sort the nils that removed items leave, too
		for i := range list.Len() {
			sorted.RawSetInt(i+1, list.RawGetInt(i+1))
		}
		callForOne(L, sort, sorted, L.NewFunction(func(L *glua.LState) int {
			if guardOf(L).tick(L); less != nil {
				return give(L, callForOne(L, less, L.Get(1), L.Get(2)))
			}
			return give(L, glua.LBool(L.LessThan(L.Get(1), L.Get(2))))
		}))
		for i := range sorted.Len() {
			list.RawSetInt(i+1, sorted.RawGetInt(i+1))
		}
		return 0
	}
}

// removeWith is table.remove. The library's counts the nils that removed items leave, and takes the last item for a position below 1.
func removeWith(remove glua.LValue) glua.LGFunction {
	return func(L *glua.LState) int {
		list := L.CheckTable(1)
		position := L.OptInt(2, list.Len())
		if position < 1 || position > list.Len() {
			return 0
		}
		return give(L, callForOne(L, remove, list, glua.LNumber(position)))
	}
}

func utf8Length(L *glua.LState) int {
	text, count := L.CheckString(1), 0
	if L.GetTop() > 1 {
		L.RaiseError("utf8.len with a range %s", outsideSubset)
	}
	for at := 0; at < len(text); count++ {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return give(L, glua.LNil, glua.LNumber(at+1))
		}
		at += size
	}
	return give(L, glua.LNumber(count))
}

func utf8Char(L *glua.LState) int {
	runes := make([]rune, L.GetTop())
	for i := range runes {
		runes[i] = rune(L.CheckInt(i + 1))
	}
	return give(L, glua.LString(runes))
}
