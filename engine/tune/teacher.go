package tune

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

//go:embed teacher.json
var teacherChain string

const (
	// A task has a further round only after one that it gained from.
	teacherRounds    = 3
	rewritesPerRound = 2
	failuresShown    = 6
)

func teacherVariant(model string) (eval.Variant, error) {
	graph, found := chains.Compile(chains.Source{Name: "tune-teacher.json", Text: teacherChain}, chains.Options{})
	return eval.Variant{Name: "the teacher", Graph: graph, Model: model}, found.Err()
}

func (t *tuner) tuneInstructions(ctx context.Context) error {
	if t.job.Teacher == "" {
		return nil
	}
	for _, task := range t.tasks {
		if t.inheritsInstruction(task) {
			continue
		}
		for round := 0; round < teacherRounds && !t.isPerfect(); round++ {
			before := t.best
			candidates, err := t.rewrites(ctx, task, round)
			if err != nil {
				return err
			}
			if err := t.race(ctx, candidates); err != nil {
				return err
			}
			if t.best == before {
				break
			}
		}
	}
	return nil
}

// inheritsInstruction reports a chat that may go by an earlier chat's instruction, which is then the one to rewrite.
func (t *tuner) inheritsInstruction(task *chains.Task) bool {
	chats := func(task *chains.Task) bool {
		return task.Handler == chains.ChatCompletion || task.Handler == chains.Agent
	}
	earlier := t.tasks[:slices.Index(t.tasks, task)]
	return task.Instruction == nil && chats(task) && slices.ContainsFunc(earlier, func(e *chains.Task) bool { return chats(e) && e.Instruction != nil })
}

// rewrites shows the teacher different failures for each.
func (t *tuner) rewrites(ctx context.Context, task *chains.Task, round int) (candidates []*draft, _ error) {
	studied, err := t.study(ctx)
	if err != nil {
		return nil, unlessReserved(err)
	}
	failures := slices.DeleteFunc(studied, func(o observation) bool { return o.Score == 1 || len(o.visits[task]) == 0 })
	if len(failures) == 0 && round == 0 {
		t.notef("The teacher was not asked about %s: none of the %d rows kept for it failed there.", task.ID, len(t.rows.study))
	}
	current := t.best.settings[task].instruction
	if current == "" {
		current = task.Instruction.String()
	}
	written := []string{"", current}
	for shown := range slices.Chunk(failures[:min(len(failures), rewritesPerRound*failuresShown)], failuresShown) {
		instruction, err := t.askTeacher(ctx, task, current, shown)
		if err != nil {
			return candidates, unlessReserved(err)
		}
		if slices.Contains(written, instruction) {
			continue
		}
		written = append(written, instruction)
		label := fmt.Sprintf("%s: the teacher's instruction %d", task.ID, round*rewritesPerRound+len(candidates)+1)
		candidates = append(candidates, t.best.with(label, []*chains.Task{task}, func(_ *chains.Task, s *setting) { s.instruction = instruction }))
	}
	return candidates, nil
}

// askTeacher gives "" if the teacher wrote nothing usable, and notes why.
func (t *tuner) askTeacher(ctx context.Context, task *chains.Task, current string, failures []observation) (string, error) {
	question := brief(task, current, failures)
	var fault string
	for range 2 {
		if t.hasBudget() && !t.affords(&draft{share: max(t.teacherShare, t.shareOf(len(question)/2, 0, 0))}, 1) {
			t.outcome.CutShort = true
			return "", errReserved
		}
		left := t.left()
		reply, err := t.runner.Ask(ctx, t.teacher, question)
		t.teacherShare = max(t.teacherShare, left-t.left())
		if err != nil {
			return "", fmt.Errorf("the teacher: %w", err)
		}
		if failure, failed := reply.(map[string]any); failed {
			t.notef("The teacher gave no instruction for %s: %v", task.ID, failure["error"])
			return "", nil
		}
		instruction := instructionIn(chains.Text(reply))
		if fault = faultOf(instruction, current); fault == "" {
			return instruction, nil
		}
		question += "\n\nAn earlier reply was refused, because " + fault + "."
	}
	t.notef("The teacher's instruction for %s was refused, because %s.", task.ID, fault)
	return "", nil
}

func brief(task *chains.Task, instruction string, failures []observation) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The step %q has this instruction:\n<instruction>\n%s\n</instruction>\n", task.ID, instruction)
	if macros := macrosOf(instruction); len(macros) > 0 {
		fmt.Fprintf(&text, "The program fills in %s. Keep each exactly as it is.\n", strings.Join(macros, " and "))
	}
	field := func(name string, value any) {
		const most = 1500
		if whole := []rune(chains.Text(value)); len(whole) > most {
			value = string(whole[:most/2]) + " […] " + string(whole[len(whole)-most/2:])
		}
		if value != nil && value != "" {
			fmt.Fprintf(&text, "%s: %s\n", name, chains.Text(value))
		}
	}
	if task.OutputSchema != nil {
		field("Its answer must fit the schema", string(task.OutputSchema.JSON))
	}
	for i, o := range failures {
		visits := o.visits[task]
		answer := visits[len(visits)-1].answer
		fmt.Fprintf(&text, "\nCase %d\n", i+1)
		field("The step's input", visits[0].question)
		field("The step's answer", answer)
		if eval.Folded(o.Output) != eval.Folded(answer) {
			field("The program's result", o.Output)
		}
		field("The right result", o.Row.Expected)
		field("Error", o.Error)
		field("The scorer says", o.Note)
	}
	return text.String()
}

// instructionIn also takes a reply with no tags, which small teachers give.
func instructionIn(reply string) string {
	const opening = "<instruction>"
	if at := strings.LastIndex(reply, opening); at >= 0 {
		reply = reply[at+len(opening):]
	}
	reply, _, _ = strings.Cut(reply, "</instruction>")
	return strings.TrimSpace(strings.ReplaceAll(reply, "\r\n", "\n"))
}

// faultOf holds a rewrite to the same macros: a lost one ignores a variable, and a new one may send what the author did not.
func faultOf(rewritten, current string) string {
	had, has := macrosOf(current), macrosOf(rewritten)
	for _, macro := range had {
		if !slices.Contains(has, macro) {
			return "it lacks " + macro
		}
	}
	for _, macro := range has {
		if !slices.Contains(had, macro) {
			return "it adds " + macro
		}
	}
	if rewritten == "" {
		return "it is empty"
	}
	return ""
}

func macrosOf(instruction string) []string {
	macros := regexp.MustCompile(`\{\{\w[^}]*\}\}`).FindAllString(instruction, -1)
	slices.Sort(macros)
	return slices.Compact(macros)
}
