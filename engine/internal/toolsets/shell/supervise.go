package shell

import "os/exec"

// Supervise starts a long-lived program, made by [exec.CommandContext], whose
// whole process tree ends with it, with its context, and with Catena.
func Supervise(cmd *exec.Cmd) (wait func() error, err error) {
	isolate(cmd)
	cmd.WaitDelay = grace
	release, err := startGuarded(cmd)
	if err != nil {
		return nil, err
	}
	return func() error {
		defer release()
		defer killRest(cmd)
		return cmd.Wait()
	}, nil
}

// SuperviseAll is [Supervise] for a program that gives its children sessions of their own, as agents do with their commands.
func SuperviseAll(cmd *exec.Cmd) (wait func() error, err error) {
	killAll := brand(cmd)
	waitForTree, err := Supervise(cmd)
	if err != nil {
		return nil, err
	}
	return func() error {
		defer killAll()
		return waitForTree()
	}, nil
}
