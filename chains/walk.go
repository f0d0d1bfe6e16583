package chains

import (
	"iter"
	"slices"
)

// Walk yields some tasks, each followed by those of its bodies, however deep, whether
// written in place or named. A chain that is named several times is walked once.
func Walk(tasks ...*Task) iter.Seq[*Task] {
	return func(yield func(*Task) bool) { walk(tasks, map[*Graph]bool{}, yield) }
}

func walk(tasks []*Task, entered map[*Graph]bool, yield func(*Task) bool) (goOn bool) {
	for _, task := range tasks {
		if !yield(task) {
			return false
		}
		for _, body := range task.Bodies() {
			if body.Chain != nil && entered[body.Chain] {
				continue
			}
			entered[body.Chain] = true
			if !walk(body.Tasks, entered, yield) {
				return false
			}
		}
	}
	return true
}

// anyTask reports whether [Walk] comes to a task that passes a test.
func anyTask(tasks []*Task, test func(*Task) bool) bool {
	for task := range Walk(tasks...) {
		if test(task) {
			return true
		}
	}
	return false
}

// Bodies lists what the task itself runs: its one body, or those of its lanes.
func (t *Task) Bodies() (bodies []*Body) {
	if t.Body != nil {
		bodies = append(bodies, t.Body)
	}
	for _, lane := range t.Lanes {
		bodies = append(bodies, lane.Body)
	}
	return bodies
}

// NamedChains lists the chains that some tasks run by name, however deep, each once.
func NamedChains(tasks ...*Task) (named []*Graph) {
	for task := range Walk(tasks...) {
		if entry := task.Graph.Tasks[0]; task == entry && !slices.Contains(tasks, entry) {
			named = append(named, task.Graph)
		}
	}
	return named
}

// ModelTasks lists the tasks that ask one of Catena's own models, those of bodies included.
func (g *Graph) ModelTasks() []*Task {
	return slices.DeleteFunc(slices.Collect(Walk(g.Tasks...)), func(t *Task) bool { return !t.AsksModel() || t.ACP != "" })
}

// AsksModel reports whether a task of the body, however deep, asks a model.
func (b *Body) AsksModel() bool { return anyTask(b.Tasks, (*Task).AsksModel) }

// AsksModel reports whether the task itself asks a model.
func (t *Task) AsksModel() bool { return t.Handler.AsksModel() }

// Outline lists the top-level tasks that a person would follow, in file order. It is empty
// for a plain agent loop, whose calls say all there is to say, and for one plain step.
func (g *Graph) Outline() (stages []*Task) {
	var loops, works, nests bool
	for _, task := range g.Tasks {
		traits := task.Handler.traits()
		loops = loops || traits.inAgentLoop && traits.callsTools
		works = works || !traits.inAgentLoop
		nests = nests || traits.runsBodies
		if task.Show != ShowNone && !task.Handler.alwaysFails() {
			stages = append(stages, task)
		}
	}
	if loops && !works || len(stages) == 1 && !nests {
		return nil
	}
	return stages
}
