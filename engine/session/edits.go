package session

import (
	"reflect"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// editedAmong gives those of the named top-level tasks whose work, or whose named
// bodies, differ between a run's chain and an edited one. An eval records nothing
// and is computed again, so its edits do apply, unless the record is one whose
// fingerprints cannot tell that a later request has changed with it.
func editedAmong(ids []string, old chains.Bundle, edited *chains.Graph, format1 bool) []string {
	before, after := workByTask(old.Chain), workByTask(edited.Source)
	isNew := func(named *chains.Graph) bool {
		return !slices.ContainsFunc(old.Links, func(l chains.Link) bool { return l.Source.Text == named.Source.Text })
	}
	changed := map[string]bool{}
	for _, task := range edited.Tasks {
		changed[task.ID] = (task.Handler != chains.Eval || format1) &&
			(!reflect.DeepEqual(before[task.ID], after[task.ID]) || slices.ContainsFunc(chains.NamedChains(task), isNew))
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !changed[id] })
}

// workByTask gives each top-level task as written, without the keys that shape no request.
func workByTask(source chains.Source) map[string]map[string]any {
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
