//go:build unix

package shell

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// guardScript keeps a list of running commands, which its input adds to and
// takes from. That input ends when Catena does, however it dies, and the script
// then does for each command what signalTree would, and for all that has a brand. To a "?" it answers with a line.
const guardScript = `
list=' '
while read -r change id; do
	case $change in
	+) list="$list$id " ;;
	-) case $list in *" $id "*) list="${list%% $id *} ${list#* $id }" ;; esac ;;
	brand) brand=$id ;;
	\?) echo ;;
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
	[ -z "$brand" ] || for file in $(grep -ls "$brand" /proc/[0-9]*/environ); do
		file=${file#/proc/}
		kill -s $name ${file%/*}
	done
}
[ "$list" = ' ' ] || { signal TERM; sleep 1; signal KILL; }
`

// A guard is the process that runs guardScript. A nil guard does nothing.
type guard struct {
	input, output *os.File

	mu   sync.Mutex // held from a question to its answer
	lost time.Time  // when it was found to have ended
}

// theGuard starts the one guard of this process. It is nil on a system with no shell.
var theGuard = sync.OnceValue(func() *guard {
	stdin, input, errIn := os.Pipe()
	output, stdout, errOut := os.Pipe()
	defer func() { _, _ = stdin.Close(), stdout.Close() }()
	cmd := exec.Command("/bin/sh", "-c", guardScript, "catena-guard")
	cmd.Stdin, cmd.Stdout, cmd.Dir, cmd.Env = stdin, stdout, "/", []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // an editor kills Catena's whole group
	if errIn != nil || errOut != nil || cmd.Start() != nil {
		_, _ = input.Close(), output.Close()
		return nil
	}
	g := &guard{input: input, output: output}
	go awaitGuard(cmd, g)
	return g
})

// awaitGuard lasts as long as the process, unless someone kills the guard.
func awaitGuard(cmd *exec.Cmd, g *guard) {
	_ = cmd.Wait()
	g.lostAt()
}

// tell ignores a guard that is gone, since a command is still worth running.
func (g *guard) tell(words ...any) {
	if g != nil {
		_, _ = fmt.Fprintln(g.input, words...)
	}
}

// lostAt returns when the guard was first found to have ended, or the zero time.
// It asks, because a process that has been sent a fatal signal never answers
// again, though it may take a while to end.
func (g *guard) lostAt() time.Time {
	if g == nil {
		return time.Time{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lost.IsZero() {
		g.tell("?")
		_ = g.output.SetReadDeadline(time.Now().Add(killedHold)) // someone may have suspended it
		if _, err := g.output.Read(make([]byte, 1)); err != nil {
			g.lost = time.Now()
		}
	}
	return g.lost
}

func guardKilledSince(start time.Time) bool { return theGuard().lostAt().After(start) }

// startGuarded starts a command that dies with Catena, until it is released.
func startGuarded(cmd *exec.Cmd) (release func(), err error) {
	g := theGuard()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g.tell("+", cmd.Process.Pid)
	return func() { g.tell("-", cmd.Process.Pid) }, nil
}
