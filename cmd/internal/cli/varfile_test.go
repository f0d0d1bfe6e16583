package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAVariablesFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a=b.txt")
	for saved, want := range map[string]string{
		"a=\nb": "a=\nb", "\xef\xbb\xbfa\r\nb\r\n": "a\nb", "\xff\xfea\x00\r\x00\n\x00b\x00": "a\nb", "a\n\n": "a\n", "caf\xe9": "",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		var flags RunFlags
		if err := flags.setVarFromFile("v=" + path); flags.Vars["v"] != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", saved, flags.Vars["v"], err)
		}
	}
}
