package chains

import "testing"

func TestOutputIsKnownWhereAllEndsAgree(t *testing.T) {
	const fork = `"handler": "prompt_to_int", "transition": {"branches": [{"if": "output > 1", "goto": "end"}, {"operator": "default", "goto": "b"}]}}, {"id": "b", `
	for _, c := range []struct {
		task   string
		form   Form
		schema string
	}{
		{`"handler": "chat_completion"`, TextForm, ""},
		{`"handler": "chat_completion", "output_schema": {"type":"string"}`, UnknownForm, `{"type":"string"}`},
		{`"handler": "noop"`, UnknownForm, ""},
		{`"handler": "noop", "prompt_template": "hi"`, TextForm, ""},
		{`"handler": "chain", "run": "count"`, JSONForm, `{"type":"integer"}`},
		{`"handler": "map", "over": "[1]", "run": "count"`, JSONForm, `{"type":"array","items":{"type":"integer"}}`},
		{`"handler": "map", "over": "[1]", "run": "count", "on_error": "collect"`, JSONForm, `{"type":"array","items":{}}`},
		{`"handler": "parallel", "run": {"n": "count"}`, JSONForm, `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`},
		{fork + `"handler": "raise_error"`, JSONForm, `{"type":"integer"}`},
		{fork + `"handler": "map", "over": "[1]", "run": "count"`, JSONForm, ""},
		{fork + `"handler": "prompt_to_string"`, UnknownForm, ""},
	} {
		graph := linkedChain(t, `{"id": "a", `+c.task+`}`, map[string]string{"count": `{"id": "n", "handler": "prompt_to_int"}`})
		if form, schema := graph.OutputForm(), string(graph.OutputSchema()); form != c.form || schema != c.schema {
			t.Errorf("%s gives form %d and schema %s, want %d and %s", c.task, form, schema, c.form, c.schema)
		}
	}
}
