package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestALoopWithNoProgressIsNudgedAndStopped(t *testing.T) {
	t.Parallel()
	const rounds = 24
	shell := func(command string) mockmodel.Reply {
		return mockmodel.Use("local_shell", `{"command": "`+command+`"}`)
	}
	read := mockmodel.Use("read_file", `{"path": "a.txt"}`)
	for name, c := range map[string]struct {
		round                func(n int) mockmodel.Reply
		firstNudge, requests int
	}{
		"one read":          {func(int) mockmodel.Reply { return read }, 4, 13},
		"a cycle":           {func(n int) mockmodel.Reply { return []mockmodel.Reply{shell("echo a"), read}[n%2] }, 6, 15},
		"done and undone":   {func(n int) mockmodel.Reply { return shell(fmt.Sprintf("echo %d > a.txt", n%2)) }, 6, 15},
		"a failing call":    {func(int) mockmodel.Reply { return shell("false") }, 4, 5},
		"a growing result":  {func(int) mockmodel.Reply { return shell("echo x >> b; cat b") }, 0, rounds + 1},
		"polling":           {func(int) mockmodel.Reply { return shell("sleep 0; cat a.txt") }, 0, rounds + 1},
		"polling a failure": {func(int) mockmodel.Reply { return shell("sleep 0; false") }, 4, rounds + 1},
		"edit, then test": {func(n int) mockmodel.Reply {
			return []mockmodel.Reply{shell("false"), shell(fmt.Sprintf("echo %d > a.txt", n))}[n%2]
		}, 0, rounds + 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("a.txt", "marmalade")
			n, firstNudge := 0, 0
			r.Model.Answer(func(req mockmodel.Request) mockmodel.Reply {
				n++
				if firstNudge == 0 && strings.Contains(req.Last().Content, "You are repeating") {
					firstNudge = n
				}
				if n > rounds {
					return mockmodel.Say("finished")
				}
				return c.round(n)
			})
			got := r.runTasks(`{"id": "work", "handler": "agent", "max_rounds": 50, "execute_config": {"tools": ["local_fs", "local_shell"]}}`, "go")
			if c.requests > rounds {
				got.expect(t, engine.Done, "finished")
			} else {
				got.expect(t, engine.Failed, "the model repeated")
			}
			if firstNudge != c.firstNudge || n != c.requests {
				t.Errorf("the first nudge was in request %d of %d, want %d of %d", firstNudge, n, c.firstNudge, c.requests)
			}
		})
	}
}
