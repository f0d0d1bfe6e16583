package report

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

func during(from, to int) trace.Span {
	start := time.Unix(1e9, 0)
	return trace.Span{Started: start.Add(time.Duration(from) * time.Millisecond), Ended: start.Add(time.Duration(to) * time.Millisecond)}
}

// mapTrace is a map whose lanes run eight at a time, for 100 ms each.
func mapTrace(t *testing.T, task string, lanes int, fails func(int) bool) *trace.Trace {
	t.Helper()
	id, _ := json.Marshal(task)
	graph, found := chains.Compile(chains.Source{Name: "batch.json", Text: fmt.Sprintf(
		`{"id": "batch", "tasks": [{"id": "each", "handler": "map", "over": "input", "run": [{"id": %s, "handler": "noop"}]}]}`, id)}, chains.Options{})
	if found.Err() != nil {
		t.Fatal(found.Err())
	}
	each := &trace.Step{At: "each", Task: "each", Handler: chains.Map, Span: during(0, (lanes+7)/8*100), Outcome: engine.Done}
	items, item := make([]any, lanes), strings.Repeat("word ", 2000)
	for i := range lanes {
		at := engine.Address(fmt.Sprintf("each[%d]", i))
		lane := trace.Step{At: at, Span: during(i/8*100, i/8*100+100), Outcome: engine.Done, Input: item, Output: item}
		if items[i] = item; fails(i) {
			lane.Outcome, lane.Error = engine.Failed, fmt.Sprintf("item %d broke", i)
		}
		step := lane
		step.At, step.Task, step.Handler = at+"/"+engine.Address(task), task, chains.Noop
		lane.Steps = []*trace.Step{&step}
		each.Steps = append(each.Steps, &lane)
	}
	return &trace.Trace{
		RunInfo: trace.RunInfo{ID: "r1", Chain: "batch", Status: engine.Done},
		Graph:   graph, Input: items, Passes: []trace.Span{each.Span}, Steps: []*trace.Step{each},
	}
}

func never(int) bool { return false }

type document struct {
	size     int
	text     string
	elements []*html.Node
}

func attribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func render(t *testing.T, run *trace.Trace) document {
	t.Helper()
	var page strings.Builder
	if err := Write(&page, run); err != nil {
		t.Fatal(err)
	}
	return parsePage(t, page.String())
}

// parsePage also checks that every link leads to a place in the page.
func parsePage(t *testing.T, page string) document {
	t.Helper()
	var text strings.Builder
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	doc, ids := document{size: len(page)}, map[string]bool{}
	for n := range root.Descendants() {
		switch n.Type {
		case html.TextNode:
			text.WriteString(n.Data)
		case html.ElementNode:
			doc.elements, ids["#"+attribute(n, "id")] = append(doc.elements, n), true
		}
	}
	for _, n := range doc.elements {
		if href := attribute(n, "href"); href != "" && !ids[href] {
			t.Errorf("the link %s leads nowhere", href)
		}
	}
	doc.text = text.String()
	doc.lacks(t, "%!")
	return doc
}

func (d document) has(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(d.text, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
}

func (d document) lacks(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(d.text, part) {
			t.Errorf("the page has %q", part)
		}
	}
}

func TestEveryLaneOfAMediumMapIsShown(t *testing.T) {
	doc := render(t, mapTrace(t, "judge", 200, func(i int) bool { return i == 41 || i == 163 }))
	doc.has(t, "2 lanes failed", "×200, 2 failed", "item 163 broke", "198 lanes with no failure", "each[199]/judge", "median 100 ms",
		"Cut short: the whole is 10,000 bytes.", "Cut short: the whole is a list of 200 items.")
	doc.lacks(t, "Left out")
}

func TestAHugeMapGivesASmallPageThatKeepsItsFailures(t *testing.T) {
	few := render(t, mapTrace(t, "judge", engine.MaxItems, func(i int) bool { return i%4000 == 3999 }))
	few.has(t, "×100000, 25 failed", "item 51999 broke", "And 15 more.", "Left out of this page: 99,726 of 99,975 lanes", "bars are joined")
	many := render(t, mapTrace(t, "judge", engine.MaxItems, func(i int) bool { return i%3 == 0 }))
	many.has(t, "33,334 lanes failed", "of 33,334 failed or unfinished lanes")
	if size := max(few.size, many.size); size > 6<<20 {
		t.Errorf("a page has %d bytes", size)
	}
}

func TestTimeBetweenPassesIsLeftOut(t *testing.T) {
	const hour = 3_600_000
	run := mapTrace(t, "judge", 0, never)
	run.Passes = []trace.Span{during(0, 1000), during(hour, hour+2000)}
	run.Steps[0].Span = during(500, hour+1000)
	render(t, run).has(t, "3.0 s in 2 passes", "each: done, 1.5 s")
	run.Steps[0].Ended, run.Steps[0].Outcome = time.Time{}, ""
	render(t, run).has(t, "each: unfinished, 2.5 s")
	run.Passes, run.Steps = nil, nil
	render(t, run).has(t, "Steps0")
}

func traceSaying(t *testing.T, text string) *trace.Trace {
	t.Helper()
	run := mapTrace(t, text, fewLanes+1, func(i int) bool { return i == 0 })
	run.Chain, run.Dir, run.Policy, run.Error, run.Output, run.Vars = text, text, text, text, text, map[string]any{text: text}
	quoted, _ := json.Marshal(text)
	lane := run.Steps[0].Steps[0]
	step := lane.Steps[0]
	lane.Label, step.Error, step.Next, step.Input = text, text, text, text
	step.Effects = []*trace.Effect{
		{Reply: &llm.Reply{Model: text, Stop: llm.Stop(text), Usage: llm.Usage{Input: 1200, Output: 7}, Message: &llm.Message{Content: text, Thinking: text}}},
		{Question: &engine.Question{Text: text, Choices: []string{text}}, Answer: &engine.Answer{Approved: true, Value: quoted, By: engine.ByPerson}},
		{
			Verdict: &engine.Verdict{
				Call: tools.Call{Args: quoted}, Action: tools.Action{Title: text},
				Decision: policies.Decision{Action: policies.Deny, Reason: text, Rule: schemas.Pos{File: text, Line: 7}},
			},
			Result: &engine.CallResult{Result: tools.Result{Text: text}, Outcome: engine.Denied},
		},
	}
	return run
}

func TestDecisionsAreShown(t *testing.T) {
	render(t, traceSaying(t, "x")).has(t, "Policy: deny by x:7", "Answer (person): x", "1,200 in, 7 out", "1 denied")
}

func TestTextStaysText(t *testing.T) {
	shape := func(d document) (names []string) {
		for _, n := range d.elements {
			names = append(names, fmt.Sprint(n.Data, len(n.Attr)))
		}
		return names
	}
	harmless := shape(render(t, traceSaying(t, "x")))
	for _, text := range []string{`"' onclick="x`, "</title></pre></svg></script><script>", "<![CDATA[ ]]>", "--> <!--", "&lt; %s %%{init}%%", "a\x00\x1b\u202e\u2066"} {
		doc := render(t, traceSaying(t, text))
		if !slices.Equal(shape(doc), harmless) {
			t.Errorf("%q changed the page's elements", text)
		}
		doc.has(t, "Answer (person): "+strings.NewReplacer("\x00", `\x00`, "\x1b", `\x1b`, "\u202e", `\u202e`, "\u2066", `\u2066`).Replace(text))
		doc.lacks(t, "\x1b", "\u202e", "\u2066")
	}
}

func TestThePolicyAllowsOnlyTheStyleSheet(t *testing.T) {
	var policy, want string
	for _, n := range render(t, traceSaying(t, "x")).elements {
		switch {
		case attribute(n, "http-equiv") == "Content-Security-Policy":
			policy = attribute(n, "content")
		case n.Data == "style":
			hash := sha256.Sum256([]byte(n.FirstChild.Data))
			want = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "';"
		case n.Data == "script", attribute(n, "style") != "", attribute(n, "src") != "":
			t.Errorf("the policy would block <%s %v>", n.Data, n.Attr)
		}
	}
	if want == "" || !strings.HasPrefix(policy, want) {
		t.Errorf("the policy is %q, want %q", policy, want)
	}
}

func TestValuesAreIndentedJSON(t *testing.T) {
	const raw = `{"a":[1,null,"[<\"b\">]",[]],"n":12345678901234567890123,"o":{}}`
	text, whole := excerpt(json.RawMessage(raw), 1000)
	if strings.Join(strings.Fields(text), "") != raw || !strings.Contains(text, "\n    null,\n") || whole != "" {
		t.Errorf("got %s, cut from %q", text, whole)
	}
	if text, whole = excerpt("ééé", 3); text != "é…" || whole != "6 bytes" {
		t.Errorf("got %q, cut from %q", text, whole)
	}
}

func TestACommandsResultShowsAsWhatItPrinted(t *testing.T) {
	run := mapTrace(t, "work", 1, never)
	result := tools.Result{Format: tools.CommandJSON, Text: `{"exit_code":3,"stdout":"one\n<b>two","stderr":"oops"}`}
	run.Steps[0].Steps[0].Steps[0].Effects = []*trace.Effect{{Verdict: &engine.Verdict{}, Result: &engine.CallResult{Result: result}}}
	doc := render(t, run)
	doc.has(t, "one\n<b>two", "oops", "exit code 3")
	doc.lacks(t, "exit_code")
}
