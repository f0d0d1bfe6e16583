package bench

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
)

// BenchmarkGrowth runs each job through the binary, at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	catena := buildCatena(b)
	for _, job := range []struct {
		name string
		size int
		run  func(rig, int) cost
	}{
		{"turns", 500, turns}, {"sessions listed", 1000, sessionsListed}, {"map items", 10_000, mapItems},
		{"map items resumed", 10_000, mapResumed}, {"map items drawn", 10_000, mapDrawn}, {"map items as JSON", 10_000, mapAsJSON},
		{"rounds of a loop", 600, loopRounds}, {"batch lines of 560 B", 10_000, batchLines}, {"CSV rows in and out", 10_000, sheetRows},
		{"tasks checked", 1000, tasksChecked},
		{"MB printed for a task", 100, printedForATask}, {"MB printed for a model", 100, printedForAModel},
	} {
		var tenth cost
		for _, size := range []int{job.size, 10 * job.size} {
			b.Run(fmt.Sprintf("%s/%d", job.name, size), func(b *testing.B) {
				r := rig{b, catena, b.TempDir(), b.TempDir()}
				if spent := job.run(r, size); size == job.size {
					tenth = spent
				} else {
					r.compare(spent, tenth, "x-tenth")
				}
			})
		}
	}
}

// turns is one conversation in a 32k window, so it is compacted as it goes.
func turns(r rig, n int) cost {
	answer := "Answered. " + strings.Repeat("Some words. ", 20)
	r.serveModel(func([]byte) string { return fmt.Sprintf(`{"content": %q}`, answer) })
	return r.measure("Answered.", n, strings.Repeat("Go on.\n", n), r.catena, "chat", "--new", "-m", "mock/model")
}

func sessionsListed(r rig, n int) cost {
	r.write("chain.json", `{"tasks": [{"id": "ok", "handler": "eval", "expr": "'ok'"}]}`)
	home := session.OpenAt(r.home)
	for range n {
		s, err := home.NewSession(session.Options{Dir: r.dir, Chain: "chain.json"})
		check(r.B, err)
		_, err = s.Run(r.Context(), "")
		check(r.B, err)
		check(r.B, s.Close())
	}
	check(r.B, home.Close())
	return r.measure(`"id"`, n, "", r.catena, "sessions", "list", "--all", "--json")
}

func mapItems(r rig, n int) cost {
	r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 16,
	  "run": [{"id": "say", "handler": "tools", "tools": {"name": "echo"}}]}]}`)
	return r.measure("item", n, strings.Repeat("item\n", n), r.catena, "run", "--chain", "chain.json", "--input-type", "lines")
}

func tasksChecked(r rig, n int) cost {
	var chain strings.Builder
	chain.WriteString(`{"tasks": [{"id": "t0", "handler": "noop", "next": "t1"}`)
	for i := 1; i < n-1; i++ {
		fmt.Fprintf(&chain, ",\n"+`{"id": "t%d", "handler": "prompt_to_string", "prompt_template": "Improve {{.t%d}}", "transition": {"branches": [
		  {"if": "len(output) > %[1]d", "goto": "end"}, {"operator": "default", "goto": "t%[3]d"}]}}`, i, i-1, i+1)
	}
	fmt.Fprintf(&chain, `, {"id": "t%d", "handler": "noop"}]}`, n-1)
	r.write("chain.json", chain.String())
	return r.measure("warning", 0, "", r.catena, "check", "--strict", "chain.json")
}

// printedForATask keeps up to 16 MiB of the output, which is what a task may be given.
func printedForATask(r rig, n int) cost {
	r.write("chain.json", fmt.Sprintf(`{"tasks": [
	  {"id": "print", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "yes | head -c %d000000"}}, "transition": {"on_failure": "why"}},
	  {"id": "why", "handler": "eval", "expr": "last_error"}]}`, n))
	return r.measure("its output was cut", 1, "", r.catena, "run", "--auto", "--chain", "chain.json")
}

func printedForAModel(r rig, n int) cost {
	r.serveModel(func(request []byte) string {
		if bytes.Contains(request, []byte("bytes left out")) {
			return `{"content": "Seen."}`
		}
		return fmt.Sprintf(`{"tool_calls": [{"id": "c", "function": {"name": "local_shell", "arguments": %q}}]}`,
			fmt.Sprintf(`{"command": "yes | head -c %d000000"}`, n))
	})
	return r.measure("Seen.", 1, "", r.catena, "run", "--auto", "-m", "mock/model", "Print it.")
}

// BenchmarkSearch sets a whole run of a chain that calls grep beside ripgrep, on files of 2 KB.
func BenchmarkSearch(b *testing.B) {
	catena := buildCatena(b)
	text := strings.Repeat("func handle(w http.ResponseWriter, r *http.Request) {}\n", 40)
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			r := rig{b, catena, b.TempDir(), b.TempDir()}
			for i := range files {
				last := "// done\n"
				if i%1000 == 0 {
					last = "// FIXME 2031\n"
				}
				r.write(fmt.Sprintf("src/d%d/f%d.go", i/100, i), text+last)
			}
			r.search("literal", `FIXME`, files/1000)
			r.search("no literal", `[A-Z]{5}\s+\d+`, files/1000)
		})
	}
}

func (r rig) search(name, pattern string, matches int) {
	r.write("chain.json", fmt.Sprintf(`{"tasks": [{"id": "find", "handler": "tools",
	  "tools": {"name": "local_fs", "tool_name": "grep", "args": {"path": "src", "pattern": %q, "regex": true}}}]}`, pattern))
	var ripgrep cost
	r.Run(name+"/ripgrep", func(b *testing.B) {
		if _, err := exec.LookPath("rg"); err != nil {
			b.Skip("ripgrep is not installed")
		}
		ripgrep = rig{b, r.catena, r.home, r.dir}.measure("FIXME", matches, "", "rg", "--line-number", pattern, "src")
	})
	r.Run(name+"/catena", func(b *testing.B) {
		r := rig{b, r.catena, r.home, r.dir}
		r.compare(r.measure("FIXME", matches, "", r.catena, "run", "--chain", "chain.json"), ripgrep, "x-ripgrep")
	})
}
