//go:build unix

package acp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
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

// selectedIn gives the value of a selector, and the name that the editor shows for it.
func selectedIn(t *testing.T, f acptest.Frame, id string) (value, name string) {
	t.Helper()
	type options struct {
		ConfigOptions []struct {
			ID, CurrentValue string
			Options          []struct{ Value, Name string }
		}
	}
	var body struct {
		Result options
		Params struct{ Update options }
	}
	must(t, json.Unmarshal([]byte(f.Raw), &body))
	for _, option := range append(body.Result.ConfigOptions, body.Params.Update.ConfigOptions...) {
		for _, choice := range option.Options {
			if option.ID == id && choice.Value == option.CurrentValue {
				return choice.Value, choice.Name
			}
		}
	}
	return "", ""
}

func TestTheChainSelectorShowsANameAndKeepsItsValue(t *testing.T) {
	t.Parallel()
	const tasks = `"tasks": [{"id": "a", "handler": "noop"}]}`
	s := newSandbox(t)
	for path, want := range map[string]string{
		s.write("deep/down/notes.json", `{`+tasks):                "notes",
		s.write("deep/down/a.json", `{"id": "tidy-up", `+tasks):   "tidy-up",
		s.write("deep/down/agent.json", `{"id": "agent", `+tasks): "agent (down/agent.json)",
	} {
		value, name := selectedIn(t, s.openEditor(acptest.OffersZed, withChain(path)).NewThread().Response(2), "chain")
		wantEqual(t, "the selector", value+" "+name, path+" "+want)
	}
	s.write("../home/default-acp-chain.json", `{"id": "house-style", `+tasks)
	value, name := selectedIn(t, s.openEditor(acptest.OffersZed).NewThread().Response(2), "chain")
	wantEqual(t, "the selector", value+" "+name, "default house-style")
}

func TestTheModelSelectorNamesTheModelThatWasPickedUnasked(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t, done)
	_, name := selectedIn(t, s.openEditor(acptest.OffersZed).NewThread().Response(2), "model")
	wantEqual(t, "the name with no backend", name, "No model yet")

	s.addBackend("local", "ollama", s.Model.URL)
	th := s.openEditor(acptest.OffersZed).NewThread()
	th.Await("the picked model", func(f acptest.Frame) bool {
		_, name := selectedIn(t, f, "model")
		return name == "local/"+mockmodel.Model
	})
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "model", "value": "default"})
	wantIn(t, th.Say("hi").Answer, "Using ", "Done.")
}

func TestContextStillCountsInstructionsAndToolsAfterCompacting(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, mockmodel.Say("They said hi."))
	th := s.openEditor(acptest.OffersZed).NewThread()
	th.Say("hi")
	th.Say("/compact")
	// The mock counts 20 tokens in any request, and all but the prompt's are the rest.
	rest := 20 - (&llm.Message{Role: llm.User, Content: "hi"}).Tokens()
	want := fmt.Sprintf("- Replies and calls: 0\n- Tool results: 0\n- Instructions, tools and the rest: %d", rest)
	wantIn(t, th.Say("/context").Answer, want)
	th, _ = s.restart(th, acptest.OffersZed)
	wantIn(t, th.Say("/context").Answer, want)
}
