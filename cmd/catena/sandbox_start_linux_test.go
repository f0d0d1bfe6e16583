package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Each command in the sandbox starts the program twice, so it pays for every init that comes before the sandbox's own.
func TestTheSandboxTakesOverBeforeCostlyInits(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	traced := regexp.MustCompile(`(?m)^init (\S+) @.* (\d+) bytes, \d+ allocs$`)
	costly := regexp.MustCompile(`^(regexp|net|charm\.land/.*|gorm\.io/.*|.*/(chroma/v3.*|goldmark|gopher-lua|ultraviolet))$`)
	for flag, most := range map[string]struct{ inits, bytes int }{
		"--catena-sandbox":        {40, 64 << 10},
		"--catena-sandbox-warden": {130, 640 << 10},
	} {
		cmd := exec.CommandContext(t.Context(), self, flag)
		cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
		output, _ := cmd.CombinedOutput() // without a plan it fails, from within its init
		wantIn(t, string(output), "init runtime @", flag+" is for Catena's own use")
		var bytes int
		var before []string
		for _, init := range traced.FindAllStringSubmatch(string(output), -1) {
			if costly.MatchString(init[1]) {
				t.Errorf("%s comes after the init of %s", flag, init[1])
			}
			n, err := strconv.Atoi(init[2])
			must(t, err)
			bytes, before = bytes+n, append(before, init[1]+" "+init[2])
		}
		if len(before) == 0 || len(before) > most.inits || bytes > most.bytes {
			t.Errorf("%s comes after %d inits that take %d bytes, want at most %d and %d:\n%s", flag, len(before), bytes, most.inits, most.bytes, strings.Join(before, "\n"))
		}
	}
}
