//go:build unix

package shell

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

// A brand is a variable by which a program's descendants are known, in whatever session they are and
// whoever their parent has become. The name tells brands apart, so that a nested Catena adds to them.

var brandsGiven atomic.Int64

// brandPrefix starts all the brands of this process. The guard is told it.
var brandPrefix = sync.OnceValue(func() string {
	prefix := fmt.Sprintf("CATENA_CHILD_%016X_", rand.Uint64()) //nolint:gosec // it need only differ from the others
	theGuard().tell("brand", prefix)
	return prefix
})

// brand marks a command that is yet to start. killAll ends whatever has inherited the mark, where /proc shows that.
func brand(cmd *exec.Cmd) (killAll func()) {
	variable := fmt.Sprintf("%s%d=1", brandPrefix(), brandsGiven.Add(1))
	cmd.Env = append(cmd.Environ(), variable)
	return func() {
		// A process may fork between the listing and its end.
		for killed := map[int]bool{}; killBranded([]byte(variable), killed); {
		}
	}
}

func killBranded(variable []byte, killed map[int]bool) (foundMore bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if pid <= 0 || killed[pid] {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(env, variable) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			killed[pid], foundMore = true, true
		}
	}
	return foundMore
}
