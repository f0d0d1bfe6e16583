package main

import (
	"strings"
	"testing"
)

func TestASecondTryDoesNotRenewABudget(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.priceAtTenCents()
	chain := s.write("chain.json", `{"tasks": [`+askTen+`]}`)
	s.run("", "run", "--chain", chain, "--budget", "usd=0.3")
	wantIn(t, s.run("", "resume", "--last", "--failed").Stderr, "$0.30 of $0.30 spent")
	wantIn(t, s.run("", "resume", "--last", "--chain", chain, "--output", "out.json").Stderr, "$0.30 of $0.30 spent", "usd=LIMIT --output out.json")
	wantEqual(t, "requests within the budget", len(s.Model.Requests()), 3)
	wantIn(t, s.run("", "resume", "--last", "--budget", "usd=0.5").Stderr, "$0.50 of $0.50 spent")
	wantEqual(t, "requests within the raised one", len(s.Model.Requests()), 5)
}

func TestResumeSaysThatItIgnoresEdits(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	const warning = "the chain has been edited"
	s.write("why.md", "first")
	chain := s.write("chain.json", `{"tasks": [{"id": "a", "handler": "raise_error", "prompt_template": {"file": "why.md"}}]}`)
	s.run("", "run", "--chain", chain)
	wantEqual(t, "a warning before the edit", strings.Contains(s.run("", "resume", "--last").Stderr, warning), false)
	s.write("why.md", "second")
	wantIn(t, s.run("", "resume", "--last").Stderr, warning, "first")
	wantEqual(t, "a warning with --chain", strings.Contains(s.run("", "resume", "--last", "--chain", chain).Stderr, warning), false)
}

func TestAnEditedChainTakesNewVariablesAndOtherResumesRefuseThem(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("chain.json", `{"vars": {"a": {}, "b": {}}, "tasks": [{"id": "say", "handler": "eval", "expr": "vars.a + vars.b"}]}`)
	s.mustRun("run", "--chain", chain, "--var", "a=old", "--var", "b=kept")
	wantEqual(t, "the result", s.mustRun("resume", "--last", "--chain", chain, "--var", "a=new"), "newkept\n")
	wantEqual(t, "that of the next", s.mustRun("resume", "--last", "--chain", chain), "newkept\n")
	s.run("", "resume", "--last", "--chain", chain, "--var", "typo=1").expect(t, 2, "typo")
	s.run("", "resume", "--last", "--from", "say", "--var", "a=other").expect(t, 2, "--chain")
	s.run("", "resume", "--last", "--from", "say", "--chain", chain, "--var", "a=other").expect(t, 2, "--from")

	s.write("chain.json", `{"vars": {"a": {}, "b": {}, "pin": {"secret": true}}, "tasks": [{"id": "say", "handler": "eval", "expr": "vars.a"}]}`)
	s.mustRun("resume", "--last", "--chain", chain, "--var", "pin=plain-words")
	s.run("", "resume", "--last", "--chain", chain).expect(t, 2, `"pin" has no value`) // so it was not stored
}

func TestTheFirstRunReusesWhatASecondTryPaidFor(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.priceAtTenCents()
	chain := s.write("chain.json", `{"tasks": [`+strings.Replace(askTen, `"hi"`, `"item {{.input}}"`, 1)+`]}`)
	_, hint, _ := strings.Cut(s.run("", "run", "--chain", chain, "--budget", "usd=0.3").Stderr, "catena resume ")
	first, _, _ := strings.Cut(hint, " ")
	wantIn(t, s.run("", "resume", first, "--chain", chain, "--budget", "usd=0.7").Stderr, "$0.70 of $0.70 spent")
	s.mustRun("resume", first, "--budget", "usd=5")
	wantEqual(t, "requests", len(s.Model.Requests()), 10)
}
