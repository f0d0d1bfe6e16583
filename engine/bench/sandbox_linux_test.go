package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkSandbox reports what --sandbox adds to each command of the built program, in repositories of two sizes.
func BenchmarkSandbox(b *testing.B) {
	catena := buildCatena(b)
	for _, folders := range []int{100, 3000} {
		b.Run(fmt.Sprint(folders, " folders"), func(b *testing.B) {
			r := rig{b, catena, b.TempDir(), b.TempDir()}
			for i := range folders {
				r.write(fmt.Sprintf("src/%d/%d/file.go", i%50, i), "")
			}
			r.write(".env", "A=1")
			r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 1, "run": [
			  {"id": "clock", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo at $EPOCHREALTIME in ${CATENA_SANDBOX:-0}"}}}]}]}`)
			r.run("", "git", "init", "-q")
			var plain, confined []time.Duration
			for b.Loop() {
				plain = append(plain, r.commandTimes("--auto", "0")...)
				confined = append(confined, r.commandTimes("--sandbox", "1")...)
			}
			slices.Sort(plain)
			slices.Sort(confined)
			middle := len(plain) / 2
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(plain[middle].Seconds()*1000, "plain-ms")
			b.ReportMetric((confined[middle]-plain[middle]).Seconds()*1000, "added-ms")
			b.ReportMetric((confined[0]-plain[0]).Seconds()*1000, "least-added-ms") // which other load disturbs less
		})
	}
}

// commandTimes gives the times from each command of a run to the next, by the commands' own clock.
// They thus hold all that is done for a command: the policy, the journal, planning, the start and the end.
func (r rig) commandTimes(flag, inSandbox string) (times []time.Duration) {
	const commands = 101
	out, _ := r.run(strings.Repeat("item\n", commands), r.catena, "run", flag, "--chain", "chain.json", "--input-type", "lines")
	clocks := regexp.MustCompile(`at (\d+)\.(\d{6}) in `+inSandbox).FindAllStringSubmatch(out, -1)
	if len(clocks) != commands {
		r.Fatalf("%d commands ran as %s asks, want %d: %.500s", len(clocks), flag, commands, out)
	}
	var last int64
	for i, clock := range clocks {
		micros, err := strconv.ParseInt(clock[1]+clock[2], 10, 64)
		check(r.B, err)
		if i > 0 {
			times = append(times, time.Duration(micros-last)*time.Microsecond)
		}
		last = micros
	}
	return times
}
