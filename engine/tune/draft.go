package tune

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

// A setting is what a draft chooses for one task.
type setting struct {
	examples    *choice // nil keeps the task's own
	instruction string  // "" keeps the task's own
	model       string  // one of the job's
}

// A draft is a version of the chain, and what is known of it.
type draft struct {
	label    string
	settings map[*chains.Task]setting
	// batches are its results on the first batches of the search.
	batches []eval.Result
	// share is the part of the budget that one row takes, if isMeasured.
	share      float64
	isMeasured bool
	// wasCached says that its latest rows asked no model, so the next may not either.
	wasCached bool
}

// with gives a draft that differs in some tasks.
func (d *draft) with(label string, tasks []*chains.Task, change func(*chains.Task, *setting)) *draft {
	next := &draft{label: label, settings: maps.Clone(d.settings)}
	for _, task := range tasks {
		s := next.settings[task]
		change(task, &s)
		next.settings[task] = s
	}
	return next
}

// scores are those of the rows in its first batches.
func (d *draft) scores(batches int) (scores []float64) {
	for _, result := range d.batches[:batches] {
		scores = append(scores, result.Scores()...)
	}
	return scores
}

func (d *draft) cases() (cases []eval.Case) {
	for _, result := range d.batches {
		cases = append(cases, result.Cases...)
	}
	return cases
}

// onlyModel gives the model that all tasks have, if they have the same.
func (d *draft) onlyModel() (model string, isOnly bool) {
	models := map[string]bool{}
	for _, s := range d.settings {
		model, models[s.model] = s.model, true
	}
	if len(models) > 1 {
		return "", false
	}
	return model, true
}

// variant compiles a draft for some rows, which its examples then leave out.
func (t *tuner) variant(d *draft, rows []eval.Row) (eval.Variant, error) {
	v := t.job.Variants[0]
	if d == t.original {
		return v, nil
	}
	doc, files, err := t.edit(v.Graph.Source.Text, d, rows)
	if err != nil {
		return v, err
	}
	bundle := v.Graph.Bundle()
	bundle.Chain.Text = doc.String()
	for _, file := range files {
		name := filepath.Base(file.Path)
		link := chains.Link{From: bundle.Chain.Name, Name: name, IsFile: true, Source: chains.Source{Name: file.Path, Text: file.Text}}
		bundle.Links = slices.Insert(slices.Clone(bundle.Links), 0, link)
	}
	graph, found := chains.Compile(bundle.Chain, bundle.Options())
	if graph == nil {
		return v, fmt.Errorf("the chain with %s: %w", d.label, found.Err())
	}
	v.Graph = graph
	v.Model, _ = d.onlyModel()
	return v, nil
}

// edit makes a draft's changes in a text of the chain, and gives the files that they name.
func (t *tuner) edit(text string, d *draft, unseen []eval.Row) (doc *document, files []File, err error) {
	if doc, err = parseDocument(text, t.graph); err != nil {
		return nil, nil, err
	}
	for _, task := range t.tasks {
		s, object := d.settings[task], doc.tasks[task]
		if s.instruction != "" {
			setText(object, "system_instruction", s.instruction)
		}
		if examples := s.examples.without(unseen); len(examples) > 0 {
			file := File{t.examplesPath(task), jsonLines(examples)}
			setExamples(object, filepath.Base(file.Path), s.examples.nearest)
			files = append(files, file)
		}
		if name, replied := t.fullNames[s.model]; replied && t.pins(task) {
			provider, model, _ := strings.Cut(name, "/")
			setModel(object, provider, model)
		}
	}
	return doc, files, nil
}

// pins reports whether a task's model is written into the chain: where it was
// chosen among several, or where the task names another than it was tuned with.
func (t *tuner) pins(task *chains.Task) bool {
	config := task.Model
	namesOne := config.Model != nil || config.Provider != nil || len(config.Models)+len(config.Providers) > 0
	return len(t.job.Variants) > 1 || namesOne && t.job.Variants[0].Model != ""
}

// examplesPath is beside the tuned chain. Tasks in different bodies may have one id.
func (t *tuner) examplesPath(task *chains.Task) string {
	notInFileNames := regexp.MustCompile(`[^\pL\pN_-]+`)
	nameOf := func(task *chains.Task) string { return strings.ToLower(notInFileNames.ReplaceAllString(task.ID, "-")) }
	name := nameOf(task)
	if slices.ContainsFunc(t.tasks, func(other *chains.Task) bool { return other != task && nameOf(other) == name }) {
		name += fmt.Sprintf(".%d", slices.Index(t.tasks, task)+1)
	}
	return strings.TrimSuffix(t.job.Output, filepath.Ext(t.job.Output)) + "." + name + ".examples.jsonl"
}

func jsonLines(examples []chains.Example) string {
	var lines strings.Builder
	for _, example := range examples {
		lines.WriteString(chains.Text(example) + "\n")
	}
	return lines.String()
}
