package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/engine"
)

// AnswerFlags are the flags of a command that takes a question's id and answers it.
type AnswerFlags struct {
	approve, deny bool
	value         *string
	reason        string
}

// Register adds the flags to a command, and the check of its arguments.
func (f *AnswerFlags) Register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.approve, "approve", false, "let the call run")
	flags.BoolVar(&f.deny, "deny", false, "refuse the call, or decline the question")
	flags.Func("answer", "answer a chain's own question with this `value`", func(value string) error { f.value = &value; return nil })
	flags.StringVar(&f.reason, "reason", "", "the `text` to record; with --deny the model reads it")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if given := f.approve || f.deny; f.approve && f.deny || given == (f.value != nil) {
			return errors.New("give either --approve or --deny, or for a chain's own question --answer")
		}
		return nil
	})
}

// Answer fits the flags to a question. That is nil if it is not open, which answering then explains.
func (f *AnswerFlags) Answer(q *engine.Question) (engine.Answer, error) {
	answer := engine.Answer{Approved: f.approve, Reason: f.reason, By: engine.ByPerson}
	switch {
	case q == nil:
	case f.value != nil:
		answer, err := q.Read(*f.value)
		if err != nil {
			err = fmt.Errorf("%w\nThe question is still open", err)
		}
		return answer, err
	case f.approve && q.Kind == engine.Inquiry:
		return answer, Usagef("this question wants a value: give --answer VALUE, or --deny to decline it")
	}
	return answer, nil
}

// NoSuchApproval is the error for an id that names no open question.
func NoSuchApproval(cmd *cobra.Command, id string) error {
	return Usagef("no open approval has the id %q: `%s approvals list` shows them", id, cmd.Root().Name())
}

// AnswerCameLate is what to say of an answer after the policy's timeout.
const AnswerCameLate = "The time for an answer ran out, so the call counts as denied. The run goes on without it."
