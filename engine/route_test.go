package engine

import "testing"

func TestALabelIsReadOnlyIfItStandsAlone(t *testing.T) {
	labels := []string{"safe", "unsafe", "not sure", "C++", "C", "v1.", "a", "A"}
	for reply, want := range map[string]string{
		"safe": "safe", "Unsafe.": "unsafe", `"safe"`: "safe", "**Safe**": "safe", "Label: safe": "safe", "**Answer:** unsafe": "unsafe",
		"The label is `safe`.": "safe", `{"label": "unsafe"}`: "unsafe", "```json\n\"safe\"\n```": "safe", "Not sure.": "not sure",
		"c++": "C++", "v1.": "v1.", "A": "A",
		"This is not safe.": "", "Not safe": "", "safe? No.": "", "safe?": "", "unsafe, not safe": "", "safe\nOr rather unsafe": "",
		`{"safe": false}`: "", `{"not": "safe"}`: "", "Not: safe": "", "!safe": "", "~~safe~~": "", "": "",
	} {
		if got, ok := readLabel(labels, reply); ok != (want != "") || ok && got != want {
			t.Errorf("%q is read as %q, %v; want %q", reply, got, ok, want)
		}
	}
}
