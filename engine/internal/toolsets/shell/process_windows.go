package shell

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// isolate keeps the console's Ctrl-C from the command, and makes cancelling end its whole tree.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}

// killRest has nothing to do: taskkill gives no process a choice.
func killRest(*exec.Cmd) {}

// groupLives cannot tell, so a job ends with its first process.
func groupLives(*exec.Cmd) bool { return false }

func signalName(*os.ProcessState) string { return "" }
