package chains

// A StatusUse says what a list of tasks does with the exit status of a command
// whose result is a task's output, or part of it. A non-zero exit that nothing
// looks at fails its task.
type StatusUse struct {
	// Read says that a later task reads the status, or gives the whole result to a model.
	Read bool
	// Returned says that the result may be the list's output, for its caller to read.
	Returned bool
}

// StatusUse follows the task's output through the tasks that can run after it has
// succeeded. Those that its on_failure leads to do not count: that is the way
// by which a failed command should reach them. It walks the list, so it is for when a command has failed.
func (t *Task) StatusUse() StatusUse {
	if t.OutputTemplate != nil {
		if seen := t.sight("/output_template", wholeResult); seen != seesWhole {
			return StatusUse{Read: seen == seesStatus}
		}
	}
	trace := statusTrace{holders: map[*Task]bool{}, afterFailure: map[*Task]bool{}}
	for _, task := range reachedFrom([]*Task{t.OnFailure}, t) {
		trace.afterFailure[task] = true
	}
	return trace.output(t)
}

func (u StatusUse) or(other StatusUse) StatusUse {
	return StatusUse{u.Read || other.Read, u.Returned || other.Returned}
}

// A statusTrace follows one result.
type statusTrace struct {
	// holders are the tasks that were found to pass it on whole.
	holders      map[*Task]bool
	afterFailure map[*Task]bool
}

// output follows the output of a task that holds the result.
func (trace statusTrace) output(holder *Task) (use StatusUse) {
	if trace.holders[holder] {
		return use
	}
	trace.holders[holder] = true
	use.Read = holder.sight("/if", "output", holder.ID) == seesStatus
	use.Returned = len(holder.Branches) == 0
	var next []*Task
	for _, branch := range holder.Branches {
		if branch.Goto == nil {
			use.Returned = true
			continue
		}
		next = append(next, branch.Goto)
		use = use.or(trace.reader(branch.Goto, "previous_output", true))
	}
	for _, task := range reachedFrom(next, nil) {
		use = use.or(trace.reader(task, holder.ID, false))
	}
	return use
}

// reader looks at a task that can read the result under a name, and is handed it or not.
func (trace statusTrace) reader(t *Task, name string, handed bool) (use StatusUse) {
	if trace.afterFailure[t] {
		return use
	}
	if t.sight("", name) == seesStatus {
		return StatusUse{Read: true}
	}
	takes := t.InputVar == name || t.InputVar == "" && handed
	if t.Prompt != nil {
		takes = t.sight("/prompt_template", name) == seesWhole
	}
	switch {
	case t.AsksModel():
		return StatusUse{Read: takes}
	case t.Handler == Eval:
		takes = t.sight("/expr", name) == seesWhole
	case t.Handler == Map:
		takes = t.sight("/over", name) == seesWhole
	}
	if takes && (t.Handler == Eval || t.Handler == Noop || t.Handler == Wait) {
		return trace.output(t)
	}
	for _, body := range t.Bodies() {
		body.eachReader(name, takes, func(t *Task, name string, handed bool) { use = use.or(trace.reader(t, name, handed)) })
	}
	if use.Returned {
		return trace.output(t).or(StatusUse{Read: use.Read})
	}
	return use
}

// eachReader visits the tasks that can read a value which the body's task has under a name, and
// may give it as input. A body sees the tasks around it only if it is written in place.
func (b *Body) eachReader(name string, isInput bool, visit func(t *Task, name string, handed bool)) {
	for i, task := range b.Tasks {
		if isInput {
			visit(task, "input", i == 0)
		}
		if b.Chain == nil && name != "input" && name != "previous_output" {
			visit(task, name, false)
		}
	}
}

// reachedFrom lists the tasks that can run from some tasks on, short of one that may be nil.
func reachedFrom(starts []*Task, stop *Task) (reached []*Task) {
	seen := map[*Task]bool{nil: true, stop: true}
	reach := func(task *Task) {
		if !seen[task] {
			seen[task] = true
			reached = append(reached, task)
		}
	}
	for _, start := range starts {
		reach(start)
	}
	for i := 0; i < len(reached); i++ {
		reach(reached[i].OnFailure)
		for _, branch := range reached[i].Branches {
			reach(branch.Goto)
		}
	}
	return reached
}
