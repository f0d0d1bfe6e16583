package main

import "testing"

func TestAHandlersProcessIsSandboxedAndCannotChangeLua(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	code := luaCommand("sh", `catena.fn.jobstart("sh work.sh")`)
	s.write(homeLua, code)
	s.write(".catena/init.lua", "-- as trusted")
	s.write("work.sh", "echo inside > made\n"+s.escaping()+"\necho >> "+homeLua+"\necho >> .catena/init.lua\nmkdir .catena/lua; echo x > .catena/lua/a.lua")
	s.mustRun("run", "--sandbox", "/sh")
	wantEqual(t, "the project's file", s.read("made"), "inside\n")
	wantEqual(t, "an escape", s.escaped(), false)
	wantEqual(t, "the Lua files", s.read(homeLua)+s.read(".catena/init.lua")+s.read(".catena/lua/a.lua"), code+"-- as trusted")
}
