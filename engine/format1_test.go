package engine

import (
	"testing"

	"github.com/catena/catena/chains"
)

// A computingHost runs chains that have no effects, as a record of some format.
type computingHost struct {
	Host
	format1 bool
}

func (computingHost) Emit(Event) error      { return nil }
func (computingHost) Stopped(Address) error { return nil }
func (h computingHost) Format1(Event) bool  { return h.format1 }

func TestAStepOfFormat1SeesItsNumbersAsItFirstDid(t *testing.T) {
	graph, findings := chains.Compile(chains.Source{Name: "c.json", Text: `{"vars": {"given": {"type": "number"}, "usual": {"default": 1.0}},
		"tasks": [{"id": "a", "handler": "noop", "prompt_template": "{{.vars.given}} {{.vars.usual}} {{.input}}"}]}`}, chains.Options{})
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	half, _ := chains.DecodeJSON([]byte("0.50"))
	for format1, want := range map[bool]string{true: "0.5 1 0.5", false: "0.50 1.0 0.50"} {
		output, err := Run(computingHost{format1: format1}, graph, Input{Value: half, Vars: map[string]any{"given": half}})
		if output.Text != want {
			t.Errorf("format 1 is %v: got %q and %v, want %q", format1, output.Text, err, want)
		}
	}
}
