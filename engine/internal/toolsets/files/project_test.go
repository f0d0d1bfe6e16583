package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine/internal/toolargs"
	"github.com/catena/catena/engine/tools"
)

// A project is a folder and a session that calls the tools on it.
type project struct {
	testing.TB
	env  *tools.Env
	call tools.Call // all but the tool and its arguments
	seen sync.Map

	mu      sync.Mutex
	history []tools.FileVersion // the model's
}

func newProject(t testing.TB, namesAndTexts ...string) *project {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{TB: t, env: &tools.Env{Root: root, Dir: root}, call: tools.Call{ID: "call_1"}}
	p.env.LastSeen = func(path string) string {
		digest, _ := p.seen.LoadOrStore(path, "")
		return digest.(string)
	}
	for i := 0; i < len(namesAndTexts); i += 2 {
		p.put(namesAndTexts[i], namesAndTexts[i+1])
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.env.Root, name) }

func (p *project) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *project) put(name, text string) {
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) holds(name, want string) {
	p.Helper()
	if got, err := os.ReadFile(p.path(name)); err != nil || string(got) != want {
		p.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func (p *project) prepare(name, args string) (tools.Tool, tools.Call) {
	for _, tool := range Tools() {
		if call := p.call; tool.Spec().Name == name {
			p.mu.Lock()
			call.Seen = slices.Clone(p.history)
			p.mu.Unlock()
			var err error
			call.Args, err = toolargs.Normalize(tool.Spec(), []byte(args))
			p.must(err)
			return tool, call
		}
	}
	panic("no tool " + name)
}

func (p *project) run(name, args string) (string, error) {
	tool, call := p.prepare(name, args)
	result, err := tool.Run(p.Context(), p.env, call)
	if result.Saw != nil {
		p.seen.Store(result.Saw.Path, result.Saw.Digest)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.history = append(p.history, *result.Saw)
	}
	return result.Text, err
}

func (p *project) preview(name, args string) *tools.Change {
	p.Helper()
	tool, call := p.prepare(name, args)
	change, err := tool.(tools.Previewer).Preview(p.Context(), p.env, call)
	p.must(err)
	return change
}

func (p *project) ok(name, args string) string {
	p.Helper()
	text, err := p.run(name, args)
	if err != nil {
		p.Errorf("%s %s: %v", name, args, err)
	}
	return text
}

func (p *project) gives(name, args, want string) {
	p.Helper()
	if got := p.ok(name, args); got != want {
		p.Errorf("%s %s:\n got %q\nwant %q", name, args, got, want)
	}
}

func (p *project) fails(name, args, want string) {
	p.Helper()
	if got, err := p.run(name, args); err == nil || !strings.Contains(err.Error(), want) {
		p.Errorf("%s %s: got %q, %v; want an error with %q", name, args, got, err, want)
	}
}
