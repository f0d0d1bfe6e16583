package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/llm/mockmodel/story"
)

// TestMain puts the real program on PATH as "catena", for every test here.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"catena": watchedMain, "mcp-peer": mcpPeer, "acp-peer": acpPeer})
}

func TestScripts(t *testing.T) { story.Run(t, "testdata/script", os.Getenv("PATH")) }

// patience bounds a wait that only a fault makes long.
const patience = 90 * time.Second

// A sandbox is a scratch user, with a project folder and a model server.
type sandbox struct {
	t *testing.T
	// Home is $CATENA_HOME. Project is the working folder, with links resolved.
	Home, Project string
	Env           []string
	Model         *mockmodel.Server
}

// newSandbox gives a user whose default model is the mock, as the OpenAI backend "mock".
func newSandbox(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	s := newEmptySandbox(t, replies...)
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL+"/v1")
	s.mustRun("config", "set", "default-provider", "mock")
	s.mustRun("config", "set", "default-model", mockmodel.Model)
	return s
}

// newEmptySandbox gives a user who has configured nothing and runs no Ollama.
func newEmptySandbox(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	user := filepath.Join(root, "user")
	s := &sandbox{t: t, Home: filepath.Join(user, ".catena"), Project: filepath.Join(root, "project"), Model: mockmodel.Start(replies...)}
	t.Cleanup(s.Model.Close)
	if err := errors.Join(os.Mkdir(user, 0o700), os.Mkdir(s.Project, 0o700)); err != nil {
		t.Fatal(err)
	}
	s.Env = append(story.UserEnv(user, t.Cleanup), "PATH="+os.Getenv("PATH"), "SYSTEMROOT="+os.Getenv("SYSTEMROOT"), "GOCOVERDIR="+os.Getenv("GOCOVERDIR"))
	return s
}

// command prepares the program to run in the project. It is killed when the test ends.
func (s *sandbox) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "catena", args...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	return cmd
}

type outcome struct {
	Stdout, Stderr string
	Code           int
}

// run runs the program to its end, with stdin piped in unless it is empty.
func (s *sandbox) run(stdin string, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// mustRun returns the stdout of a command that has to succeed.
func (s *sandbox) mustRun(args ...string) string {
	s.t.Helper()
	got := s.run("", args...)
	if got.Code != 0 {
		s.t.Fatalf("catena %s: exit code %d\n%s%s", strings.Join(args, " "), got.Code, got.Stdout, got.Stderr)
	}
	return got.Stdout
}

// runTasks runs a chain of these tasks unattended.
func (s *sandbox) runTasks(tasks string, args ...string) outcome {
	s.t.Helper()
	return s.run("", append([]string{"run", "--auto", "--chain", s.write("chain.json", `{"tasks": [`+tasks+`]}`)}, args...)...)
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
