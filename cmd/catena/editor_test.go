//go:build unix

package main

import (
	"github.com/catena/catena/frontends/acp/acptest"
)

// launch starts `catena acp` for a scripted editor, and openEditor also initializes it.
func (s *sandbox) launch(flags ...string) *acptest.Editor {
	s.t.Helper()
	process := s.command(append([]string{"acp"}, flags...)...)
	process.Stderr = s.t.Output()
	stdin, err := process.StdinPipe()
	must(s.t, err)
	stdout, err := process.StdoutPipe()
	must(s.t, err)
	must(s.t, process.Start())
	return acptest.Connect(s.t, s.Project, acptest.Agent{
		Stdin: stdin, Stdout: stdout, Pid: process.Process.Pid,
		Stop: func() { _ = process.Process.Kill() }, // it may have exited
		Wait: func() int {
			_ = process.Wait() // the exit code tells
			return process.ProcessState.ExitCode()
		},
	})
}

func (s *sandbox) openEditor(offers string, flags ...string) *acptest.Editor {
	s.t.Helper()
	e := s.launch(flags...)
	e.Initialize(offers)
	return e
}
