//go:build unix

package acp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func categoriesIn(t *testing.T, f acptest.Frame) (list string) {
	t.Helper()
	var body struct {
		Result struct {
			ConfigOptions []struct{ ID, Category string }
		}
	}
	must(t, json.Unmarshal([]byte(f.Raw), &body))
	for _, option := range body.Result.ConfigOptions {
		list += option.ID + ":" + option.Category + " "
	}
	return list
}

func TestEditorChoosesHowMuchTheModelThinks(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(mockmodel.Always(done))
	must(t, config.Folder{Dir: s.Home}.Update(func(c *config.Config) error { return c.Set(config.DefaultThink, "low", "") }))
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	wantIn(t, categoriesIn(t, th.Response(2)), "fast:speed ", "think:thought_level ")
	wantIn(t, optionsIn(t, th.Response(2)), "think=low ")
	choose := func(level string) acptest.Frame {
		return th.Call("session/set_config_option", object{"sessionId": th.ID, "configId": "think", "value": level})
	}
	wantIn(t, choose("hard").Raw, `"code":-32602`)
	wantIn(t, optionsIn(t, choose("high")), "think=high ")
	th, _ = s.restart(th, acptest.OffersNothing)
	th.Say("hi")
	wantEqual(t, "the request's asking for it", s.remembers(`"reasoning_effort":"high"`), true)
	choose("auto")
	th.Say("hi")
	wantEqual(t, "a level under auto", s.remembers("reasoning_effort"), false)
}

func TestThinkIsOfferedOnlyWhereItActsAndAChainsVariableKeepsItsID(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	fixed := s.write("fixed.json", `{"tasks": [{"id": "chat", "handler": "chat_completion", "execute_config": {"think": "low"}}]}`)
	th := s.openEditor(acptest.OffersNothing, withChain(fixed)).NewThread()
	wantEqual(t, "the offer", strings.Contains(categoriesIn(t, th.Response(2)), "think"), false)

	own := s.write("own.json", `{"vars": {"think": {"enum": ["off", "deep"], "default": "off"}}, "tasks": [{"id": "out", "handler": "eval", "expr": "vars.think"}]}`)
	th = s.openEditor(acptest.OffersNothing, withChain(own)).NewThread()
	wantIn(t, categoriesIn(t, th.Response(2)), " think:thought_level ")
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "think", "value": "deep"})
	wantEqual(t, "the variable", th.Say("hi").Answer, "deep")
}
