package temporal

import (
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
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
	stored := converter.ExternalStorage{Drivers: []converter.StorageDriver{&parcels{temporal: storedParcels{}}}}
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{ExternalStorage: stored})
	if err != nil {
		t.Fatal(err)
	}
	registerWorkflows(replayer)
	for _, path := range paths {
		history, err := readHistory(path)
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

func readHistory(path string) (*historypb.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return client.HistoryFromJSON(text, client.HistoryJSONOptions{})
}

// storedParcels is a server that has the stored histories' parcels.
type storedParcels struct{ client.Client }

func (storedParcels) GetWorkflowHistory(_ context.Context, id, _ string, _ bool, _ enums.HistoryEventFilterType) client.HistoryEventIterator {
	history, err := readHistory("testdata/histories/v1-parcels/parcels/" + id + ".json.gz")
	return firstEvent{history, err}
}

type firstEvent struct {
	history *historypb.History
	err     error
}

func (firstEvent) HasNext() bool { return true }

func (e firstEvent) Next() (*historypb.HistoryEvent, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.history.GetEvents()[0], nil
}
