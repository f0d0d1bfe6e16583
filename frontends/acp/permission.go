package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// maxRuleLabel is the most of a rule that fits a button.
const maxRuleLabel = 80

// ask puts a question to the person in the best way that the editor has.
func (t *thread) ask(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	if t.offers.mediumFor(q) == byForm {
		answer, err := t.askByForm(ctx, q)
		if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrSuspended) {
			return answer, err
		}
		t.agent.log.Warn("asking without forms from now on", "error", err)
		t.offers.formsRefused.Store(true)
	}
	if q.Kind == engine.Inquiry && t.offers.formsRefused.Load() {
		t.transcript.showWithoutForm(cardID, q)
	}
	if t.offers.mediumFor(q) == byMessage {
		if q.Live {
			return t.askByDialogs(ctx, cardID, q)
		}
		return engine.Answer{}, engine.ErrSuspended
	}
	return t.askByDialog(ctx, cardID, q)
}

func (t *thread) askByDialog(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	options := permissionOptions(q)
	reply, err := request[sdk.RequestPermissionResponse](ctx, t, sdk.ClientMethodSessionRequestPermission, sdk.RequestPermissionRequest{
		SessionId: t.id,
		ToolCall:  inDialog(questionCall(cardID, q)),
		Options:   options,
	})
	if err != nil {
		return engine.Answer{}, err
	}
	if reply.Outcome.Selected == nil {
		// The editor is cancelling the turn, and may say so only after this answer.
		t.interrupt()
		return engine.Answer{}, context.Canceled
	}
	if q.Kind == engine.Inquiry {
		i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == reply.Outcome.Selected.OptionId })
		if i < 0 {
			return engine.Answer{}, nil
		}
		return q.Read(q.Choices[i])
	}
	var kind sdk.PermissionOptionKind // an option that was not offered refuses
	for _, option := range options {
		if option.OptionId == reply.Outcome.Selected.OptionId {
			kind = option.Kind
		}
	}
	return engine.Answer{
		Approved: kind == sdk.PermissionOptionKindAllowOnce || kind == sdk.PermissionOptionKindAllowAlways,
		Always:   kind == sdk.PermissionOptionKindAllowAlways || kind == sdk.PermissionOptionKindRejectAlways,
	}, nil
}

func permissionOptions(q engine.Question) []sdk.PermissionOption {
	if q.Kind == engine.Inquiry {
		options := make([]sdk.PermissionOption, len(q.Choices))
		for i, choice := range q.Choices {
			options[i] = sdk.PermissionOption{OptionId: sdk.PermissionOptionId(choice), Kind: sdk.PermissionOptionKindAllowOnce, Name: oneLine(choice)}
			if q.Plan != "" && choice == session.DiscussPlan {
				options[i].Kind = sdk.PermissionOptionKindRejectOnce
			}
		}
		return options
	}
	option := func(kind sdk.PermissionOptionKind, name string) sdk.PermissionOption {
		return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(kind), Kind: kind, Name: name}
	}
	allow, reject := option(sdk.PermissionOptionKindAllowOnce, "Allow"), option(sdk.PermissionOptionKindRejectOnce, "Reject")
	if q.Kind == engine.UnknownOutcome {
		allow.Name, reject.Name = "Run it again", "Skip it"
	}
	rules := savedRules(q)
	if rules == nil {
		return []sdk.PermissionOption{allow, reject}
	}
	// The button is the only part of the dialog that every editor shows.
	label := oneLine(strings.Join(rules, "; "))
	if runes := []rune(label); len(runes) > maxRuleLabel {
		label = string(runes[:maxRuleLabel-1]) + "…"
	}
	return []sdk.PermissionOption{
		allow, option(sdk.PermissionOptionKindAllowAlways, "Always allow "+label),
		reject, option(sdk.PermissionOptionKindRejectAlways, "Always reject "+label),
	}
}

// savedRules describes what an "always" answer would save.
func savedRules(q engine.Question) (rules []string) {
	if q.Kind == engine.Approval {
		for _, rule := range q.Verdict.Always {
			rules = append(rules, rule.String())
		}
	}
	return rules
}

// questionCall describes the call in full, since some editors show the request and not the card.
func questionCall(cardID string, q engine.Question) *sdk.SessionUpdateToolCall {
	if q.Verdict == nil {
		text := strings.TrimSpace(q.Text)
		call := &sdk.SessionUpdateToolCall{
			ToolCallId: sdk.ToolCallId(cardID), Status: sdk.ToolCallStatusPending, Title: escapeMarkdown(oneLine(cmp.Or(text, "Question"))),
		}
		switch {
		case q.Plan != "":
			call.Kind, call.Content = sdk.ToolKindSwitchMode, []sdk.ToolCallContent{textContent(visible(q.Plan))}
		case strings.Contains(text, "\n"): // the title says all of a single line
			call.Content = []sdk.ToolCallContent{plainContent(text)}
		}
		return call
	}
	call := describe(cardID, *q.Verdict)
	switch action := q.Verdict.Action; {
	case action.Command != "":
		call.Content = []sdk.ToolCallContent{textContent(fenced("sh", action.Command))}
		if action.Path != "" {
			call.Content = append(call.Content, textContent("In "+escapeMarkdown(oneLine(action.Path))))
		}
	case action.Workflow != "":
		call.Content = workflowContent(action)
	case action.Change == nil:
		call.Content = []sdk.ToolCallContent{textContent(fenced("json", string(q.Verdict.Call.Args)))}
	}
	for _, remark := range []string{q.Text, q.Verdict.Decision.Reason} {
		if remark != "" {
			call.Content = append(call.Content, textContent(prose(remark)))
		}
	}
	if rules := savedRules(q); rules != nil {
		saved := "\"Always\" saves for this project:\n" + fenced("", strings.Join(rules, "\n"))
		call.Content = append(call.Content, textContent(saved))
	}
	return call
}

// inDialog gives a call in the form that a permission request takes, where an empty field must stay unset.
func inDialog(call *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	asked := sdk.ToolCallUpdate{
		ToolCallId: call.ToolCallId, Status: sdk.PatchSet(call.Status), Title: sdk.PatchSet(call.Title), Kind: sdk.PatchFromPtr(optional(call.Kind)),
	}
	if call.Content != nil {
		asked.Content = sdk.PatchSet(call.Content)
	}
	if call.Locations != nil {
		asked.Locations = sdk.PatchSet(call.Locations)
	}
	if call.RawInput != nil {
		asked.RawInput = sdk.PatchSet(call.RawInput)
	}
	return asked
}
