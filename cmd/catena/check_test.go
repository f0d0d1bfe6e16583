package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/schemas"
)

const chainWithALostTask = `{"tasks": [{"id": "a", "handler": "noop"},
{"id": "b", "handler": "noop"}]}`

func TestCheckFailsOnAWarningOnlyIfStrict(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("c.json", chainWithALostTask)
	if got := s.run("", "vet", "c.json"); got.Code != 0 || got.Stdout != "c.json: ok\n" || !strings.HasPrefix(got.Stderr, "c.json:2:8: warning: ") {
		t.Errorf("got %+v", got)
	}
	if got := s.run("", "check", "--strict", "c.json"); got.Code != 2 || got.Stdout != "" {
		t.Errorf("got %+v", got)
	}
}

func TestCheckTellsTheKindsOfFileApart(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("c.json", `{"tasks": [{"id": "a", "handler": "chain", "run": "parts/sub.json"}]}`)
	s.write("parts/sub.json", chainWithALostTask)
	s.write("c.test.json", `{"cases": [{"name": "x", "expcet": {}}]}`)
	s.write("p.json", `{"default_action": "deny", "rules": []}`)
	s.write("config.json", `{"setings": {}}`)
	got := s.run("", "check", "--json", "c.json", "c.test.json", "p.json", "config.json", "gone.json")
	var files []doctor.CheckedFile
	if err := json.Unmarshal([]byte(got.Stdout), &files); err != nil || got.Code != 2 || len(files) != 5 {
		t.Fatalf("%v: %+v", err, got)
	}
	for i, want := range []struct {
		kind  schemas.Kind
		ok    bool
		words string
	}{
		{schemas.Chain, true, "sub.json:2:8: warning"},
		{schemas.Test, false, `did you mean "expect"`},
		{schemas.Policy, true, ""},
		{schemas.Config, false, `did you mean "settings"`},
		{schemas.Chain, false, "gone.json: error"},
	} {
		if file := files[i]; file.Kind != want.kind || file.OK != want.ok || !strings.Contains(file.Findings.Error(), want.words) {
			t.Errorf("got %+v, want %+v", file, want)
		}
	}
}

func TestCheckAloneTakesTheProjectsFilesAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("deno.json", `{"tasks": {"dev": "run"}}`)
	s.write(".eslintrc.json", `{"rules": {}}`)
	s.write("node_modules/x/c.json", chainWithALostTask)
	if got := s.run("", "check"); got.Code != 2 || !strings.Contains(got.Stderr, "holds no chain") {
		t.Errorf("got %+v", got)
	}
	s.write("a.json", `{"tasks": [{"id": "a", "handler": "chain", "run": ".catena/b.json"}]}`)
	s.write(".catena/b.json", chainWithALostTask)
	if got := s.run("", "check"); got.Code != 0 || strings.Count(got.Stdout, ": ok") != 2 || strings.Count(got.Stderr, "warning") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestChainsThatRunEachOtherDoNotStart(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("a.json", `{"tasks": [{"id": "a", "handler": "chain", "run": "b.json"}]}`)
	s.write("b.json", `{"tasks": [{"id": "b", "handler": "chain", "run": "./a.json"}]}`)
	if got := s.run("", "check", "a.json"); got.Code != 2 || !strings.HasPrefix(got.Stderr, "b.json:1:51: error: a chain cannot run itself: a.json → b.json → a.json\n") {
		t.Errorf("got %+v", got)
	}
	if got := s.run("", "run", "--chain", "a.json", "x"); got.Code != 2 || !strings.Contains(got.Stderr, "cannot run itself") {
		t.Errorf("got %+v", got)
	}
}

func TestEverySchemaPrintsWithADescriptionOfEachProperty(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for _, kind := range []string{"chain", "policy", "test", "config"} {
		var root map[string]any
		if err := json.Unmarshal([]byte(s.mustRun("schema", kind)), &root); err != nil || root["properties"] == nil {
			t.Fatalf("%s: %v", kind, err)
		}
		defs, _ := root["$defs"].(map[string]any)
		var visit func(path string, value any)
		visit = func(path string, value any) {
			object, _ := value.(map[string]any)
			properties, _ := object["properties"].(map[string]any)
			for name, property := range properties {
				fields, _ := property.(map[string]any)
				ref, _ := fields["$ref"].(string)
				target, _ := defs[strings.TrimPrefix(ref, "#/$defs/")].(map[string]any)
				if fields["description"] == nil && target["description"] == nil {
					t.Errorf("%s/%s has no description", path, name)
				}
			}
			for key, inner := range object {
				visit(path+"/"+key, inner)
			}
		}
		visit(kind, root)
	}
	if got := s.run("", "schema", "chian"); got.Code != 2 || !strings.Contains(got.Stderr, `did you mean "chain"`) {
		t.Errorf("got %+v", got)
	}
}
