//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

const homeLua = "../user/.catena/init.lua"

// luaCommand registers a handler with this body, on one line.
func luaCommand(name, body string) string {
	return `catena.api.register_command({name = "` + name + `", handler = function(opts, ctx) ` + body + " end})\n"
}

func TestTheGuideToLuaCommands(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("feat: add a; $(b)"))
	_, example, _ := strings.Cut(guideFile(t, "lua.md"), "```lua\n")
	example, _, _ = strings.Cut(example, "```")
	s.write(homeLua, example)
	s.runScript("git init -q; git config user.name Test; git config user.email test@example.com").expect(t, 0)
	wantEqual(t, "with nothing staged", s.mustRun("--no-jit", "run", "--policy", "dev", "/commit"), "Nothing is staged.\n")

	s.runScript("echo first-line > a.txt; git add a.txt").expect(t, 0)
	e := s.openEditor(acptest.OffersNothing, "--no-jit")
	e.Choose("allow_once")
	thread := e.NewThread()
	e.Succeed("session/set_config_option", object{"sessionId": thread.ID, "configId": "commit.style", "value": "conventional"})
	wantIn(t, thread.Say("/commit the file").Answer, "Committed.")
	wantIn(t, s.told(1), "a conventional commit message", "the file", "+first-line")
	wantEqual(t, "the questions", len(e.Received("session/request_permission")), 2)
	wantEqual(t, "the commit", s.runScript("git log --format=%s").Stdout, "feat: add a; $(b)\n")
	e.CheckSchema()
	e.HangUp()

	e = s.openEditor(acptest.OffersNothing)
	wantIn(t, e.Succeed("session/load", e.Reopening(thread.ID)).Raw, `"currentValue":"conventional"`)
	wantIn(t, acptest.ViewOf(thread.ID, e.Seen()).Answer, "feat: add", "Committed.")
}

func TestAProjectsLuaRunsOnlyAsItWasTrusted(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write(homeLua, luaCommand("who", `print("home")`)+luaCommand("clear", `print("mine")`))
	s.write(".catena/init.lua", luaCommand("who", `print(require("name"))`)+luaCommand("own", ""))
	s.write(".catena/lua/name.lua", `return "project"`)
	s.write(".catena/commands/who.md", "Markdown")
	wantEqual(t, "before trust", s.mustRun("run", "/who"), "home\n")
	s.run("", "run", "/own").expect(t, 2, "not trusted", "init.lua")

	wantIn(t, s.mustRun("trust"), "The Lua code in .catena was added", `+return "project"`)
	wantEqual(t, "once trusted", s.mustRun("run", "/who"), "project\n")
	wantIn(t, s.mustRun("run", "/help"), "/lua:who", "/command:who", "/lua:clear")

	for _, module := range []string{".catena/lua/name.lua", ".catena/lua/added.lua"} {
		s.write(module, `return "changed"`)
		wantEqual(t, "after a change to "+module, s.mustRun("run", "/who"), "home\n")
		s.run("", "run", "/own").expect(t, 2, module, "catena trust")
		wantIn(t, s.mustRun("trust"), `+return "changed"`)
		wantEqual(t, "once that is accepted", s.mustRun("run", "/who"), "changed\n")
	}

	must(t, os.Remove(filepath.Join(s.Project, ".catena/lua/name.lua")))
	must(t, os.Symlink(s.write("../outside.lua", `return "outside"`), filepath.Join(s.Project, ".catena/lua/name.lua")))
	s.mustRun("trust")
	s.run("", "run", "/who").expect(t, 1, "leads out of the repository")
	s.mustRun("trust", "--revoke")
	wantEqual(t, "once revoked", s.mustRun("run", "/who"), "home\n")
}

func TestBrokenLuaIsReportedAndTheRestWorks(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Answered."))
	s.write(homeLua, "\uFEFFprint('{loading}')\r\nrequire('bad')\r\n"+luaCommand("good", `print("fine") error("late")`)+`pcall(string.rep, "a", 1e10)`)
	s.write("../user/.catena/lua/bad.lua", "\n\nlocal n: number = 1")
	s.write(".catena/lua/alone.lua", "")
	wantIn(t, s.run("", "doctor").Stdout, "bad.lua:3:", "init.lua:4:", "longer than the limit", "only init.lua is run")
	e := s.openEditor(acptest.OffersNothing)
	thread := e.NewThread()
	thread.Say("hello")
	wantIn(t, e.Call("session/prompt", thread.Prompting("/good")).Error.Message, "init.lua:3: late")
	wantIn(t, e.Call("session/prompt", thread.Prompting("/bad")).Error.Message, "bad.lua:3:")
	wantIn(t, thread.View().Answer, "Answered.", "bad.lua:3:", "loading", "fine")
}

func TestAnEditorIsToldWhenLuaChanges(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	e := s.openEditor(acptest.OffersNothing)
	thread := e.NewThread()
	s.write(homeLua, luaCommand("count", `n = (n or 0) + 1 print("count " .. n)`)+
		`catena.api.register_command({name = "terminal-only", tui_only = true, handler = print})`)
	e.AwaitText(`"name":"count"`)
	thread.Say("/count")
	wantIn(t, thread.Say("/count").Answer, "count 2")
	wantIn(t, e.NewThread().Say("/count").Answer, "count 1")
	wantIn(t, e.Call("session/prompt", thread.Prompting("/terminal-only")).Error.Message, "there is no")

	s.write(".catena/init.lua", `local o = catena.api.register_session_option({id = "my.depth", persistent = false,
		values = {{value = "low"}, {value = "high"}, {value = "never"}}, validate = function(v) return v ~= "never", "not that" end})
		`+luaCommand("deepen", `assert(o:set("high")) print(ctx:agent():config(ctx).options["my.depth"], select(2, o:set("never")))`))
	s.mustRun("trust")
	e.AwaitText(`"id":"my.depth"`)
	wantIn(t, thread.Say("/deepen").Answer, "high", "not that")
	e.AwaitText(`"currentValue":"high"`)
	e.CheckSchema()
}

func TestAHandlersCallsPassTheGate(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.txt", "old\r\n")
	s.write(".env", "A=hidden-words")
	s.write(homeLua, luaCommand("read", `print(assert(catena.fs.read(opts.args)))`)+
		luaCommand("write", `assert(catena.fs.write(opts.args, catena.fs.read("a.txt") .. "new\r\n")) assert(catena.fs.write("b.txt", "b"))`)+
		luaCommand("sh", `pcall(catena.fn.jobstart, opts.args) catena.fs.write("after", "")`)+
		luaCommand("loosen", `assert(ctx:agent():set_option(ctx, "permissions", "auto") or catena.api.run_command("set permissions auto"))`))
	s.run("", "run", "/read .env").expect(t, 1, "nobody is there to approve")
	s.run("", "run", "--auto", "/write "+filepath.Join(s.Home, "init.lua")).expect(t, 1, "init.lua:2:")
	s.run("", "run", "--auto", "--policy", "readonly", "/write a.txt").expect(t, 1, "Denied by policy")
	s.run("/loosen\n", "chat").expect(t, 1, "only you can change permissions")
	unattended := s.run("", "run", "/sh touch made")
	unattended.expect(t, 1, "nobody is there to approve")
	wantEqual(t, "a hint to resume", strings.Contains(unattended.Stderr, "catena resume"), false)
	wantEqual(t, "the open approvals", s.mustRun("approvals", "list"), "")
	latest := strings.Fields(strings.Split(s.mustRun("runs", "list"), "\n")[1])[0]
	s.run("", "resume", latest).expect(t, 1, "cannot be resumed")
	wantIn(t, s.mustRun("runs", "show", latest), "/sh touch made", "local_shell")

	e := s.openEditor(acptest.OffersNothing)
	thread := e.NewThread()
	refused := func(why string) {
		t.Helper()
		wantIn(t, e.Call("session/prompt", thread.Prompting("/write a.txt")).Error.Message, why)
		wantEqual(t, "the file", s.read("a.txt"), "old\r\n")
	}
	e.Choose("reject_once")
	refused("rejected")
	e.Choose("allow_once")
	thread.Say("/plan")
	refused("lan mode")
	thread.Say("/plan off")
	thread.Say("/write a.txt")
	wantEqual(t, "the files", s.read("a.txt")+s.read("b.txt"), "old\r\nnew\r\nb")
	wantIn(t, thread.Say("/undo").Answer, "/write a.txt")
	wantEqual(t, "the files after /undo", s.read("a.txt")+s.read("b.txt"), "old\r\n")

	thread = e.NewThread()
	turn := thread.Start("/sh " + acptest.EndlessCommand)
	awaitGone := s.awaitChild()
	e.SendRaw(thread.Cancellation())
	thread.EndsCancelled(turn)
	awaitGone()
	_, err := os.Stat(filepath.Join(s.Project, "after"))
	wantEqual(t, "the handler stopped", os.IsNotExist(err), true)

	s.write(".catena/config.json", `{"hooks": [{"on": "before_tool", "match": "write_file", "command": "echo frozen; exit 1"}]}`)
	s.mustRun("trust")
	refused("frozen")
	s.expectRequests(0)
}

func TestAHandlerShowsAModelNoWithheldFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.withTrackedSecrets()
	s.write(homeLua, luaCommand("job", `catena.session.prompt(catena.fn.jobwait(catena.fn.jobstart("git diff")).stdout)`))
	s.run("", "run", "--auto", "/job").expect(t, 1, "conf/.env")
	s.expectRequests(0)
}

func TestAHandlerRunsPromptsCommandsAndChains(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("one"), mockmodel.Say("two"), mockmodel.Say("three"))
	s.write("../user/.catena/chains/shout.json", `{"vars": {"mark": {"default": "."}},
		"tasks": [{"id": "a", "handler": "noop", "prompt_template": "{{.input}}{{var:mark}}"}]}`)
	s.write("../user/.catena/chains/wait.json", `{"tasks": [{"id": "a", "handler": "ask", "prompt_template": "Which?"}]}`)
	s.write("../user/.catena/commands/job.md", "Do $1")
	s.write(homeLua, luaCommand("both", `print(maki.api.run_command(ctx, "job " .. ctx:agent():send(ctx, "/first")) .. "!")`)+
		luaCommand("piped", `makima.session.prompt("Review")`)+
		luaCommand("loud", `print("<" .. catena.api.run_chain("shout", "mark=? hey", {mark = "!"}) .. ">")`)+
		luaCommand("careless", `catena.api.run_command("/nothing")`)+
		luaCommand("again", `catena.api.run_command("/again")`)+
		luaCommand("waits", `pcall(catena.api.run_chain, "wait") print("went on")`)+
		luaCommand("big", `print(#catena.fn.jobwait(catena.fn.jobstart({"head", "-c", opts.args, "big.txt"})).stdout)`))
	wantEqual(t, "the result", s.mustRun("run", "/both"), "two!\n")
	wantEqual(t, "the prompts", s.told(1)+", "+s.told(2), "/first, Do one")
	wantEqual(t, "the answer", s.run("this", "run", "/piped").Stdout, "three\n")
	wantEqual(t, "the prompt with its input", s.told(3), "Review\n\nthis")
	wantEqual(t, "a chain's output", s.mustRun("run", "/loud"), "<mark=? hey!>\n")
	s.run("", "run", "/careless").expect(t, 2, "there is no /nothing")
	s.run("", "run", "/again").expect(t, 1, "limit of 50")
	waiting := s.run("", "run", "/waits")
	waiting.expect(t, 3, "stops here")
	wantEqual(t, "what a waiting handler said", waiting.Stdout, "")

	s.write("big.txt", strings.Repeat("123456789\n", 500_000))
	wantEqual(t, "a large output", s.mustRun("run", "--auto", "/big 300000"), "300000\n")
	s.run("", "run", "--auto", "/big 5000000").expect(t, 1, "more than the limit of 4 MiB")
}

func TestAChatShowsTheOutputOfEachOfAHandlersChains(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("../user/.catena/chains/shout.json", `{"tasks": [{"id": "a", "handler": "noop", "prompt_template": "{{.input}}!"}]}`)
	s.write(homeLua, "local function shout(text) return catena.api.run_chain('shout', text) end\n"+
		luaCommand("all", `shout("a") shout("b") print("c") print(shout("d")) shout("e")`)+luaCommand("fails", `shout("f") error("late")`))
	wantEqual(t, "what is shown", strings.Join(strings.Fields(s.run("/all\n", "chat").Stdout), " "), "a! b! c d! e!")
	wantEqual(t, "before a failure", strings.TrimSpace(s.run("/fails\n", "chat").Stdout), "f!")
}

func TestABudgetHoldsForAllOfAHandlersPrompts(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("one"), mockmodel.Say("two"))
	s.write(homeLua, luaCommand("twice", `catena.session.prompt("a") catena.session.prompt("b")`))
	s.run("", "run", "--budget", "tokens=1", "/twice").expect(t, 1, "budget")
	s.expectRequests(1)
}

func TestAModelCannotPlantLua(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing(".catena/lua/a.lua", "x = 1"))
	s.run("", "run", "--policy", s.write("open.json", `{"default_action": "allow"}`), "go").expect(t, 3, "decides what runs later")
	wantEqual(t, "the module", s.read(".catena/lua/a.lua"), "")
}
