package chaintest

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// check runs a case on its script and says what is wrong.
func check(graph *chains.Graph, c *testCase, policy *policies.Policy) observed {
	if unknown := unknownTasks(graph, c); unknown != nil {
		return observed{findings: unknown}
	}
	s := newScript(c.Script)
	h := runCase(graph, c, policy, s)
	if errors.Is(h.err, errOffScript) {
		return h.observed // all else would differ only because the run was cut short
	}
	h.checkEnding()
	if h.err != nil && c.Expect.Error == "" {
		return h.observed
	}
	h.checkPaths()
	h.checkCalls("calls", "calls", c.Expect.Calls, h.calls)
	h.checkCalls("denied", "denied calls", c.Expect.Denied, h.denied)
	for _, key := range slices.Sorted(maps.Keys(s.left)) {
		if left := s.left[key]; len(left) > 0 {
			h.report(left[0].pointer, Problem{
				Message: fmt.Sprintf("%q used %d of its %d entries", key, len(c.Script[key])-len(left), len(c.Script[key])),
				Hint:    "the run took the path " + arrows(h.topPath()),
			})
		}
	}
	return h.observed
}

func unknownTasks(graph *chains.Graph, c *testCase) (found []finding) {
	note := func(pointer string, err error) {
		if err != nil {
			found = append(found, finding{pointer, Problem{Message: err.Error()}})
		}
	}
	notePath := func(pointer string, path []string, among []*chains.Task, owner string) {
		for i, id := range path {
			note(fmt.Sprintf("%s/%d", pointer, i), findTask(id, among, owner))
		}
	}
	all := slices.Collect(chains.Walk(graph.Tasks...))
	for _, key := range slices.Sorted(maps.Keys(c.Script)) {
		_, err := follow(graph, key, all)
		note(member("/script", key), err)
	}
	notePath("/expect/path", c.Expect.Path, graph.Tasks, "the chain's top level")
	for _, key := range slices.Sorted(maps.Keys(c.Expect.Paths)) {
		pointer := member("/expect/paths", key)
		body, err := follow(graph, key, all)
		if err == nil && body == nil {
			err = fmt.Errorf("%q runs no body", key)
		}
		if note(pointer, err); err == nil {
			notePath(pointer, c.Expect.Paths[key], body, fmt.Sprintf("%q", key))
		}
	}
	return found
}

func (h *scriptedHost) checkEnding() {
	want := h.c.Expect
	switch {
	case h.err != nil && want.Error == "":
		h.report("/expect", Problem{Message: "the run failed: " + h.err.Error(), Hint: `if it should, add part of that text to "expect" as "error"`})
	case h.err == nil && want.Error != "":
		h.report("/expect/error", Problem{Message: "the run did not fail; its output is " + excerpt(h.output.Text)})
	case h.err != nil && !holds(h.err.Error(), want.Error):
		h.differ("/expect/error", "the run failed with another error", want.Error, h.err.Error())
	case h.err == nil:
		if expected, actual := decode(want.Output), outputOf(h.output); want.Output != nil && !equal(expected, actual) {
			h.differValues("/expect/output", "the output differs", expected, actual)
		}
		for _, part := range want.OutputContains {
			if !strings.Contains(h.output.Text, part) {
				h.report("/expect/output_contains", Problem{Message: "the output lacks " + excerpt(part), Actual: h.output.Text})
			}
		}
	}
}

func outputOf(output engine.Output) any {
	if _, isHistory := output.Value.(*engine.History); isHistory {
		return output.Text
	}
	return decode(encode(engine.Plain(output.Value)))
}

func (h *scriptedHost) differ(pointer, message, expected, actual string) {
	problem := Problem{Message: message, Expected: expected, Actual: actual, Diff: diff(expected, actual)}
	if expected != actual && norm.NFC.String(expected) == norm.NFC.String(actual) {
		problem.Hint = "they look the same, but one stores an accent apart from its letter"
	}
	h.report(pointer, problem)
}

// differValues shows long texts by their lines, and all else as JSON.
func (h *scriptedHost) differValues(pointer, message string, expected, actual any) {
	a, _ := expected.(string)
	b, _ := actual.(string)
	if !strings.Contains(strings.TrimSpace(a), "\n") || !strings.Contains(strings.TrimSpace(b), "\n") {
		a, b = indented(expected), indented(actual)
	}
	h.differ(pointer, message, a, b)
}

// equal compares JSON values, with 1 the same as 1.0. The first is the expected one, which may have marks.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case string:
		text, isText := b.(string)
		return isText && redact.Fits(a, text) || !isText && hasMark(a) && redact.Fits(a, string(encode(b)))
	case nil, bool:
		return a == b
	}
	x, _ := new(big.Rat).SetString(string(encode(a)))
	y, _ := new(big.Rat).SetString(string(encode(b)))
	return x != nil && y != nil && x.Cmp(y) == 0
}

func (o *observed) topPath() []string {
	path := []string{}
	for _, step := range o.steps {
		if len(step) == 1 {
			path = append(path, step[0].task)
		}
	}
	return path
}

// bodyPaths gives the tasks that ran in bodies, under the keys that keyFor picks for those.
func (o *observed) bodyPaths(keyFor func(route) (string, bool)) map[string][]string {
	paths := map[string][]string{}
	for _, step := range o.steps {
		if last := len(step) - 1; last > 0 {
			if key, found := keyFor(step[:last]); found {
				paths[key] = append(paths[key], step[last].task)
			}
		}
	}
	return paths
}

func (h *scriptedHost) checkPaths() {
	want := h.c.Expect
	if actual := h.topPath(); want.Path != nil && !slices.Equal(want.Path, actual) {
		h.differ("/expect/path", "the path differs", arrows(want.Path), arrows(actual))
	}
	keys := slices.Sorted(maps.Keys(want.Paths))
	actual := h.bodyPaths(indexKeys(keys).closest)
	for _, key := range keys {
		if !slices.Equal(want.Paths[key], actual[key]) {
			h.differ(member("/expect/paths", key), fmt.Sprintf("the path in %q differs", key), arrows(want.Paths[key]), arrows(actual[key]))
		}
	}
}

func arrows(path []string) string {
	if len(path) == 0 {
		return "(no task)"
	}
	return strings.Join(path, " → ")
}

func (h *scriptedHost) checkCalls(key, noun string, expected []expectedCall, actual []engine.Verdict) {
	if expected == nil {
		return
	}
	pointer, same := "/expect/"+key, len(expected) == len(actual)
	var wanted, made []string
	for i, verdict := range actual {
		made = append(made, callLine(verdict.Call.Name(), verdict.Call.Args))
		if i < len(expected) && expected[i].matches(verdict) {
			made[i] = callLine(expected[i].Tool, expected[i].Args) // so that only differences show
		} else if same {
			pointer, same = fmt.Sprintf("%s/%d", pointer, i), false
		}
	}
	for _, call := range expected {
		wanted = append(wanted, callLine(call.Tool, call.Args))
	}
	if !same {
		h.differ(pointer, "the "+noun+" differ", strings.Join(wanted, "\n"), strings.Join(made, "\n"))
	}
}

func callLine(tool string, args []byte) string {
	if args == nil {
		return tool
	}
	return tool + " " + string(encode(decode(args)))
}

func (want expectedCall) matches(verdict engine.Verdict) bool {
	toolset, tool := schemas.CanonicalTool(verdict.Call.Toolset, verdict.Call.Tool)
	if want.Tool != tool && want.Tool != verdict.Call.Tool && canonicalName(want.Tool) != toolset+"."+tool {
		return false
	}
	wanted, _ := decode(want.Args).(map[string]any)
	args, _ := decode(verdict.Call.Args).(map[string]any)
	for name, value := range wanted {
		if given, has := args[name]; !has || !equal(value, given) {
			return false
		}
	}
	return !want.Exact || len(wanted) == len(args)
}

func canonicalName(name string) string {
	toolset, tool, _ := strings.Cut(name, ".")
	toolset, tool = schemas.CanonicalTool(toolset, tool)
	return toolset + "." + tool
}

func (h *scriptedHost) checkSent(e *entry, req *llm.Request) {
	want, pointer := e.Sent, e.pointer+"/sent"
	if string(encode(want)) == "{}" {
		return
	}
	if req == nil {
		h.report(pointer, Problem{Message: "nothing is sent or asked at this entry", Hint: `move "sent" to a reply or an answer`})
		return
	}
	compare := func(key, noun string, expected *string, actual string) {
		if expected != nil && !redact.Fits(*expected, actual) {
			h.differValues(pointer+"/"+key, fmt.Sprintf("%q sent %s", h.place(), noun), *expected, actual)
		}
	}
	got := sentIn(req)
	compare("system", "another instruction", want.System, *got.System)
	compare("prompt", "another prompt", want.Prompt, *got.Prompt)
	compare("model", "its request to another model", want.Model, *got.Model)
	if expected := slices.Sorted(slices.Values(want.Tools)); want.Tools != nil && !slices.Equal(expected, got.Tools) {
		h.differ(pointer+"/tools", fmt.Sprintf("%q offered other tools", h.place()), strings.Join(expected, "\n"), strings.Join(got.Tools, "\n"))
	}
	h.checkParts(pointer, want, req)
}

func (h *scriptedHost) checkParts(pointer string, want sent, req *llm.Request) {
	if want.Contains == nil && want.Lacks == nil {
		return
	}
	parts := []string{req.System}
	for _, message := range slices.Concat(req.Examples, req.Messages) {
		parts = append(parts, message.Content)
	}
	all := strings.TrimLeft(strings.Join(parts, "\n"), "\n")
	for _, part := range want.Contains {
		if !strings.Contains(all, part) {
			h.report(pointer+"/contains", Problem{Message: fmt.Sprintf("%q did not send %s", h.place(), excerpt(part)), Actual: all})
		}
	}
	for _, part := range want.Lacks {
		if strings.Contains(all, part) {
			h.report(pointer+"/lacks", Problem{Message: fmt.Sprintf("%q sent %s", h.place(), excerpt(part)), Actual: all})
		}
	}
}

func sentIn(req *llm.Request) sent {
	s := sent{System: &req.System, Prompt: new(lastText(req)), Model: new(""), Tools: []string{}}
	if len(req.Models) > 0 {
		s.Model = &req.Models[0]
	}
	for _, tool := range req.Tools {
		s.Tools = append(s.Tools, tool.Name)
	}
	slices.Sort(s.Tools)
	return s
}
