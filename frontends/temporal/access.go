package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A workflow that has failed cannot be resumed. So an item that meets a bad key or a
// spent quota does not fail: it asks a question and keeps its slot, which stops its map.

const accessMended = "it is mended"

func accessQuestion(run, cause string) engine.Question {
	return engine.Question{Kind: engine.Inquiry, Choices: []string{accessMended}, Text: fmt.Sprintf(
		"The map is stopped: %s\nMend that on the workers. Then `catena-cluster resume %s` goes on with every item.", cause, run)}
}

func isAboutAccess(q engine.Question) bool { return slices.Equal(q.Choices, []string{accessMended}) }

// generateWithAccess makes a request again each time that a person says that its cause is mended.
func (l *workflowLane) generateWithAccess(at engine.Address, req engine.Generation) (outcome[llm.Reply], error) {
	for place, tries := at, 1; ; tries++ {
		o, err := perform[llm.Reply](l, effect{
			key: key(replyFact, place), activity: generateActivity, queue: modelQueue(l.queue), what: l.redactor.Request(req.Request), spent: req.Spent,
		})
		if err != nil || !o.NoAccess || !req.StopsMap {
			return o, err
		}
		place = at.Part(fmt.Sprintf("access%d", tries))
		if answer, err := l.Ask(place, accessQuestion(l.Run, o.Error)); err != nil || !answer.Approved {
			return o, err
		}
	}
}

// Retry lets the items go on that a bad key or a spent quota has stopped.
func (r *Run) Retry(ctx context.Context) error {
	askers, err := r.client.waiting(ctx)
	if err != nil {
		return err
	}
	open, err := r.client.questionsOf(ctx, slices.DeleteFunc(askers, func(id string) bool { return runOf(id) != r.ID }))
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(a session.Approval) bool { return !isAboutAccess(a.Question) })
	answer := engine.Answer{Approved: true, Value: encode(accessMended)}
	return inParallel(ctx, len(open), func(ctx context.Context, i int) error {
		if err := r.client.answer(ctx, open[i].ID, answer); !errors.Is(err, session.ErrAnswered) {
			return err
		}
		return nil
	})
}
