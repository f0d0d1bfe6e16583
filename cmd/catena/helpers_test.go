//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

type object = map[string]any

var done = mockmodel.Say("Done.")

func shell(line string) mockmodel.Reply {
	return mockmodel.Use("shell", jsonOf(object{"command": line}))
}

func reading(path string) mockmodel.Reply {
	return mockmodel.Use("read_file", jsonOf(object{"path": path}))
}

func writing(path, text string) mockmodel.Reply {
	return mockmodel.Use("write_file", jsonOf(object{"path": path, "content": text}))
}

func editing(path, old, text string) mockmodel.Reply {
	return mockmodel.Use("edit_file", jsonOf(object{"path": path, "old_string": old, "new_string": text}))
}

var endless = shell(acptest.EndlessCommand)

func (s *sandbox) awaitChild() (awaitGone func()) { return acptest.AwaitChild(s.t, s.Project) }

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

func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.2000q", part, text)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	acptest.Eventually(t, what, holds)
}
