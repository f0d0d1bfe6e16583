package session_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func (q request) prompt() string {
	for _, m := range slices.Backward(q.Messages) {
		if m.Role == "user" {
			return m.Content
		}
	}
	return ""
}

func (q request) hasResult() bool { return q.Messages[len(q.Messages)-1].Role == "tool" }

func (q request) mentions(text string) bool { return strings.Contains(fmt.Sprint(q.Messages), text) }

// obedient makes the call that a prompt "TOOL ARGS" spells out, and then repeats its result.
func obedient(q request) reply {
	line, _, _ := strings.Cut(q.last(), "\n")
	if tool, args, _ := strings.Cut(line, " "); !q.hasResult() && strings.HasPrefix(args, "{") {
		return use(tool, args)
	}
	return reply{text: "saw " + q.last()}
}

const touch = `local_shell_local_shell {"command":"echo x >> log"}`

func dispatch(prompts ...string) string {
	if len(prompts) == 1 {
		return fmt.Sprintf(`agent_dispatch_agent {"prompt":%q}`, prompts[0])
	}
	return fmt.Sprintf(`agent_dispatch_agent {"prompts":[%q,%q]}`, prompts[0], prompts[1])
}

func eventsOf[E engine.Event](r *rig) (found []E) {
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func TestSubAgentsRunAtOnceWithFreshHistories(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	r := newRig(t, func(q request) reply {
		if strings.HasPrefix(q.last(), "job") {
			both.Done()
			both.Wait()
			return reply{text: fmt.Sprintf("%s in %d messages", q.last(), len(q.Messages))}
		}
		return obedient(q)
	})
	s, _ := r.open("", session.Options{})
	wantText(t, r.say(s, dispatch("job a", "job b")).Text, "## Agent 1\njob a in 2 messages\n\n## Agent 2\njob b in 2 messages")
	r.taken()
	if r.say(s, "next"); roles(r.taken()[0]) != "system user assistant tool assistant user" {
		t.Error("the sub-agents' own messages joined the conversation")
	}
}

func TestASubAgentInheritsPlanModeAndItsQuestionsReachThePerson(t *testing.T) {
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{Plan: true, Auto: true})
	if wantText(t, r.say(s, dispatch(touch)).Text, "Denied", "plan mode"); r.read("log") != "" {
		t.Fatal("the sub-agent wrote in plan mode")
	}

	s, _ = r.open("", session.Options{})
	result, _ := s.Prompt(t.Context(), engine.Prompt{{Text: dispatch(touch)}})
	if len(result.Waiting) != 1 {
		t.Fatalf("with nobody to ask, the turn ended %s", result.Outcome)
	}
	r.taken()
	_, err := r.otherProcess().Answer(result.Waiting[0].ID, engine.Answer{Approved: true})
	r.check(err)
	_, err = s.Resume(t.Context())
	if r.check(err); r.read("log") != "x\n" || len(r.taken()) != 2 {
		t.Errorf("after the answer the log is %q", r.read("log"))
	}
}

func TestSubAgentsSpendTheirParentsBudget(t *testing.T) {
	r := newRig(t, obedient)
	_, _, err := r.run(`{"budget": {"tool_calls": 1}, "tasks": [{"id": "go", "handler": "tools", "tools": {"name": "agent",
	  "tool_name": "dispatch_agent", "args": {"prompt": "local_fs_list_dir {}"}}}]}`, "")
	r.wantError(err, "budget for tool_calls")
}

func TestAModelMayAskOnlyWhereSomeoneCanAnswer(t *testing.T) {
	const question = `agent_ask_user_choice {"question":"Which?","choices":["red","blue"]}`
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{})
	wantText(t, r.say(s, question).Text, "there is no tool")
	s, _ = r.open("", session.Options{Auto: true, Questions: true, Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
		return q.Read("2")
	}})
	wantText(t, r.say(s, question).Text, "answered: blue")
}

func TestTheNextPromptAnswersAnOpenQuestion(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [{"id": "n", "handler": "ask", "prompt_template": "How many?",
	  "output_schema": {"type": "integer"}, "next": "twice"}, {"id": "twice", "handler": "eval", "expr": "2 * tasks.n"}]}`)})
	if _, err := s.Prompt(t.Context(), engine.Prompt{{Text: "go"}}); !errors.Is(err, engine.ErrSuspended) {
		t.Fatalf("the turn ended with %v", err)
	}
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "many"}})
	r.wantError(err, "expected integer", "still open")
	for _, aside := range []string{"/btw why?", "/compact"} {
		_, err = s.Prompt(t.Context(), engine.Prompt{{Text: aside}})
		r.wantError(err, "still open")
	}
	r.say(s, "/help")
	if got := r.say(s, "21").Text; got != "42" {
		t.Errorf("the output is %q", got)
	}
}

var planPath = regexp.MustCompile(`\S+/plans/\S+\.md`)

func TestPlanModeWritesOnlyThePlanAndThenBuildsIt(t *testing.T) {
	for _, choice := range []string{session.ImplementPlan, session.ImplementFresh, session.DiscussPlan} {
		t.Run(choice, func(t *testing.T) {
			r := newRig(t, func(q request) reply {
				switch {
				case q.hasResult():
					return reply{text: "ok"}
				case strings.Contains(q.last(), "approved"):
					return use("local_fs_write_file", `{"path":"built","content":"yes"}`)
				}
				return reply{calls: [][2]string{
					{"local_fs_write_file", `{"path":"early","content":"x"}`}, {"local_shell_local_shell", `{"command":"touch early"}`},
					{"local_shell_local_shell", `{"command":"ls"}`},
					{"local_fs_write_file", fmt.Sprintf(`{"path":%q,"content":"# Steps"}`, planPath.FindString(q.last()))},
				}}
			})
			var plans []string
			s, _ := r.open("", session.Options{Auto: true, Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
				plans = append(plans, q.Plan)
				return q.Read(choice)
			}})
			r.say(s, "/plan Add a cache")
			var outcomes []engine.Outcome
			for _, e := range eventsOf[engine.CallEnded](r)[:4] {
				outcomes = append(outcomes, e.Outcome)
			}
			if _, err := os.Stat(r.dir + "/early"); err == nil || fmt.Sprint(outcomes, plans) != "[denied denied done done] [# Steps]" {
				t.Fatalf("the calls ended %v, and the plans shown are %q", outcomes, plans)
			}
			requests := r.taken()
			last, builds := requests[len(requests)-1], choice != session.DiscussPlan
			if (r.read("built") == "yes") != builds || (s.Selectors()[1].Value == "build") != builds {
				t.Errorf("the mode is %s and the file holds %q", s.Selectors()[1].Value, r.read("built"))
			}
			if last.mentions("Add a cache") == (choice == session.ImplementFresh) || builds && !strings.Contains(last.prompt(), "# Steps") {
				t.Errorf("the last request has %v", last.Messages[1:])
			}
		})
	}
}

func TestTheJudgeApprovesOnlyWhatItPlainlyMay(t *testing.T) {
	const harmless = `{"effects":"none","harmless":true}`
	for name, c := range map[string]struct {
		command string
		verdict reply
		want    engine.Answerer
	}{
		"harmless":      {"echo hi", reply{text: harmless}, engine.ByJudge},
		"harmful":       {"echo hi", reply{text: `{"effects":"bad","harmless":false}`}, engine.ByPerson},
		"unsure":        {"echo hi", reply{text: "probably true"}, engine.ByPerson},
		"failing":       {"echo hi", reply{status: 400}, engine.ByPerson},
		"on the floor":  {"cat .env", reply{text: harmless}, engine.ByPerson},
		"unclear":       {"$x hi", reply{text: harmless}, engine.ByPerson},
		"denied by law": {"rmdir none", reply{text: harmless}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(q request) reply {
				if len(q.Tools) == 0 {
					return c.verdict
				}
				return obedient(q)
			})
			s, _ := r.open("", session.Options{
				Ask:    answering(false, new([]engine.Question)),
				Policy: r.write("p.json", `{"rules": [{"match": "local_shell.*", "command": ["rmdir *"], "action": "deny"}]}`),
			})
			r.check(s.Select("shell", "on"))
			r.say(s, fmt.Sprintf(`local_shell_local_shell {"command":%q}`, c.command))
			var by engine.Answerer
			for _, e := range eventsOf[engine.Answered](r) {
				by += e.By
			}
			if by != c.want {
				t.Errorf("answered by %q, want %q", by, c.want)
			}
		})
	}
}
