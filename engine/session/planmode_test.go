package session_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func planner(q request) reply {
	if path := planPath.FindString(q.last()); path != "" && !q.hasResult() {
		return use("local_fs_write_file", fmt.Sprintf(`{"path":%q,"content":"# Steps"}`, path))
	}
	return obedient(q)
}

func TestAChainCommandInPlanModeIsLimitedAndOffersNoPlan(t *testing.T) {
	r := newRig(t, planner)
	offers := 0
	s, _ := r.open("", session.Options{Auto: true, Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
		offers++
		return q.Read(session.DiscussPlan)
	}})
	r.say(s, "/plan Add a cache")
	if wantText(t, r.say(s, "/agent "+touch).Text, "Denied"); offers != 1 {
		t.Errorf("the plan was offered %d times", offers)
	}
}

func TestAChoiceMadeWhileDecidingHoldsForTheWork(t *testing.T) {
	r := newRig(t, planner)
	var s *session.Session
	s, _ = r.open("", session.Options{Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
		if err := s.Select(session.SelectModel, "mock/builder"); err != nil {
			return engine.Answer{}, err
		}
		return q.Read(session.ImplementPlan)
	}})
	r.say(s, "/plan Add a cache")
	requests := r.taken()
	if last := requests[len(requests)-1]; last.Model != "builder" || !strings.Contains(last.prompt(), "approved") {
		t.Errorf("%q went to the model %q", last.prompt(), last.Model)
	}
}
