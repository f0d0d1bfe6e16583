package chains

import (
	"maps"
	"reflect"
	"slices"
)

// EditedSince lists the top-level tasks whose work, or whose named bodies, differ from those of an earlier version.
func (g *Graph) EditedSince(old Bundle) (edited []*Task) {
	before, after := workByTask(old), workByTask(g.Bundle())
	isNew := func(named *Graph) bool {
		return !slices.ContainsFunc(old.Links, func(l Link) bool {
			return !l.IsFile && l.Source.Text == named.Source.Text && maps.Equal(filesOf(l.Source, old.Links), filesOf(named.Source, g.Links))
		})
	}
	for _, task := range g.Tasks {
		if !reflect.DeepEqual(before[task.ID], after[task.ID]) || slices.ContainsFunc(NamedChains(task), isNew) {
			edited = append(edited, task)
		}
	}
	return edited
}

// filesOf gives the texts of the files that a chain names, by their paths as written.
func filesOf(chain Source, links []Link) map[string]string {
	files := map[string]string{}
	for _, link := range links {
		if link.IsFile && link.From == chain.Name {
			files[link.Name] = link.Source.Text
		}
	}
	return files
}

// workByTask gives each top-level task as written, without the keys that shape no request.
func workByTask(chain Bundle) map[string]map[string]any {
	var file struct {
		Tasks []map[string]any `json:"tasks"`
	}
	doc := chain.document()
	if doc == nil || doc.Decode(&file) != nil {
		return nil
	}
	work := make(map[string]map[string]any, len(file.Tasks))
	for _, task := range file.Tasks {
		for _, key := range []string{"description", "next", "transition", "print", "show"} {
			delete(task, key)
		}
		id, _ := task["id"].(string)
		work[id] = task
	}
	return work
}
