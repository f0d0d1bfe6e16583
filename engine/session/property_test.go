package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
)

var seeds = flag.Int("seeds", 6, "how many generated chains to cut and resume")

// Every effect of a generated chain carries a key of its own, drawn from the step's recorded seed.
const drawKey = "key{{randAlpha 12}}"

var keyPattern = regexp.MustCompile(`key[a-zA-Z]{12}`)

type object = map[string]any

// A generator makes chains out of effects, failures, loops, lanes and sub-chains.
type generator struct {
	*rig
	random *rand.Rand
	ids    int
}

// body ends in a task that gathers what the others gave. With mayFail, not every failure is handled.
func (g *generator) body(depth int, mayFail bool) []object {
	var tasks []object
	var ids []string
	for range 3 - min(depth, 1) {
		g.ids++
		id := fmt.Sprint("t", g.ids)
		ids, tasks = append(ids, id), append(tasks, g.tasks(id, depth)...)
	}
	g.ids++
	tasks = append(tasks, object{"id": fmt.Sprint("t", g.ids), "handler": "eval", "expr": "[tasks." + strings.Join(ids, ", tasks.") + "]"})
	for i, task := range tasks[:len(tasks)-1] {
		next := tasks[i+1]["id"]
		branches, _ := task["loop"].([]object)
		delete(task, "loop")
		transition := object{"branches": append(branches, object{"operator": "default", "goto": next})}
		if !mayFail || g.random.IntN(2) == 0 {
			transition["on_failure"] = next
		}
		task["transition"] = transition
	}
	return tasks
}

func (g *generator) tasks(id string, depth int) []object {
	task := object{"id": id, "handler": "prompt_to_string", "prompt_template": "say " + drawKey}
	kind := g.random.IntN(5)
	if depth < 2 && g.random.IntN(1+2*depth) == 0 {
		kind = 5 + g.random.IntN(3)
		task["prompt_template"] = "go"
	}
	switch kind {
	case 1:
		task["prompt_template"], task["retry_on_failure"] = "fail "+drawKey, g.random.IntN(2)
	case 2:
		task["handler"], task["choices"] = "ask", []string{"yes", "no"}
	case 3:
		return []object{
			{"id": id + "_key", "handler": "noop", "prompt_template": drawKey},
			{"id": id, "handler": "tools", "tools": object{"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: previous_output, content: 'x'}"}},
		}
	case 4:
		return []object{task, {"id": id + "_again", "handler": "noop", "loop": []object{
			{"if": "tasks." + id + " == nil", "goto": "end"},
			{"operator": "edge_traversed_at_least", "edge": id + "->" + id + "_again", "when": "2", "goto": id + "_out"},
			{"if": "true", "goto": id},
		}}, {"id": id + "_out", "handler": "noop"}}
	case 5:
		task["handler"], task["over"], task["concurrency"] = "map", "1..2", 1+g.random.IntN(2)
		task["run"] = g.body(depth+1, true)
		if g.random.IntN(2) == 0 {
			task["on_error"] = "collect"
		}
	case 6:
		task["handler"], task["run"] = "parallel", object{"left": g.body(depth+1, true), "right": g.body(depth+1, false)}
	case 7:
		task["handler"], task["run"] = "chain", filepath.Base(g.file(id, g.body(depth+1, true)))
	}
	return []object{task}
}

func (g *generator) file(name string, tasks []object) string {
	text, err := json.Marshal(object{"tasks": tasks})
	g.check(err)
	return g.write(name+".json", string(text))
}

// A world notes the keys of the effects that reach it.
type world struct {
	mu   sync.Mutex
	keys []string
}

func (w *world) note(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keys = append(w.keys, keyPattern.FindAllString(text, 1)...)
}

func (w *world) WriteFile(_ context.Context, path, _ string) error {
	w.note(path)
	return nil
}

func (w *world) options() session.Options {
	return session.Options{
		Purpose:   config.ForRun,
		Workspace: func(string) tools.Workspace { return tools.Workspace{Writer: w} },
		Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
			if q.Kind != engine.Inquiry {
				return engine.Answer{Approved: true}, nil
			}
			w.note(q.Text)
			return q.Read("yes")
		},
	}
}

func (w *world) reply(q request) reply {
	if w.note(q.last()); strings.HasPrefix(q.last(), "fail") {
		return reply{status: 400, text: q.last()}
	}
	return reply{text: q.last()}
}

// finishedKeys finds the effects whose ends are among the records. Of a request
// that is retried, the key stands for both attempts, so only the retry finishes it.
func finishedKeys(records []string) map[string]bool {
	finished, questions := map[string]bool{}, map[string]string{}
	at := regexp.MustCompile(`"at":"[^"]*"`)
	for _, record := range records {
		key := keyPattern.FindString(record)
		switch kind, _, _ := strings.Cut(record, " "); {
		case kind == "asked" && strings.Contains(record, "inquiry"):
			questions[at.FindString(record)] = key
		case kind == "answered":
			finished[questions[at.FindString(record)]] = true
		case kind == "replied" && !strings.Contains(record, `"interrupted"`), kind == "call_ended",
			kind == "step_ended", kind == "generate_failed" && strings.Contains(at.FindString(record), "~"):
			finished[key] = true
		}
	}
	return finished
}

func TestGeneratedRunsResumeFromEveryRecord(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			first := &world{}
			r := newRig(t, first.reply)
			g := generator{rig: r, random: rand.New(rand.NewPCG(uint64(seed), 0))}
			opts := first.options()
			opts.Chain = g.file("main", g.body(0, false))
			s, home := r.open("", opts)
			want, err := s.Run(t.Context(), "")
			r.check(errors.Join(err, home.Close()))
			whole := r.stored()
			t.Logf("%d records, %d effects", len(whole), len(first.keys))

			for n := 1; n < len(whole); n++ {
				r.cut(whole[:n])
				again := &world{}
				r.setAnswer(again.reply)
				resumed, home := r.open(s.ID(), again.options())
				got, err := resumed.Resume(t.Context())
				r.check(errors.Join(err, home.Close()))
				if keyPattern.ReplaceAllString(got.Text, "") != keyPattern.ReplaceAllString(want.Text, "") {
					t.Fatalf("cut after %q: the output is\n%s\nwant\n%s", whole[n-1], got.Text, want.Text)
				}
				finished := finishedKeys(whole[:n])
				again.mu.Lock()
				for _, key := range again.keys {
					if finished[key] {
						t.Errorf("cut after %q: the finished effect %s happened again", whole[n-1], key)
					}
				}
				again.mu.Unlock()
			}
		})
	}
}
