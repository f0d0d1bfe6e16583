package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// newTuneSandbox has tickets.csv, whose rows read "ticket N about TOPIC".
func newTuneSandbox(t *testing.T, rows int) *sandbox {
	t.Parallel()
	s := newSandbox(t)
	sheet := "body,label\n"
	for n := 1; n <= rows; n++ {
		sheet += fmt.Sprintf("ticket %d about %s,%s\n", n, []string{"crashes", "invoice", "wishes", "weather"}[n%4], ticketLabel(n))
	}
	s.write("tickets.csv", sheet)
	return s
}

var tunedTicket = regexp.MustCompile(`ticket (\d+) about`)

func rightLabel(r mockmodel.Request) string {
	n, _ := strconv.Atoi(tunedTicket.FindStringSubmatch(r.Last().Content)[1])
	return ticketLabel(n)
}

// copiedAnswer is that of an example on the same topic: all that a model knows which learns only from examples.
func copiedAnswer(t *testing.T, r mockmodel.Request, otherwise string) mockmodel.Reply {
	question := r.Last().Content
	topic := question[strings.LastIndex(question, " "):]
	for i, m := range r.Messages[:len(r.Messages)-1] {
		if m.Content == question {
			t.Errorf("%q is shown its own answer", question)
		}
		if m.Role == "user" && strings.HasSuffix(m.Content, topic) {
			otherwise = r.Messages[i+1].Content
		}
	}
	return mockmodel.Say(otherwise)
}

type tuneResult struct {
	Verdict  string
	Variants []struct {
		Cases int
		Score float64
	}
	HeldOut  []int `json:"held_out"`
	Changes  []string
	CutShort bool `json:"cut_short"`
}

// tune tunes chain.json, and wants an exit code.
func (s *sandbox) tune(code int, args ...string) (result tuneResult, stderr string) {
	s.t.Helper()
	out := s.run("", append([]string{"tune", "chain.json", "--data", "tickets.csv", "--given", "row.body", "--expect", "row.label", "-o", "tuned.json", "--json"}, args...)...)
	if out.Code != code {
		s.t.Fatalf("exit code %d, want %d\n%s%s", out.Code, code, out.Stdout, out.Stderr)
	}
	if out.Stdout != "" {
		must(s.t, json.Unmarshal([]byte(out.Stdout), &result))
	}
	return result, out.Stderr
}

func (r tuneResult) wantUnseenIn(t *testing.T, text string) {
	t.Helper()
	for _, n := range r.HeldOut {
		if strings.Contains(text, fmt.Sprintf("ticket %d about", n)) {
			t.Errorf("the held-out row %d is in %.200s", n, text)
		}
	}
}

const chainToTune = `{"tasks": [{"id": "label", "handler": "prompt_to_string", "system_instruction": "Label it."}]}`

func TestTheGuideToTuning(t *testing.T) {
	s := newTuneSandbox(t, 60)
	_, rest, _ := strings.Cut(guideFile(t, "tuning.md"), "```json\n")
	chain, _, _ := strings.Cut(rest, "```")
	s.write("triage.json", chain)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return copiedAnswer(t, r, `{"label": "other"}`) })
	commands := guideCommands(t, "tuning.md")
	wantEqual(t, "commands", len(commands), 5)
	for i, want := range []struct {
		code int
		text string
	}{{0, ""}, {0, "23.3%"}, {0, "The tuned chain is better"}, {1, `>       "examples": { "file": "tuned.label.examples.jsonl", "nearest": 8 }`}, {0, "billing"}} {
		out := s.runScript(commands[i])
		wantEqual(t, commands[i]+out.Stderr, out.Code, want.code)
		wantIn(t, out.Stdout, want.text)
	}
	wantEqual(t, "examples", strings.Count(s.read("tuned.label.examples.jsonl"), "\n"), 40)
}

func TestTuneSaysWhenNothingBeatsTheOriginal(t *testing.T) {
	s := newTuneSandbox(t, 24)
	s.write("chain.json", chainToTune)
	s.Model.Answer(mockmodel.Always(mockmodel.Say("bug")))
	result, _ := s.tune(5)
	wantEqual(t, "verdict", result.Verdict, "unchanged")
	if written, _ := filepath.Glob(filepath.Join(s.Project, "tuned*")); len(written) > 0 {
		t.Errorf("wrote %q", written)
	}
	asked := len(s.Model.Requests())
	_, stderr := s.tune(1, "--min", "0.9")
	wantIn(t, stderr, "below the minimum")
	wantEqual(t, "requests after a second try", len(s.Model.Requests()), asked)
}

func TestTuneRefusesBeforeItAsks(t *testing.T) {
	s := newTuneSandbox(t, 24)
	s.write("chain.json", chainToTune)
	for want, args := range map[string][]string{
		"would replace chain.json": {"-o", "chain.json"}, "would replace tickets.csv": {"-o", "tickets.csv"},
		"no folder": {"-o", "absent/tuned.json"}, "too few rows": {"--limit", "17"}, "one chain at a time": {"classify"},
	} {
		_, stderr := s.tune(2, args...)
		wantIn(t, stderr, want)
	}
	wantEqual(t, "requests", len(s.Model.Requests()), 0)
}

func TestTuneGivesAnInnerTaskExamplesFromGoodRuns(t *testing.T) {
	s := newTuneSandbox(t, 75)
	s.write("prompts/code.md", "Give the code.")
	s.write("decode.json", `{"tasks": [{"id": "decode", "handler": "eval", "expr": "lower(trimPrefix(input[0], 'CODE-'))"}]}`)
	s.write("chain.json", `{"tasks": [
		{"id": "each", "handler": "map", "over": "[input]", "next": "last", "run": [
			{"id": "code", "handler": "prompt_to_string", "system_instruction": {"file": "prompts/code.md"}, "prompt_template": "Read {{.input}}"}]},
		{"id": "last", "handler": "chain", "run": "decode.json"}]}`)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if n, _ := strconv.Atoi(tunedTicket.FindStringSubmatch(r.Last().Content)[1]); n%3 == 0 {
			return copiedAnswer(t, r, "CODE-"+strings.ToUpper(rightLabel(r)))
		}
		return copiedAnswer(t, r, "CODE-NONE")
	})
	s.write("out/.keep", "")
	result, _ := s.tune(0, "-o", "out/tuned.json")
	wantIn(t, result.Changes[0], "code: ", "from good runs")
	examples := s.read("out/tuned.code.examples.jsonl")
	wantIn(t, examples, `{"input":"Read ticket `, `"output":"CODE-BUG"}`)
	wantEqual(t, "has a bad run", strings.Contains(examples, "NONE"), false)
	result.wantUnseenIn(t, examples)
	wantIn(t, s.mustRun("run", "--chain", "out/tuned.json", "ticket 1000 about invoice"), "billing")
	requests := s.Model.Requests()
	wantIn(t, requests[len(requests)-1].Messages[0].Content, "Give the code.")
}

func TestTuneTakesExamplesFromTheTeachersRunsWhenTheOriginalHasNoGoodOne(t *testing.T) {
	s := newTuneSandbox(t, 60)
	s.write("chain.json", `{"tasks": [
		{"id": "code", "handler": "prompt_to_string", "next": "decode"},
		{"id": "decode", "handler": "eval", "expr": "trimPrefix(tasks.code, 'code-')"}]}`)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Model == "teacher" && tunedTicket.MatchString(r.Last().Content) {
			return mockmodel.Say("code-" + rightLabel(r))
		}
		return copiedAnswer(t, r, "code-none")
	})
	result, _ := s.tune(0, "--teacher", "mock/teacher")
	wantIn(t, result.Changes[0], "of 13 examples from good runs")
	wantEqual(t, "names the teacher", strings.Contains(s.read("tuned.json"), "teacher"), false)
}

func TestTuneFindsATasksExamplesInTheRows(t *testing.T) {
	for name, c := range map[string]struct{ tasks, reply, expect, example string }{
		"a route": {`{"id": "t", "handler": "route", "transition": {"branches": [
			{"operator": "equals", "when": "bug", "goto": "bug"}, {"operator": "equals", "when": "other", "goto": "other"},
			{"operator": "equals", "when": "billing", "goto": "billing"}, {"operator": "equals", "when": "feature", "goto": "feature"}]}},
			{"id": "bug", "handler": "eval", "expr": "'bug'"}, {"id": "other", "handler": "eval", "expr": "'other'"},
			{"id": "billing", "handler": "eval", "expr": "'billing'"}, {"id": "feature", "handler": "eval", "expr": "'feature'"}`,
			"other", "row.label", `invoice","output":"billing"}`},
		"a text that is wrapped": {`{"id": "t", "handler": "prompt_to_string", "prompt_template": "Label {{upper .input}}", "next": "w"},
			{"id": "w", "handler": "eval", "expr": "{label: tasks.t}"}`,
			"other", "{label: row.label}", `INVOICE","output":"billing"}`},
		"a batch that adds a field": {`{"id": "m", "handler": "map", "over": "lines(input)", "run": [
			{"id": "t", "handler": "chat_completion", "prompt_template": "Item {{.index}}: {{.input}}", "output_schema": {"type": "object"}, "next": "w"},
			{"id": "w", "handler": "eval", "expr": "{item: input, label: tasks.t.label}"}]}`,
			`{"label": "other"}`, "{label: row.label}", `invoice","output":{"label":"billing"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTuneSandbox(t, 36)
			s.write("chain.json", `{"tasks": [`+c.tasks+`]}`)
			s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return copiedAnswer(t, r, c.reply) })
			result, _ := s.tune(0, "--expect", c.expect)
			wantIn(t, result.Changes[0], "of 24 examples from the data")
			wantIn(t, s.read("tuned.t.examples.jsonl"), c.example)
		})
	}
}

func TestTuneFindsAWrongTeacherBeforeTheSearch(t *testing.T) {
	s := newTuneSandbox(t, 24)
	s.write("chain.json", chainToTune)
	s.Model.Answer(mockmodel.Always(mockmodel.Reply{Status: 404, Error: "model not found"}))
	_, stderr := s.tune(1, "--teacher", "mock/absent")
	wantIn(t, stderr, "the teacher: mock/absent")
	wantEqual(t, "requests", len(s.Model.Requests()), 1)
}

func TestTuneTakesATeachersInstructionThatKeepsTheMacros(t *testing.T) {
	s := newTuneSandbox(t, 48)
	s.write("chain.json", `{"vars": {"team": {"default": "support"}}, "tasks": [
		{"id": "label", "handler": "prompt_to_string", "system_instruction": "Label it for {{var:team}}."}]}`)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch {
		case r.Model == "teacher" && strings.Contains(r.Last().Content, "it lacks {{var:team}}"):
			return mockmodel.Say("Here it is: <instruction>Go by the topic, for {{var:team}}.</instruction>")
		case r.Model == "teacher":
			return mockmodel.Say("Go by the topic.")
		case strings.Contains(r.Messages[0].Content, "topic"):
			return mockmodel.Say(rightLabel(r))
		}
		return mockmodel.Say("none")
	})
	result, _ := s.tune(0, "--teacher", "mock/teacher")
	wantEqual(t, "changes", strings.Join(result.Changes, "; "), "label: an instruction by mock/teacher")
	wantEqual(t, "chain", s.read("tuned.json"), strings.Replace(s.read("chain.json"), "Label it", "Go by the topic,", 1)+"\n")
	var read, scored string
	for _, r := range s.Model.Requests() {
		if r.Model == "teacher" {
			read += r.Last().Content
		} else if strings.Contains(r.Messages[0].Content, "topic") {
			scored += r.Last().Content
		}
	}
	wantIn(t, read, "The step's answer: none", "The right result: b")
	result.wantUnseenIn(t, read)
	for _, ticket := range tunedTicket.FindAllString(read, -1) {
		wantEqual(t, "scored after the teacher read it: "+ticket, strings.Contains(scored, ticket), false)
	}
}

func TestTuneGivesEachTaskTheCheapestModelThatHoldsTheScore(t *testing.T) {
	s := newTuneSandbox(t, 24)
	s.mustRun("model", "set-price", "mock/large", "--input", "100", "--output", "100")
	s.mustRun("model", "set-price", "mock/small", "--input", "1", "--output", "1")
	s.write("chain.json", `{"tasks": [
		{"id": "easy", "handler": "prompt_to_string", "system_instruction": "Repeat it.", "next": "hard"},
		{"id": "hard", "handler": "prompt_to_string", "system_instruction": "Label it."}]}`)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch {
		case strings.Contains(r.Messages[0].Content, "Repeat"):
			return mockmodel.Say(r.Last().Content)
		case r.Model == "large":
			return mockmodel.Say(rightLabel(r))
		}
		return mockmodel.Say("none")
	})
	result, _ := s.tune(0, "-m", "mock/large", "-m", "mock/small")
	wantEqual(t, "verdict", result.Verdict, "cheaper")
	wantEqual(t, "changes", strings.Join(result.Changes, "; "), "easy: the model mock/small")
	asked := len(s.Model.Requests())
	wantIn(t, s.mustRun("run", "--chain", "tuned.json", "ticket 101 about invoice"), "billing")
	requests := s.Model.Requests()[asked:]
	wantEqual(t, "models", requests[0].Model+" "+requests[1].Model, "small large")

	result, _ = s.tune(0, "-m", "mock/small", "-m", "mock/large")
	wantEqual(t, "from the small model", result.Verdict+", "+strings.Join(result.Changes, "; "), "better, hard: the model mock/large")
}

func TestTuneKeepsEnoughOfItsBudgetForTheFinalTest(t *testing.T) {
	s := newTuneSandbox(t, 60)
	s.write("chain.json", chainToTune)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return copiedAnswer(t, r, "none") })
	paid := func(stderr string) int {
		tokens, _ := strconv.Atoi(regexp.MustCompile(`Paid for now: (\d+)`).FindStringSubmatch(stderr)[1])
		return tokens
	}
	_, stderr := s.tune(0)
	budget := paid(stderr) * 2 / 3
	result, stderr := s.tune(0, "--fresh", "--budget", fmt.Sprint("tokens=", budget))
	if !result.CutShort || paid(stderr) > budget || result.Variants[1].Cases != 20 {
		t.Errorf("with %d tokens: %+v\n%s", budget, result, stderr)
	}
	_, stderr = s.tune(1, "--fresh", "--budget", fmt.Sprint("tokens=", budget/50))
	wantIn(t, stderr, "too small")
}

func TestTuneChangesNothingOutsideACasesFolder(t *testing.T) {
	s := newTuneSandbox(t, 18)
	s.write("chain.json", `{"tasks": [
		{"id": "label", "handler": "prompt_to_string", "next": "mark"},
		{"id": "mark", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "touch mark"}}}]}`)
	s.Model.Answer(mockmodel.Always(mockmodel.Say("bug")))
	_, stderr := s.tune(5, "--auto")
	wantIn(t, stderr, "calls were refused", "touch mark")
	out := s.run("", "tune", "chain.json", "--data", "tickets.csv", "--given", "row.body", "--verify", "test -f mark", "--auto", "-o", "tuned.json")
	wantIn(t, out.Stdout, "100.0%", "Nothing beat the original")
	if _, err := os.Stat(filepath.Join(s.Project, "mark")); err == nil {
		t.Error("the project was changed")
	}
}

func TestTuneReadsTheRunsOfAChainSavedAsUTF16(t *testing.T) {
	s := newTuneSandbox(t, 36)
	s.write("chain.json", "\xff\xfe"+strings.Join(strings.Split(chainToTune, ""), "\x00")+"\x00")
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return copiedAnswer(t, r, "none") })
	s.tune(0)
	wantIn(t, s.mustRun("run", "--chain", "tuned.json", "ticket 101 about invoice"), "billing")
}

func TestTuneDoesNotChargeItsBudgetForCachedRows(t *testing.T) {
	s := newTuneSandbox(t, 120)
	s.write("chain.json", chainToTune)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return mockmodel.Say(rightLabel(r)) })
	all := s.evalReport("eval", "chain.json", "--data", "tickets.csv", "--given", "row.body", "--expect", "row.label").Variants[0]
	budget := fmt.Sprint("tokens=", all.Tokens/6)
	_, stderr := s.tune(1, "--fresh", "--budget", budget)
	wantIn(t, stderr, "too small")
	asked := len(s.Model.Requests())
	s.tune(5, "--budget", budget)
	wantEqual(t, "the requests", len(s.Model.Requests()), asked)
}
