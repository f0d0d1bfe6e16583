package session_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func (r *rig) otherProcess() *session.Home {
	home := session.OpenAt(r.homeDir)
	r.Cleanup(func() { r.check(home.Close()) })
	return home
}

func (r *rig) approvals() []session.Approval {
	open, err := r.otherProcess().Approvals()
	r.check(err)
	return open
}

func TestAnAnswerFromElsewhereSettlesALiveQuestion(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{
		Purpose: config.ForRun, Chain: r.write("c.json", twoCommands),
		Ask: func(ctx context.Context, _ string, q engine.Question) (engine.Answer, error) {
			first := q.Verdict.Action.Command == "echo one >> log"
			_, err := r.otherProcess().Answer(r.approvals()[0].ID, engine.Answer{Approved: first, Reason: "not now"})
			if r.check(err); first {
				<-ctx.Done()
				return engine.Answer{}, ctx.Err()
			}
			return engine.Answer{Approved: true}, nil // too late
		},
	})
	_, err := s.Run(t.Context(), "")
	if r.wantError(err, "rejected", "not now"); r.read("log") != "one\n" {
		t.Errorf("the log is %q", r.read("log"))
	}
}

func TestAQuestionKeepsItsIDUntilItIsAnswered(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", twoCommands)})
	first, _ := s.Run(t.Context(), "")
	again, _ := s.Resume(t.Context())
	if len(first.Waiting) != 1 || len(again.Waiting) != 1 || first.Waiting[0].ID != again.Waiting[0].ID {
		t.Fatalf("waiting for %v, and then for %v", first.Waiting, again.Waiting)
	}
	_, err := r.otherProcess().Answer(first.Waiting[0].ID, engine.Answer{})
	r.check(err)
	if _, err := r.otherProcess().Answer(first.Waiting[0].ID, engine.Answer{Approved: true}); !errors.Is(err, session.ErrAnswered) {
		t.Fatalf("a second answer got %v", err)
	}
	_, err = s.Resume(t.Context())
	r.wantError(err, "rejected")

	// The refusal was the fatal failure, so a further pass asks anew.
	if anew, _ := s.Resume(t.Context()); len(anew.Waiting) != 1 || anew.Waiting[0].ID == first.Waiting[0].ID {
		t.Errorf("waiting for %v", anew.Waiting)
	}
}

func TestAQuestionNobodyWaitsForIsWithdrawn(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "touch" {
			return use("local_shell_local_shell", `{"command":"echo x >> log"}`)
		}
		return reply{text: "fine"}
	})
	s, _ := r.open("", session.Options{})
	waiting, _ := s.Prompt(t.Context(), engine.Prompt{{Text: "touch"}})
	if len(r.approvals()) != 1 {
		t.Fatalf("the turn ended %s with %d open questions", waiting.Outcome, len(r.approvals()))
	}
	r.say(s, "never mind")
	if _, err := r.otherProcess().Answer(waiting.Waiting[0].ID, engine.Answer{Approved: true}); !errors.Is(err, session.ErrNotFound) {
		t.Errorf("answering it now gives %v", err)
	}
}

func TestALateAnswerCountsAsADenial(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{
		Purpose: config.ForRun, Chain: r.write("c.json", twoCommands),
		Policy: r.write("p.json", `{"rules": [{"tools": "local_shell", "action": "approve", "timeout_s": 3600}]}`),
	})
	result, _ := s.Run(t.Context(), "")
	if question := result.Waiting[0]; question.Expires.Sub(question.Asked) != time.Hour {
		t.Fatalf("the question is open from %v to %v", question.Asked, question.Expires)
	}
	r.exec("UPDATE approvals SET expires = 1")
	if _, err := r.otherProcess().Answer(result.Waiting[0].ID, engine.Answer{Approved: true}); !errors.Is(err, session.ErrExpired) {
		t.Fatalf("the answer got %v", err)
	}
	_, err := s.Resume(t.Context())
	if r.wantError(err, "in time"); r.read("log") != "" {
		t.Error("the command ran")
	}
	decisions, err := r.otherProcess().Decisions(r.dir, 0)
	if r.check(err); len(decisions) != 1 || decisions[0].By != "timeout" || decisions[0].Allowed {
		t.Errorf("the log holds %+v", decisions)
	}
}
