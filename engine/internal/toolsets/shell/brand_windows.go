package shell

import "os/exec"

// brand does nothing, as Windows has no sessions for a child to leave.
func brand(*exec.Cmd) (killAll func()) { return func() {} }
