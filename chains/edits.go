package chains

import (
	"reflect"
	"slices"

	"github.com/catena/catena/schemas"
)

// EditedSince lists the top-level tasks whose work, or whose named bodies, differ from those of an earlier version.
func (g *Graph) EditedSince(old Bundle) (edited []*Task) {
	before, after := workByTask(old.Chain), workByTask(g.Source)
	isNew := func(named *Graph) bool {
		return !slices.ContainsFunc(old.Links, func(l Link) bool { return l.Source.Text == named.Source.Text })
	}
	for _, task := range g.Tasks {
		if !reflect.DeepEqual(before[task.ID], after[task.ID]) || slices.ContainsFunc(NamedChains(task), isNew) {
			edited = append(edited, task)
		}
	}
	return edited
}

// workByTask gives each top-level task as written, without the keys that shape no request.
func workByTask(source Source) map[string]map[string]any {
	var file struct {
		Tasks []map[string]any `json:"tasks"`
	}
	doc, _ := schemas.Parse(source.Name, []byte(source.Text))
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
