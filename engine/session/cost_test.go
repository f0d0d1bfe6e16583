package session_test

import (
	"errors"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

func TestRunsShareAPurseAndEachKnowsWhatItPaid(t *testing.T) {
	r := newRig(t, obedient)
	purse := &engine.Purse{USD: 0.000001}
	first, home := r.open("", session.Options{Purse: purse})
	if _, err := first.Prompt(t.Context(), engine.Prompt{{Text: "hello"}}); !errors.Is(err, llm.ErrUnpriced) || len(r.taken()) > 0 {
		t.Fatalf("with no price: %v", err)
	}
	r.check(home.Config().Update(func(cfg *config.Config) error { return cfg.SetPrice("m", llm.Price{Input: 1000, Output: 1000}) }))

	result := r.say(first, "hello")
	want := llm.USD(float64(result.Paid.Tokens()) / 1000)
	if result.Paid.Tokens() == 0 || result.Paid.USD != want || purse.Spent() != result.Paid {
		t.Errorf("the run paid %+v, and the purse %+v", result.Paid, purse.Spent())
	}
	r.say(first, "/clear")
	if got := r.say(first, "/cost"); got.Usage.Cost != want {
		t.Errorf("the session's cost is %v, want %v", got.Usage.Cost, want)
	} else {
		wantText(t, got.Text, "cost is "+want.String())
	}

	second, _ := r.open("", session.Options{Purse: purse})
	_, err := second.Prompt(t.Context(), engine.Prompt{{Text: "hello"}})
	if spent, _ := errors.AsType[engine.BudgetError](err); spent.Name != "usd" || len(r.taken()) != 1 {
		t.Errorf("with the purse spent: %v", err)
	}
}
