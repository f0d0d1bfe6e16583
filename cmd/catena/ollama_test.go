//go:build ollama

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	plainChain = `{"id": "plain", "tasks": [
		{"id": "answer", "handler": "chat_completion", "next": "end", "execute_config": {"temperature": 0, "max_tokens": 400}}]}`

	// toolChain runs the calls of one reply, then has the model speak of their results.
	toolChain = `{"id": "tool", "tasks": [
		{"id": "ask", "handler": "chat_completion", "next": "call",
		 "execute_config": {"temperature": 0, "max_tokens": 64, "tools": ["local_fs"],
		   "hide_tools": ["local_fs.read_file_range", "local_fs.write_file", "local_fs.edit_file", "local_fs.sed", "local_fs.list_dir",
		     "local_fs.grep", "local_fs.find_files", "local_fs.stat_file", "local_fs.count_stats"]}},
		{"id": "call", "handler": "execute_tool_calls", "next": "answer"},
		{"id": "answer", "handler": "chat_completion", "next": "end", "execute_config": {"temperature": 0, "max_tokens": 400}}]}`

	typedChain = `{"id": "typed", "tasks": [
		{"id": "answer", "handler": "chat_completion", "next": "end", "execute_config": {"temperature": 0, "max_tokens": 32},
		 "output_schema": {"type": "object", "required": ["city"], "properties": {"city": {"enum": ["Paris", "Rome"]}}}}]}`
)

var inputTokens = regexp.MustCompile(`usage.input_tokens","value":\{"intValue":"[1-9]`)

// TestRealModel needs the server and model that .ci/ollama sets up.
func TestRealModel(t *testing.T) {
	host := os.Getenv("OLLAMA_HOST")
	if host == "" {
		t.Fatal("OLLAMA_HOST is not set; run .ci/ollama")
	}
	for kind, path := range map[string]string{"ollama": "", "openai": "/v1", "openai-responses": "/v1", "anthropic": ""} {
		t.Run(kind, func(t *testing.T) {
			s := newEmptySandbox(t)
			s.mustRun("backend", "add", "real", "--type", kind, "--url", "http://"+host+path)
			s.mustRun("config", "set", "default-model", "real/catena-test")

			answer := s.mustRun("run", "--chain", s.write("plain.json", plainChain), "What is the capital of France?")
			t.Logf("answer: %s", answer)
			if !strings.Contains(answer, "Paris") {
				t.Error("the answer does not name Paris")
			}

			if export := s.mustRun("runs", "export", "--last", "--otlp"); !inputTokens.MatchString(export) {
				t.Errorf("no usage was reported: %s", export)
			}
			short := s.write("short.json", strings.Replace(plainChain, "400", "3", 1))
			s.run("", "run", "--chain", short, "What is the capital of France?").expect(t, 1, "cut off")
			wantIn(t, s.mustRun("model", "list"), "catena-test")
			wantIn(t, s.mustRun("run", "--chain", s.write("typed.json", typedChain), "What is the capital of France?"), `"city"`)

			// Only a call that really ran can bring the word out of the file.
			s.write("notes.txt", "The cake is made of marzipan.")
			answer = s.mustRun("run", "--chain", s.write("tool.json", toolChain), "Read the file notes.txt")
			t.Logf("answer after the call: %s", answer)
			if !strings.Contains(answer, "marzipan") {
				t.Error("the answer does not quote the file")
			}
		})
	}
}

// The model is too small to judge well. These prove that a real server takes
// the library's schemas, and that its replies come out whole at the other end.
func TestRealModelRunsTheLibrary(t *testing.T) {
	s := newEmptySandbox(t)
	s.mustRun("backend", "add", "real", "--type", "ollama", "--url", "http://"+os.Getenv("OLLAMA_HOST"))
	s.mustRun("config", "set", "default-model", "real/catena-test")

	s.write("pay.py", "def share(total, n):\n    return total / n\n")
	s.startRepository()
	s.write("pay.py", "def share(total, n):\n    return total / 0\n")
	report := s.mustRun("run", "--chain", "review", "--policy", "readonly", "--var", "fix=no", "--var", "threshold=1")
	t.Logf("review: %s", report)
	wantParts(t, report, "Files reviewed: 1 of 1.")

	items := []string{"I love this, it is wonderful", "This is terrible and I hate it", "A great day"}
	batch := s.write("batch.txt", strings.Join(items, "\n"))
	stdout := s.mustRun("run", "--chain", "classify", "--input", "@"+batch, "--input-type", "lines", "--var", "labels=positive,negative")
	t.Logf("classify: %s", stdout)
	results := readLabels(t, stdout)
	if len(results) != len(items) {
		t.Fatalf("%d results for %d items", len(results), len(items))
	}
	for i, got := range results {
		if valid := got.Label == "positive" || got.Label == "negative"; got.Item != items[i] || valid == (got.Error != "") {
			t.Errorf("item %d: %+v", i, got)
		}
	}
}
