//go:build ollama

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const capital = "What is the capital of France?"

// TestRealServers needs the servers that .ci/servers sets up, each with a window of 4,096 tokens.
func TestRealServers(t *testing.T) {
	ollama, llama := "http://"+os.Getenv("OLLAMA_HOST"), os.Getenv("LLAMA_CPP_BASE_URL")
	if llama == "" {
		t.Fatal("LLAMA_CPP_BASE_URL is not set; run .ci/servers")
	}
	for _, c := range []struct{ server, url, kind string }{
		{"llama-server", llama, "llama.cpp"},
		{"llama-server", llama, "openai-responses"},
		{"llama-server", llama, "anthropic"},
		{"ollama", ollama, "openai"},
		{"ollama", ollama, "openai-responses"},
		{"ollama", ollama, "anthropic"},
		{"ollama", ollama, "ollama"},
	} {
		t.Run(c.server+"/"+c.kind, func(t *testing.T) {
			for _, story := range []struct {
				name string
				run  func(*testing.T, *sandbox)
			}{{"turn", realTurn}, {"tool", realToolCall}, {"typed", realTypedOutput}, {"long prompt", realLongPrompt}, {"long history", realLongHistory}} {
				t.Run(story.name, func(t *testing.T) {
					s := newEmptySandbox(t, mockmodel.Reply{Text: []string{"Noted."}})
					s.mustRun("backend", "add", "real", "--type", c.kind, "--url", c.url)
					s.mustRun("config", "set", "default-model", "real/catena-test")
					s.mustRun("config", "set", "default-max-tokens", "60")
					if c.kind == "ollama" { // the one protocol in which the client chooses
						s.mustRun("model", "set-context", "catena-test", "--context", "4096")
					}
					story.run(t, s)
				})
			}
		})
	}
}

func realTurn(t *testing.T, s *sandbox) {
	wantParts(t, s.mustRun("chat", capital), "Paris")
	wantParts(t, s.mustRun("chat", "/context"), "of 4096")
}

// Only a call that really ran can bring the word out of the file.
func realToolCall(t *testing.T, s *sandbox) {
	s.write("notes.txt", "The cake is made of marzipan.")
	wantParts(t, s.mustRun("run", "--chain", s.write("tool.json", toolChain), "Read the file notes.txt"), "marzipan")
}

func realTypedOutput(t *testing.T, s *sandbox) {
	wantParts(t, s.mustRun("run", "--chain", s.write("typed.json", typedChain), capital), `"city"`)
}

// A digit is a token, so this fits by Catena's estimate, and only the server can tell that it does not.
var tooLong = strings.Repeat("1234567890", 450)

func realLongPrompt(t *testing.T, s *sandbox) {
	s.run("", "chat", tooLong).expect(t, 1, "context window")
	wantParts(t, s.mustRun("chat", capital), "Paris")
}

// Its token_limit keeps the history from being summarised, at which this model writes without end.
const shiftChain = `{"id": "shift", "token_limit": 8192, "tasks": [
	{"id": "answer", "handler": "chat_completion", "next": "end", "execute_config": {"shift": true, "max_tokens": 60}}]}`

// The conversation begins on the mock, whose window is large.
func realLongHistory(t *testing.T, s *sandbox) {
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL)
	s.mustRun("chat", "-m", "mock/"+mockmodel.Model, tooLong)
	got := s.run("", "chat", "-m", "real/catena-test", "--chain", s.write("shift.json", shiftChain), capital)
	got.expect(t, 0, "does not see 2 of its earliest messages")
	wantParts(t, got.Stdout, "Paris")
}
