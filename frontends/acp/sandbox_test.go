//go:build unix

package acp_test

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/acp"
	"github.com/catena/catena/frontends/acp/acptest"
	"github.com/catena/catena/frontends/report"
)

// TestMain keeps the agents away from the real user's files, keys and Ollama.
func TestMain(m *testing.M) {
	user, err := os.MkdirTemp("", "catena-user")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(user)
	noOllama := mockmodel.StartDead()
	defer noOllama.Close()
	env := map[string]string{"HOME": user, "OLLAMA_HOST": noOllama.URL, "PATH": os.Getenv("PATH"), "TMPDIR": os.TempDir()}
	os.Clearenv()
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// A sandbox is a home, a project folder and a model server of one test's own.
type sandbox struct {
	t             *testing.T
	Home, Project string
	Model         *mockmodel.Server
}

// newSandbox gives a home whose default model is the mock, as the OpenAI backend "mock".
func newSandbox(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	s := newEmptySandbox(t, replies...)
	s.addBackend("mock", "openai", s.Model.URL+"/v1")
	must(t, config.Folder{Dir: s.Home}.Update(func(c *config.Config) error {
		return c.Set(config.DefaultModel, "mock/"+mockmodel.Model, "")
	}))
	return s
}

// newEmptySandbox gives a home in which nothing is configured.
func newEmptySandbox(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &sandbox{t: t, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "project"), Model: mockmodel.Start(replies...)}
	t.Cleanup(s.Model.Close)
	must(t, os.Mkdir(s.Project, 0o700))
	return s
}

func (s *sandbox) addBackend(name, kind, url string) {
	s.t.Helper()
	must(s.t, config.Folder{Dir: s.Home}.Update(func(c *config.Config) error {
		c.Backends = append(c.Backends, config.Backend{Name: name, Type: kind, URL: url})
		return nil
	}))
}

// An option does what a flag of `catena acp` does.
type option func(*session.Options)

func auto(o *session.Options) { o.Auto = true }

func withChain(path string) option  { return func(o *session.Options) { o.Chain = path } }
func withPolicy(path string) option { return func(o *session.Options) { o.Policy = path } }
func withModel(name string) option  { return func(o *session.Options) { o.Model = name } }

func withVar(name, value string) option {
	return func(o *session.Options) { o.Vars = map[string]string{name: value} }
}

// launch serves an editor over pipes. Each agent opens the home anew, as a process would.
func (s *sandbox) launch(options ...option) *acptest.Editor {
	s.t.Helper()
	opts := acp.Options{Session: session.Options{Dir: s.Project, Purpose: config.ForEditor, Commands: []session.Command{report.ShareCommand()}}}
	for _, set := range options {
		set(&opts.Session)
	}
	in, stdin, err := os.Pipe()
	must(s.t, err)
	stdout, out, err := os.Pipe()
	must(s.t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		home := session.OpenAt(s.Home)
		err := acp.Serve(ctx, home, in, out, opts)
		served <- errors.Join(err, home.Close(), in.Close(), out.Close())
	}()
	return acptest.Connect(s.t, s.Project, acptest.Agent{Stdin: stdin, Stdout: stdout, Stop: stop, Wait: func() int {
		defer stdin.Close()
		defer stdout.Close()
		if err := <-served; err != nil {
			s.t.Errorf("the agent ended with: %v", err)
			return 1
		}
		return 0
	}})
}

func (s *sandbox) openEditor(offers string, options ...option) *acptest.Editor {
	s.t.Helper()
	e := s.launch(options...)
	e.Initialize(offers)
	return e
}

// openStrictEditor opens an editor whose frames are all validated when the test ends.
func (s *sandbox) openStrictEditor(offers string, options ...option) *acptest.Editor {
	s.t.Helper()
	e := s.openEditor(offers, options...)
	s.t.Cleanup(e.CheckSchema)
	return e
}

// restart ends a thread's agent, and loads the thread in a new one.
func (s *sandbox) restart(th acptest.Thread, offers string) (acptest.Thread, acptest.View) {
	s.t.Helper()
	th.HangUp()
	return s.openStrictEditor(offers).Load(th.ID)
}

// write saves a file in the project and returns its absolute path.
func (s *sandbox) write(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Project, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// read returns a file of the project, or "" if there is none.
func (s *sandbox) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Project, name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		s.t.Fatal(err)
	}
	return string(data)
}

// told returns the newest message of the model's nth request, counted from 1.
func (s *sandbox) told(n int) string {
	s.t.Helper()
	requests := s.Model.Requests()
	if len(requests) < n {
		s.t.Fatalf("the model got %d requests, want at least %d", len(requests), n)
	}
	return requests[n-1].Last().Content
}

// remembers says whether the model's latest request holds a text.
func (s *sandbox) remembers(text string) bool {
	requests := s.Model.Requests()
	return strings.Contains(string(requests[len(requests)-1].Body), text)
}
