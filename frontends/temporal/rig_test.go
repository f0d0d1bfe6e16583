package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/worker"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// A rig is a home, a project and a model, for runs in the SDK's test environment.
type rig struct {
	*testing.T
	home     *session.Home
	opts     session.Options
	requests atomic.Int32
	// mended lets the model answer what starts with "frail".
	mended atomic.Bool
	// cramped makes the run continue as new as often as it can.
	cramped bool
	// prepare, if set, sees the environment of each workflow before that starts.
	prepare   func(*testsuite.TestWorkflowEnvironment)
	continued int
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, home: session.OpenAt(t.TempDir()), opts: session.Options{Dir: t.TempDir(), Purpose: config.ForRun, Auto: true, Model: "mock/m"}}
	t.Cleanup(func() { r.check(r.home.Close()) })
	model := httptest.NewServer(http.HandlerFunc(r.serveModel))
	t.Cleanup(model.Close)
	r.check(r.home.Config().Update(func(c *config.Config) error {
		c.Backends = append(c.Backends, config.Backend{Name: "mock", Type: "openai", URL: model.URL + "/v1"})
		return nil
	}))
	r.write("note.txt", "the note")
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.opts.Dir, name)
	r.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// marks is what the chains' commands have left behind.
func (r *rig) marks() string {
	data, _ := os.ReadFile(filepath.Join(r.opts.Dir, "marks"))
	return string(data)
}

// serveModel does as the last message says, or else echoes it.
func (r *rig) serveModel(w http.ResponseWriter, req *http.Request) {
	var body struct {
		Messages []struct{ Role, Content string }
	}
	if json.NewDecoder(req.Body).Decode(&body) != nil || len(body.Messages) == 0 {
		http.NotFound(w, req)
		return
	}
	r.requests.Add(1)
	last := body.Messages[len(body.Messages)-1]
	delta := fmt.Sprintf(`{"content": %q}`, "re: "+last.Content)
	switch path, reads := strings.CutPrefix(last.Content, "read "); {
	case last.Role == "tool":
		delta = fmt.Sprintf(`{"content": %q}`, "saw: "+last.Content)
	case strings.HasPrefix(last.Content, "repeat "):
		delta = fmt.Sprintf(`{"content": %q}`, body.Messages[max(len(body.Messages)-2, 0)].Content)
	case reads:
		delta = fmt.Sprintf(`{"tool_calls": [{"id": "c", "function": {"name": "read_file", "arguments": %q}}]}`, fmt.Sprintf(`{"path": %q}`, path))
	case strings.HasPrefix(last.Content, "call "):
		delta = fmt.Sprintf(`{"tool_calls": [%s]}`, toolCalls(strings.TrimPrefix(last.Content, "call ")))
	case last.Content == "fail", strings.HasPrefix(last.Content, "frail") && !r.mended.Load():
		http.Error(w, `{"error": {"message": "refused"}}`, http.StatusBadRequest)
		return
	case last.Content == "hang":
		<-req.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": %s, \"finish_reason\": \"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

// toolCalls reads a JSON list of [name, arguments].
func toolCalls(list string) string {
	var pairs [][2]json.RawMessage
	_ = json.Unmarshal([]byte(list), &pairs)
	calls := make([]string, len(pairs))
	for i, pair := range pairs {
		calls[i] = fmt.Sprintf(`{"index": %d, "id": "c%[1]d", "function": {"name": %s, "arguments": %q}}`, i, pair[0], pair[1])
	}
	return strings.Join(calls, ",")
}

func (r *rig) load(path string) *chains.Graph {
	r.Helper()
	graph, _, err := r.home.LoadChain(path, config.ForRun, r.opts.Dir)
	r.check(err)
	return graph
}

func (r *rig) worker() *worker.Worker {
	w, _, err := worker.New(r.home.Config(), worker.Options{
		Dir: r.opts.Dir, Policy: r.opts.Policy, Model: worker.ModelChoice{Model: r.opts.Model}, Auto: r.opts.Auto,
	})
	r.check(err)
	r.Cleanup(w.Close)
	return w
}

// run takes a chain through all the workflows that it needs.
func (r *rig) run(s Submission) report {
	r.Helper()
	j, input, err := s.encode("run")
	r.check(err)
	return r.runFrom(j, input, nil)
}

func (r *rig) runFrom(j job, input []byte, past *memory) (ended report) {
	r.Helper()
	var err error
	effects := r.worker()
	for ; ; r.continued++ {
		env := newEnvironment()
		activities{worker: effects}.register(env, env, env)
		env.SetContinueAsNewSuggested(r.cramped)
		if r.prepare != nil {
			r.prepare(env)
		}
		env.ExecuteWorkflow(runWorkflow, j, input, past)
		next, continues := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
		if !continues {
			if cause := env.GetWorkflowError(); cause != nil {
				ended, err = reportIn(errors.Unwrap(cause))
			} else {
				err = env.GetWorkflowResult(&ended)
			}
			r.check(err)
			return ended
		}
		past = nil
		r.check(converter.GetDefaultDataConverter().FromPayloads(next.Input, &j, &input, &past))
	}
}

func (r *rig) runText(chain string) report {
	r.Helper()
	return r.run(Submission{Graph: r.load(r.write("chain.json", chain)), Input: ""})
}

func newEnvironment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	registerWorkflows(env)
	return env
}
