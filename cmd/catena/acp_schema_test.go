//go:build unix

package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// protocolSchemas holds the schema of what an agent sends, by method: the params of its calls and the results of the editor's.
var protocolSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	dir, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.unstable.json")
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var protocol struct {
		Defs map[string]struct {
			Method string `json:"x-method"`
			Side   string `json:"x-side"`
		} `json:"$defs"`
	}
	if err := json.Unmarshal(data, &protocol); err != nil {
		return nil, err
	}
	compiler, byMethod := jsonschema.NewCompiler(), map[string]*jsonschema.Schema{}
	for name, def := range protocol.Defs {
		if name == "Error" {
			def.Method = "error"
		} else if def.Method == "" || strings.HasSuffix(name, "Response") != (def.Side == "agent") {
			continue
		}
		if byMethod[def.Method], err = compiler.Compile(file + "#/$defs/" + name); err != nil {
			return nil, err
		}
	}
	return byMethod, nil
})

// checkSchema holds every frame so far to the protocol's JSON Schema.
func (e *editor) checkSchema() {
	byMethod, err := protocolSchemas()
	must(e.t, err)
	for _, f := range e.seen() {
		var body struct{ Params, Result, Error any }
		must(e.t, json.Unmarshal([]byte(f.raw), &body))
		method, value := f.Method, body.Params
		if f.Error != nil {
			method, value = "error", body.Error
		} else if asked, ok := e.methods.Load(string(f.ID)); ok && method == "" {
			method, value = asked.(string), body.Result
		}
		if schema := byMethod[method]; schema == nil {
			e.t.Errorf("the protocol has no such frame: %s", f.raw)
		} else if err := schema.Validate(value); err != nil {
			e.t.Errorf("%v: %s", err, f.raw)
		}
	}
}

// openStrictEditor opens an editor whose frames are all validated when the test ends.
func (s *sandbox) openStrictEditor(offers string, flags ...string) *editor {
	s.t.Helper()
	e := s.openEditor(offers, flags...)
	s.t.Cleanup(e.checkSchema)
	return e
}

// updates returns the session updates of one kind so far.
func (e *editor) updates(kind string) (found []frame) {
	for _, f := range e.seen() {
		if f.Params.Update.SessionUpdate == kind {
			found = append(found, f)
		}
	}
	return found
}

// restart ends the agent, and loads the thread in a new one.
func (th thread) restart(offers string) (thread, view) {
	th.t.Helper()
	th.hangUp()
	return th.openStrictEditor(offers).load(th.id)
}

// pick answers a permission request with the option that has a label.
func (e *editor) pick(question frame, label string) {
	e.t.Helper()
	for _, option := range question.Params.Options {
		if option.Name == label {
			e.reply(question, object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}})
			return
		}
	}
	e.t.Fatalf("%q is not among %v", label, question.Params.Options)
}

// titled returns the first card whose title holds a text.
func (e *editor) titled(v view, text string) cardView {
	e.t.Helper()
	for _, card := range v.Cards {
		if strings.Contains(card.Title, text) {
			return card
		}
	}
	e.t.Fatalf("no title has %q in %+v", text, v.Cards)
	return cardView{}
}

// remembers says whether the model's latest request holds a text.
func (s *sandbox) remembers(text string) bool {
	requests := s.Model.Requests()
	return strings.Contains(string(requests[len(requests)-1].Body), text)
}
