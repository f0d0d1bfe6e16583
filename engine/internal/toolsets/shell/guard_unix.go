//go:build unix

package shell

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// guardScript keeps a list of running commands, which its input adds to and
// takes from. That input ends when Catena does, however it dies, and the script
// then does for each command what signalTree would.
const guardScript = `
list=' '
while read -r change id; do
	case $change in
	+) list="$list$id " ;;
	-) case $list in *" $id "*) list="${list%% $id *} ${list#* $id }" ;; esac ;;
	esac
done
signal() {
	name=$1
	for id in $list; do kill -s $name -- -$id; done
	for file in /proc/[0-9]*/stat; do
		read -r stat <"$file" || continue
		set -- ${stat##*) }
		case $list in *" $4 "*) [ "$3" = "$4" ] || kill -s $name ${stat%% *} ;; esac
	done
}
[ "$list" = ' ' ] || { signal TERM; sleep 1; signal KILL; }
`

// guardInput starts the one guard of this process. It is nil on a system with no shell.
var guardInput = sync.OnceValue(func() *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer func() { _ = r.Close() }()
	guard := exec.Command("/bin/sh", "-c", guardScript, "catena-guard")
	guard.Stdin, guard.Dir, guard.Env = r, "/", []string{"PATH=" + os.Getenv("PATH")}
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // an editor kills Catena's whole group
	if guard.Start() != nil {
		_ = w.Close()
		return nil
	}
	go awaitGuard(guard)
	return w
})

// awaitGuard lasts as long as the process, unless someone kills the guard.
func awaitGuard(guard *exec.Cmd) { _ = guard.Wait() }

// startGuarded starts a command that dies with Catena, until it is released.
func startGuarded(cmd *exec.Cmd) (release func(), err error) {
	guard := guardInput()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// A command is still worth running if the guard is gone.
	_, _ = fmt.Fprintln(guard, "+", cmd.Process.Pid)
	return func() { _, _ = fmt.Fprintln(guard, "-", cmd.Process.Pid) }, nil
}
