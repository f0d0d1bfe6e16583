package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

const (
	// These keep a file of examples well within what a chain may hold.
	maxLessons     = 5000
	maxLessonBytes = 2 << 20
	// maxLabels is the most different answers of which a request shows one each.
	maxLabels = 40
)

// A choice is a way to give a task examples. With no count set, it shows one of each answer.
type choice struct {
	lessons        []lesson
	source         string
	nearest, fixed int
}

// without gives the examples for the task's file, with none that came from some rows.
func (c *choice) without(rows []eval.Row) (examples []chains.Example) {
	if c == nil {
		return nil
	}
	unseen, answers := map[int]bool{}, map[string]bool{}
	for _, row := range rows {
		unseen[row.Number] = true
	}
	for _, l := range c.lessons {
		answer := chains.Text(l.Output)
		if unseen[l.row] || c.nearest+c.fixed == 0 && answers[answer] {
			continue
		}
		answers[answer] = true
		if examples = append(examples, l.Example); len(examples) == c.fixed {
			break
		}
	}
	return examples
}

func (c *choice) String() string {
	switch count := len(c.without(nil)); {
	case c.nearest > 0:
		return fmt.Sprintf("the %d nearest of %d examples from %s", c.nearest, count, c.source)
	case count == 1:
		return "1 example from " + c.source
	case c.fixed > 0:
		return fmt.Sprintf("%d fixed examples from %s", count, c.source)
	default:
		return fmt.Sprintf("one example of each of %d answers from %s", count, c.source)
	}
}

// choicesOf lists the ways to show some lessons, the likeliest first.
func choicesOf(lessons []lesson, source string) (choices []*choice) {
	fixed := &choice{lessons: lessons, source: source}
	if labels := len(fixed.without(nil)); labels < 2 || labels > min(maxLabels, len(lessons)/2) {
		fixed.fixed = 8
	}
	for _, nearest := range []int{8, 4, 16} {
		if nearest < len(lessons) {
			choices = append(choices, &choice{lessons: lessons, source: source, nearest: nearest})
		}
	}
	return slices.Insert(choices, min(1, len(choices)), fixed)
}

// tuneExamples races each task's choices. Then it tries all the tasks that won
// nothing at once, since a gain in one may not show while another fails.
func (t *tuner) tuneExamples(ctx context.Context) error {
	for _, task := range t.tasks {
		if t.isPerfect() {
			return nil
		}
		choices, err := t.choicesFor(ctx, task)
		if err != nil {
			return err
		}
		var candidates []*draft
		for _, c := range choices {
			candidates = append(candidates, t.best.with(task.ID+": "+c.String(), []*chains.Task{task}, func(_ *chains.Task, s *setting) { s.examples = c }))
		}
		if err := t.race(ctx, candidates); err != nil {
			return err
		}
	}
	if bare := t.lackingExamples(t.tasks); len(bare) > 1 && !t.isPerfect() {
		return t.race(ctx, []*draft{t.best.with(idsOf(bare)+": examples for each", bare, t.giveLikeliest)})
	}
	return nil
}

// lackingExamples are those of some tasks that could have examples, and have got none.
func (t *tuner) lackingExamples(tasks []*chains.Task) []*chains.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(task *chains.Task) bool {
		return t.best.settings[task].examples != nil || len(t.choices[task]) == 0
	})
}

func (t *tuner) giveLikeliest(task *chains.Task, s *setting) { s.examples = t.choices[task][0] }

func (t *tuner) choicesFor(ctx context.Context, task *chains.Task) ([]*choice, error) {
	if choices, known := t.choices[task]; known {
		return choices, nil
	}
	t.choices[task] = nil
	if len(task.Grants.Toolsets) > 0 {
		t.notef("%s gets no examples: it has tools, and an example would show an answer given without them.", task.ID)
		return nil, nil
	}
	seen, err := t.observe(t.best.cases())
	if err != nil {
		return nil, err
	}
	lessons, source := t.lessonsFromData(task, seen), "the data"
	if len(lessons) < len(t.rows.study) {
		source = "good runs"
		if lessons, err = t.harvest(ctx, task, seen); err != nil {
			return nil, err
		}
	}
	if len(lessons) == 0 {
		t.notef("%s gets no examples: the rows do not give its answers, and no run that it answered in scored well.", task.ID)
		return nil, nil
	}
	t.choices[task] = choicesOf(t.withinLimits(task, slices.Concat(ownLessons(task), lessons)), source)
	return t.choices[task], nil
}

// harvest takes lessons from the runs so far and from the study's. If those give few, the teacher runs the chain too.
func (t *tuner) harvest(ctx context.Context, task *chains.Task, seen []observation) ([]lesson, error) {
	studied, err := t.study(ctx)
	if unlessReserved(err) != nil {
		return nil, err
	}
	seen = slices.Concat(studied, seen)
	if lessons := lessonsFromRuns(task, seen); len(lessons) >= len(t.rows.study) || t.job.Teacher == "" {
		return lessons, nil
	}
	if t.demonstrated == nil {
		result, err := t.try(ctx, t.withModel(t.graph.ModelTasks(), t.job.Teacher), t.rows.study)
		if unlessReserved(err) != nil {
			return nil, err
		}
		t.demonstrated = result.Cases
	}
	demonstrated, err := t.observe(t.demonstrated)
	return lessonsFromRuns(task, slices.Concat(demonstrated, seen)), err
}

func ownLessons(task *chains.Task) (lessons []lesson) {
	if task.Examples != nil {
		for _, example := range task.Examples.Listed {
			lessons = append(lessons, lesson{Example: example})
		}
	}
	return lessons
}

func (t *tuner) withinLimits(task *chains.Task, lessons []lesson) []lesson {
	size := 0
	for i, l := range lessons {
		if size += len(chains.Text(l.Example)); i > 0 && (size > maxLessonBytes || i == maxLessons) {
			t.notef("%s takes only the first %d examples, to keep their file small.", task.ID, i)
			return lessons[:i]
		}
	}
	return lessons
}

// study runs the best draft on the rows that are never scored.
func (t *tuner) study(ctx context.Context) ([]observation, error) {
	if t.studiedWith != t.best {
		result, err := t.try(ctx, t.best, t.rows.study)
		if err != nil {
			return nil, err
		}
		t.studiedWith, t.studied = t.best, result.Cases
	}
	return t.observe(t.studied)
}
