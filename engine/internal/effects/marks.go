package effects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Format1Mark stands for an API key in what format 1 stored, and so in the conversations that go on from there.
const Format1Mark = "[key]"

func (t *toolbox) hideIn(result tools.Result) tools.Result {
	if hidden := hiddenText(t.Redactor, result); hidden != result.Text {
		result.Marks = append(result.Marks, t.Redactor.MarksFor(result.Text)...)
		result.Text = hidden
	}
	return result
}

func hiddenText(r *redact.Redactor, result tools.Result) string {
	if result.Format == tools.Text {
		return r.Text(result.Text)
	}
	return r.JSON(result.Text)
}

// preview gives the change that a call would make, as it may be stored, or why the call cannot be made.
func (t *toolbox) preview(ctx context.Context, env *tools.Env, tool tools.Tool, call tools.Call) (change *tools.Change, err error) {
	if previewer, ok := tool.(tools.Previewer); ok {
		change, err = previewer.Preview(ctx, env, call)
	}
	if err := errors.Join(err, t.refuseMarks(call, change)); err != nil {
		return nil, err
	}
	return redact.Value(t.Redactor, change), nil
}

// refuseMarks stops a call that would write or send a mark in place of its
// secret. A mark in a call is never turned into its secret, since any page or file
// could then ask for one. change is the call's preview, if it has one.
func (t *toolbox) refuseMarks(call tools.Call, change *tools.Change) error {
	args, err := withoutSecretMarks(call)
	if err != nil {
		return err
	}
	var mark string
	switch toolset := schemas.CanonicalToolset(call.Toolset); {
	case t.Redactor == nil, call.Configured, toolset == schemas.EchoToolset, toolset == schemas.PrintToolset:
	case change != nil:
		mark = t.markAddedBy(change)
	default:
		mark = t.markAmong(args)
	}
	switch {
	case mark == "":
		return nil
	case call.ID == "":
		return fmt.Errorf("the call would use the mark %s in place of a secret that was hidden when it was read. "+
			"Let one command both read and use the secret, as in `cp FILE` or \"$NAME\", or give it to the chain as a variable", mark)
	}
	return fmt.Errorf("the call would use the mark %s in place of a secret that is hidden from you. "+
		"Leave it out: use edit_file on the text around it, or let a command take the secret from its file or environment variable", mark)
}

// markAddedBy lets a file keep the marks that it holds as text.
func (t *toolbox) markAddedBy(change *tools.Change) string {
	for _, file := range change.Files {
		if mark := t.markAddedBy(&file.Change); mark != "" {
			return mark
		}
	}
	var old string
	if change.Old != nil {
		old = *change.Old
	}
	if mark, found := t.Marks.FindNewMark(old, change.New); found {
		return mark
	}
	if strings.Count(change.New, Format1Mark) > strings.Count(old, Format1Mark) && len(t.Redactor.Find(change.New)) < len(t.Redactor.Find(old)) {
		return Format1Mark
	}
	return ""
}

func (t *toolbox) markAmong(args json.RawMessage) string {
	var members map[string]json.RawMessage
	if _, found := t.Marks.FindOwnMark(string(args)); !found || json.Unmarshal(args, &members) != nil {
		return ""
	}
	if _, followsCommand := members["exit_code"]; followsCommand { // a task's input joins its arguments, where no tool reads these
		delete(members, "stdout")
		delete(members, "stderr")
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if mark, found := t.Marks.FindOwnMark(string(members[name])); found {
			return mark
		}
	}
	return ""
}
