package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/schemas"
)

func TestContenoxChainsCheckAndRun(t *testing.T) {
	t.Parallel()
	// Contenox's own files lie beside a developer's checkout, and ours are always there.
	own, _ := filepath.Glob("../../engine/testdata/contenox/*.json")
	theirs, _ := filepath.Glob("../../../shared/corpus/contenox/chains/*.json")
	if len(own) == 0 {
		t.Fatal("there are no chains in Contenox's dialects")
	}
	for _, file := range slices.Concat(own, theirs) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			path, err := filepath.Abs(file)
			if err != nil {
				t.Fatal(err)
			}
			runContenoxChain(t, path)
		})
	}
}

func runContenoxChain(t *testing.T, file string) {
	const content = "only the file says this"
	s := newEmptySandbox(t)
	s.write("notes.txt", content)
	s.Model.Answer(readThenAnswer)
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL+"/v1")
	s.mustRun("check", file)

	got := s.run("", "run", "--chain", file, "-m", "mock/"+mockmodel.Model, "--auto", "What is in notes.txt?")
	grantsFiles, missing := toolsOf(t, file)
	excused := missing != "" && got.Code == 1 && strings.Contains(got.Stderr, missing)
	if !excused && (got.Code != 0 || got.Stdout == "") {
		t.Fatalf("run: %+v", got)
	}
	requests := s.Model.Requests()
	if len(requests) == 0 && !excused {
		t.Error("the model was never asked")
	}
	sawFile := slices.ContainsFunc(requests, func(r mockmodel.Request) bool {
		return r.Last().Role == "tool" && strings.Contains(r.Last().Content, content)
	})
	if sawFile != grantsFiles {
		t.Errorf("the chain grants the file tools: %v; the model got the file: %v", grantsFiles, sawFile)
	}
}

// readThenAnswer reads a file where it can. Its answer, 5, also suits the tasks that want a number.
func readThenAnswer(r mockmodel.Request) mockmodel.Reply {
	hasRead := slices.ContainsFunc(r.Messages, func(m mockmodel.Message) bool { return m.Role == "tool" })
	if _, offered := r.Tool("read_file"); offered && !hasRead {
		return mockmodel.Use("read_file", `{"path": "notes.txt"}`)
	}
	return mockmodel.Say("5")
}

// toolsOf tells whether a chain offers a model the file tools, and which toolset it calls that is not built in.
func toolsOf(t *testing.T, file string) (grantsFiles bool, missing string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	graph, found := chains.Compile(chains.Source{Name: file, Text: string(text)}, chains.Options{})
	if graph == nil {
		t.Fatal(found)
	}
	builtIn := []string{schemas.FilesToolset, schemas.ShellToolset, schemas.WebToolset, schemas.EchoToolset, schemas.PrintToolset}
	for _, task := range graph.Tasks {
		if granted := task.Grants.Toolsets; slices.Contains(granted, "*") || slices.Contains(granted, schemas.FilesToolset) {
			grantsFiles = true
		}
		if task.Handler == chains.Tools && !slices.Contains(builtIn, schemas.CanonicalToolset(task.Tool.Toolset)) {
			missing = task.Tool.Toolset
		}
	}
	return grantsFiles, missing
}
