package temporal

import (
	"os"
	"testing"
)

func TestAgentsAndPromptFilesNeedNoFileOnTheWorker(t *testing.T) {
	for _, cramped := range []bool{false, true} {
		r := newRig(t)
		r.cramped = cramped
		prompt := r.write("prompt.tmpl", "read {{.input}}\n")
		agent := r.write("reader.md", "---\ndescription: Reads\ntools: Read\n---\nRead.\n")
		graph := r.load(r.write("chain.json", `{"tasks": [
			{"id": "own", "handler": "agent", "prompt_template": {"file": "prompt.tmpl"}, "execute_config": {"tools": ["local_fs"]}, "next": "each"},
			{"id": "each", "handler": "map", "over": "['read note.txt', tasks.own]", "run": "./reader.md"}]}`))
		r.check(os.Remove(prompt))
		r.check(os.Remove(agent))
		if got := r.run(Submission{Graph: graph, Input: "note.txt"}); got.Text != `["saw: the note","re: saw: the note"]` {
			t.Errorf("cramped is %v: %q, with the error %q", cramped, got.Text, got.Error)
		}
	}
}
