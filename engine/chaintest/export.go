package chaintest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// Export turns a run that has finished or failed into the text of a test file
// that is to be saved in dir. The test passes against the chain as it was run.
func Export(run *trace.Trace, dir string) ([]byte, error) {
	if run.Status != engine.Done && run.Status != engine.Failed {
		return nil, fmt.Errorf("run %s is %s: only a run that is done or has failed makes a test; `catena resume %[1]s` goes on with it", run.ID, run.Status)
	}
	if run.HasWorkflows() {
		return nil, fmt.Errorf("run %s cannot be repeated as a test: its model wrote a workflow, and a test runs the chain alone; keep the workflow with /save, and export a run of that", run.ID)
	}
	if run.Steered {
		return nil, fmt.Errorf("run %s cannot be repeated as a test: it took a message during its turn, and a test has one input; use /retry in its conversation, and export that run", run.ID)
	}
	c, err := record(run, true)
	if err != nil {
		// Lanes that ran at once may all have started within a budget that they outrun in turn.
		c, _ = record(run, false)
	}
	if err := run.Err(); err != nil {
		return nil, err
	}
	if c == nil {
		return nil, unrepeatable(run, err)
	}
	c = redact.Value(run.Redactor(), c) // the chain's own text has brought secrets back
	for _, strip := range trimmings(run.Graph) {
		var leaner testCase
		if err := json.Unmarshal(encode(c), &leaner); err != nil {
			return nil, err
		}
		if strip(&leaner); check(run.Graph, &leaner, nil).findings == nil {
			c = &leaner
		}
	}
	text := layOut(encode(testFile{Chain: chainFrom(dir, run.Graph.Source.Name), Cases: []*testCase{c}}))
	return text, verify(run.Graph, text)
}

// verify runs the text as it will be read.
func verify(graph *chains.Graph, text []byte) error {
	file, _, err := parse("the exported test", text)
	if err != nil {
		return err
	}
	if findings := check(graph, file.Cases[0], nil).findings; findings != nil {
		return fmt.Errorf("the exported test would not pass: %s", findings[0].Message)
	}
	return nil
}

func chainFrom(dir, source string) string {
	if relative, err := filepath.Rel(dir, source); err == nil && filepath.IsAbs(source) {
		return filepath.ToSlash(relative)
	}
	return source
}

// record repeats the run on the scripted Host, and makes a case of all that it took and did.
func record(run *trace.Trace, withTokens bool) (*testCase, error) {
	c := &testCase{Name: "run " + run.ID, Script: map[string][]*entry{}}
	c.Surroundings = surroundings{ProjectDir: run.Dir, Settings: map[string]string{}}
	if history, ok := run.Input.(*engine.History); ok {
		c.History = portable(history.Messages)
	} else if run.Input != "" {
		c.Input = encode(run.Input)
	}
	if len(run.Vars) > 0 {
		c.Vars = encode(run.Vars)
	}
	h := runCase(run.Graph, c, nil, newRecorder(run, c, withTokens))
	if err := sameEnding(run, c, &h.observed); err != nil {
		return nil, err
	}
	c.Expect = expectation{
		Path:  h.topPath(),
		Paths: h.bodyPaths(func(body route) (string, bool) { return body.String(), true }),
		Calls: expectedCalls(h.calls),
	}
	if len(h.denied) > 0 {
		c.Expect.Denied = expectedCalls(h.denied)
	}
	if h.err == nil {
		c.Expect.Output = encode(outputOf(h.output))
	} else {
		// A position would tie the test to this machine, and to the chain's layout.
		parts := regexp.MustCompile(`:\d+:\d+: `).Split(h.err.Error(), -1)
		c.Expect.Error = parts[len(parts)-1]
	}
	return c, nil
}

func sameEnding(run *trace.Trace, c *testCase, replay *observed) error {
	switch failed := run.Status == engine.Failed; {
	case errors.Is(replay.err, errOffScript) && failed:
		return fmt.Errorf("it was stopped from outside its chain: %s", run.Error)
	case errors.Is(replay.err, errOffScript):
		return errors.New(replay.findings[0].Message)
	case !failed && replay.err != nil:
		return fmt.Errorf("it fails when it is repeated: %w", replay.err)
	case failed && replay.err == nil:
		return fmt.Errorf("it does not fail again with: %s", run.Error)
	case hasMark(run.Vars) || hasMark(run.Input) || hasMark(c.Script): // what is computed from a secret differs
	case failed && !redact.Fits(run.Error, replay.err.Error()) && !errors.Is(replay.err, engine.ErrStuck): // a budget's count depends on the lanes' order
		return fmt.Errorf("it fails in another way when it is repeated: %w", replay.err)
	case !failed && !equal(decode(encode(engine.Plain(run.Output))), decode(encode(engine.Plain(replay.output.Value)))):
		return errors.New("it gives another output when it is repeated")
	}
	return nil
}

func portable(messages []*llm.Message) []*llm.Message {
	plain := make([]*llm.Message, len(messages))
	for i, message := range messages {
		plain[i] = new(*message)
		plain[i].Native = nil
	}
	return plain
}

func expectedCalls(verdicts []engine.Verdict) []expectedCall {
	calls := make([]expectedCall, len(verdicts))
	for i, verdict := range verdicts {
		calls[i] = expectedCall{verdict.Call.Name(), encode(decode(verdict.Call.Args)), true}
	}
	return calls
}

// trimmings each take one kind of detail out of a case. Most chains read none of them.
func trimmings(graph *chains.Graph) []func(*testCase) {
	eachEntry := func(change func(*entry)) func(*testCase) {
		return func(c *testCase) {
			for key, entries := range c.Script {
				for _, e := range entries {
					change(e)
				}
				c.Script[key] = slices.DeleteFunc(entries, func(e *entry) bool { return e.kinds() == nil })
			}
			maps.DeleteFunc(c.Script, func(_ string, entries []*entry) bool { return len(entries) == 0 })
		}
	}
	list := []func(*testCase){
		eachEntry(func(e *entry) { e.Model, e.Thinking = "", "" }),
		eachEntry(func(e *entry) { e.Now = "" }),
		eachEntry(func(e *entry) { e.Seed = nil }),
		eachEntry(dropDuration),
		func(c *testCase) { c.Surroundings.Time = "" },
		func(c *testCase) { c.Surroundings.Settings = nil },
		func(c *testCase) { c.Surroundings.ProjectDir = "" },
	}
	if graph.Budget.Tokens == 0 && graph.Budget.USD == 0 {
		list = append(list, eachEntry(func(e *entry) { e.Tokens = llm.Usage{} }))
	}
	return list
}

func dropDuration(e *entry) {
	if fields, _ := decode(e.Result).(map[string]any); fields["duration_seconds"] != nil {
		delete(fields, "duration_seconds")
		e.Result = encode(fields)
	}
}
