package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine/session"
)

// A rig runs the real binary in a project and a home of its own.
type rig struct {
	*testing.B
	binary, home, dir string
}

func (r rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	check(r.B, os.MkdirAll(filepath.Dir(path), 0o700))
	check(r.B, os.WriteFile(path, []byte(text), 0o600))
}

// run returns what a program printed and its peak memory in MiB. The kernel's
// own account of a child starts from the parent's size, so this watches /proc.
func (r rig) run(stdin, program string, args ...string) (stdout string, peak float64) {
	var out, diagnostics bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &out, &diagnostics
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "CATENA_HOME=" + r.home}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	check(r.B, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				r.Fatalf("%v: %v\n%.2000s", args, err, diagnostics.String())
			}
			return out.String(), peak
		case <-time.After(2 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			var kib float64
			if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
				_, _ = fmt.Sscan(rest, &kib)
			}
			peak = max(peak, kib/1024)
		}
	}
}

// measure times a program, whose output must hold want so many times.
func (r rig) measure(want string, times int, stdin, program string, args ...string) {
	var highest float64
	for r.Loop() {
		out, peak := r.run(stdin, program, args...)
		if n := strings.Count(out, want); n != times {
			r.Fatalf("the output has %q %d times, want %d: %.200s", want, n, times, out)
		}
		highest = max(highest, peak)
	}
	r.ReportMetric(highest, "peak-MiB")
}

// BenchmarkGrowth runs each job at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "catena")
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/catena").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, job := range []struct {
		name string
		size int
		run  func(rig, int)
	}{
		{"turns", 500, turns}, {"sessions listed", 1000, sessionsListed}, {"map items", 10_000, mapItems},
		{"tasks checked", 1000, tasksChecked}, {"files searched", 10_000, filesSearched}, {"MB printed", 100, megabytesPrinted},
	} {
		for _, size := range []int{job.size, 10 * job.size} {
			b.Run(fmt.Sprintf("%s/%d", job.name, size), func(b *testing.B) { job.run(rig{b, binary, b.TempDir(), b.TempDir()}, size) })
		}
	}
}

// turns is one conversation in a 32k window, so it is compacted as it goes.
func turns(r rig, n int) {
	answer := "Answered. " + strings.Repeat("Some words. ", 20)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", answer)
	}))
	defer model.Close()
	r.run("", r.binary, "backend", "add", "mock", "--type", "openai", "--url", model.URL)
	r.measure("Answered.", n, strings.Repeat("Go on.\n", n), r.binary, "chat", "--new", "-m", "mock/model")
}

func sessionsListed(r rig, n int) {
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
	r.measure(`"id"`, n, "", r.binary, "sessions", "list", "--all", "--json")
}

func mapItems(r rig, n int) {
	r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 16,
	  "run": [{"id": "say", "handler": "tools", "tools": {"name": "echo"}}]}]}`)
	r.measure("item", n, strings.Repeat("item\n", n), r.binary, "run", "--chain", "chain.json", "--input-type", "lines")
}

func tasksChecked(r rig, n int) {
	var chain strings.Builder
	chain.WriteString(`{"tasks": [{"id": "t0", "handler": "noop", "next": "t1"}`)
	for i := 1; i < n-1; i++ {
		fmt.Fprintf(&chain, ",\n"+`{"id": "t%d", "handler": "prompt_to_string", "prompt_template": "Improve {{.t%d}}", "transition": {"branches": [
		  {"if": "len(output) > %[1]d", "goto": "end"}, {"operator": "default", "goto": "t%[3]d"}]}}`, i, i-1, i+1)
	}
	fmt.Fprintf(&chain, `, {"id": "t%d", "handler": "noop"}]}`, n-1)
	r.write("chain.json", chain.String())
	r.measure("warning", 0, "", r.binary, "check", "--strict", "chain.json")
}

func filesSearched(r rig, n int) {
	text := strings.Repeat("func handle(w http.ResponseWriter, r *http.Request) {}\n", 40)
	for i := range n {
		line := "// done\n"
		if i%1000 == 0 {
			line = "// FIXME\n"
		}
		r.write(fmt.Sprintf("src/d%d/f%d.go", i/100, i), text+line)
	}
	r.write("chain.json", `{"tasks": [{"id": "find", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "grep", "args": {"path": "src", "pattern": "FIXME"}}}]}`)
	r.Run("catena", func(b *testing.B) {
		rig{b, r.binary, r.home, r.dir}.measure("FIXME", n/1000, "", r.binary, "run", "--chain", "chain.json")
	})
	r.Run("ripgrep", func(b *testing.B) {
		if _, err := exec.LookPath("rg"); err != nil {
			b.Skip("ripgrep is not installed")
		}
		rig{b, r.binary, r.home, r.dir}.measure("FIXME", n/1000, "", "rg", "--line-number", "FIXME", "src")
	})
}

func megabytesPrinted(r rig, n int) {
	r.write("chain.json", fmt.Sprintf(`{"tasks": [
	  {"id": "print", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "yes | head -c %d000000"}}, "transition": {"on_failure": "why"}},
	  {"id": "why", "handler": "eval", "expr": "last_error"}]}`, n))
	r.measure("its output was cut", 1, "", r.binary, "run", "--auto", "--chain", "chain.json")
}
