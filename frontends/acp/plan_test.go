//go:build unix

package acp_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

// optionsIn gives the options of a response or an update, as "id=value" in their order.
func optionsIn(t *testing.T, f acptest.Frame) (list string) {
	t.Helper()
	type options struct {
		ConfigOptions []struct {
			ID           string
			CurrentValue any
		}
	}
	var body struct {
		Result options
		Params struct{ Update options }
	}
	must(t, json.Unmarshal([]byte(f.Raw), &body))
	for _, option := range append(body.Result.ConfigOptions, body.Params.Update.ConfigOptions...) {
		list += fmt.Sprintf("%s=%v ", option.ID, option.CurrentValue)
	}
	return list
}

func plansThenBuilds(r mockmodel.Request) mockmodel.Reply {
	switch last := r.Last(); {
	case last.Role == "tool":
		return done
	case strings.Contains(last.Content, "The plan is approved"):
		return writing("built", "yes")
	default:
		return writing(regexp.MustCompile(`\S+/plans/\S+\.md`).FindString(last.Content), "# Steps")
	}
}

func TestEditorsAnswerToAPlanDecidesTheModeAndTheWork(t *testing.T) {
	t.Parallel()
	for choice, want := range map[string]struct {
		offers, mode, built string
		remembers           bool
	}{
		"Implement plan":                   {acptest.OffersDisplay, "build", "yes", true},
		"Clear context and implement plan": {acptest.OffersNewest, "build", "yes", false},
		"Discuss further":                  {acptest.OffersNothing, "plan", "", true},
	} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(plansThenBuilds)
			th := s.openStrictEditor(want.offers, auto).NewThread()
			planning := optionsIn(t, th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "mode", "value": "plan"}))
			turn := th.Start("Add a cache")
			question := th.AwaitCall("session/request_permission")
			asked := acptest.CardView{}.With(question.Params.ToolCall)
			wantEqual(t, "the dialog", asked.Kind+" "+asked.Text, "switch_mode # Steps")
			wantEqual(t, "the plan in a message", strings.Contains(th.View().Answer, "# Steps"), want.offers != acptest.OffersDisplay)
			var kinds string
			for _, option := range question.Params.Options {
				kinds += option.Kind + " "
			}
			wantEqual(t, "the answers", kinds, "allow_once allow_once reject_once ")
			th.Pick(question, choice)
			th.Ends(turn, "end_turn")

			wantEqual(t, "the file", s.read("built"), want.built)
			wantEqual(t, "the request in the history", s.remembers("Add a cache"), want.remembers)
			modes, options := th.Updates("current_mode_update"), th.Updates("config_option_update")
			mode := modes[len(modes)-1]
			wantIn(t, mode.Raw, `"currentModeId":"`+want.mode+`"`)
			wantEqual(t, "a mode update after the answer", mode.Index > question.Index, want.mode == "build")
			wantEqual(t, "the file's card before the mode update", strings.Contains(fmt.Sprint(acptest.ViewOf(th.ID, th.Seen()[:mode.Index]).Cards), "built"), false)
			wantEqual(t, "the options", optionsIn(t, options[len(options)-1]), strings.Replace(planning, "mode=plan", "mode="+want.mode, 1))
			card := th.Titled(th.View(), choice)
			wantEqual(t, "the plan's card", card.Status+" "+card.Text, "completed # Steps")

			loaded, replay := s.restart(th, want.offers)
			wantEqual(t, "the replayed card", loaded.Titled(replay, choice), card)
			wantIn(t, loaded.Response(2).Raw, `"currentModeId":"`+want.mode+`"`)
			wantEqual(t, "questions on load", len(loaded.Received("session/request_permission")), 0)
		})
	}
}

// checklists gives each state of the plan view so far.
func checklists(t *testing.T, th acptest.Thread) (states string) {
	for _, f := range th.Updates("plan") {
		var body struct {
			Params struct {
				Update struct {
					Entries []struct{ Content, Status string }
				}
			}
		}
		must(t, json.Unmarshal([]byte(f.Raw), &body))
		states += fmt.Sprint(body.Params.Update.Entries)
	}
	return states
}

func TestEditorsPlanViewFollowsTheTaskListAndLoadsItsLastState(t *testing.T) {
	t.Parallel()
	const first, last = "[{Read in_progress} {Fix pending}]", "[{Read completed} {Fix in_progress}]"
	tasks := func(read, fix string) mockmodel.Reply {
		return mockmodel.Use("update_tasks", jsonOf(object{"tasks": []object{{"content": "Read", "status": read}, {"content": "Fix", "status": fix}}}))
	}
	held := tasks("completed", "in_progress")
	held.Hold = true
	s := newSandbox(t, tasks("in_progress", "pending"), held, done, done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	turn := th.Start("go")
	acptest.Eventually(t, "the list during the turn", func() bool { return checklists(t, th) == first })
	s.Model.Release()
	th.Ends(turn, "end_turn")
	th.Say("thanks")
	wantEqual(t, "the live lists", checklists(t, th), first+last)

	th, _ = s.restart(th, acptest.OffersNothing)
	wantEqual(t, "the loaded list", checklists(t, th), last)
	th.Say("/clear")
	wantEqual(t, "the lists after /clear", checklists(t, th), last+"[]")
}
