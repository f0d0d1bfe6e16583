package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/llm/mockmodel/story"
	"github.com/catena/catena/engine/session"
)

// TestStories holds the chain language to what a user of the built program sees.
func TestStories(t *testing.T) {
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../cmd/catena").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	story.Run(t, "testdata/story", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// A rig runs the interpreter on its real Host: a journal, a project's folder and a model server.
type rig struct {
	t     *testing.T
	Model *mockmodel.Server
	home  *session.Home
	dir   string
	// latest is the session of the latest run, and notices are what that has told the person.
	latest  *session.Session
	notices []string
}

func newRig(t *testing.T, replies ...mockmodel.Reply) *rig {
	t.Helper()
	folder := config.Folder{Dir: t.TempDir()}
	r := &rig{t: t, Model: mockmodel.Start(replies...), home: session.OpenAt(folder.Dir), dir: t.TempDir()}
	t.Cleanup(r.Model.Close)
	t.Cleanup(func() { r.check(r.home.Close()) })
	r.check(folder.Update(func(c *config.Config) error {
		c.Backends = []config.Backend{{Name: "mock", Type: "openai", URL: r.Model.URL + "/v1"}}
		return c.Set(config.DefaultModel, "mock/"+mockmodel.Model, "")
	}))
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// write saves a file in the project and returns its path.
func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// runTasks runs a chain of these tasks unattended, on an input or none.
func (r *rig) runTasks(tasks string, input ...any) outcome {
	r.t.Helper()
	return r.run(session.Options{Chain: r.write("chain.json", `{"tasks": [`+tasks+`]}`), Auto: true}, append(input, "")[0])
}

func (r *rig) run(opts session.Options, input any) outcome {
	r.t.Helper()
	opts.Dir, opts.Purpose = r.dir, config.ForRun
	opts.Show = func(record session.Record) {
		if notice, ok := record.Event.(engine.Noticed); ok {
			r.notices = append(r.notices, notice.Text)
		}
	}
	var err error
	r.latest, err = r.home.NewSession(opts)
	r.check(err)
	return r.outcomeOf(r.latest.Run(r.t.Context(), input))
}

func (r *rig) resume() outcome { return r.outcomeOf(r.latest.Resume(r.t.Context())) }

type outcome struct {
	session.Result
	// said is all that a person would be told: the output, notices, questions and the error.
	said string
}

func (r *rig) outcomeOf(result session.Result, err error) outcome {
	said := append(r.notices, result.Text, result.Failures.String(), fmt.Sprint(err))
	r.notices = nil
	for _, open := range result.Waiting {
		if verdict := open.Question.Verdict; verdict != nil {
			said = append(said, verdict.Action.Title)
		}
	}
	return outcome{result, strings.Join(said, "\n")}
}

func (o outcome) expect(t *testing.T, want engine.Outcome, texts ...string) {
	t.Helper()
	if o.Run == "" || o.Outcome != want {
		t.Fatalf("the run %q is %s, want %s:\n%s", o.Run, o.Outcome, want, o.said)
	}
	for _, text := range texts {
		if !strings.Contains(o.said, text) {
			t.Errorf("%q is not in:\n%s", text, o.said)
		}
	}
}
