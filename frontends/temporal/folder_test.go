package temporal

import (
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func TestAChainWithAFolderIsRefusedAtSubmission(t *testing.T) {
	for _, field := range []string{`"dir": "'api'"`, `"isolate": "worktree"`} {
		graph, findings := chains.Compile(chains.Source{Name: "c.json", Text: `{"tasks": [{"id": "outer", "handler": "chain", "run": [
			{"id": "inner", "handler": "chain", ` + field + `, "run": [{"id": "n", "handler": "noop"}]}]}]}`}, chains.Options{})
		if err := findings.Err(); err != nil {
			t.Fatal(err)
		}
		_, err := new(Client).Submit(t.Context(), Submission{Graph: graph})
		if err == nil || !strings.Contains(err.Error(), `c.json:2:4: task "inner"`) || !strings.Contains(err.Error(), "catena run") {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
