package lua

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine/config"
)

// load takes the text of init.lua, and then the name and text of each module.
func load(t *testing.T, init string, modules ...string) *Program {
	t.Helper()
	code := config.LuaCode{Dir: "home", Files: map[string]config.LuaFile{config.LuaInit: {Text: init}}}
	for i := 0; i < len(modules); i += 2 {
		code.Files[modules[i]] = config.LuaFile{Text: modules[i+1]}
	}
	return Load(t.Context(), code)
}

func problemsOf(p *Program) string {
	var lines []string
	for _, problem := range p.Check() {
		lines = append(lines, filepath.ToSlash(problem.Pos.String())+": "+problem.Message)
	}
	return strings.Join(lines, "\n")
}

func TestTheReplacedFunctionsActAsLuasDo(t *testing.T) {
	for code, want := range map[string]string{
		`print(pcall(error, "x"))`:                                                               "false\tx",
		`print(("hello world"):find("o w"))`:                                                     "5\t7",
		`print(("a.b"):find(".", 1, true), ("ab"):find("b", -1))`:                                "2\t2\t2",
		`print(("key = val"):match("^(%w+)%s*=%s*()(.-)$"))`:                                     "key\t7\tval",
		`print(("f(a(b))c"):match("%b()"), ("x"):match("y"))`:                                    "(a(b))\tnil",
		`print(("THE (quick) fox"):gsub("%f[%a]%a+", "<%0>"))`:                                   "<THE> (<quick>) <fox>\t3",
		`print(("abc"):gsub("", "-"))`:                                                           "-a-b-c-\t4",
		`print(("aaa"):gsub("^a", "b"))`:                                                         "baa\t1",
		`print(("$a $b"):gsub("%$(%w)", {a = 1}))`:                                               "1 $b\t2",
		`print(("a b"):gsub("%w", string.upper, 1))`:                                             "A b\t1",
		`print(([["x" 'y']]):match("(['\"])(.-)%1"))`:                                            "\"\tx",
		`print(("a]-"):match("[]a-]+"), ("a1"):match("[^%a]"))`:                                  "a]-\t1",
		`local s = "" for k, v in ("a=1,b=2"):gmatch("(.)=(.)") do s = s .. v .. k end print(s)`: "1a2b",
		`print(("%5.2f|%-3d|%s|%x|%q|%%|%g"):format(1, 2, nil, 255, 'a"', 1e20))`:                ` 1.00|2  |nil|ff|"a\""|%|1e+20`,
		`print(("ab"):rep(2), ("ab"):rep(-1) .. 1 .. 2.5)`:                                       "abab\t12.5",
		`local function two() return 1, 2 end print("a" .. two())`:                               "a1",
		`print((function(...) return "a" .. ... end)(1, 2))`:                                     "a1",
		`local o = setmetatable({}, {__concat = function(a, b) return "[" .. type(a) .. "," .. b .. "]" end}) print("x" .. o .. "y" .. "z")`: "x[table,yz]",
		`local t = {3, 1, 2, 9} t[4] = nil table.sort(t) print(table.concat(t, ","))`:                                                        "1,2,3",
		`local t = {} for i = 1, 2e4 do t[i] = "x" end print(#table.concat(t, ","))`:                                                         "39999",
		`local n = 0 local function up() n = n + 1 end pcall(error) up() print(n)`:                                                           "1",
		`print(select(2, pcall(error, {5}))[1], xpcall(function() error("x", 0) end, string.upper))`:                                         "5\tfalse\tX",
		`print((pcall(function() local function f() return 1 + f() end f() end)))`:                                                           "false",
		`print(catena.json.encode(catena.json.decode('{"b": [1, 2.5, true], "a": "<é>"}')))`:                                                 `{"a":"<é>","b":[1,2.5,true]}`,
		`local t = {} t.t = t print((catena.json.encode(t)), (catena.json.decode("{")), (catena.json.encode({1, a = 2})))`:                   "nil\tnil\tnil",
		`print(table.concat(maki.split(",a, b,", ",%s*", {trimempty = true}), "|"), utf8.len("é"))`:                                          "a|b\t1",
	} {
		p := load(t, code)
		if got := strings.Join(p.Said, "\n"); got != want || len(p.Problems) > 0 {
			t.Errorf("%s\n gave %q, want %q\n%s", code, got, want, problemsOf(p))
		}
	}
}

// The wanted texts are what PUC Lua 5.1.5 prints, but for the last two.
func TestWhatTheLibraryGetsWrongIsPutRight(t *testing.T) {
	for _, c := range []struct{ code, want string }{
		{`local a, b = 1, 2 a, b = b, a print(a, b)`, "2 1"},
		{`local a, b = 0, 1 for i = 1, 10 do a, b = b, a + b end print(a, b)`, "55 89"},
		{`print((function(a, b, c) a, b, c = c, a, b return a, b, c end)(1, 2, 3))`, "3 1 2"},
		{`local t, i = {1, 2}, 1 i, t[i] = 2, 9 t[1], t[2] = t[2], t[1] print(i, t[1], t[2])`, "2 2 9"},
		{`local a, b, c = 1, 2, 3 a, b, c = unpack({b, a}) print(a, b, c)`, "2 1 nil"},
		{`local a, t = 1, {x = false} a = t.x and 2 print(a) a = t.y and 2 print(a)`, "false nil"},
		{`local day = "065" print(day + 0, 1 + 2 * day, -day, "5\r\n" % 3, ("%d %s"):format(day, day), (pcall(function() return "x" + 1 end)))`, "65 131 -65 2 65 065 false"},
		{`print(("abc"):byte()) print(("abc"):byte(-2, 9)) print(("abc"):byte(0))`, "97 98 99"},
		{`print(("aZ\195{"):upper():byte(1, -1)) print(("aZ@"):lower(), (pcall(string.char, 256)))`, "65 90 195 123 az@ false"},
		{`print(tonumber("1e2"), tonumber("5\r\n"), tonumber("-0x10"), tonumber("010"), tonumber(11, 2), tonumber("0x1f", 16))`, "100 5 -16 10 3 31"},
		{`print(tonumber("1.0_1"), tonumber(""), tonumber("0x-1"), tonumber("8", 8), tonumber({}), tonumber(nil))`, "nil nil nil nil nil nil"},
		{`local t = {1, 2, 3} t[3] = nil print(table.remove(t), #t, table.remove(t, 0), #t)`, "2 1 nil 1"},
		{`print(os.date("!%a %j %T %x %U %W %V %u%%", 1709600000))`, "Tue 065 00:53:20 03/05/24 09 10 10 2%"},
		{`print(os.date("!*t", 1709600000).yday, math.huge == 1/0, (pcall(os.time, {year = 2024})))`, "65 true false"},
		{`print(math.log(8, 2), math.log(1), (pcall(os.date, "%Q")), (pcall(os.date, "%")))`, "3 0 false false"},
		{`print(catena.json.encode(catena.json.decode('{"a": [], "b": {}}')))`, `{"a":[],"b":{}}`},
	} {
		p := load(t, c.code)
		if got := strings.Join(strings.Fields(strings.Join(p.Said, " ")), " "); got != c.want || len(p.Problems) > 0 {
			t.Errorf("%s\n gave %q, want %q\n%s", c.code, got, c.want, problemsOf(p))
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for code, want := range map[string]string{
		`n += 1`:                                    "Lua 5.1",
		`if x then`:                                 "an `end`",
		`print(“a”)`:                                "curly quote",
		`break`:                                     "no loop",
		"x = '\xe9'":                                "not UTF-8",
		`x = "a" .. nil`:                            "attempt to concatenate a nil value",
		`makima.setup({})`:                          "makima.setup is not in the subset",
		`maki.api.register_tool({})`:                "maki.api.register_tool is not in the subset",
		`io.open("a")`:                              "io is not in the subset",
		`os.execute("ls")`:                          "os.execute is not in the subset",
		`dofile("a")`:                               "dofile is not in the subset",
		`table.find({}, 1)`:                         "find is nil",
		`pcall(string.rep, "a", 1e10)`:              "a string longer",
		`("a"):split(",")`:                          "split is nil",
		`require("../init")`:                        `no module "../init"`,
		`local m = require("init")`:                 `no module "init"`,
		`catena.fs.read("a")`:                       "fs.read works only in a command's handler",
		`catena.fn.jobstart("ls")`:                  "fn.jobstart works only in a command's handler",
		`x = ("%999999999d"):format(1)`:             "invalid format",
		`x = ("%[1]s"):format(1)`:                   "invalid option",
		`x = ("a"):find("[a")`:                      "malformed pattern",
		"x = " + strings.Repeat("not ", 5000) + "x": "nested more than",
		`catena.api.register_command({name = "a"})`: `"handler" of register_command is missing`,
		`catena.api.register_command({name = "a b", handler = print})`:                "only letters",
		`catena.api.register_command({name = "a", handlr = print})`:                   `"handler"`,
		`catena.api.register_session_option({id = "a.b"})`:                            `"values"`,
		`catena.api.register_session_option({id = "mode", values = {{value = "a"}}})`: "with a dot",
	} {
		got := problemsOf(load(t, "local first = 1;\n"+code+"\n"))
		if !strings.HasPrefix(got, "home/init.lua:2:") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%.80s\n gave %q, want line 2 and %q", code, got, want)
		}
	}
}

func TestABrokenModuleLeavesTheOthers(t *testing.T) {
	p := load(t, "require('one')\nrequire('broken')\nrequire('loop')\nrequire('in.side')\nrequire('one')",
		"lua/one.lua", "print(...)", "lua/broken.lua", "\n\nx = = 1", "lua/loop.lua", "require('loop')",
		"lua/in/side/init.lua", "print(...)", "lua/unused.lua", "end")
	if got := strings.Join(p.Said, " "); got != "one in.side" {
		t.Errorf("the modules that ran are %q", got)
	}
	problems := strings.Split(problemsOf(p), "\n")
	for i, want := range []string{"home/lua/broken.lua:3:", "home/lua/loop.lua:1:", "home/lua/unused.lua:1:"} {
		if len(problems) != 3 || !strings.HasPrefix(problems[i], want) {
			t.Fatalf("want %s among three problems, got %q", want, problems)
		}
	}
}

// runGuarded runs code inside a loop of pcalls, which must not keep it going.
func runGuarded(ctx context.Context, t *testing.T, code string, limit time.Duration) error {
	t.Helper()
	p := load(t, "function work()\nwhile true do xpcall(function() pcall(function() "+code+" end) end, print) end\nend")
	if len(p.Problems) > 0 {
		t.Fatal(problemsOf(p))
	}
	g := newGuard(ctx, p, limit)
	g.loading = true
	return g.enter(func(L *glua.LState) { callForOne(L, L.GetGlobal("work")) })
}

func TestNothingComputesPastTheLimit(t *testing.T) {
	for _, code := range []string{
		`while true do end`,
		`local function f() return f() end f()`,
		`("a"):rep(100):find(("a*"):rep(30) .. "b")`,
		`("a"):rep(100):gsub(("a-"):rep(30) .. "b", "")`,
		`for _ in ("("):rep(1e7):gmatch("%b()") do end`,
		`local t, s = {}, ("a"):rep(1e6) for i = 1, 1e4 do t[i] = s end table.sort(t)`,
	} {
		err := runGuarded(t.Context(), t, code, 50*time.Millisecond)
		if err == nil || !strings.Contains(err.Error(), "init.lua:2: stopped: it computed for longer") {
			t.Errorf("%s gave %v", code, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := runGuarded(ctx, t, "while true do end", time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancel gave %v", err)
	}
}

func TestNothingGrowsPastTheLimit(t *testing.T) {
	const big = `local s = ("a"):rep(1e7) `
	for code, want := range map[string]string{
		`local s = ("ab"):rep(1e18)`:                                 "a string longer",
		`local s = "a" while true do s = s .. s end`:                 "a string longer",
		big + `s = s` + strings.Repeat(" .. s", 150):                 "a string longer",
		big + `s:gsub("a", s)`:                                       "a string longer",
		big + `s:gsub("a", function() return s end)`:                 "a string longer",
		big + `string.format("%s%s", s, s)`:                          "a string longer",
		big + `table.concat({1, 2, 3}, s)`:                           "a string longer",
		big + `print(s, s)`:                                          "a string longer",
		big + `catena.json.encode({s, s})`:                           "a string longer",
		`os.date(("%c"):rep(1e6))`:                                   "a string longer",
		big + `local t = {} for i = 1, 1e9 do t[i] = s .. i end`:     "of memory",
		`local t = {} while true do t = {t, {}} end`:                 "of memory",
		`local t = {} for i = 1, 1e9 do t[i] = {} t[i][1e6] = 1 end`: "of memory",
		`catena.json.decode("[" .. ("[1],"):rep(4e6) .. "1]")`:       "of memory",
		`print("a")`: "said more",
	} {
		runtime.GC() // what the last case held is no part of this one's start
		if err := runGuarded(t.Context(), t, code, time.Hour); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gave %v, want %q", code, err, want)
		}
	}
}

func TestGarbageAndWaitingDoNotCount(t *testing.T) {
	p := load(t, `function work() local s = ("a"):rep(4e6) for i = 1, 100 do local _ = s .. i end end`)
	g := newGuard(t.Context(), p, time.Hour)
	if err := g.enter(func(L *glua.LState) { callForOne(L, L.GetGlobal("work")) }); err != nil {
		t.Errorf("400 MB of garbage gave %v", err)
	}
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t.Context(), p, 100*time.Millisecond)
		err := g.enter(func(L *glua.LState) {
			g.wait(func() { time.Sleep(time.Hour) })
			time.Sleep(50 * time.Millisecond)
			for range 100 {
				g.tick(L)
			}
		})
		if err != nil {
			t.Errorf("an hour's wait gave %v", err)
		}
	})
}

func TestTypedArguments(t *testing.T) {
	p := load(t, `catena.api.register_command({name = "/a", handler = print, arguments = {
		{name = "count", type = "integer"}, {name = "how", type = "enum", choices = {"up", "down"}, optional = true},
		{name = "files", type = "file", optional = true, variadic = true}}})`)
	c := p.Commands[0]
	if c.Hint != "count [up|down] [files...]" {
		t.Errorf("the hint is %q", c.Hint)
	}
	for args, want := range map[string]string{"": "needs its count", "1.5": "whole number", "1 left": `"left"`, `1 up "a`: "not closed"} {
		if _, err := c.Read(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", args, err, want)
		}
	}
	words := []string{"-1", "up", `C:\a b\`, `it's "x"`, `\n`}
	if call, err := c.Read(c.Join(words)); err != nil || !slices.Equal(call.words, words) {
		t.Errorf("%s was read as %q, %v", c.Join(words), call.words, err)
	}
}
