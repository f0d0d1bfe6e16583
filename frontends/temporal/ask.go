package temporal

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

type question struct {
	At       engine.Address   `json:"at"`
	Approval session.Approval `json:"approval"`
	Answer   *engine.Answer   `json:"answer,omitempty"`
	// Withdrawn marks one whose lane was stopped.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

func (q *question) isOpen() bool { return q.Answer == nil && !q.Withdrawn }

func (q *question) hasExpired(now time.Time) bool {
	return !q.Approval.Expires.IsZero() && now.After(q.Approval.Expires)
}

func (l *workflowLane) questionAt(at engine.Address) *question {
	if i, found := recalled[int](l.record, key(questionFact, at)); found {
		return l.Questions[i]
	}
	return nil
}

func (l *workflowLane) Ask(at engine.Address, asked engine.Question) (engine.Answer, error) {
	place := engine.Place{At: at}
	if asked.Kind == engine.Approval && l.ruling(at).Granted {
		answer := engine.Answer{Approved: true, By: engine.ByAuto}
		l.show(l.record, engine.Answered{Place: place, Answer: answer})
		return answer, nil
	}
	if asked.Kind == engine.Inquiry && !isAboutAccess(asked) {
		l.inherit(answerFact, at, asked)
		if answer, found := recalled[engine.Answer](l.record, key(answerFact, at)); found {
			l.show(l.record, engine.Answered{Place: place, Answer: answer})
			return answer, nil
		}
	}
	q := l.questionAt(at)
	if q == nil {
		if err := l.admit(nil); err != nil {
			return engine.Answer{}, err
		}
		q = l.open(at, asked)
	}
	if q.isOpen() {
		l.awaitAnswer(q)
	}
	switch {
	case q.Answer != nil:
		l.show(l.record, engine.Answered{Place: place, Answer: *q.Answer})
		return *q.Answer, nil
	case l.ctx.Err() != nil:
		l.withdrawWithin(at)
		return engine.Answer{}, errCancelled
	}
	return engine.Answer{}, engine.ErrSuspended
}

func (l *workflowLane) open(at engine.Address, asked engine.Question) *question {
	now := workflow.Now(l.ctx)
	q := &question{At: at, Approval: session.Approval{
		ID: questionID(l.id, len(l.Questions)+1), Run: l.Run, Chain: l.graph.Name(), Asked: now, Question: asked,
	}}
	if timeout := asked.Timeout(); timeout > 0 {
		q.Approval.Expires = now.Add(timeout)
	}
	l.learn(l.record, key(questionFact, at), encode(len(l.Questions)))
	l.Questions = append(l.Questions, q)
	l.show(l.record, engine.Asked{Place: engine.Place{At: at}, ID: q.Approval.ID, Question: asked})
	l.flagWaiting(l.ctx)
	return q
}

func (l *workflowLane) awaitAnswer(q *question) {
	settled := func() bool { return q.Answer != nil || l.draining }
	if q.Approval.Expires.IsZero() {
		_ = workflow.Await(l.ctx, settled) // the caller looks for cancellation
		return
	}
	left := max(q.Approval.Expires.Sub(workflow.Now(l.ctx)), time.Millisecond)
	if inTime, err := workflow.AwaitWithTimeout(l.ctx, left, settled); err == nil && !inTime && q.Answer == nil {
		l.expire(l.ctx, q)
	}
}

func (x *execution) expire(ctx workflow.Context, q *question) {
	q.Answer = &engine.Answer{By: engine.ByTimeout}
	x.flagWaiting(ctx)
}

func (l *workflowLane) withdrawWithin(at engine.Address) {
	for _, q := range l.Questions {
		q.Withdrawn = q.Withdrawn || q.isOpen() && at.Contains(q.At)
	}
	l.flagWaiting(l.ctx)
}

// flagWaiting lets a listing find the workflows that have questions without asking each.
func (x *execution) flagWaiting(ctx workflow.Context) {
	if waiting := slices.ContainsFunc(x.Questions, (*question).isOpen); waiting != x.Waiting {
		x.Waiting = waiting
		must(workflow.UpsertMemo(ctx, map[string]any{waitingMemo: waiting}))
	}
}

func (x *execution) openQuestions() (open []session.Approval, _ error) {
	for _, q := range x.Questions {
		if q.isOpen() {
			approval := q.Approval
			approval.Question = approval.Question.Redacted(x.redactor)
			open = append(open, approval)
		}
	}
	return open, nil
}

func (x *execution) question(id string) *question {
	if i := slices.IndexFunc(x.Questions, func(q *question) bool { return q.Approval.ID == id }); i >= 0 {
		return x.Questions[i]
	}
	return nil
}

// Why an answer is refused, as the type of its error.
const (
	noSuchQuestion = "not_found"
	alreadySettled = "answered"
	tooLate        = "expired"
	misfit         = "bad_answer"
)

// whyClosed gives "" for a question that is open.
func (x *execution) whyClosed(id string) (reason string, _ error) {
	switch q := x.question(id); {
	case q == nil || q.Withdrawn:
		reason = noSuchQuestion
	case q.Answer != nil && q.Answer.By == engine.ByTimeout:
		reason = tooLate
	case q.Answer != nil:
		reason = alreadySettled
	}
	return reason, nil
}

func (x *execution) checkAnswer(id string, answer engine.Answer) error {
	if reason, _ := x.whyClosed(id); reason != "" {
		return temporal.NewApplicationError("the question is not open", reason)
	}
	if err := x.question(id).Approval.Question.Check(answer); err != nil {
		return temporal.NewApplicationError(err.Error(), misfit)
	}
	return nil
}

// answer checks again, since two answers in one task are both validated before either is taken.
func (x *execution) answer(ctx workflow.Context, id string, answer engine.Answer) error {
	// While a workflow drains, no lane waits for a question's time to pass.
	if q := x.question(id); q != nil && q.isOpen() && q.hasExpired(workflow.Now(ctx)) {
		x.expire(ctx, q)
	}
	if err := x.checkAnswer(id, answer); err != nil {
		return err
	}
	answer.By, answer.Always = engine.ByPerson, false
	x.question(id).Answer = &answer
	x.flagWaiting(ctx)
	return nil
}
