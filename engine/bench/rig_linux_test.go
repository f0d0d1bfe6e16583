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
)

// A rig runs programs in a project and a home of its own.
type rig struct {
	*testing.B
	catena, home, dir string
}

func (r rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	check(r.B, os.MkdirAll(filepath.Dir(path), 0o700))
	check(r.B, os.WriteFile(path, []byte(text), 0o600))
}

// serveModel adds the backend "mock", which answers each request with one delta of OpenAI's protocol.
func (r rig) serveModel(delta func(request []byte) string) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		request, _ := io.ReadAll(req.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices": [{"delta": %s, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n", delta(request))
	}))
	r.Cleanup(model.Close)
	r.run("", r.catena, "backend", "add", "mock", "--type", "openai", "--url", model.URL)
}

// A cost is what one run of a program took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// run returns what a program printed. The kernel's own account of a child's
// memory starts from the parent's size, so this watches /proc.
func (r rig) run(stdin string, command ...string) (stdout string, spent cost) {
	var out, diagnostics bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &out, &diagnostics
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "CATENA_HOME=" + r.home}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	started := time.Now()
	check(r.B, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				r.Fatalf("%v: %v\n%.2000s", command, err, diagnostics.String())
			}
			spent.wall, spent.cpu = time.Since(started), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return out.String(), spent
		case <-time.After(2 * time.Millisecond):
			spent.peakMiB = max(spent.peakMiB, peakMiB(cmd.Process.Pid))
		}
	}
}

func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // the process may just have ended
	var kib float64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

// measure reports a program's mean times and its highest memory. Its output must hold want so many times.
func (r rig) measure(want string, times int, stdin string, command ...string) (mean cost) {
	for r.Loop() {
		out, spent := r.run(stdin, command...)
		if n := strings.Count(out, want); n != times {
			r.Fatalf("the output has %q %d times, want %d: %.200s", want, n, times, out)
		}
		mean = cost{mean.wall + spent.wall, mean.cpu + spent.cpu, max(mean.peakMiB, spent.peakMiB)}
	}
	mean.wall, mean.cpu = mean.wall/time.Duration(r.N), mean.cpu/time.Duration(r.N)
	r.ReportMetric(0, "ns/op")
	r.ReportMetric(mean.wall.Seconds()*1000, "ms")
	r.ReportMetric(mean.cpu.Seconds()*1000, "ms-cpu")
	r.ReportMetric(mean.peakMiB, "peak-MiB")
	return mean
}

// compare reports a cost as a multiple of another, if that one was measured.
func (r rig) compare(spent, base cost, unit string) {
	if base.wall > 0 {
		r.ReportMetric(float64(spent.wall)/float64(base.wall), unit)
	}
}

func buildCatena(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "catena")
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/catena").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}
