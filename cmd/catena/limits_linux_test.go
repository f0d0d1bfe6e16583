package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// underCaps runs "$@" with $ROOM KiB of memory and ten seconds of processor time.
// The stack of each thread counts as memory, so they are kept few and small.
const underCaps = `ulimit -s 1024 && ulimit -d $ROOM && ulimit -t 10 && GOMAXPROCS=2 exec "$@"`

// memoryCap leaves room for the 64 MiB that an input may have, while it is read.
const memoryCap = 400 << 10

func tasksOf(tasks ...string) string { return `{"tasks": [` + strings.Join(tasks, ",") + `]}` }

func evalOf(expr string) string {
	return tasksOf(fmt.Sprintf(`{"id": "a", "handler": "eval", "expr": %q}`, expr))
}

func TestInputPastALimitIsRefusedUnderCapsOnMemoryAndTime(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector needs more memory than the cap")
	}
	t.Parallel()
	const (
		huge = "" // 16 GiB, which take no room on disk
		home = "../user/.catena/"
		noop = `{"id": "a", "handler": "noop"}`
		nest = `{"id": "a", "handler": "map", "over": "[1]", "run": [`
	)
	for _, c := range []struct {
		name, path, text, command, want string
	}{
		{"chain", "c.json", huge, "run --chain c.json", "limit of 4 MiB"},
		{"checked chain", "c.json", huge, "check c.json", "limit of 4 MiB"},
		{"shown chain", "c.json", huge, "chain show c.json", "limit of 4 MiB"},
		{"named body", "body.json", huge, "check outer.json", "limit of 4 MiB"},
		{"policy", "p.json", huge, "run --chain pass.json --policy p.json", "limit of 4 MiB"},
		{"shown policy", "p.json", huge, "policy show p.json", "limit of 4 MiB"},
		{"config", home + "config.json", huge, "config get default-model", "limit of 4 MiB"},
		{"changed config", home + "config.json", huge, "config set default-model m", "limit of 4 MiB"},
		{"test", "pass.test.json", huge, "test", "limit of 4 MiB"},
		{"nesting", "c.json", strings.Repeat("[", 4<<20), "check c.json", "limit of 128"},
		{"values", "c.json", tasksOf(strings.Repeat("1,", 2_000_000)), "check c.json", "limit of 250,000 values"},
		{"number", "c.json", `{"token_limit": 1e999999999}`, "check c.json", "out of range"},
		{"tasks", "c.json", tasksOf(strings.Repeat(noop+",", 10_001)), "check c.json", "limit of 10,000 tasks"},
		{"bodies", "c.json", tasksOf(strings.Repeat(nest, 17) + noop + strings.Repeat("]}", 17)), "check c.json", "limit of 16"},
		{"template", "c.json", tasksOf(`{"id": "a", "handler": "noop", "print": "` + strings.Repeat("{{if 1}}", 400_000) + `"}`), "check c.json", "limit of 10,000 actions"},
		{"expression", "c.json", evalOf(strings.Repeat("(", 3<<20)), "check c.json", "limit of 64 KiB"},
		{"expression's nodes", "c.json", evalOf("1" + strings.Repeat("+1", 20_000)), "check c.json", "nodes"},
		{"expression's items", "c.json", evalOf("len(1..10000000000)"), "run --chain c.json", "10,000,000"},
		{"map", "c.json", tasksOf(`{"id": "m", "handler": "map", "over": "0..100000", "run": [` + noop + `]}`), "run --chain c.json", "100,000"},
		{"input", "in.txt", huge, "run --chain pass.json --input @in.txt", "64 MiB"},
		{"batch", "in.txt", strings.Repeat("1\n", 4<<20), "run --chain pass.json --input @in.txt --input-type jsonl", "100,000 items"},
		{"skill", home + "skills/s/SKILL.md", huge, "chat hello", "256 KiB"},
		{"command", home + "commands/c.md", huge, "chat /c", "256 KiB"},
		{"image", "a.png", huge, "chat @a.png", "20 MiB"},
		{"file for a tool", "a.txt", huge, "run --chain read.json", "64 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t)
			if strings.HasPrefix(c.command, "chat") {
				s = newSandbox(t, mockmodel.Say("Hello."))
			}
			s.write("pass.json", passOn)
			s.write("outer.json", tasksOf(`{"id": "a", "handler": "map", "over": "[1]", "run": "body.json"}`))
			s.write("read.json", tasksOf(`{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "a.txt"}}}`))
			if path := s.write(c.path, c.text); c.text == huge {
				if err := os.Truncate(path, 16<<30); err != nil {
					t.Skipf("no sparse file can be had: %v", err)
				}
			}
			got := s.runUnder(underCaps, memoryCap, strings.Fields(c.command)...)
			// A broken skill is reported and left out; the turn goes on.
			if said := got.Stdout + got.Stderr; !strings.Contains(said, c.want) || len(said) > 2000 || got.Code <= 0 && c.name != "skill" {
				t.Errorf("want a short refusal with %q, got exit code %d and %.2000s", c.want, got.Code, said)
			}
		})
	}
}
