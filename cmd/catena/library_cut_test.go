package main

import "testing"

func TestReviewFailsOnADiffThatWasCut(t *testing.T) {
	t.Parallel()
	const header = "diff --git a/a.py b/a.py\nindex 1234567..89abcde 100644\n--- a/a.py\n+++ b/a.py\n"
	s := newDiffSandbox(t)
	for _, diff := range []string{header, header + "@@ -1 +1,500 @@\n-x=1\n+x=2\n"} {
		s.wantRejected(s.gate(diff), "Files reviewed: 0 of 1.", "- a.py: the diff is cut short", "was not read")
	}
	s.wantRejected(s.gate(header+"@@ -0,0 +1,9 @@\n+BUG()\n"), "- a.py:1 (severity 5)", "cut short")
}

func TestReviewFailsOnCodeWithStrayBytes(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"run": "#!/bin/sh\nrun\n# \x00\xff\xfe\n", "a.py": "f() #\x00\xff\xfe\x00\xff\xfe\n"} {
		s := newDiffSandbox(t)
		s.startRepository()
		s.write(name, text)
		s.wantRejected(s.gate(""), "- "+name+": ", "was not read")
		s.git("add", "-A")
		s.wantRejected(s.gate(""), "- "+name+": ", "was not read")
	}
}
