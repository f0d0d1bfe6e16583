package engine_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestAComputedSchemaIsSentAsWrittenAndHoldsTheReply(t *testing.T) {
	for _, handler := range []string{"chat_completion", "agent"} {
		r := newRig(t, mockmodel.Say(`{"why": "x", "label": "other"}`), mockmodel.Say(`{"why": "x", "label": "a<b"}`))
		r.runTasks(`{"id": "pick", "handler": "`+handler+`", "next": "label",
			"schema_expr": ["{type: 'object', properties:", "{why: {type: 'string'}, label: {enum: split(input, ',')}}}"]},
			{"id": "label", "handler": "eval", "expr": "'is ' + tasks.pick.label"}`, "bug,a<b").expect(t, engine.Done, "is a<b")
		const want = `{"type":"object","properties":{"why":{"type":"string"},"label":{"enum":["bug","a<b"]}}}`
		requests := r.Model.Requests()
		if len(requests) != 2 || !strings.Contains(requests[0].Messages[0].Content, want) {
			t.Errorf("%s: %d requests, the first of them %s", handler, len(requests), requests[0].Body)
		}
	}
}

func TestEachItemHasTheSchemaThatItComputes(t *testing.T) {
	r := newRig(t, mockmodel.Say(`"a"`), mockmodel.Say(`"a"`), mockmodel.Say(`"b"`), mockmodel.Say(`"a"`))
	r.runTasks(`{"id": "each", "handler": "map", "over": "['a', 'b', 'a']", "concurrency": 1, "next": "joined",
		"run": [{"id": "pick", "handler": "chat_completion", "schema_expr": "{enum: [input]}"}]},
		{"id": "joined", "handler": "eval", "expr": "join(tasks.each, '+')"}`).expect(t, engine.Done, "a+b+a")
}

func TestAQuestionTakesAComputedSchema(t *testing.T) {
	got := newRig(t).runTasks(`{"id": "which", "handler": "ask", "schema_expr": "{enum: lines(input)}"}`, "main\nnext")
	got.expect(t, engine.Waiting)
	if schema := string(got.Waiting[0].Question.Schema); schema != `{"enum":["main","next"]}` {
		t.Errorf("the question's schema is %s", schema)
	}
}

func TestAComputedSchemaThatIsUnfitCostsNoRequest(t *testing.T) {
	for expression, want := range map[string]string{
		"input":         `schema_expr gave "word", not an object`,
		"{type: input}": `it was {"type":"word"}`,
		"{properties: {label: {enum: filter([input], false)}}}": "an enum in it is empty",
		"{'$ref': input}": "a $ref to word is not followed",
	} {
		r := newRig(t)
		r.runTasks(`{"id": "pick", "handler": "chat_completion", "schema_expr": "`+expression+`"}`, "word").expect(t, engine.Failed, want)
		if sent := len(r.Model.Requests()); sent != 0 {
			t.Errorf("%s: %d requests were sent", expression, sent)
		}
	}
}
