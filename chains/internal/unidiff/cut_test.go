package unidiff

import "testing"

func TestADiffThatLacksLinesIsCut(t *testing.T) {
	const (
		start   = "diff --git a/x b/x\n"
		header  = start + "index 1234567..89abcde 100644\n--- a/x\n+++ b/x\n"
		renamed = "rename from x\nrename to y\n"
	)
	for text, want := range map[string]bool{
		header:                                       true,
		header + header + change:                     true,
		header + "@@ -1 +1,500 @@\n-a\n+b\n":         true,
		header + "@@ -1 +1,2 @@\n-a\n" + change:      true,
		header + "@@ -1 +1,9 @@\n-a\n[cut]\n":        true,
		header + change + "@@ -9,":                   true,
		header + change + "diff --gi":                true,
		header + change + "--- y\n+++ y\n":           true,
		start + "new file mode 100644\nindex 0..1\n": true,
		start + "similarity index 90%\n" + renamed:   true,

		header + change: false,
		header + change + "\\ No newline at end of file\n":     false,
		header + change + "-- \n2.39.5\n\n":                    false,
		header + "@@ -1 +1 @@\n--- a\n+++ b\n":                 false,
		header + "@@ -1,2 +1,2 @@\nk=[-a-]{+b+}\n c\n":         false,
		header + "@@ -1,2 +1,2 @@\n- a {+b+}\n- c\n":           false,
		start + "old mode 100644\nnew mode 100755\n":           false,
		start + "new file mode 100644\nindex 0000000..e69de29": false,
		start + "similarity index 100%\n" + renamed:            false,
		"diff --cc x\nindex 1,2..3\n--- a/x\n+++ b/x\n":        false,
	} {
		if got := parse(t, text).Files[0].Cut; got != want {
			t.Errorf("Cut is %t for\n%s", got, text)
		}
	}
}
