package main

import "testing"

func TestARunFailsIfItsLastHookStillObjects(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	s := newSandbox(t, done, done, done, done)
	s.write(".catena/config.json", `{"hooks": [{"on": "turn_end", "command": "echo RED; exit 1"}]}`)
	s.mustRun("trust")
	s.run("", "run", "go").expect(t, 1, "still objects after 3", "RED")
	s.expectRequests(4)
}
