package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachCopyOfABuiltinHasPromptFilesOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.mustRun("trust")
	for _, name := range []string{"strict", "lax"} {
		prompt := "prompts/" + name + "-instruction.md"
		path := filepath.Join(s.Project, ".catena", "chains", prompt)
		wantParts(t, s.mustRun("chain", "new", name, "--from", "review"), path)
		wantParts(t, s.read(".catena/chains/"+name+".json"), `{ "file": "`+prompt+`" }`)
		must(t, os.WriteFile(path, []byte("Be "+name+"."), 0o600))
	}
	s.mustRun("check", "--strict")

	s.mustRun("run", "--chain", "strict", "--input", newFileDiff("a.py", "fine"))
	if sent := string(s.Model.Requests()[0].Body); !strings.Contains(sent, "Be strict.") {
		t.Errorf("the request is %s", sent)
	}
}
