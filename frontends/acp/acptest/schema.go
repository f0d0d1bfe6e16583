//go:build unix

package acptest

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

// startEnv leads the go command to its caches, after a test has moved HOME.
var startEnv = os.Environ()

// protocolSchemas holds the schema of what an agent sends, by method: the params of its calls and the results of the editor's.
var protocolSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	list := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk")
	list.Env = startEnv
	dir, err := list.Output()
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

// CheckSchema holds every frame so far to the protocol's JSON Schema.
func (e *Editor) CheckSchema() {
	byMethod, err := protocolSchemas()
	must(e.t, err)
	for _, f := range e.Seen() {
		var body struct{ Params, Result, Error any }
		must(e.t, json.Unmarshal([]byte(f.Raw), &body))
		method, value := f.Method, body.Params
		if f.Error != nil {
			method, value = "error", body.Error
		} else if asked, ok := e.methods.Load(string(f.ID)); ok && method == "" {
			method, value = asked.(string), body.Result
		}
		if schema := byMethod[method]; schema == nil {
			e.t.Errorf("the protocol has no such frame: %s", f.Raw)
		} else if err := schema.Validate(value); err != nil {
			e.t.Errorf("%v: %s", err, f.Raw)
		}
	}
}
