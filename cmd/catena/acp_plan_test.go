//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// optionsIn gives the options of a response or an update, as "id=value" in their order.
func optionsIn(t *testing.T, f frame) (list string) {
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
	must(t, json.Unmarshal([]byte(f.raw), &body))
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
		"Implement plan":                   {offersDisplay, "build", "yes", true},
		"Clear context and implement plan": {offersNewest, "build", "yes", false},
		"Discuss further":                  {offersNothing, "plan", "", true},
	} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(plansThenBuilds)
			th := s.openStrictEditor(want.offers, "--auto").newThread()
			planning := optionsIn(t, th.succeed("session/set_config_option", object{"sessionId": th.id, "configId": "mode", "value": "plan"}))
			turn := th.start("Add a cache")
			question := th.awaitCall("session/request_permission")
			asked := cardView{}.with(question.Params.ToolCall)
			wantEqual(t, "the dialog", asked.Kind+" "+asked.Text, "switch_mode # Steps")
			wantEqual(t, "the plan in a message", strings.Contains(th.view().Answer, "# Steps"), want.offers != offersDisplay)
			var kinds string
			for _, option := range question.Params.Options {
				kinds += option.Kind + " "
			}
			wantEqual(t, "the answers", kinds, "allow_once allow_once reject_once ")
			th.pick(question, choice)
			th.ends(turn, "end_turn")

			wantEqual(t, "the file", s.read("built"), want.built)
			wantEqual(t, "the request in the history", s.remembers("Add a cache"), want.remembers)
			modes, options := th.updates("current_mode_update"), th.updates("config_option_update")
			mode := modes[len(modes)-1]
			wantIn(t, mode.raw, `"currentModeId":"`+want.mode+`"`)
			wantEqual(t, "a mode update after the answer", mode.index > question.index, want.mode == "build")
			wantEqual(t, "the file's card before the mode update", strings.Contains(fmt.Sprint(viewOf(th.id, th.seen()[:mode.index]).Cards), "built"), false)
			wantEqual(t, "the options", optionsIn(t, options[len(options)-1]), strings.Replace(planning, "mode=plan", "mode="+want.mode, 1))
			card := th.titled(th.view(), choice)
			wantEqual(t, "the plan's card", card.Status+" "+card.Text, "completed # Steps")

			loaded, replay := th.restart(want.offers)
			wantEqual(t, "the replayed card", loaded.titled(replay, choice), card)
			wantIn(t, loaded.response(2).raw, `"currentModeId":"`+want.mode+`"`)
			wantEqual(t, "questions on load", len(loaded.received("session/request_permission")), 0)
		})
	}
}

// checklists gives each state of the plan view so far.
func (e *editor) checklists() (states string) {
	for _, f := range e.updates("plan") {
		var body struct {
			Params struct {
				Update struct {
					Entries []struct{ Content, Status string }
				}
			}
		}
		must(e.t, json.Unmarshal([]byte(f.raw), &body))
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
	th := s.openStrictEditor(offersNothing).newThread()
	turn := th.start("go")
	eventually(t, "the list during the turn", func() bool { return th.checklists() == first })
	s.Model.Release()
	th.ends(turn, "end_turn")
	th.say("thanks")
	wantEqual(t, "the live lists", th.checklists(), first+last)

	th, _ = th.restart(offersNothing)
	wantEqual(t, "the loaded list", th.checklists(), last)
	th.say("/clear")
	wantEqual(t, "the lists after /clear", th.checklists(), last+"[]")
}
