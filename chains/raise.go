package chains

// checkExitCode warns of the codes to which the programs give a meaning of their own.
func (s *stepDraft) checkExitCode() {
	taken := map[int]string{2: "bad usage", 3: "a run that waits for an answer", 4: "a run in which some items failed"}
	switch pointer := s.pointer + "/exit_code"; {
	case s.ExitCode != 0 && s.OnFailure != nil:
		s.warnf(pointer, `remove "on_failure", so that the error ends the run`, `"exit_code" has no effect on a task whose failure is handled`)
	case taken[s.ExitCode] != "":
		s.warnf(pointer, "use 1, or a code from 5 to 125", "a script cannot tell exit code %d from that of %s", s.ExitCode, taken[s.ExitCode])
	}
}
