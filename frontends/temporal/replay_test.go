package temporal

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// The histories are released workers', and are never remade. If one does not
// replay, an upgrade would break running workflows: tie the change to a new formatVersion.
func TestStoredHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/histories/*/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("no histories")
	}
	replayer := worker.NewWorkflowReplayer()
	registerWorkflows(replayer)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		text, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
		if err != nil {
			t.Fatal(err)
		}
		id, _, _ := strings.Cut(filepath.Base(path), "_")
		options := worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}}
		if err := replayer.ReplayWorkflowHistoryWithOptions(quiet, history, options); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
